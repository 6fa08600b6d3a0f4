"""Defines how each status of a message looks."""

from textual.content import Content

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


def status_mark(status: str) -> Content:
    glyph, style, _ = STATUSES[status]
    return Content.styled(f"{glyph} {status}", style)


LEGEND = [(status_mark(status), Content(meaning)) for status, (_, _, meaning) in STATUSES.items()]
