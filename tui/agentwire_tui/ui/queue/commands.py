"""What each action does to the selected message."""

from collections.abc import Callable
from functools import partial

from agentwire_tui.protocol.events import Delivery
from agentwire_tui.ui.actions import QUEUE, key
from agentwire_tui.ui.composer.editing import MessageEditor
from agentwire_tui.ui.dialogs.confirmation import Confirmation
from agentwire_tui.ui.dialogs.dialog import Dialog
from agentwire_tui.ui.services import Services


def message_handlers(services: Services, message: Delivery) -> dict[str, Callable[[], Dialog | None]]:
    send, label = partial(services.send, id=message["id"]), message["label"]
    retry, force = partial(send, "retry"), partial(send, "force")
    doubled = f"This message may already have reached {label}. If it has, a retry sends it twice."
    doubt = f"Type it into {label} anyway? It is held because: {message['reason']}"
    unconfirmed = message["status"] == "unconfirmed"
    return {
        "cancel": partial(send, "cancel", done=f"Cancelled. Press {key('retry', QUEUE)} to queue it again."),
        "edit": partial(MessageEditor, services, message),
        "sooner": partial(send, "move", step=-1),
        "later": partial(send, "move", step=1),
        "retry": partial(Confirmation, services, "Retry", doubled, retry) if unconfirmed else retry,
        "force": partial(Confirmation, services, "Force", doubt, force),
    }
