"""Handles the keys and the clicks in the lab."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.protocol.editing import ListedTrigger
from agentwire_tui.protocol.lab import SearchSource
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.key_tables import KeyAction, ViewSelection
from agentwire_tui.ui.lab.commands import LabCommands
from agentwire_tui.ui.lab.draft import WHEN_HELP, FormRow, TriggerDraft
from agentwire_tui.ui.lab.hidden_input import HiddenInput
from agentwire_tui.ui.lab.hints import lab_hints
from agentwire_tui.ui.lab.panels import LabPanels, Purpose, Zone
from agentwire_tui.ui.lab.pattern_box import PatternBox
from agentwire_tui.ui.lab.source_picker import SourcePicker
from agentwire_tui.ui.modals.chooser import ChoiceModal
from agentwire_tui.ui.modals.help import HelpModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import BaseScreen
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.widgets.top_bar import TopBar

_ZONES: tuple[Zone, ...] = ("pattern", "form", "results")
_SEARCH_ZONES: tuple[Zone, ...] = ("pattern", "results")
_HOST_SECONDS = 0.3  # for which a key waits for a line that a host may have to send
_ON_A_LINE = ("confirm", "from_line", "must_match", "must_not_match", "output")  # need the selected line
_DESCRIPTIONS = {"action": {name: kind.help for name, kind in ACTIONS.items()}, "when": WHEN_HELP}


def _zones_of(draft: TriggerDraft) -> tuple[Zone, ...]:
    if draft.fires_on_output:
        return _ZONES
    return ("form", "results") if draft.searches else ("form",)


class LabScreen(BaseScreen, ModalScreen[None]):
    """The lab's screen. It is modal, so that no popup opens over it unasked."""

    ACTIONS: ClassVar[Sequence[KeyAction]] = (*key_tables.LAB, *key_tables.MOVEMENT)
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(ACTIONS)
    DEFAULT_CSS = (
        "LabScreen { background: $background; overflow: hidden hidden; & > KeyBar { background: $surface; } }"
    )

    def __init__(
        self,
        services: AppServices,
        draft: TriggerDraft,
        source: tuple[SearchSource, str],
        purpose: Purpose,
        on_saved: Callable[[ListedTrigger], None] = lambda _: None,
    ) -> None:
        super().__init__(services)
        self._text_input = HiddenInput(self._on_typed, self._redraw_soon)
        self._top_bar = TopBar(self.state)
        self._top_bar.view = "triggers"
        self.panels = LabPanels(services, draft, source, purpose, self._text_input, self._redraw_soon)
        self.commands = LabCommands(services, self, self.panels, on_saved)
        self.first_line: str | None = None  # a line to make a trigger from as soon as the lab opens
        self._edited_row: FormRow | None = None
        self._redraw_is_due = False

    def compose(self) -> ComposeResult:
        yield self._text_input
        yield self._top_bar
        yield self.panels
        yield self.key_bar

    def on_mount(self) -> None:
        self.panels.search.open()
        if self.panels.purpose == "pick":
            self.enter("results")
        else:
            self.enter("pattern", selected=self.panels.purpose == "search")

    async def load(self) -> None:
        if self.first_line is not None:
            await self.commands.propose(self.first_line)

    async def _wait_for_results(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_HOST_SECONDS if self._may_wait_for_host else None):
                await self.panels.results.loaded.wait()

    @property
    def _may_wait_for_host(self) -> bool:
        kind, name = self.panels.source["kind"], self.panels.source.get("name", "")
        return bool(self.state.hosts) and ((kind == "all" and not name) or bool(self.state.hosts.of(name)))

    def enter(self, zone: Zone, selected: bool = False) -> None:
        """Gives the keys to a panel, or to the form if the draft has no such panel.

        It also reloads the text input and searches again, so call it after any change but typing.
        """
        panels, draft = self.panels, self.panels.draft
        panels.zone = zone = zone if zone in _zones_of(draft) else "form"
        if zone == "form" or (zone == "pattern" and panels.purpose == "pick"):
            panels.purpose = "edit"
        row = FormRow(draft.pattern) if zone == "pattern" else panels.form.current
        typed = zone != "results" and row.entry and not row.entry.choices and not draft.read_only
        self._edited_row = row if typed else None
        if typed:
            self._text_input.load(row.text, selected)
        self.set_focus(self._text_input if typed else None, scroll_visible=False)
        self._search()

    def redraw(self) -> None:
        self._redraw_is_due = False
        if self.panels.is_mounted and self.panels.is_attached:
            self.panels.redraw()
            self._top_bar.redraw()
            self.key_bar.show(lab_hints(self, self.panels))

    @property
    def has_unsaved_work(self) -> bool:
        return self.panels.unsaved

    def leave(self, then: Callable[[], None]) -> None:
        self.commands.leave(then)

    def close(self) -> None:
        if self.app.screen is self:
            self.panels.search.close()  # now, or it could end the search of the next lab
            self.app.pop_screen()

    async def perform(self, action: KeyAction, key: str = "") -> None:
        panels, commands = self.panels, self.commands
        on_a_line = action.id in _ON_A_LINE or (
            action in key_tables.MOVEMENT and panels.results is panels.output
        )
        if on_a_line and panels.zone == "results" and not panels.results.loaded.is_set():
            await self.run_before_next_key(self._wait_for_results())
            if action.id in _ON_A_LINE and self._may_wait_for_host and not panels.results.loaded.is_set():
                self.services.toasts.reply("That line has yet to come from its host.", "warning")
                return
        if action in key_tables.MOVEMENT:
            self._move(action.id)
        elif action.id in ("next_zone", "previous_zone"):
            step = 1 if action.id == "next_zone" else -1
            zones = _SEARCH_ZONES if panels.purpose == "search" else _zones_of(panels.draft)
            self.enter(zones[(zones.index(panels.zone) + step) % len(zones)])
        elif action.id in ("next_match", "previous_match"):
            self._go_to_match(1 if action.id == "next_match" else -1)
        elif action.id in ("next_choice", "previous_choice"):
            self._cycle(1 if action.id == "next_choice" else -1)
        elif action.id == "confirm":
            await self._confirm()
        elif command := commands.by_action.get(action.id):
            await self.run_before_next_key(command())
        elif action.id == "starters":
            await self.open(commands.starters())
        elif action.id == "answer":
            await self._on_dashboard(action)
        elif screen := self._handlers()[action.id]():
            await self.open(screen)
        self.redraw()

    def _handlers(self) -> dict[str, Callable[[], BaseScreen | None]]:
        """Returns the handlers that need not wait. Each may return a screen to open."""
        return {
            "source": lambda: SourcePicker(self.services, self._use_source),
            "output": self._switch_results,
            "choose": self._choose,
            "remove": self._remove,
            "undo_typing": self._undo,
            "lab_help": lambda: HelpModal(
                self.services, ViewSelection(self.state, None, None), key_tables.LAB
            ),
            "back": lambda: self.commands.leave(self.close),
        }

    async def _on_dashboard(self, action: KeyAction) -> None:
        dashboard = self.app.screen_stack[0]
        assert isinstance(dashboard, BaseScreen)
        await dashboard.perform(action)

    def _redraw_soon(self) -> None:
        if not self._redraw_is_due:
            self._redraw_is_due = True
            self.call_later(self.redraw)

    def _on_typed(self, text: str) -> None:
        if self._edited_row:
            self.panels.draft.write(self._edited_row, text)
            self.panels.clear_feedback()
            self._search()

    def _search(self) -> None:
        panels, draft = self.panels, self.panels.draft
        if panels.purpose == "search":
            self.state.last_search = draft.pattern.text
        panels.search.run(self.panels.source, draft.name.text.strip(), draft.fields(), draft.searches)
        self._redraw_soon()

    def _use_source(self, source: SearchSource, label: str) -> None:
        self.panels.source, self.panels.source_label = source, label
        self.panels.output.go_to(None)
        self._search()

    def _move(self, movement: str) -> None:
        panels = self.panels
        if panels.zone == "form":
            panels.form.move(movement)
            self.enter("form")
        else:
            panels.results.move(movement)

    def _go_to_match(self, step: int) -> None:
        panels = self.panels
        panels.matches.select(panels.matches.cursor + step)
        if panels.shows_output:
            self._show_in_output()

    def _show_in_output(self) -> None:
        match = self.panels.matches.selected
        self.panels.output.go_to((match["recording"], match["line_number"]) if match else None)

    def _switch_results(self) -> None:
        self.panels.shows_output = not self.panels.shows_output
        if self.panels.shows_output:
            self._show_in_output()
        if self.panels.zone == "form":
            self.enter("results")

    async def _confirm(self) -> None:
        panels = self.panels
        if panels.zone == "pattern":
            self.enter("results" if panels.purpose == "search" else "form")
        elif panels.purpose == "pick":
            await self.run_before_next_key(self.commands.from_line())
        elif panels.zone == "results":
            self._switch_results()
        elif not panels.form.current.entry:
            self._choose()
        elif not panels.draft.read_only:
            await self.run_before_next_key(self.commands.save(then_close=True))

    def _choice_row(self) -> FormRow | None:
        panels = self.panels
        row = panels.form.current if panels.zone == "form" else FormRow(panels.draft.pattern)
        return row if row.entry and row.entry.choices else None

    def _set_choice(self, row: FormRow, choice: str) -> None:
        self.panels.draft.write(row, choice)
        self.panels.clear_feedback()
        self.enter(self.panels.zone)

    def _cycle(self, step: int) -> None:
        if (row := self._choice_row()) and row.entry:
            choices, choice = row.entry.choices, row.entry.choice
            self._set_choice(
                row, choices[(choices.index(choice) + step) % len(choices) if choice in choices else 0]
            )

    def _choose(self) -> ChoiceModal | None:
        """Changes the row's choice, from a list if there are more than two, or adds an action."""
        form, row = self.panels.form, self._choice_row()
        if self.panels.zone == "form" and not form.current.entry:
            form.draft.add_step()  # its first row takes the place of the one that added it
            self.enter("form")
        elif row and row.entry and len(row.entry.choices) > 2:
            key = row.entry.key
            choices = _DESCRIPTIONS.get(key.name) or dict.fromkeys(row.entry.choices, "")
            return ChoiceModal(
                self.services, key.label, choices, row.entry.choice, lambda c: self._set_choice(row, c)
            )
        else:
            self._cycle(1)
        return None

    def _remove(self) -> None:
        if self.panels.zone == "form" and (step := self.panels.form.removable_step):
            self.panels.draft.remove_step(step)
            self.enter("form")

    def _undo(self) -> None:
        if self.panels.draft.undo():
            self.enter(self.panels.zone)

    def on_pattern_box_clicked(self, message: PatternBox.Clicked) -> None:
        self.enter("pattern")
        if self.panels.zone == "pattern":
            self._text_input.cursor_position = message.offset

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        panels = self.panels
        if message.view is panels.form:
            again = panels.zone == "form" and panels.form.cursor == message.index
            panels.form.cursor = message.index
            self.enter("form")
            if (again or not panels.form.current.entry) and not self._edited_row:
                self.app.call_later(self.action_perform, "choose", "")
        else:
            panels.results.select(message.index)
            self.enter("results")
            if message.twice:
                self.app.call_later(self.action_perform, "confirm", "")

    def on_top_bar_clicked(self, message: TopBar.Clicked) -> None:
        def go() -> None:
            self.close()
            self.app.call_later(self._on_dashboard, message.action)

        self.app.call_later(self.commands.leave, go)
