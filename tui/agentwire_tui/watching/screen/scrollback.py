"""Finds the row of a screen's history at which the previous screen began."""

from agentwire_tui.text.screen import Screen

# History rows never change, so the newest few mark a place in it.
MARK_ROWS = 8


class ScrollMark:
    """The place at which one screen's history ended."""

    def __init__(self, screen: Screen) -> None:
        self.history_size = screen.history_size
        self._rows = screen.rows[max(0, screen.top - MARK_ROWS) : screen.top]

    def shed(self, rows: int) -> None:
        """Notes that this many of the oldest rows of the history were dropped."""
        self.history_size -= rows
        self._rows = self._rows[max(0, len(self._rows) - self.history_size) :]

    def suggests_clear(self, screen: Screen, agent: bool) -> bool:
        """Whether a captured pane was cleared. Scrolling fills the screen, and a clear leaves room."""
        growth = screen.history_size - self.history_size
        has_room = screen.cursor[1] < screen.height - 2 and not any(screen.rows[-2:])
        return growth > 0 and (has_room or (agent and growth > screen.height))

    def has_overflowed(self, screen: Screen, anchored: bool) -> bool:
        """Whether the mark has scrolled out of the history. A much shorter one was cleared instead."""
        if not self._rows:  # there was no history to mark
            return screen.history_is_full and not anchored and any(screen.rows[-2:])
        return self.find(screen) is None and screen.history_size > self.history_size * 0.8

    def find(self, screen: Screen) -> int | None:
        """Returns the marked row, or None if it is above the screen's rows or no longer in the history."""
        counted = screen.top - (screen.history_size - self.history_size)
        if counted < 0:
            return None
        if counted <= screen.top and screen.rows[:counted][-MARK_ROWS:] == self._rows:
            return counted
        places = range(min(counted, screen.top), len(self._rows) - 1, -1)
        # Among equal rows, prefer the places that the count allows if the history has shed rows.
        shed = max(1, screen.history_limit // 10)
        found = [row for row in places if screen.rows[row - len(self._rows) : row] == self._rows]
        return next((row for row in found if (counted - row) % shed == 0), found[0] if found else None)
