"""How each status of a message looks."""

from textual.content import Content

from agentwire_tui.protocol.events import Delivery
from agentwire_tui.ui.theme import FAINT

STATUSES = {
    "queued": ("»", "$primary", "Waits for its turn"),
    "held": ("‖", "$warning", "Not safe to type yet"),
    "injecting": ("→", "bold $accent", "Being typed"),
    "delivered": ("✓", "$success", "The pane took it"),
    "unconfirmed": ("?", "bold $secondary", "Typed, but not seen to arrive"),
    "failed": ("✗", "bold $error", "Did not arrive"),
    "cancelled": ("–", FAINT, "Withdrawn"),
}
LEGEND = [
    (Content.styled(f"{glyph} {status}", style), Content(meaning))
    for status, (glyph, style, meaning) in STATUSES.items()
]


def status_mark(message: Delivery) -> Content:
    glyph, style, _ = STATUSES[message["status"]]
    return Content.styled(f"{glyph} {message['status']}", style)
