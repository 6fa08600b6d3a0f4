"""Shows the selected pane live and in colour, a turn or prompt of the feed, or the lines around a hit."""

import time

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.protocol.panes import GetHitContext, PreviewPane
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.formatting import fit, paragraphs, plain, short_folder, time_of_day, wrapped
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.live.change_counter import ChangeCounter
from agentwire_tui.ui.live.screen_rows import screen_rows
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.feed import FeedRow
from agentwire_tui.ui.theme import FAINT, MATCH, MUTED, SELECTED_ELSEWHERE
from agentwire_tui.ui.widgets.change_summary import change_summary
from agentwire_tui.ui.widgets.rows import FAR, RowView

LINES_AROUND = 40
LONGEST_LINE = 2_000
CONTEXT_DELAY_SECONDS = 0.1
CONTEXT_REFRESH_SECONDS = 1.5


class PreviewPanel(RowView):
    """The panel beside the lists. It asks the engine for what the selection needs."""

    DEFAULT_CSS = "PreviewPanel { padding-left: 1; }"

    def __init__(self, services: AppServices) -> None:
        super().__init__("preview")
        self._services, self._state = services, services.state
        self._pane: Pane | None = None
        self._row: FeedRow | None = None
        self._streamed: str | None = None
        self._surroundings: tuple[Hit, int, list[str]] | None = None
        self._fetching = False
        self._fetched_at = 0.0
        self._resting_row = 0
        self._change_counter = ChangeCounter(services, self._redraw_if_attached)
        self._drawn: tuple[object, ...] = ()

    @property
    def _hit(self) -> Hit | None:
        return self._row if self._row and self._row["type"] == "hit" else None

    def follow(self, pane: Pane | None, row: FeedRow | None) -> None:
        self._pane, self._row = pane, row
        target = pane["pane"] if pane and not row and self.display else None
        if target != self._streamed:
            self._streamed = target
            self._drawn = ()
            self._services.send_request(PreviewPane(target=target), quiet=True)
        if (hit := self._hit) and not self._fetching and self._needs_context(hit):
            self._fetching = True
            self.set_timer(CONTEXT_DELAY_SECONDS, lambda: self._services.spawn(self._fetch_context))
        self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def _needs_context(self, hit: Hit) -> bool:
        """Whether to fetch the hit's lines. That is repeated while the lines after it may still be coming."""
        if not self._surroundings or self._surroundings[0] is not hit:
            return True
        _, first, lines = self._surroundings
        unfinished = self._pane is not None and first + len(lines) <= hit["line_number"] + LINES_AROUND
        return unfinished and time.monotonic() - self._fetched_at > CONTEXT_REFRESH_SECONDS

    async def _fetch_context(self) -> None:
        """Fetches the lines around the hit. One request at a time, however fast the selection moves."""
        if hit := self._hit:
            request = GetHitContext(
                recording=hit["recording"], line_number=hit["line_number"], around=LINES_AROUND
            )
            try:
                reply = await self._services.engine.call(request)
                self._surroundings = (hit, reply["first"], reply["lines"])
            except (Refused, EngineUnavailable):
                self._surroundings = (hit, 0, [])
        self._fetching, self._fetched_at = False, time.monotonic()
        if self.is_attached:
            self.follow(self._pane, self._row)

    def _redraw_if_attached(self) -> None:
        if self.is_attached:
            self._redraw()

    def _redraw(self) -> None:
        if self._row and self._row["type"] == "feed_entry":
            self._draw_entry(self._row)
        elif self._row:
            if self._surroundings:
                self._draw_context(*self._surroundings)
        elif self._pane:
            self._draw_screen(self._pane)
        else:
            self._drawn = ()
            self.set_titles(Content("Preview"), Content())
            self.show(
                empty.advice_rows(
                    ("Nothing selected.", "A pane shows here, live."), self.row_width, self.size.height
                )
            )

    def _draw_screen(self, pane: Pane) -> None:
        preview = self._state.preview
        styled = preview["rows"] if preview and preview["pane"] == pane["pane"] else []
        changes = self._change_counter.changes_of(pane)
        drawn, self._drawn = self._drawn, (self.size, pane, styled, self._question_of(pane), changes)
        if drawn == self._drawn:
            return
        branch = f" {pane['branch']}" if pane["branch"] else ""
        changed = change_summary(changes, self.row_width // 2).pad_left(2) if changes else Content()
        folder = short_folder(pane["folder"], self.row_width - len(branch) - changed.cell_length - 4)
        name = self._state.mention_in(pane)
        about = _about(pane, self.row_width - cell_len(name) - 4, name)
        self.set_titles(
            plain(name) + plain(f" {about}", f"not bold {MUTED}"),
            plain(folder, MUTED) + plain(branch, "$accent 80%") + changed,
        )
        if pane["watching"] == "ignored" and not styled:
            advice = (
                "This pane is ignored.",
                "Your config ignores it, as it does editors and pagers by default.",
            )
            self.show(empty.advice_rows(advice, self.row_width, self.size.height))
            return
        # Once the user has scrolled up, the view stays put.
        follows = drawn[:1] != (self.size,) or self.scroll_offset.y >= min(
            self._resting_row, self.max_scroll_y
        )
        skip_input_box = bool(pane["agent"]) and pane["state"] in ("idle", "working")
        skip_input_box &= not (self._state.needs_user(pane) or pane.get("may_need_you"))
        self.show(screen_rows(styled, self.row_width, self.size.height, self.app.ansi_theme, skip_input_box))
        if follows:
            self.scroll_to_row(self._question_row(pane))
            self._resting_row = self.scroll_offset.y

    def _question_of(self, pane: Pane) -> str:
        entry = self._state.prompts.of(pane["pane"])
        return entry.prompt["question"] if entry else ""

    def _question_row(self, pane: Pane) -> int:
        """Returns the row where the pane's open question starts, else its end."""
        start = self._question_of(pane)[: min(20, self.row_width // 2)].strip()
        return max((i for i, row in enumerate(self.rows) if start and start in row.plain), default=FAR)

    def _draw_entry(self, entry: FeedEntry) -> None:
        name = self._state.mention_in(entry)
        drawn, self._drawn = self._drawn, (self.size, entry, name)
        if drawn == self._drawn:
            return
        when = time_of_day(entry["time"], self._state.now()).strip()
        verb, width = "finished" if entry["kind"] == "turn" else "asked", self.row_width - 1
        self.set_titles(plain(name) + plain(f" {verb} · {when}", f"not bold {MUTED}"), Content())
        asked = [fit(plain("❯ " + " ".join(entry["asked"].split()), MUTED), width)] if entry["asked"] else []
        self.show([*asked, *paragraphs(entry["text"] or entry["summary"], width)])
        self.scroll_to_row(0)

    def _draw_context(self, hit: Hit, first: int, lines: list[str]) -> None:
        drawn, self._drawn = self._drawn, (self.size, hit, lines)
        if drawn == self._drawn:
            return
        when = time_of_day(hit["time"], self._state.now()).strip()
        source = "from the agent's session file" if hit["source"] == "session" else ""
        self.set_titles(
            plain(self._state.mention_in(hit)) + plain(f" {hit['trigger']} · {when}", f"not bold {MUTED}"),
            Content.styled(source if lines else "no recording of the lines around it", FAINT),
        )
        width = self.row_width - 2
        before, after = _around(hit, first, lines)

        def others(lines: list[str]) -> list[Content]:
            cut = (
                plain(line[:LONGEST_LINE] + ("…" if len(line) > LONGEST_LINE else ""), MUTED)
                for line in lines
            )
            return [row.pad_left(2) for line in cut for row in wrapped(line, width)]

        own = [row for line in _matched_lines(hit) for row in wrapped(line, width)]
        above = others(before)
        marked = [
            (Content.styled("  " if index else "▶ ", MATCH) + fit(row, width)).stylize_before(
                SELECTED_ELSEWHERE
            )
            for index, row in enumerate(own)
        ]
        self.show([*above, *marked, *others(after)])
        if drawn[:2] == self._drawn[:2]:
            return
        match_row = next((i for i, row in enumerate(own) if any(s.style == MATCH for s in row.spans)), 0)
        self.scroll_to_row(len(above) + match_row - max(0, self.size.height - len(own) + match_row) // 2)


def _about(pane: Pane, width: int, name: str) -> str:
    """Returns the pane's program, and as many other facts as fit."""
    tokens = pane["context"] or 0
    context = f"{round(tokens / 1000)}k tokens" if tokens >= 1000 else f"{tokens} tokens" if tokens else None
    text = pane["agent"] or pane["command"]
    until = pane["limited_until"]
    limit = f"limited until {time.strftime('%a %H:%M', time.localtime(until))}" if until else None
    label = None if name == pane["label"] else pane["label"]
    for fact in filter(None, (limit, pane["title"], pane["model"], context, label)):
        if cell_len(longer := f"{text} · {fact}") <= width:
            text = longer
    return text


def _around(hit: Hit, first: int, lines: list[str]) -> tuple[list[str], list[str]]:
    index = max(0, hit["line_number"] - first)
    own = hit["line"].split("\n")
    spanned = len(own) if lines[index : index + len(own)] == own else 1
    return lines[:index], lines[index + spanned :]


def _matched_lines(hit: Hit) -> list[Content]:
    cut = max(0, hit["start"] - LONGEST_LINE // 2)
    start, end = hit["start"] - cut, hit["start"] - cut + len(hit["text"])
    text = hit["line"][cut : cut + 2 * LONGEST_LINE]
    lines = Content("\n").join(plain(line) for line in text.split("\n")).stylize(MATCH, start, end)
    return Content.assemble(
        "…" if cut else "", lines, "…" if cut + len(text) < len(hit["line"]) else ""
    ).split()
