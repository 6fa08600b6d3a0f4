"""The matches in their context, newest first. Only those near the rows in sight are ever fetched."""

import asyncio
from collections.abc import Callable

from rich.cells import cell_len
from textual import events
from textual.content import Content

from agentwire_tui.protocol.lab import CONTEXT_LINES, LabMatch, LabResults
from agentwire_tui.ui.formatting import fit_name, plain, time_of_day
from agentwire_tui.ui.lab.highlight import excerpt, match_spans
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import ChoiceView, RowView, marked

WINDOW = 200
_EDGES = {"appear": ("▲", "appears", "$success"), "disappear": ("▼", "disappears", "$error")}


class MatchList(RowView):
    def __init__(self, services: AppServices, search: SearchClient, changed: Callable[[], None]) -> None:
        super().__init__("matches")
        self._services, self._search, self._changed = services, search, changed
        self.active = False
        self.edges = False  # the trigger is persistent
        self.cursor = 0
        self.loaded = asyncio.Event()  # the selected match is at hand
        self._results: LabResults | None = None
        self._known: dict[int, LabMatch] = {}
        self._count = 0
        self._moved = False  # new matches have pushed the known ones down
        self._fetching = False
        self._around = 0
        self._names: dict[str, str] = {}
        self._name_width = 0

    @property
    def selected(self) -> LabMatch | None:
        return self._known.get(self.cursor)

    @property
    def _item_height(self) -> int:
        return 2 + 2 * self._around if self._around else 1

    def redraw(self) -> None:
        results, before = self._search.results, self._results
        if results is not before:
            self._results = results
            self._take(results, before)
        height, context = self.size.height, self._around
        roomy = self._count * (2 + 2 * CONTEXT_LINES) <= height
        self._around = CONTEXT_LINES if roomy else int(height >= 16 or self._count * 4 <= height)
        self._names = self._services.state.short_names()
        widths = [cell_len(self._pane_name(match)) for match in self._known.values()]
        self._name_width = min(max(widths, default=0), self.row_width // 5)
        look = (self._known, self.cursor, self.active, self.edges, self._names)
        self.paint(self._count * self._item_height, look)
        if context != self._around:
            self._show_cursor()
        self._fetch()

    def _take(self, results: LabResults | None, before: LabResults | None) -> None:
        same = results and before and results["search"] == before["search"]
        if results and same and (self.cursor or self.scroll_offset.y) and results["count"]:
            self._moved |= results["count"] != self._count
            return
        self._known = dict(enumerate(results["matches"])) if results else {}
        self._count, self.cursor, self._moved = results["count"] if results else 0, 0, False
        self.scroll_to_row(0)

    def move(self, movement: str) -> None:
        step = self.step(movement)
        self.select(self.cursor + (step if abs(step) == 1 else int(step / self._item_height)))

    def select(self, index: int) -> None:
        self.cursor = max(0, min(index, self._count - 1))
        self._show_cursor()
        self.redraw()

    def _show_cursor(self) -> None:
        self.bring_into_view(self.cursor * self._item_height, (self.cursor + 1) * self._item_height - 1)

    def on_resize(self) -> None:
        self.redraw()
        self._show_cursor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fetch()

    def on_click(self, event: events.Click) -> None:
        row = self.clicked_row(event)
        if row is not None:
            self.post_message(ChoiceView.Clicked(self, row // self._item_height, twice=event.chain > 1))

    def _missing(self) -> int | None:
        top = self.scroll_offset.y // self._item_height
        wanted = [self.cursor, *range(top, top + self.size.height // self._item_height + 2)]
        return next((index for index in wanted if index < self._count and index not in self._known), None)

    def _fetch(self) -> None:
        self.loaded.set() if self.selected else self.loaded.clear()
        if not self._fetching and (self._moved or self._missing() is not None):
            self._fetching = True
            self._services.spawn(self._fetch_page)

    async def _fetch_page(self) -> None:
        try:
            fetched = await (self._catch_up() if self._moved else self._fill())
        finally:
            self._fetching = False
        if fetched:
            self._changed()

    async def _fill(self) -> bool:
        index, held = self._missing(), self._known
        if index is None:
            return True
        page = await self._search.ask("lab_page", offset=max(0, index - WINDOW // 2), count=WINDOW)
        if not page or held is not self._known:
            return held is not self._known
        if page["count"] != self._count and self.selected:
            self._moved = True
            return True
        near = {i: match for i, match in held.items() if abs(i - self.cursor) < WINDOW}
        self._known, self._count = near | dict(enumerate(page["matches"], page["offset"])), page["count"]
        self.cursor = max(0, min(self.cursor, self._count - 1))
        return bool(page["matches"])

    async def _catch_up(self) -> bool:
        """The selection stays on its match, and the match on its row."""
        self._moved, held = False, self._known
        anchor = min(held, key=lambda index: abs(index - self.cursor), default=None)
        if anchor is None:
            return True
        page = await self._search.ask("lab_page", match=held[anchor]["id"], count=WINDOW)
        if held is not self._known:
            return True
        if not page:  # the match is gone, as its recording was trimmed
            self._results = None
            return True
        shift, top = page["offset"] - anchor, self.scroll_offset.y
        above = {index + shift: match for index, match in held.items() if anchor - WINDOW < index < anchor}
        self._known = {i: match for i, match in above.items() if i >= 0}
        self._known |= dict(enumerate(page["matches"], page["offset"]))
        self._count, self.cursor = page["count"], max(0, self.cursor + shift)
        self.set_row_count(self._count * self._item_height)
        self.scroll_to_row(top + shift * self._item_height)
        return True

    def row(self, index: int) -> Content:
        item, part = divmod(index, self._item_height)
        if item >= self._count:
            return Content()
        width, match = self.row_width, self._known.get(item)
        if not match:
            return Content.styled("  ⋯" * (not part), FAINT)
        if not self._around:
            return marked(self._compact(match, width - 1), width, item == self.cursor, self.active)
        if not part:
            return self._heading(match, width - 1).pad_left(1)
        line, own = self._line(match, part - 1, width - 2)
        if own or item != self.cursor:
            return marked(line.pad_left(1), width, item == self.cursor, self.active)
        return Content.styled("▌ ", "$primary 50%" if self.active else "$foreground 15%") + line

    def _pane_name(self, match: LabMatch) -> str:
        return self._names.get(match["label"], match["label"])

    def _when(self, match: LabMatch) -> str:
        if match["time"] is not None:
            return time_of_day(match["time"], self._services.state.now())
        return "earlier " if match["line_number"] < 0 else f"line {match['line_number'] + 1}".ljust(8)

    def _compact(self, match: LabMatch, width: int) -> Content:
        glyph, _, colour = _EDGES[match["edge"]]
        start = Content.assemble(
            (f"{self._when(match)} " * (width >= 50), FAINT),
            fit_name(plain(self._pane_name(match), "bold"), self._name_width),
            (f" {glyph}" * self.edges, colour if match["fires"] else FAINT),
            " ",
        )
        indent = min(match["start"], len(match["line"]) - len(match["line"].lstrip()))
        return start + excerpt(match["line"][indent:], match_spans(match, -indent), width - start.cell_length)

    def _heading(self, match: LabMatch, width: int) -> Content:
        glyph, word, colour = _EDGES[match["edge"]]
        edge = (f"{glyph} {word} ", colour) if match["fires"] else (f"{glyph} {word}, no action ", FAINT)
        title = Content.assemble(
            plain(self._pane_name(match), "bold"),
            (f" {self._when(match).strip()} ", FAINT),
            edge if self.edges else "",
        )
        return title + Content.styled("─" * (width - title.cell_length), "$foreground 14%")

    def _line(self, match: LabMatch, index: int, width: int) -> tuple[Content, bool]:
        """A row of the match's context, and whether the match is on it. Its own lines go first."""
        own, rows = match["line"].split("\n"), 1 + 2 * self._around
        above = max(0, rows - len(own)) // 2
        index -= above
        if 0 <= index < len(own):
            shift = -sum(len(line) + 1 for line in own[:index])
            return excerpt(own[index], match_spans(match, shift), width), True
        others, index = (
            (match["before"], len(match["before"]) + index)
            if index < 0
            else (match["after"], index - len(own))
        )
        return excerpt(others[index] if 0 <= index < len(others) else "", (), width, MUTED), False
