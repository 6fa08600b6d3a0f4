"""Lists the panes, with whoever needs the user on top."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import overload

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.live.pane_rows import STATUS_WIDTH, Detail, PaneRows, row_count
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.widgets.keyed_list import KeyedList
from agentwire_tui.ui.widgets.rows import Rows


class PaneList(KeyedList):
    """The list of panes, each with as many rows as lets all of them fit."""

    def __init__(self, state: DashboardState, clear_filter: Callable[[], None]) -> None:
        super().__init__("panes")
        self._state, self._clear_filter = state, clear_filter
        self.words: list[str] = []  # of the filter
        self._pane_rows: PaneRows | None = None

    @property
    def selected(self) -> Pane | None:
        pane = self._state.panes.get(self._selected_id)
        return pane if pane and self._passes(pane) else None

    @property
    def shown(self) -> list[Pane]:
        """The panes that pass the filter, in order."""
        return list(filter(self._passes, self._state.panes_in_order())) if self._state.connected else []

    def filter(self, text: str) -> None:
        self.words = text.lower().split()

    def select(self, item_id: str) -> None:
        """Selects a pane, and clears a filter that hides it."""
        if (pane := self._state.panes.get(item_id)) and not self._passes(pane):
            self.words = []
            self._clear_filter()
        super().select(item_id)

    def rows_wanted(self, most: int) -> int:
        """Returns how many rows the panes take with the most detail that fits into `most`."""
        return min(most, sum(self._fitting(self.shown, most)[1]))

    def redraw(self) -> None:
        panes = self.shown
        order_before, self._order = self._order, [pane["pane"] for pane in panes]
        if not panes:
            advice = empty.about_panes(self._state)
            self.show_message(empty.advice_rows(advice, self.row_width, self.size.height))
            return
        if self._selected_id not in self._order:
            is_filtered_out = self._selected_id in self._state.panes
            self._selected_id = self._order[0 if is_filtered_out else min(self.cursor, len(panes) - 1)]
        self.cursor = self._order.index(self._selected_id)
        self._show_panes(panes)
        if self._order != order_before:
            self.show_new_order()

    def show(self, rows: Rows) -> None:
        """Repaints if a row in sight has changed. The others are not drawn until they come into sight."""
        self.rows, top = rows, self.scroll_offset.y
        in_sight = [(row.plain, row.spans) for row in rows[top : top + self.size.height]]
        self.paint(len(rows), (self._look(), top, in_sight))

    def _passes(self, pane: Pane) -> bool:
        if not self.words:
            return True
        about = (pane["agent"] or pane["command"], pane["title"], pane["folder"], pane["branch"])
        text = " ".join(filter(None, (pane["name"], pane["label"], *about))).lower()
        return all(word in text for word in self.words)

    def _fitting(self, panes: list[Pane], height: int) -> tuple[Detail, list[int]]:
        """Returns the most detail that fits, and each pane's number of rows.

        Those who ask are on top, so their questions show even in a list that has to scroll.
        """
        for detail in (Detail.FACTS, Detail.TASK) if len(panes) < height else ():
            if sum(counts := [row_count(self._state, pane, detail) for pane in panes]) <= height:
                return detail, counts
        counts = [row_count(self._state, pane, Detail.QUESTION) for pane in panes]
        if sum(counts) <= height or (len(panes) > height >= 4 * len(self._state.prompts)):
            return Detail.QUESTION, counts
        return Detail.HEADLINE, [1] * len(panes)

    def _show_panes(self, panes: list[Pane]) -> None:
        width, height = self.row_width - 2, self.size.height
        detail, counts = self._fitting(panes, height)
        # A blank row sets off a pane that has several.
        gaps = [int(max(pair) > 1) for pair in pairwise(counts)]
        if detail < Detail.TASK or sum(counts) + sum(gaps) > height:
            gaps = [0] * len(gaps)
        starts = accumulate((count + gap for count, gap in zip(counts, gaps, strict=False)), initial=0)
        self._extents = [range(start, start + count) for start, count in zip(starts, counts, strict=True)]
        column = max(6, min(width // 3, width - STATUS_WIDTH - 10))
        name_width = max((cells for pane in panes if (cells := cell_len(pane["name"])) <= column), default=6)
        if self._pane_rows is None or self._pane_rows.shape != (width, name_width, detail):
            self._pane_rows = PaneRows(self._state, width, name_width, detail)
        rows = self._pane_rows
        self.show(_LazyRows(self._extents, lambda index: rows.of(panes[index])))


class _LazyRows(Sequence[Content]):
    """The rows of items, each of which is drawn when it is first asked for."""

    def __init__(self, extents: Sequence[range], draw: Callable[[int], Rows]) -> None:
        self._extents, self._draw = extents, cache(draw)

    def __len__(self) -> int:
        return self._extents[-1].stop

    @overload
    def __getitem__(self, index: int) -> Content: ...
    @overload
    def __getitem__(self, index: slice) -> Rows: ...
    def __getitem__(self, index: int | slice) -> Content | Rows:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        index = range(len(self))[index]
        item = bisect_right(self._extents, index, key=attrgetter("start")) - 1
        rows, offset = self._draw(item), index - self._extents[item].start
        return rows[offset] if index in self._extents[item] and offset < len(rows) else Content()
