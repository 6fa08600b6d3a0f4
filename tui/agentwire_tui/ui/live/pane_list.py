"""Lists the panes by host, with whoever needs the user on top."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import overload

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.live.list_layout import ListLayout, PaneGroup
from agentwire_tui.ui.live.pane_rows import STATUS_WIDTH, PaneRows
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.state.feed import has_words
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

    @property
    def lists_anything(self) -> bool:
        """Whether a pane, or a host that has none, passes the filter."""
        return any(group.host or group.panes for group in self._groups(self.shown))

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
        return min(most, self._layout(self.shown, most).rows_needed)

    def redraw(self) -> None:
        panes = self.shown
        order_before, self._order = self._order, [pane["pane"] for pane in panes]
        if not panes:
            self._show_no_panes()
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

    def show_cursor(self) -> None:
        """Also brings the headings beside the selected pane into view, since no key selects them."""
        if self._state.hosts and self._extents:
            above = self._extents[self.cursor - 1].stop if self.cursor else 0
            is_last = self.cursor == len(self._extents) - 1
            self.bring_into_view(above, (len(self.rows) if is_last else self._extents[self.cursor].stop) - 1)
        super().show_cursor()

    def _passes(self, pane: Pane) -> bool:
        if not self.words:
            return True
        about = (pane["agent"] or pane["command"], pane["title"], pane["folder"], pane["branch"])
        text = " ".join(filter(None, (pane["name"], pane["label"], *about)))
        return has_words(text, pane["pane"], self.words)

    def _groups(self, panes: list[Pane]) -> list[PaneGroup]:
        """Returns the panes by host. A host with none is listed too, unless the filter leaves it out."""
        hosts = self._state.hosts
        if not hosts:
            return [PaneGroup(None, panes)]
        by_host = {name: list(own) for name, own in groupby(panes, lambda pane: hosts.name_of(pane["pane"]))}
        with_panes = {hosts.name_of(pane) for pane in self._state.panes}
        for name in hosts.by_name.keys() - with_panes:
            if all(word in f"@{name.lower()}" for word in self.words):
                by_host[name] = []
        return [PaneGroup(name, by_host[name]) for name in sorted(by_host, key=str.lower)]

    def _layout(self, panes: list[Pane], height: int) -> ListLayout:
        return ListLayout(self._state, self._groups(panes), self.row_width - 2, height)

    def _show_no_panes(self) -> None:
        state, height = self._state, self.size.height
        layout = self._layout([], height)
        headings = [layout.headings.get(row, Content()).pad_left(1) for row in range(layout.length)]
        advice = empty.advice_rows(empty.about_panes(state), self.row_width, height)
        self.show_message(headings if headings and self.words else [*headings, *advice])

    def _show_panes(self, panes: list[Pane]) -> None:
        width, layout = self.row_width - 2, self._layout(panes, self.size.height)
        self._extents, detail = layout.extents, layout.detail
        column = max(6, min(width // 3, width - STATUS_WIDTH - 10))
        widths = map(cell_len, map(self._state.own_name, panes))
        name_width = max((cells for cells in widths if cells <= column), default=6)
        if self._pane_rows is None or self._pane_rows.shape != (width, name_width, detail):
            self._pane_rows = PaneRows(self._state, width, name_width, detail)
        rows = self._pane_rows
        self.show(_LazyRows(layout, lambda index: rows.of(panes[index])))


class _LazyRows(Sequence[Content]):
    """The rows of items, each of which is drawn when it is first asked for."""

    def __init__(self, layout: ListLayout, draw: Callable[[int], Rows]) -> None:
        self._layout, self._extents, self._draw = layout, layout.extents, cache(draw)

    def __len__(self) -> int:
        return self._layout.length

    @overload
    def __getitem__(self, index: int) -> Content: ...
    @overload
    def __getitem__(self, index: slice) -> Rows: ...
    def __getitem__(self, index: int | slice) -> Content | Rows:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        index = range(len(self))[index]
        item = bisect_right(self._extents, index, key=attrgetter("start")) - 1
        if item < 0 or index in self._layout.headings:
            return self._layout.headings.get(index, Content())
        rows, offset = self._draw(item), index - self._extents[item].start
        return rows[offset] if index in self._extents[item] and offset < len(rows) else Content()
