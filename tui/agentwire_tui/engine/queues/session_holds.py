"""Keeps a message waiting for what only the agent's session file shows: its work, or a usage limit."""

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.engine.panes.pane import WatchedPane


def reason_in_session(
    message: Message, pane: WatchedPane, snapshot: TerminalSnapshot
) -> DeliveryVerdict | None:
    """Returns why the message must wait although the agent looks idle, or None."""
    facts, name = pane.session_facts, pane.listed.mention
    if message.typed or message.is_reply or snapshot.screen_state.state != "idle":
        return None
    if facts.limited and not message.forced:
        return DeliveryVerdict("held", f"{name} {facts.limit_in_words}", forceable=True, passable=True)
    if facts.works and message.when == "idle":
        return DeliveryVerdict("queued", f"{name} is working", passable=True)
    return None
