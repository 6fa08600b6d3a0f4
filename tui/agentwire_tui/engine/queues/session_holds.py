"""Keeps a message waiting for what no screen shows: an agent's work, a usage limit, or a user who types."""

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.engine.panes.pane import WatchedPane


def reason_off_screen(
    message: Message, pane: WatchedPane, snapshot: TerminalSnapshot
) -> DeliveryVerdict | None:
    """Returns why the message must wait although the pane may look ready, or None."""
    facts, name = pane.session_facts, pane.listed.mention
    if pane.is_typed_through:
        return DeliveryVerdict("held", f"you are typing through to {name}")
    if message.typed or message.is_reply or snapshot.screen_state.state != "idle":
        return None
    if facts.limited and not (message.forced or message.is_wanted_slash_command):
        return DeliveryVerdict("held", f"{name} {facts.limit_in_words}", forceable=True, passable=True)
    if facts.is_working and message.when == "idle":
        return DeliveryVerdict("queued", f"{name} is working", passable=True)
    return None
