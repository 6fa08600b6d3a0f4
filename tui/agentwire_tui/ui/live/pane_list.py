"""Lists the panes, with whoever needs the user on top."""

from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.formatting import duration, fit, fit_name, plain, short_folder, spread
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.keyed_list import KeyedList
from agentwire_tui.ui.widgets.pane_marks import pane_state_mark

_STATUS_WIDTH = 8


class PaneList(KeyedList):
    """The list of panes, each with its state, its folder and a sparkline of its output."""

    def __init__(self, state: DashboardState) -> None:
        super().__init__("panes")
        self._state = state

    @property
    def selected(self) -> Pane | None:
        return self._state.panes.get(self._selected_id)

    def redraw(self) -> None:
        state = self._state
        panes = state.panes_in_order() if state.connected else []
        order_before, self._order = self._order, [pane["pane"] for pane in panes]
        if not panes:
            self.show_message(empty.advice_rows(empty.about_panes(state), self.row_width, self.size.height))
            return
        if self._selected_id not in self._order:
            self._selected_id = self._order[min(self.cursor, len(panes) - 1)]
        self._show_panes(panes, self._order.index(self._selected_id))
        if self._order != order_before:
            self.show_cursor()

    def _show_panes(self, panes: list[Pane], cursor: int) -> None:
        """Shows the panes with as many rows for each as lets all of them fit."""
        width, height = self.row_width - 2, self.size.height
        names = self._state.short_names()
        name_width = min(max(map(cell_len, names.values())), max(6, width - _STATUS_WIDTH - 10))
        with_place = 2 * len(panes) <= height
        with_question = 2 * len(panes) + len(self._state.prompts) <= height
        items = []
        for pane in panes:
            rows = [self._headline(pane, names[pane["label"]], name_width, width, alone=not with_place)]
            if with_place:
                rows.append(self._place(pane, width))
            if with_question and (entry := self._state.prompts.of(pane["pane"])):
                asked = entry.prompt["question"] or entry.prompt["header"] or ""
                rows.append(fit(plain("  " + " ".join(asked.split()), "italic $warning 85%"), width))
            items.append(rows)
        roomy = with_place and sum(map(len, items)) + len(items) - 1 <= height
        self.show_items(items, cursor, gap=1 if roomy else 0)

    def _headline(self, pane: Pane, name: str, name_width: int, width: int, alone: bool) -> Content:
        state = self._state
        waits = state.needs_user(pane)
        glyph, word, style = pane_state_mark(state, pane)
        status = Content.styled(f"{word} {duration(state.now() - state.waiting_since(pane))}", style)
        if not word:
            busy = state.output_rates.sparkline(pane["pane"], state.now(), 2).strip()
            style, status = "bold $accent" if busy else FAINT, Content()
        if alone and not waits and (not status or pane["state"] == "working"):
            status = self._sparkline(pane, _STATUS_WIDTH)
        added = [plain(mark.text, mark.style) for mark in state.pane_marks.get(pane["pane"], {}).values()]
        marks = Content(" ").join(filter(None, [_message_marks(state, pane), *added, _marks(pane)]))
        left = Content.assemble(
            (glyph, style),
            " ",
            fit_name(
                plain(name, MUTED if pane["muted"] or pane["watching"] == "ignored" else "bold"), name_width
            ),
            " ",
        )
        program = plain(pane["agent"] or pane["command"], "$secondary" if pane["agent"] else MUTED)
        room = width - left.cell_length - status.cell_length - 1
        if marks:
            # A mark says more than the program's name, which the preview repeats.
            both = Content.assemble(program, " ", marks)
            program = both if both.cell_length <= room else marks
        return spread(left + program, status, width)

    def _place(self, pane: Pane, width: int) -> Content:
        # A waiting pane prints nothing, and where it is matters more.
        sparkline = Content() if self._state.needs_user(pane) else self._sparkline(pane, _STATUS_WIDTH)
        room = width - sparkline.cell_length - 3
        branch = plain(f" {pane['branch']}", "$accent 80%") if pane["branch"] else Content()
        folder = plain(short_folder(pane["folder"], room - branch.cell_length), MUTED)
        return spread(Content.assemble("  ", folder, branch), sparkline, width)

    def _sparkline(self, pane: Pane, bars: int) -> Content:
        line = self._state.output_rates.sparkline(pane["pane"], self._state.now(), bars)
        return _coloured_bars(line, "$success 85%" if pane["agent"] else "$accent 85%")


def _message_marks(state: DashboardState, pane: Pane) -> Content:
    queued = len(state.messages.queued_for(pane["pane"]))
    problems = sum(message["pane"] == pane["pane"] for message in state.messages.unseen_problems())
    marks = [Content.styled(f"»{queued}", "bold $primary")] if queued else []
    if problems:
        marks.append(Content.styled(f"✗{problems}", "bold $error"))
    return Content(" ").join(marks)


@lru_cache(maxsize=256)
def _coloured_bars(line: str, colour: str) -> Content:
    return Content().join(
        Content.styled("".join(run).replace(" ", "▁"), "$foreground 14%" if silent else colour)
        for silent, run in groupby(line, str.isspace)
    )


def _marks(pane: Pane) -> Content:
    marks = (["muted"] if pane["muted"] else []) + {"capture": ["slow"], "ignored": ["ignored"]}.get(
        pane["watching"], []
    )
    return Content.styled(" ".join(marks), f"italic {MUTED}")
