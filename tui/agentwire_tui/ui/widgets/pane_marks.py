"""Defines the mark for each state of a pane, and what the help says of it."""

from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import ALARM, FAINT, MUTED

_STATES = {
    "blocked": ("◆", "asks", "bold $warning"),
    "may_need_you": ("◈", "may need you", "$warning"),
    "done": ("✓", "done", "bold $accent"),
    "working": ("●", "works", "$success"),
    "idle": ("○", "idle", MUTED),
    "limited": ("◔", "limited", "$warning"),
    "unknown": ("?", "unknown", "$secondary"),
    "dead": ("✗", "dead", "$error"),
}
_MEANINGS = {
    "blocked": "Waits for your answer",
    "may_need_you": "Seems to ask; see its screen",
    "done": "Has finished, and you have not looked",
    "working": "An agent at work",
    "idle": "An agent with nothing to do",
    "limited": "An agent at its usage limit",
    "unknown": "An agent on an unfamiliar screen",
    "dead": "Its program has exited",
}
LEGEND = [
    *(
        (Content.styled(f"{glyph} {word}", style), Content(_MEANINGS[state]))
        for state, (glyph, word, style) in _STATES.items()
    ),
    (Content.styled("·", "bold $accent"), Content("Not an agent")),
    (Content.styled("»2", "bold $primary"), Content("Messages queued for it")),
    (Content.styled("✗1", "bold $error"), Content("Failed or unconfirmed messages")),
    (Content.styled("muted", f"italic {MUTED}"), Content("Hits are listed but run no action")),
    (Content.styled("slow", f"italic {MUTED}"), Content("Polled, so brief text may be missed")),
    (Content.styled("nested", f"italic {MUTED}"), Content("Runs a tmux, so text may be missed")),
    (Content.styled("ignored", f"italic {MUTED}"), Content("Not searched, as your config says")),
]
HOST_LEGEND = [
    (Content.styled("up", "$success"), Content("Its panes are live")),
    (Content.styled("◌ down", FAINT), Content("Its panes are as it last told of them")),
    (Content.styled("attention", ALARM), Content("Down until you mend the cause")),
    (Content.styled("late", "italic $warning"), Content("It happened while the host was down")),
]


def pane_state_mark(state: DashboardState, pane: Pane) -> tuple[str, str, str]:
    """Returns a glyph, a word and their style."""
    if state.is_stale(pane):
        return "◌", "down", FAINT
    if state.needs_user(pane):
        return _STATES["blocked"]
    if pane.get("may_need_you"):
        return _STATES["may_need_you"]
    if pane["limited"] and pane["state"] == "idle":
        return _STATES["limited"]
    if pane["unseen"] and pane["state"] == "idle":
        return _STATES["done"]
    if pane["agent"] or pane["state"] == "dead":
        return _STATES.get(pane["state"], _STATES["unknown"])
    return "·", "", MUTED
