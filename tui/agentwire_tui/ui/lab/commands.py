"""Carries out the lab's commands that wait for the engine, or that could lose the user's work."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from textual.app import App

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import Fields, ListedTrigger, Starter
from agentwire_tui.protocol.lab import ProposePattern
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.lab import saving, trial
from agentwire_tui.ui.lab.draft import NEW_ACTION, FormRow, TriggerDraft, near_sessions
from agentwire_tui.ui.lab.output_list import OutputList
from agentwire_tui.ui.lab.panels import LabPanels, Zone
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.starters import StartersDialog
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import BaseScreen


class CommandScreen(Protocol):
    """What the commands need of the lab's screen."""

    @property
    def app(self) -> App[object]: ...

    def enter(self, zone: Zone, selected: bool = False) -> None: ...

    def redraw(self) -> None: ...

    def close(self) -> None: ...

    async def open(self, screen: BaseScreen) -> None: ...


class LabCommands:
    """What the lab's keys do beyond moving and typing: pin, propose, save, try and leave."""

    def __init__(
        self,
        services: AppServices,
        screen: CommandScreen,
        panels: LabPanels,
        on_saved: Callable[[ListedTrigger], None],
    ) -> None:
        self._services, self._screen, self._panels, self._on_saved = services, screen, panels, on_saved
        self._engine = services.engine
        self._reply = services.toasts.reply
        self._saving = False
        self.by_action: dict[str, Callable[[], Awaitable[None]]] = {
            "save": self.save,
            "trial": self.try_once,
            "from_line": self.from_line,
            "must_match": partial(self.pin, must_match=True),
            "must_not_match": partial(self.pin, must_match=False),
        }

    def leave(self, then: Callable[[], None]) -> None:
        """Calls `then`, after asking if there is unsaved work. A second Esc only cancels the question."""
        if not self._panels.unsaved:
            then()
            return
        name, save = (
            self._panels.draft.name.text.strip() or "This trigger",
            key_tables.key_name("save", key_tables.LAB),
        )
        question = (
            f"{name} has changes that are not saved. Discard them?\n\nTo keep them, cancel and press {save}."
        )
        self._screen.app.push_screen(Confirmation(self._services, "Discard", question, then))

    async def pin(self, must_match: bool) -> None:
        """Makes the selected line an example that the pattern must, or must not, match."""
        if (
            (line := self._selected_line()) is None
            or self._panels.draft.read_only
            or not self._panels.draft.fires_on_output
        ):
            return
        pinned = self._panels.draft.pin(line, must_match)
        reply = f"Pinned: it must {'' if must_match else 'not '}match this line." if pinned else "Unpinned."
        try:
            if pinned and must_match and await self._widen(self._panels.draft):
                undo = key_tables.key_name("undo_typing", key_tables.LAB)
                reply = f"Pinned, and the pattern now fits this line too. {undo} takes that back."
        except (Refused, EngineUnavailable) as error:
            reply = f"Pinned, but the pattern was not widened: {error}"
        self._panels.purpose = "edit"
        self._screen.enter(self._panels.zone)
        self._reply(reply)

    async def _widen(self, draft: TriggerDraft) -> bool:
        """Makes a proposed or empty pattern fit the newest example too. The user's own is left alone."""
        first, *others = draft.pinned(must_match=True)
        if not others:
            return False
        request = ProposePattern(line=first, also=others[:-1], never=draft.pinned(must_match=False))
        pattern = draft.pattern.text
        if pattern not in ("", draft.proposed) and pattern != (await self._engine.call(request))["pattern"]:
            return False
        request.also = others
        draft.proposed = (await self._engine.call(request))["pattern"]
        draft.write(FormRow(draft.pattern), draft.proposed)
        return draft.proposed != pattern

    async def from_line(self) -> None:
        """Starts a new trigger from the selected line."""
        if (line := self._selected_line()) is None:
            return
        line = next(filter(str.strip, line.split("\n")))
        if self._panels.unsaved:
            self.leave(lambda: self._services.spawn(partial(self.propose, line)))
        else:
            await self.propose(line)

    async def propose(self, line: str) -> None:
        """Replaces the draft with the trigger that the engine proposes for this line."""
        try:
            proposal = await self._engine.call(ProposePattern(line=line))
        except (Refused, EngineUnavailable) as error:
            self._reply(str(error), "error")
            return
        fields = {
            "pattern": proposal["pattern"],
            "action": NEW_ACTION,
            "body": "{label}: {line}",  # or it would show only the first group, such as a bare number
            "examples": {"match": [proposal["line"]]},
        }
        self._start_draft(proposal["name"], fields)
        self._panels.draft.proposed = proposal["pattern"]

    def starters(self) -> StartersDialog:
        def try_out(starter: Starter) -> None:
            self.leave(partial(self._start_draft, starter["name"], starter["fields"]))

        return StartersDialog(self._services, self._panels.draft.room, try_out)

    async def save(self, then_close: bool = False) -> None:
        panels, draft = self._panels, self._panels.draft
        if draft.read_only:
            self._reply("A stream rule is edited in its file.", "warning")
        elif panels.purpose != "edit":
            self._screen.enter("form")
        elif not draft.matches_saved:
            await self._save(draft.fields(), draft.listed, then_close)
        elif then_close:
            self._screen.close()
        else:
            self._reply("Nothing has changed.")

    async def try_once(self) -> None:
        """Runs the draft's actions once, after asking if one of them changes anything."""
        panels, source = self._panels, self._panels.source
        pane = self._services.state.panes.get(source.get("name", "")) if source["kind"] == "pane" else None
        planned = trial.plan(self._services.state, panels.draft, panels.selected, pane)
        if not panels.is_editing:
            self._reply("Only a trigger has actions to try.", "warning")
        elif panels.search.error or not planned:
            self._reply("To try it, select a match, or add a line that it must match.", "warning")
        elif planned.question:
            fire = partial(self._services.spawn, partial(self._fire, planned))
            await self._screen.open(Confirmation(self._services, "Run", planned.question, fire))
        else:
            self._services.spawn(partial(self._fire, planned))

    async def _fire(self, planned: trial.PlannedTrial) -> None:
        try:
            self._panels.trial_outcomes = await trial.fire(self._engine, self._panels.draft, planned)
        except (Refused, EngineUnavailable) as error:
            self._reply(f"Not tried: {error}", "error")
        else:
            if not self._panels.shows_match:
                self._reply(
                    "; ".join(f"{each['kind']}: {each['text']}" for each in self._panels.trial_outcomes)
                )
        self._screen.redraw()

    def _selected_line(self) -> str | None:
        """Returns the line under the cursor, or asks the user to select one and returns None."""
        results = self._panels.results
        line = (
            results.line if isinstance(results, OutputList) else results.selected and results.selected["line"]
        )
        if self._panels.zone == "results" and line and line.strip():
            return line
        self._reply("Select a line of the output first.", "warning")
        return None

    def _start_draft(self, name: str, fields: Fields) -> None:
        """Starts a new draft with its name selected, so that typing replaces the name."""
        panels = self._panels
        rooms = near_sessions(self._services.state.panes.values())
        panels.form.draft = TriggerDraft(name, fields, panels.draft.room, rooms=rooms)
        if self._services.state.hosts:
            panels.draft.offer_hosts()
        panels.form.cursor = 0
        panels.shows_output = False
        panels.clear_feedback()
        self._screen.enter("form", selected=True)

    async def _save(self, fields: Fields, over: ListedTrigger | None, then_close: bool) -> None:
        if self._saving:
            return
        self._saving = True
        panels, draft = self._panels, self._panels.draft
        before = (draft.name.text, draft.fields())
        try:
            if problem := await saving.first_problem(self._engine, draft):
                panels.save_error = problem["message"]
                self._screen.enter("form" if panels.form.go_to(problem["key"] or "") else "pattern")
                return
            outcome = await saving.save(self._engine, draft, fields, over)
        except (Refused, EngineUnavailable) as error:
            panels.save_error = str(error)
            return
        finally:
            self._saving = False
            self._screen.redraw()
        if isinstance(outcome, saving.SaveConflict):
            again = partial(
                self._services.spawn, partial(self._save, outcome.merged, outcome.theirs, then_close)
            )
            await self._screen.open(Confirmation(self._services, "Save", outcome.question, again))
            return
        self._reply(f"{outcome['done']}.")
        saved = outcome["trigger"]
        assert saved is not None  # only a deletion leaves none
        self._on_saved(saved)
        if before != (draft.name.text, draft.fields()):  # typed while a slow engine was saving
            draft.listed = saved
        elif then_close:
            self._screen.close()
        else:
            row = panels.form.current.entry
            panels.form.draft = TriggerDraft.of(saved)
            panels.save_error = ""
            panels.form.go_to(row.key.name if row else "action")
            self._screen.enter(panels.zone)
