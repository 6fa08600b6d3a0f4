"""Lists the matches with their context, the newest first."""

import asyncio
from collections.abc import Callable

from rich.cells import cell_len
from textual import events
from textual.content import Content

from agentwire_tui.protocol.lab import CONTEXT_LINES, GetMatches, LabMatch, LabResults
from agentwire_tui.ui.formatting import fit_name, plain, time_of_day
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.highlight import excerpt, match_spans
from agentwire_tui.ui.widgets.rows import ChoiceView, RowView, marked

PAGE_SIZE = 200
_EDGES = {"appear": ("▲", "appears", "$success"), "disappear": ("▼", "disappears", "$error")}


class MatchList(RowView):
    """A list that fetches only the matches near the rows in view."""

    def __init__(self, services: AppServices, search: SearchClient, on_change: Callable[[], None]) -> None:
        super().__init__("matches")
        self._services, self._search, self._on_change = services, search, on_change
        self.active = False
        self.shows_edges = False  # the trigger is persistent
        self.cursor = 0
        self.loaded = asyncio.Event()  # set once the selected match has been fetched
        self._results: LabResults | None = None
        self._known: dict[int, LabMatch] = {}  # by index in the list
        self._count = 0
        self._has_shifted = False  # new matches have pushed the known ones down
        self._fetching = False
        self._context_lines = 0
        self._names: dict[str, str] = {}
        self._name_width = 0

    @property
    def selected(self) -> LabMatch | None:
        return self._known.get(self.cursor)

    @property
    def _item_height(self) -> int:
        return 2 + 2 * self._context_lines if self._context_lines else 1

    def redraw(self) -> None:
        results, before = self._search.results, self._results
        if results is not before:
            self._results = results
            self._take_results(results, before)
        context_before, self._context_lines = self._context_lines, self._context_that_fits()
        self._names = self._services.state.short_names()
        widths = [cell_len(self._pane_name(match)) for match in self._known.values()]
        self._name_width = min(max(widths, default=0), self.row_width // 5)
        look = (self._known, self.cursor, self.active, self.shows_edges, self._names)
        self.paint(self._count * self._item_height, look)
        if context_before != self._context_lines:
            self._show_cursor()
        self._fetch()

    def _context_that_fits(self) -> int:
        """Returns how many lines to show above and below each match."""
        height = self.size.height
        if self._count * (2 + 2 * CONTEXT_LINES) <= height:
            return CONTEXT_LINES
        return 1 if height >= 16 or self._count * 4 <= height else 0

    def _take_results(self, results: LabResults | None, before: LabResults | None) -> None:
        """Starts again from the top, unless the user has moved down the list of this same search."""
        is_same_search = results and before and results["search"] == before["search"]
        if results and is_same_search and (self.cursor or self.scroll_offset.y) and results["count"]:
            self._has_shifted |= results["count"] != self._count
            return
        self._known = dict(enumerate(results["matches"])) if results else {}
        self._count = results["count"] if results else 0
        self.cursor = 0
        self._has_shifted = False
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

    def _first_missing(self) -> int | None:
        top = self.scroll_offset.y // self._item_height
        wanted = [self.cursor, *range(top, top + self.size.height // self._item_height + 2)]
        return next((index for index in wanted if index < self._count and index not in self._known), None)

    def _fetch(self) -> None:
        if self.selected:
            self.loaded.set()
        else:
            self.loaded.clear()
        if not self._fetching and (self._has_shifted or self._first_missing() is not None):
            self._fetching = True
            self._services.spawn(self._fetch_page)

    async def _fetch_page(self) -> None:
        try:
            fetched = await (self._fetch_after_shift() if self._has_shifted else self._fetch_missing())
        finally:
            self._fetching = False
        if fetched:
            self._on_change()

    async def _fetch_missing(self) -> bool:
        """Fetches the page around the first match that is in view but unknown. True asks for a redraw."""
        index, held = self._first_missing(), self._known
        if index is None:
            return True
        page = await self._search.ask(
            lambda search: GetMatches(search=search, offset=max(0, index - PAGE_SIZE // 2), count=PAGE_SIZE)
        )
        if not page or held is not self._known:
            return held is not self._known
        if page["count"] != self._count and self.selected:
            self._has_shifted = True
            return True
        near = {i: match for i, match in held.items() if abs(i - self.cursor) < PAGE_SIZE}
        self._known, self._count = near | dict(enumerate(page["matches"], page["offset"])), page["count"]
        self.cursor = max(0, min(self.cursor, self._count - 1))
        return bool(page["matches"])

    async def _fetch_after_shift(self) -> bool:
        """Renumbers the matches after new ones have come. The selected match stays on its row."""
        self._has_shifted, held = False, self._known
        anchor = min(held, key=lambda index: abs(index - self.cursor), default=None)
        if anchor is None:
            return True
        page = await self._search.ask(
            lambda search: GetMatches(search=search, match=held[anchor]["id"], count=PAGE_SIZE)
        )
        if held is not self._known:
            return True
        if not page:  # the match is gone, as its recording was trimmed
            self._results = None
            return True
        shift, top = page["offset"] - anchor, self.scroll_offset.y
        above = {index + shift: match for index, match in held.items() if anchor - PAGE_SIZE < index < anchor}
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
            return Content.styled("" if part else "  ⋯", FAINT)
        if not self._context_lines:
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
        name = plain(self._pane_name(match), "bold" if match["fires"] else FAINT)
        start = Content.assemble(
            (f"{self._when(match)} " if width >= 50 else "", FAINT),
            fit_name(name, self._name_width, self._services.state.hosts.name_of(match["pane"])),
            (f" {glyph}" if self.shows_edges else "", colour if match["fires"] else FAINT),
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
            ("from its session file " if match["source"] == "session" else "", f"italic {FAINT}"),
            edge if self.shows_edges else "",
        )
        return title + Content.styled("─" * (width - title.cell_length), "$foreground 14%")

    def _line(self, match: LabMatch, index: int, width: int) -> tuple[Content, bool]:
        """Returns one row of a match with its context, and whether the match is on that row."""
        own, rows = match["line"].split("\n"), 1 + 2 * self._context_lines
        above = max(0, rows - len(own)) // 2
        index -= above
        if 0 <= index < len(own):
            shift = -sum(len(line) + 1 for line in own[:index])
            return excerpt(own[index], match_spans(match, shift), width), True
        if index < 0:
            others, index = match["before"], len(match["before"]) + index
        else:
            others, index = match["after"], index - len(own)
        return excerpt(others[index] if 0 <= index < len(others) else "", (), width, MUTED), False
