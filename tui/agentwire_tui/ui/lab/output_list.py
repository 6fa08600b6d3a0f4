"""Lists the source's lines as they were printed, with the matches marked."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable

from textual import events
from textual.content import Content, Span

from agentwire_tui.protocol.lab import GetLines, LabMatch, LabResults, SourceLines
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.live.empty import Advice, advice_rows
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MATCH, MUTED
from agentwire_tui.ui.widgets.highlight import excerpt, match_spans
from agentwire_tui.ui.widgets.rows import ChoiceView, RowView, marked

LINES_AROUND = 200
_NO_OUTPUT = re.compile(r"\W*|.*[$#%❯>] ?")  # blank, a rule, or a shell's prompt


class OutputList(RowView):
    """A list that holds only the page of lines around its cursor, and fetches another as that moves."""

    def __init__(self, services: AppServices, search: SearchClient, on_change: Callable[[], None]) -> None:
        super().__init__("source")
        self._services, self._search, self._on_change = services, search, on_change
        self.active = False
        self.follows = True  # at the end, the cursor moves on to what is printed
        self.advice: Advice = ("", "")
        self.page: SourceLines | None = None
        self.loaded = asyncio.Event()
        self._position: tuple[str, int] | None = None  # the cursor's recording and line; None follows the end
        self._marks: dict[int, list[tuple[LabMatch, list[Span]]]] = {}
        self._results: LabResults | None = None
        self._stale = False  # the page must be fetched again
        self._fetching = False
        self._centre = False  # the next page is shown with the cursor in its middle
        self._fetched_at_line = 0

    @property
    def cursor(self) -> int:
        lines = self.page["lines"] if self.page else []
        if self.page and self._position:
            return max(0, min(self._position[1] - self.page["first"], len(lines) - 1))
        with_output = (i for i in reversed(range(len(lines))) if not _NO_OUTPUT.fullmatch(lines[i][:200]))
        return next(with_output, max(0, len(lines) - 1))

    @property
    def line(self) -> str | None:
        return self.page["lines"][self.cursor] if self.page and self.page["lines"] else None

    @property
    def selected(self) -> LabMatch | None:
        marks = self._marks.get(self.cursor)
        return marks[0][0] if marks else None

    def go_to(self, position: tuple[str, int] | None) -> None:
        """Moves the cursor to a recording's line, or to the end for None."""
        self._position, self._stale, self._centre = position, True, True
        self.loaded.clear()

    def redraw(self) -> None:
        if self._search.results is not self._results:
            self._results, self._stale = self._search.results, True
            if not self._results:
                self.page = None
        if self._search.failure or (self._results and self._results["state"] == "failed"):
            self.page = None
            self.loaded.set()
        if self._stale and self._results and not self._fetching:
            self._stale, self._fetching = False, True
            self._services.spawn(self._fetch)
        if self.page and self.page["lines"]:
            self.rows = ()
            self.paint(len(self.page["lines"]), (self.page, self.cursor, self.active))
        else:
            self.show(advice_rows(self.advice, self.row_width, self.size.height))

    def move(self, movement: str) -> None:
        if movement == "last":
            self.go_to(None)
        elif movement == "first" and self.page:
            self.go_to((self.page["recording"], min(0, self.page["first"])))
        else:
            self.select(self.cursor + self.step(movement))

    def select(self, index: int) -> None:
        if self.page and self.page["lines"]:
            index = max(0, min(index, len(self.page["lines"]) - 1))
            self._position = (self.page["recording"], self.page["first"] + index)
            self._stale |= abs(self._position[1] - self._fetched_at_line) > LINES_AROUND // 2
            self.bring_into_view(index, index)
            self.set_row_count(len(self.page["lines"]))

    def on_resize(self) -> None:
        self.redraw()
        self._show_cursor(centred=True)

    def on_mouse_scroll_up(self) -> None:
        if not self._position:
            self.select(self.cursor)

    def on_click(self, event: events.Click) -> None:
        if (row := self.clicked_row(event)) is not None:
            self.post_message(ChoiceView.Clicked(self, row, twice=event.chain > 1))

    def _show_cursor(self, centred: bool) -> None:
        if not self._position:
            self.scroll_to_row(self.virtual_size.height)
        elif centred:
            self.scroll_to_row(self.cursor - self.size.height // 2)
        self.bring_into_view(self.cursor, self.cursor)

    async def _fetch(self) -> None:
        position, centre = self._position, self._centre
        self._centre = False

        def request_for(search: int) -> GetLines:
            request = GetLines(search=search, before=LINES_AROUND, after=LINES_AROUND)
            if position:
                request.recording, request.line_number = position
            return request

        try:
            page = await self._search.ask(request_for)
        finally:
            self._fetching = False
        self._centre |= centre and not page
        if page and position and not page["lines"] and self.page and self.page["recording"] == position[0]:
            self.select(0)  # the recording's start has been trimmed
            self.loaded.set()
        elif page and not self._centre:
            top = self.scroll_offset.y + (self.page["first"] - page["first"] if self.page else 0)
            self.page, self._marks = page, _marks(page)
            self._fetched_at_line = page["first"] + self.cursor
            self.rows = ()
            self.set_row_count(len(page["lines"]))
            self.scroll_to_row(top)
            if centre or not self._position:
                self._show_cursor(centred=True)
            if not (self.follows or self._position):
                self.select(self.cursor)
            if page["lines"] or (self._results and self._results["state"] != "loading"):
                self.loaded.set()
        self._on_change()

    def row(self, index: int) -> Content:
        if not self.page or index >= len(self.page["lines"]):
            return super().row(index)
        width, marks = self.row_width, self._marks.get(index, [])
        spans = [span for _, each in marks for span in each]
        line = excerpt(self.page["lines"][index], spans, width - 3, "" if marks else "$foreground 80%")
        is_unshown = self.page["first"] + index in self.page["from_session"]
        row = Content.styled(*(("▶ ", MATCH) if marks else ("┆ " if is_unshown else "  ", MUTED))) + line
        return marked(row, width, index == self.cursor, self.active)


def _marks(page: SourceLines) -> dict[int, list[tuple[LabMatch, list[Span]]]]:
    """Returns the matches on each row of the page, with their styles."""
    marks: dict[int, list[tuple[LabMatch, list[Span]]]] = defaultdict(list)
    for match in page["matches"]:
        shift = 0
        for index, own in enumerate(match["line"].split("\n"), match["line_number"] - page["first"]):
            # A very long line comes cut around its match.
            start = page["lines"][index].find(own) if 0 <= index < len(page["lines"]) else -1
            if start >= 0 and match["edge"] == "appear":
                marks[index].append((match, match_spans(match, start - shift)))
            shift += len(own) + 1
    return dict(marks)
