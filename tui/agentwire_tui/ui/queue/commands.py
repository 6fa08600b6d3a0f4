"""Handles the keys that act on the selected message."""

from collections.abc import Callable
from functools import partial

from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.queue import CancelMessage, ForceMessage, MoveMessage, RetryMessage
from agentwire_tui.ui.composer.message_editor import MessageEditor
from agentwire_tui.ui.key_tables import QUEUE, key_name
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices


def message_handlers(services: AppServices, message: Delivery) -> dict[str, Callable[[], Modal | None]]:
    send, id, label = services.send_request, message["id"], services.state.mention_in(message)
    retry, force = partial(send, RetryMessage(id=id)), partial(send, ForceMessage(id=id))
    doubled = f"This message may already have reached {label}. If it has, a retry sends it twice."
    doubt = f"Type it into {label} anyway? It is held because: {message['reason']}"
    unconfirmed = message["status"] == "unconfirmed"
    return {
        "cancel": partial(
            send, CancelMessage(id=id), done=f"Cancelled. Press {key_name('retry', QUEUE)} to queue it again."
        ),
        "edit": partial(MessageEditor, services, message),
        "sooner": partial(send, MoveMessage(id=id, step=-1)),
        "later": partial(send, MoveMessage(id=id, step=1)),
        "retry": partial(Confirmation, services, "Retry", doubled, retry) if unconfirmed else retry,
        "force": partial(Confirmation, services, "Force", doubt, force),
    }
