"""A list whose selection follows an item's id while the order changes."""

from agentwire_tui.ui.widgets.rows import ChoiceView


class KeyedList(ChoiceView):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._order: list[str] = []
        self._selected_id = ""

    def redraw(self) -> None:
        """Draws the items, and keeps `_order` and `_selected_id` up to date."""
        raise NotImplementedError

    def select(self, item_id: str) -> None:
        self._selected_id = item_id
        self.redraw()
        self.show_cursor()

    def select_index(self, index: int) -> None:
        if index < len(self._order):
            self.select(self._order[index])

    def move(self, movement: str) -> None:
        super().move(movement)
        self.select_index(self.cursor)

    def on_resize(self) -> None:
        self.redraw()
        self.show_cursor()
