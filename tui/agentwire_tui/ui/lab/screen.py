"""The lab's screen: where the keys go, and what they do."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from agentwire_tui.protocol.editing import Listed
from agentwire_tui.protocol.lab import Source
from agentwire_tui.triggers.keys import ACTIONS
from agentwire_tui.ui import actions
from agentwire_tui.ui.actions import Action, Situation
from agentwire_tui.ui.dialogs.chooser import Chooser
from agentwire_tui.ui.dialogs.help import Help
from agentwire_tui.ui.lab.bench import Bench, Purpose, Zone
from agentwire_tui.ui.lab.caret import Caret
from agentwire_tui.ui.lab.commands import Commands
from agentwire_tui.ui.lab.draft import WHENS, Draft, Row
from agentwire_tui.ui.lab.hints import hints
from agentwire_tui.ui.lab.pattern_box import PatternBox
from agentwire_tui.ui.lab.pickers import SourcePicker
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.action_screen import ActionScreen
from agentwire_tui.ui.widgets.orderly_screen import OrderlyScreen
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.widgets.top_bar import TopBar

_ZONES: tuple[Zone, ...] = ("pattern", "form", "results")
_ON_A_LINE = ("confirm", "from_line", "must_match", "must_not_match", "output")
_DESCRIPTIONS = {"action": {name: kind.help for name, kind in ACTIONS.items()}, "when": WHENS}


def _zones_of(draft: Draft) -> tuple[Zone, ...]:
    if draft.on_text:
        return _ZONES
    return ("form", "results") if draft.searches else ("form",)


class Lab(OrderlyScreen, ModalScreen[None]):
    """It is modal, so no popup opens over it unasked."""

    ACTIONS: ClassVar[Sequence[Action]] = (*actions.LAB, *actions.MOVEMENT)
    BINDINGS: ClassVar[list[BindingType]] = actions.bindings(ACTIONS)
    DEFAULT_CSS = (
        "Lab { background: $background; overflow: hidden hidden; & > KeyBar { background: $surface; } }"
    )

    def __init__(
        self,
        services: Services,
        draft: Draft,
        source: tuple[Source, str],
        purpose: Purpose,
        saved: Callable[[Listed], None] = lambda _: None,
    ) -> None:
        super().__init__(services)
        self._caret = Caret(self._typed, self._redraw_soon)
        self._top_bar = TopBar(self.board)
        self._top_bar.view = "triggers"
        self.bench = Bench(services, draft, purpose, self._caret, self._redraw_soon)
        self.source, self.bench.source_label = source
        self.commands = Commands(self, saved)
        self.line_given: str | None = None  # to make the trigger from, at once
        self._edited: Row | None = None
        self._redraw_is_due = False

    def compose(self) -> ComposeResult:
        yield self._caret
        yield self._top_bar
        yield self.bench
        yield self.key_bar

    def on_mount(self) -> None:
        bench = self.bench
        bench.search.open()
        zone: Zone = "results" if bench.purpose == "pick" else "pattern" if bench.draft.on_text else "form"
        self.enter(zone, selected=bench.purpose == "search")

    async def load(self) -> None:
        if self.line_given is not None:
            await self.commands.propose(self.line_given)

    async def _line_is_at_hand(self) -> None:
        await self.bench.results.loaded.wait()

    def enter(self, zone: Zone, selected: bool = False) -> None:
        """Gives the keys to that panel, and its text to the caret. Also after any change but typing."""
        bench, draft = self.bench, self.bench.draft
        bench.zone = zone = zone if zone in _zones_of(draft) else "form"
        if zone == "form" or (zone == "pattern" and bench.purpose == "pick"):
            bench.purpose = "edit"
        row = Row(draft.pattern) if zone == "pattern" else bench.form.current
        typed = zone != "results" and row.entry and not row.entry.choices and not draft.read_only
        self._edited = row if typed else None
        if typed:
            self._caret.load(row.text, selected)
        self.set_focus(self._caret if typed else None, scroll_visible=False)
        self._search()

    def redraw(self) -> None:
        self._redraw_is_due = False
        if self.bench.is_mounted and self.bench.is_attached:
            self.bench.redraw()
            self._top_bar.redraw()
            self.key_bar.show(hints(self))

    @property
    def holds_work(self) -> bool:
        return self.bench.unsaved

    def leave(self, then: Callable[[], None]) -> None:
        self.commands.leave(then)

    def close(self) -> None:
        if self.app.screen is self:
            self.bench.search.close()  # now, or it could end the search of the next lab
            self.app.pop_screen()

    async def perform(self, action: Action, key: str = "") -> None:
        bench, commands = self.bench, self.commands
        on_a_line = action.id in _ON_A_LINE or (action in actions.MOVEMENT and bench.results is bench.output)
        if on_a_line and bench.zone == "results" and not bench.results.loaded.is_set():
            await self.in_turn(self._line_is_at_hand())
        if action in actions.MOVEMENT:
            self._move(action.id)
        elif action.id in ("next_zone", "previous_zone"):
            step = 1 if action.id == "next_zone" else -1
            zones = _ZONES[::2] if bench.purpose == "search" else _zones_of(bench.draft)
            self.enter(zones[(zones.index(bench.zone) + step) % len(zones)])
        elif action.id in ("next_match", "previous_match"):
            self._go_to_match(1 if action.id == "next_match" else -1)
        elif action.id in ("next_choice", "previous_choice"):
            self._cycle(1 if action.id == "next_choice" else -1)
        elif action.id in ("must_match", "must_not_match"):
            commands.pin(must_match=action.id == "must_match")
        elif action.id == "confirm":
            await self._confirm()
        elif asking := commands.by_action.get(action.id):
            await self.in_turn(asking())
        elif action.id == "starters":
            await self.open(commands.starters())
        elif action.id == "answer":
            await self._on_dashboard(action)
        elif screen := self._handlers()[action.id]():
            await self.open(screen)
        self.redraw()

    def _handlers(self) -> dict[str, Callable[[], ActionScreen | None]]:
        return {
            "source": lambda: SourcePicker(self.services, self._use_source),
            "output": self._switch_results,
            "choose": self._choose,
            "remove": self._remove,
            "undo_typing": self._undo,
            "lab_help": lambda: Help(self.services, Situation(self.board, None, None), actions.LAB),
            "back": lambda: self.commands.leave(self.close),
        }

    async def _on_dashboard(self, action: Action) -> None:
        dashboard = self.app.screen_stack[0]
        assert isinstance(dashboard, ActionScreen)
        await dashboard.perform(action)

    def _redraw_soon(self) -> None:
        if not self._redraw_is_due:
            self._redraw_is_due = True
            self.call_later(self.redraw)

    def _typed(self, text: str) -> None:
        if self._edited:
            self.bench.draft.write(self._edited, text)
            self.bench.refusal, self.bench.outcomes = "", ()
            self._search()

    def _search(self) -> None:
        bench, draft = self.bench, self.bench.draft
        if bench.purpose == "search":
            self.board.last_search = draft.pattern.text
        bench.search.run(self.source, draft.name.text.strip(), draft.fields(), draft.searches)
        self._redraw_soon()

    def _use_source(self, source: Source, label: str) -> None:
        self.source, self.bench.source_label = source, label
        self.bench.output.go_to(None)
        self._search()

    def _move(self, movement: str) -> None:
        bench = self.bench
        if bench.zone == "form":
            bench.form.move(movement)
            self.enter("form")
        else:
            bench.results.move(movement)

    def _go_to_match(self, step: int) -> None:
        bench = self.bench
        bench.matches.select(bench.matches.cursor + step)
        if bench.whole_output:
            self._show_in_output()

    def _show_in_output(self) -> None:
        match = self.bench.matches.selected
        self.bench.output.go_to((match["recording"], match["line_number"]) if match else None)

    def _switch_results(self) -> None:
        self.bench.whole_output = not self.bench.whole_output
        if self.bench.whole_output:
            self._show_in_output()
        if self.bench.zone == "form":
            self.enter("results")

    async def _confirm(self) -> None:
        bench = self.bench
        if bench.zone == "pattern":
            self.enter("results" if bench.purpose == "search" else "form")
        elif bench.purpose == "pick":
            await self.in_turn(self.commands.from_line())
        elif bench.zone == "results":
            self._switch_results()
        elif not bench.form.current.entry:
            self._choose()
        elif not bench.draft.read_only:
            await self.in_turn(self.commands.save(then_close=True))

    def _choice_row(self) -> Row | None:
        bench = self.bench
        row = bench.form.current if bench.zone == "form" else Row(bench.draft.pattern)
        return row if row.entry and row.entry.choices else None

    def _set_choice(self, row: Row, choice: str) -> None:
        self.bench.draft.write(row, choice)
        self.bench.refusal, self.bench.outcomes = "", ()
        self.enter(self.bench.zone)

    def _cycle(self, step: int) -> None:
        if (row := self._choice_row()) and row.entry:
            choices, choice = row.entry.choices, row.entry.choice
            self._set_choice(
                row, choices[(choices.index(choice) + step) % len(choices) if choice in choices else 0]
            )

    def _choose(self) -> Chooser | None:
        """From a list, unless there are only two to choose from."""
        form, row = self.bench.form, self._choice_row()
        if self.bench.zone == "form" and not form.current.entry:
            form.draft.add_step()  # its first row takes the place of the one that added it
            self.enter("form")
        elif row and row.entry and len(row.entry.choices) > 2:
            key = row.entry.key
            choices = _DESCRIPTIONS.get(key.name) or dict.fromkeys(row.entry.choices, "")
            return Chooser(
                self.services, key.label, choices, row.entry.choice, lambda c: self._set_choice(row, c)
            )
        else:
            self._cycle(1)
        return None

    def _remove(self) -> None:
        draft, step = self.bench.draft, self.bench.form.current.step
        if (
            self.bench.zone == "form"
            and step
            and self.bench.form.current.entry is step.kind
            and draft.steps[1:]
        ):
            draft.remove_step(step)
            self.enter("form")

    def _undo(self) -> None:
        if self.bench.draft.undo():
            self.enter(self.bench.zone)

    def on_pattern_box_clicked(self, message: PatternBox.Clicked) -> None:
        self.enter("pattern")
        if self.bench.zone == "pattern":
            self._caret.cursor_position = message.offset

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        bench = self.bench
        if message.view is bench.form:
            again = bench.zone == "form" and bench.form.cursor == message.index
            bench.form.cursor = message.index
            self.enter("form")
            if (again or not bench.form.current.entry) and not self._edited:
                self.app.call_later(self.action_perform, "choose", "")
        else:
            bench.results.select(message.index)
            self.enter("results")
            if message.twice:
                self.app.call_later(self.action_perform, "confirm", "")

    def on_top_bar_clicked(self, message: TopBar.Clicked) -> None:
        def go() -> None:
            self.close()
            self.app.call_later(self._on_dashboard, message.action)

        self.app.call_later(self.commands.leave, go)
