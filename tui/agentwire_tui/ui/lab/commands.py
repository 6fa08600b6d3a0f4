"""The lab's actions that ask the engine for something, or that could lose the user's work."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import Fields, Listed, Starter
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.lab import saving, trial
from agentwire_tui.ui.lab.draft import NEW_ACTION, TriggerDraft
from agentwire_tui.ui.lab.output_list import OutputList
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.triggers.starters import StartersDialog

if TYPE_CHECKING:
    from agentwire_tui.ui.lab.screen import LabScreen


class LabCommands:
    def __init__(self, lab: "LabScreen", saved: Callable[[Listed], None]) -> None:
        self._lab, self._panels, self._saved = lab, lab.panels, saved
        self._services, self._engine, self._reply = (
            lab.services,
            lab.services.engine,
            lab.services.toasts.reply,
        )
        self._saving = False
        self.by_action: dict[str, Callable[[], Awaitable[None]]] = {
            "save": self.save,
            "trial": self.try_once,
            "from_line": self.from_line,
        }

    def leave(self, then: Callable[[], None]) -> None:
        """Only its own key drops unsaved work: one more Esc goes back to it."""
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
        self._lab.app.push_screen(Confirmation(self._services, "Discard", question, then))

    def pin(self, must_match: bool) -> None:
        if (
            (line := self._line()) is None
            or self._panels.draft.read_only
            or not self._panels.draft.has_pattern
        ):
            return
        pinned = self._panels.draft.pin(line, must_match)
        self._panels.purpose = "edit"
        self._lab.enter(self._panels.zone)
        self._reply(
            f"Pinned: it must {'' if must_match else 'not '}match this line." if pinned else "Unpinned."
        )

    async def from_line(self) -> None:
        if (line := self._line()) is None:
            return
        line = next(filter(str.strip, line.split("\n")))
        if self._panels.unsaved:
            self.leave(lambda: self._services.spawn(partial(self.propose, line)))
        else:
            await self.propose(line)

    async def propose(self, line: str) -> None:
        try:
            proposal = await self._engine.request("lab_propose", line=line)
        except (Refused, EngineUnavailable) as error:
            self._reply(str(error), "error")
            return
        fields = {
            "pattern": proposal["pattern"],
            "action": NEW_ACTION,
            "examples": {"match": [proposal["line"]]},
        }
        self._begin(proposal["name"], fields)

    def starters(self) -> StartersDialog:
        def try_out(starter: Starter) -> None:
            self.leave(partial(self._begin, starter["name"], starter["fields"]))

        return StartersDialog(self._services, self._panels.draft.room, try_out)

    async def save(self, then_close: bool = False) -> None:
        panels, draft = self._panels, self._panels.draft
        if draft.read_only:
            self._reply("A stream rule is edited in its file.", "warning")
        elif panels.purpose != "edit":
            self._lab.enter("form")
        elif draft.as_saved:
            self._lab.close() if then_close else self._reply("Nothing has changed.")
        else:
            await self._save(draft.fields(), draft.listed, then_close)

    async def try_once(self) -> None:
        panels, source = self._panels, self._lab.source
        pane = self._services.state.panes.get(source.get("name", "")) if source["kind"] == "pane" else None
        planned = trial.plan(self._services.state, panels.draft, panels.selected, pane)
        if panels.draft.read_only or panels.purpose != "edit":
            self._reply("Only a trigger has actions to try.", "warning")
        elif panels.search.error or not planned:
            self._reply("A trial needs a match, or a line that it must match.", "warning")
        elif planned.question:
            fire = partial(self._services.spawn, partial(self._fire, planned))
            await self._lab.open(Confirmation(self._services, "Run", planned.question, fire))
        else:
            self._services.spawn(partial(self._fire, planned))

    async def _fire(self, planned: trial.PlannedTrial) -> None:
        try:
            self._panels.outcomes = await trial.fire(self._engine, self._panels.draft, planned)
        except (Refused, EngineUnavailable) as error:
            self._reply(f"Not tried: {error}", "error")
        else:
            if not self._panels.shows_match:
                self._reply("; ".join(f"{each['kind']}: {each['text']}" for each in self._panels.outcomes))
        self._lab.redraw()

    def _line(self) -> str | None:
        results = self._panels.results
        line = (
            results.line if isinstance(results, OutputList) else results.selected and results.selected["line"]
        )
        if self._panels.zone == "results" and line and line.strip():
            return line
        self._reply("Select a line of the output first.", "warning")
        return None

    def _begin(self, name: str, fields: Fields) -> None:
        """With the name selected, so that typing replaces it."""
        panels = self._panels
        rooms = [pane["session"] for pane in self._services.state.panes.values()]
        panels.form.draft = TriggerDraft(name, fields, panels.draft.room, rooms=rooms)
        panels.form.cursor, panels.whole_output, panels.refusal, panels.outcomes = 0, False, "", ()
        self._lab.enter("form", selected=True)

    async def _save(self, fields: Fields, over: Listed | None, then_close: bool) -> None:
        if self._saving:
            return
        panels, draft, self._saving = self._panels, self._panels.draft, True
        before = (draft.name.text, draft.fields())
        try:
            if problem := await saving.obstacle(self._engine, draft):
                panels.refusal = problem["message"]
                self._lab.enter("form" if panels.form.go_to(problem["key"] or "") else "pattern")
                return
            outcome = await saving.save(self._engine, draft, fields, over)
        except (Refused, EngineUnavailable) as error:
            panels.refusal = str(error)
            return
        finally:
            self._saving = False
            self._lab.redraw()
        if isinstance(outcome, saving.SaveConflict):
            again = partial(
                self._services.spawn, partial(self._save, outcome.merged, outcome.theirs, then_close)
            )
            await self._lab.open(Confirmation(self._services, "Save", outcome.question, again))
            return
        self._reply(f"{outcome['done']}.")
        self._saved(outcome["trigger"])
        if before != (draft.name.text, draft.fields()):  # typed while a slow engine was saving
            draft.listed = outcome["trigger"]
        elif then_close:
            self._lab.close()
        else:
            row = panels.form.current.entry
            panels.form.draft, panels.refusal = TriggerDraft.of(outcome["trigger"]), ""
            panels.form.go_to(row.key.name if row else "action")
            self._lab.enter(panels.zone)
