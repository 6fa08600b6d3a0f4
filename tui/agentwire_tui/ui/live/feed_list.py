"""Lists finished turns, prompts and hits together, newest last."""

import time
from collections.abc import Callable
from itertools import islice

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.message import Message

from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.ui.formatting import fit, fit_name, plain, time_of_day, visible_line
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.state.feed import FeedRow
from agentwire_tui.ui.theme import FAINT, MATCH, MUTED
from agentwire_tui.ui.widgets.rows import FAR, RowView, marked

_TRIGGER_COLOURS = ("$primary", "$secondary", "$accent", "$success")
_COLUMN_SAMPLE = 200
# By an entry's kind, and whether it still awaits the user.
_ENTRY_MARKS = {
    ("turn", True): ("✓ done", "bold $accent"),
    ("turn", False): ("○ ended", MUTED),
    ("prompt", True): ("◆ asks", "bold $warning"),
    ("prompt", False): ("◇ asked", MUTED),
}
_MARK_WIDTH = 7
# Hits that come faster than they can be read are painted this seldom, which leaves the time to the keys.
FLOOD_HITS, FLOOD_SECONDS = 8, 0.3


class FeedList(RowView):
    """The feed. It follows the newest row until it is paused, or the user moves up."""

    class Touched(Message):
        """The mouse selected a row or scrolled."""

        def __init__(self, selected: bool, twice: bool = False) -> None:
            super().__init__()
            self.selected, self.twice = selected, twice

    def __init__(self, state: DashboardState) -> None:
        super().__init__("feed")
        self._state, self._feed = state, state.feed
        self.active = False
        self.browsing = False  # paused by moving up rather than by the pause key
        self._cursor = 0
        self._colours: dict[str, str] = {}
        self._name_width = self._cause_width = 0
        self._arrived, self._drawn_at, self._waits = 0, 0.0, False

    @property
    def cursor(self) -> int:
        last = len(self._feed) - 1
        return min(self._cursor, last) if self._feed.paused else last

    @property
    def selected(self) -> FeedRow | None:
        return self._feed[self.cursor] if self._feed else None

    def pause(self, browsing: bool = False) -> None:
        if not self._feed.paused:
            self._cursor, self.browsing = self.cursor, browsing
            self._feed.pause()
            self.redraw()

    def resume(self) -> None:
        self.browsing = False
        self._feed.resume()
        self.redraw()

    def filter(self, text: str) -> None:
        if text.lower().split() != self._feed.words:
            self._feed.filter(text)
            self._cursor = FAR
            self.redraw()
            self.scroll_to_row(FAR)

    def move(self, movement: str) -> None:
        step = self.step(movement)
        # The last row is the end of the feed only if no newer one is held back.
        reached = self.cursor + (0 if self._feed.held_back else step)
        if step > 0 and self.browsing and (movement == "last" or reached >= len(self._feed) - 1):
            self.resume()
        elif self._feed and (step < 0 or self._feed.paused):
            self._select(self.cursor + step)

    def _select(self, index: int) -> None:
        self.pause(browsing=True)
        self._cursor = max(0, min(index, len(self._feed) - 1))
        self.bring_into_view(self._cursor, self._cursor)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        row = self.clicked_row(event)
        if row is not None and row < len(self._feed):
            self._select(row)
        self.post_message(self.Touched(selected=True, twice=event.chain > 1))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.is_vertical_scrollbar_grabbed:
            self.on_mouse_scroll_up()

    def on_mouse_scroll_up(self) -> None:
        if self.max_scroll_y:
            self.pause(browsing=True)
            self.post_message(self.Touched(selected=False))

    def on_mouse_scroll_down(self) -> None:
        if self.browsing and self.scroll_offset.y >= self.max_scroll_y:
            self.resume()
            self.post_message(self.Touched(selected=False))

    def on_resize(self) -> None:
        self.redraw()
        self.bring_into_view(self.cursor, self.cursor)

    def holds_back(self, later: Callable[[], object]) -> bool:
        """Whether a flood of hits is to be drawn `later` rather than now."""

        def release() -> None:
            self._waits = False
            later()

        left = self._drawn_at + FLOOD_SECONDS - time.monotonic()
        holds = left > 0 and not self.active and self._feed.arrived - self._arrived >= FLOOD_HITS
        if holds and not self._waits:
            self._waits = True
            self.set_timer(left, release)
        return holds

    def redraw(self) -> None:
        state, shown = self._state, self._feed
        if self._arrived != self._feed.arrived:
            self._arrived, self._drawn_at = self._feed.arrived, time.monotonic()
        if not shown:
            self.show(empty.advice_rows(empty.about_feed(state), self.row_width, self.size.height))
            return
        self.rows = ()
        self._colours = {
            trigger["name"]: _TRIGGER_COLOURS[index % len(_TRIGGER_COLOURS)]
            for index, trigger in enumerate(state.triggers)
        }
        sample = [*islice(reversed(shown), _COLUMN_SAMPLE), shown[self.cursor]]
        widest = self.row_width * (3 if state.hosts else 2) // 10
        self._name_width = min(max(map(cell_len, set(map(self._state.name_in, sample)))), widest)
        causes = (cell_len(row["trigger"]) if row["type"] == "hit" else _MARK_WIDTH for row in sample)
        self._cause_width = min(max(causes), max(_MARK_WIDTH, self.row_width // 4))
        columns = (self._colours, self._name_width, self._cause_width, state.connected, list(state.hosts))
        content = (self._arrived, self._feed.words, shown[0], shown[len(shown) - 1], state.now() // 60)
        panes = [(pane["name"], pane["unseen"]) for pane in state.panes.values()], state.prompts.in_order()
        self.paint(len(shown), (columns, content, panes, self.cursor, self.active))
        if not self._feed.paused:
            self.scroll_to_row(FAR)

    def row(self, index: int) -> Content:
        if index >= len(self._feed):
            return super().row(index)
        row, width = self._feed[index], self.row_width
        is_muted = row["type"] == "hit" and row["muted"]
        columns = [self._name_column(row, MUTED if is_muted else "bold")]
        if width >= 60:
            columns.insert(0, Content.styled(time_of_day(row["time"], self._state.now()), FAINT))
        columns += self._hit_cause(row) if row["type"] == "hit" else [self._entry_mark(row)]
        columns += [Content.styled("late", "italic $warning")] if row.get("late") else []
        start = Content("  " if width >= 72 else " ").join([*columns, Content()])
        room = width - start.cell_length - 1
        if row["type"] == "hit":
            text = hit_excerpt(row, room)
        else:
            text = fit(plain(row["summary"], "" if self._state.awaits_user(row) else "$foreground 80%"), room)
        return marked(start + text, width, self.active and index == self.cursor)

    def _name_column(self, row: FeedRow, style: str) -> Content:
        host = self._state.hosts.name_of(row["pane"])
        name = fit_name(plain(self._state.name_in(row), style), self._name_width, host)
        at = name.plain.rfind("@") if host else -1
        return name[:at] + plain(name.plain[at:], MUTED) if at >= 0 else name

    def _hit_cause(self, hit: Hit) -> list[Content]:
        """Returns the trigger's column, and the notes that follow it."""
        colour = FAINT if hit["muted"] else self._colours.get(hit["trigger"], MUTED)
        notes = ["muted"] if hit["muted"] else []
        if hit["edge"] == "disappear":
            notes.append("gone")
        if hit["source"] == "session":
            notes.append("file")
        trigger = fit(plain(hit["trigger"], colour), self._cause_width)
        return [trigger, *(Content.styled(note, f"italic {FAINT}") for note in notes)]

    def _entry_mark(self, entry: FeedEntry) -> Content:
        mark = _ENTRY_MARKS[entry["kind"], self._state.awaits_user(entry)]
        return fit(Content.styled(*mark), self._cause_width)


def hit_excerpt(hit: Hit, width: int) -> Content:
    """Returns as much of the line as fits, placed so that the match shows."""
    start, end = hit["start"], hit["start"] + len(hit["text"])
    before = visible_line(hit["line"][max(0, start - 4 * width) : start]).lstrip()
    match = visible_line(hit["line"][start : min(end, start + 2 * width)])
    after = visible_line(hit["line"][end : end + 2 * width])
    if cell_len(before) + cell_len(match) + (1 if after else 0) > width:
        room = max(0, width - cell_len(match) - min(cell_len(after), width // 5) - 1)
        if cell_len(before) > room + 1:
            before = before[max(0, len(before) - room) :]
            while cell_len(before) > room:
                before = before[1:]
            before = "…" + before
    quiet = hit["muted"] or hit["edge"] == "disappear"
    around = FAINT if quiet else "$foreground 80%"
    return fit(Content.assemble((before, around), (match, MUTED if quiet else MATCH), (after, around)), width)
