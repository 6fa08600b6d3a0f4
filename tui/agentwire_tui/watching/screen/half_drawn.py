"""Tells by the cursor that an agent is still drawing its frame.

Half a scroll shows lines twice, and no alignment can tell that from a reply that repeats itself.
"""

from math import inf

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen

_LONGEST_DRAWING_SECONDS = 0.5


class HalfDrawnCheck:
    """Remembers whether one pane's agent rests its cursor in its input box."""

    def __init__(self) -> None:
        self._rests_in_box = False
        self._drawing_since = inf

    def note_taken(self, screen: Screen, screen_state: ScreenState) -> None:
        self._rests_in_box = _has_cursor_in_box(screen, screen_state)

    def is_being_drawn(self, screen: Screen, screen_state: ScreenState, now: float) -> bool:
        """Whether the cursor has just left the box for the lines above it."""
        if not (screen_state.box and self._rests_in_box) or _has_cursor_in_box(screen, screen_state):
            self._drawing_since = inf
            return False
        self._drawing_since = min(self._drawing_since, now)
        return now - self._drawing_since < _LONGEST_DRAWING_SECONDS


def _has_cursor_in_box(screen: Screen, screen_state: ScreenState) -> bool:
    """Whether the cursor is in an agent's input box, or below it."""
    return screen_state.box is not None and screen.top + screen.cursor[1] >= screen_state.box.top
