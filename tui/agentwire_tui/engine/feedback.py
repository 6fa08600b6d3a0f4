"""Denies an agent's request for permission, and tells the agent what to do instead.

An agent ends its turn at that answer and waits for a message, so the text is queued as its next one.
"""

from collections.abc import Sequence

from agentwire_tui.agents.choices import asks_for_feedback
from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import Message, MessageRejected, checked_text
from agentwire_tui.engine import answering
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.service import DeliveryService


def is_feedback(pane: WatchedPane, choices: Sequence[str], text: str | None) -> bool:
    """Whether this answer is the prompt's denial together with a text."""
    dialog = pane.prompt.dialog
    return text is not None and bool(pane.status.agent and dialog and asks_for_feedback(dialog, choices))


async def deny_and_tell(
    delivery: DeliveryService, pane: WatchedPane, id: str | None, choices: Sequence[str], text: str
) -> None:
    """Returns once the agent has taken the denial and the text is queued. Otherwise nothing is."""
    dialog = pane.prompt.dialog
    message = Message(checked_text(text))
    await delivery.forecast(message, pane)  # which fixes its addressee, and raises if the queue is full
    if message.agent is None or dialog is None:
        raise Refused(f"{pane.listed.mention} shows no agent; nothing was sent")
    await answering.answer(pane, id or dialog.id, choices, None)
    try:
        await delivery.accept(message, pane, first=True)
    except MessageRejected as error:
        raise Refused(f"the request was denied, but your text was not sent: {error}") from error
