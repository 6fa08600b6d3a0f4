"""Shows the selected pane live and in colour, a turn or prompt of the feed, or the lines around a hit."""

import time
from functools import partial

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.protocol.panes import GetHitContext
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.formatting import (
    cut_name,
    dimmed,
    fit,
    paragraphs,
    plain,
    short_folder,
    time_of_day,
    wrapped,
)
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.live.change_counter import ChangeCounter
from agentwire_tui.ui.live.screen_rows import screen_rows
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import Target
from agentwire_tui.ui.state.feed import FeedRow
from agentwire_tui.ui.theme import FAINT, MATCH, MUTED, SELECTED_ELSEWHERE
from agentwire_tui.ui.widgets.change_summary import change_summary
from agentwire_tui.ui.widgets.rows import FAR, RowView

LINES_AROUND = 40
LONGEST_LINE = 2_000
CONTEXT_DELAY_SECONDS = 0.1
CONTEXT_REFRESH_SECONDS = 1.5
SLOW_HOST_SECONDS = 0.8


class PreviewPanel(RowView):
    """The panel beside the lists. It asks the engine for what the selection needs."""

    DEFAULT_CSS = "PreviewPanel { padding-left: 1; }"

    def __init__(self, services: AppServices) -> None:
        super().__init__("preview")
        self._services, self._state = services, services.state
        self._pane: Pane | None = None
        self._row: FeedRow | None = None
        self._streamed: tuple[str, str | None] | None = None  # a pane's id, and its tmux server
        self._surroundings: tuple[Hit, int, list[str]] | None = None
        self._fetching: set[str] = set()  # the hosts, so that one which hangs holds up no other
        self._unanswered: Hit | None = None  # its host gave no lines, and is to be asked again
        self._fetched_at = self._streamed_at = 0.0
        self._resting_row = 0
        self._change_counter = ChangeCounter(services, self._redraw_if_attached)
        self._drawn: tuple[object, ...] = ()

    @property
    def _hit(self) -> Hit | None:
        return self._row if self._row and self._row["type"] == "hit" else None

    def follow(self, pane: Pane | None, row: FeedRow | None) -> None:
        self._pane, self._row = pane, row
        self._stream(self._state.target(pane) if pane and not row and self.display else None)
        hit = self._hit
        if hit and (host := self._host_of(hit)) not in self._fetching and self._needs_context(hit):
            self._fetching.add(host)
            fetch = partial(self._fetch_context, host)
            self.set_timer(CONTEXT_DELAY_SECONDS, lambda: self._services.spawn(fetch))
        self._redraw()

    def rest(self) -> None:
        """Stops a far pane's screens while a dialog covers them. The next `follow` starts them again."""
        if self._streamed and self._state.hosts.name_of(self._streamed[0]):
            self._stream(None)

    def _stream(self, target: Target | None) -> None:
        streamed = (target.pane, target.server) if target else None
        if streamed != self._streamed:
            self._streamed, self._streamed_at, self._drawn = streamed, time.monotonic(), ()
            self._services.preview(target.pane if target else None)

    def _host_of(self, hit: Hit) -> str:
        return self._state.hosts.name_of(hit["pane"])

    def on_resize(self) -> None:
        self._redraw()

    def _needs_context(self, hit: Hit) -> bool:
        """Whether to fetch the hit's lines. That is repeated while the lines after it may still be coming."""
        if self._state.hosts.is_down(hit["pane"]):
            return False
        if not self._surroundings or self._surroundings[0] is not hit:
            return True
        _, first, lines = self._surroundings
        unfinished = self._pane is not None and first + len(lines) <= hit["line_number"] + LINES_AROUND
        is_due = unfinished or hit is self._unanswered
        return is_due and time.monotonic() - self._fetched_at > CONTEXT_REFRESH_SECONDS

    async def _fetch_context(self, host: str) -> None:
        """Fetches the lines around the hit. One request at a time, however fast the selection moves."""
        if (hit := self._hit) and self._host_of(hit) == host:
            request = GetHitContext(
                recording=hit["recording"], line_number=hit["line_number"], around=LINES_AROUND
            )
            try:
                reply = await self._services.engine.call(request)
                found, self._unanswered = (hit, reply["first"], reply["lines"]), None
            except (Refused, EngineUnavailable):
                found, self._unanswered = (hit, 0, []), hit if host else None
            if hit is self._hit or not host:
                self._surroundings = found
        self._fetching.discard(host)
        self._fetched_at = time.monotonic()
        if self.is_attached:
            self.follow(self._pane, self._row)

    def _redraw_if_attached(self) -> None:
        if self.is_attached:
            self._redraw()

    def _redraw(self) -> None:
        if self._row and self._row["type"] == "feed_entry":
            self._draw_entry(self._row)
        elif self._row:
            self._draw_hit(self._row)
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
        state, is_stale = self._state, self._state.is_stale(pane)
        preview = (state.screens.last if is_stale else state.screens.live)(pane["pane"])
        styled = preview["rows"] if preview else []
        changes, notice = self._change_counter.changes_of(pane), self._host_notice(pane, bool(preview))
        drawn, self._drawn = self._drawn, (self.size, pane, styled, self._question_of(pane), changes, notice)
        if drawn == self._drawn:
            return
        branch = f" {pane['branch']}" if pane["branch"] else ""
        changed = change_summary(changes, self.row_width // 2).pad_left(2) if changes else Content()
        folder = short_folder(pane["folder"], self.row_width - len(branch) - changed.cell_length - 4)
        name = cut_name(state.mention_in(pane), self.row_width - 4, state.hosts.name_of(pane["pane"]))
        about = _about(pane, self.row_width - cell_len(name) - 4, name)
        self.set_titles(
            plain(name) + plain(f" {about}", f"not bold {MUTED}"),
            plain(folder, MUTED) + plain(branch, "$accent 80%") + changed,
        )
        if notice:
            self._show_notice(notice, styled, is_new=drawn[:3] != self._drawn[:3] or not drawn[-1])
            return
        if pane["watching"] == "ignored" and not styled:
            advice = (
                "This pane is ignored.",
                "Your config ignores it, as it does editors and pagers by default.",
            )
            self.show(empty.advice_rows(advice, self.row_width, self.size.height))
            return
        # Once the user has scrolled up, the view stays put.
        follows = (
            drawn[:1] != (self.size,)
            or drawn[-1]
            or self.scroll_offset.y >= min(self._resting_row, self.max_scroll_y)
        )
        skip_input_box = bool(pane["agent"]) and pane["state"] in ("idle", "working")
        skip_input_box &= not (self._state.needs_user(pane) or pane.get("may_need_you"))
        self.show(screen_rows(styled, self.row_width, self.size.height, self.app.ansi_theme, skip_input_box))
        if follows:
            self.scroll_to_row(self._question_row(pane))
            self._resting_row = self.scroll_offset.y

    def _host_notice(self, pane: Pane, has_screen: bool) -> empty.Advice | None:
        """Returns why a far pane's screen is old or missing, if it is."""
        hosts = self._state.hosts
        if (host := hosts.of(pane["pane"])) is None:
            return None
        if trouble := hosts.trouble_of(pane["pane"]):
            age = hosts.age(host["host"])
            return f"{trouble}{f' · last heard {age} ago' if age else ''}", host["reason"]
        is_slow = self._streamed and time.monotonic() > self._streamed_at + SLOW_HOST_SECONDS
        if is_slow and not has_screen and pane["watching"] != "ignored":
            return f"Waiting for {host['host']}…", ""
        return None

    def _show_notice(self, notice: empty.Advice, styled: list[str], is_new: bool) -> None:
        """Shows the notice, above as much of the end of the last screen as fits."""
        width, height = self.row_width, self.size.height
        style = "bold $error" if self._pane and self._state.is_stale(self._pane) else MUTED
        rows = paragraphs(notice[0], width - 1, style)
        rows += paragraphs(notice[1], width - 1, MUTED) if notice[1] else []
        if styled and (room := height - len(rows) - 1) > 0:
            screen = screen_rows(styled, width, room, self.app.ansi_theme, False)
            rows += [Content(), *map(dimmed, screen[-room:])]
        self.show(rows)
        if is_new:
            self.scroll_to_row(0)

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

    def _draw_hit(self, hit: Hit) -> None:
        """Draws the lines around the hit. Until a host has sent them, the hit's own line stands alone."""
        known, host = self._surroundings, self._host_of(hit)
        has_lines = known is not None and known[0] is hit and hit is not self._unanswered
        if host and not has_lines:
            hosts = self._state.hosts
            waits = f"waiting for {host}…" if hosts.of(hit["pane"]) else f"{host} is no longer a host"
            self._draw_context(hit, 0, [], hosts.trouble_of(hit["pane"]) or waits)
        elif known:
            self._draw_context(*known, "no recording of the lines around it")

    def _draw_context(self, hit: Hit, first: int, lines: list[str], why_none: str) -> None:
        drawn, self._drawn = self._drawn, (self.size, hit, bool(lines), lines, why_none)
        if drawn == self._drawn:
            return
        when = time_of_day(hit["time"], self._state.now()).strip()
        source = "from the agent's session file" if hit["source"] == "session" else ""
        self.set_titles(
            plain(self._state.mention_in(hit)) + plain(f" {hit['trigger']} · {when}", f"not bold {MUTED}"),
            plain(source if lines else why_none, FAINT),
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
        if drawn[:3] == self._drawn[:3]:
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
