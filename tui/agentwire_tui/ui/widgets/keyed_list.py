"""A list whose selection follows an item's id while the order changes."""

from agentwire_tui.ui.widgets.rows import ChoiceView


class KeyedList(ChoiceView):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._order: list[str] = []
        self._selected_id = ""
        self._has_moved = False  # the selection has been put on a row below the first
        self._has_scrolled = False  # with the mouse, since the selection was last moved

    def redraw(self) -> None:
        """Draws the items, and keeps `_order` and `_selected_id` up to date."""
        raise NotImplementedError

    def select(self, item_id: str) -> None:
        self._selected_id = item_id
        self._has_moved, self._has_scrolled = True, False
        self.redraw()
        self.show_cursor()
        self._has_moved = self.cursor > 0

    def show_new_order(self) -> None:
        """Keeps the top in sight, where new rows arrive, unless the user has moved away from it."""
        if self._has_scrolled and self.scroll_offset.y:
            return
        if not self._has_moved and self._extents[self.cursor].stop > self.size.height > 0 and self.cursor:
            self.select_index(0)
        self.show_cursor()

    def on_mouse_scroll_down(self) -> None:
        self._has_scrolled = True

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._has_scrolled |= self.is_vertical_scrollbar_grabbed

    def select_index(self, index: int) -> None:
        if index < len(self._order):
            self.select(self._order[index])

    def move(self, movement: str) -> None:
        super().move(movement)
        self.select_index(self.cursor)

    def on_resize(self) -> None:
        self.redraw()
        self.show_cursor()
