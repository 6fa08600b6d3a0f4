"""Knows when a screen may show the old text in other places and other rows."""

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen

# A program repaints some time after tmux has resized it.
_REPAINT_AFTER_RESIZE_SECONDS = 2.0


class Relayout:
    """Follows one pane's resizes. The lane sets `is_expected` for the other causes."""

    def __init__(self) -> None:
        self.is_expected = False  # of the next screen that is taken
        self.was_resized_in_turn = False
        self._size = (0, 0)
        self._repainted_by = 0.0

    def set_size(self, screen: Screen) -> None:
        """Takes a screen's size as the one that the known text was laid out for."""
        self._size = screen.width, screen.height

    def notice_resize(self, screen: Screen, screen_state: ScreenState, now: float) -> bool:
        """Returns whether the screen has another size than the last."""
        if is_resized := (screen.width, screen.height) != self._size:
            self.set_size(screen)
            self.is_expected = self.was_resized_in_turn = True
            self._repainted_by = now + _REPAINT_AFTER_RESIZE_SECONDS
        self.was_resized_in_turn &= screen_state.state != "idle"
        return is_resized

    def awaits_repaint(self, now: float) -> bool:
        return now < self._repainted_by
