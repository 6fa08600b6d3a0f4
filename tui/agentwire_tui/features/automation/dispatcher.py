"""Runs a hit's actions in their order, and gives them what they need of the engine."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

from agentwire_tui.actions.action import (
    Action,
    ActionHost,
    ActionResult,
    ActionWorker,
    Step,
    WorkerT,
    actions_of,
)
from agentwire_tui.actions.scope import HitScope, ScopedValues
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.automation.delays import Delays
from agentwire_tui.features.automation.trigger_typing import TriggerTyping
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.protocol.automation import TriggerSwitch
from agentwire_tui.protocol.events import Event
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin


class ActionPlan(NamedTuple):
    """What this engine does for a hit."""

    actions: Iterable[Action]
    variables: Mapping[str, str]  # their values until an action sets them


class TypingRoute:
    """Says on which host a step's text is typed. This one keeps them all here."""

    def pass_on(self, step: Step) -> Step | None:
        """Returns the step as this engine is to type it, or None if it has gone to another."""
        return step

    async def try_out(self, step: Step, here: Callable[[Step], Awaitable[ActionResult]]) -> ActionResult:
        return await here(step)


class Dispatcher:
    """Starts each step, now or after its delay. It is the `ActionHost` of the steps that it runs."""

    def __init__(self, context: EngineContext, chat: ChatFeature) -> None:
        self._context = context
        self._chat = chat
        self.paths = context.paths
        self.variables: ScopedValues[str] = ScopedValues()
        self.delays = Delays(self.report_failure)
        self.typing = TriggerTyping(context, self.delays)
        self.route = TypingRoute()
        # Is given a hit's session, and returns a plan if a hub has a share in the trigger.
        self.shared_plan: Callable[[str, Match], ActionPlan | None] = lambda session, match: None
        self._workers: dict[object, ActionWorker] = {}  # by class
        self.step_started: Topic[[Step]] = Topic()
        self.variable_set: Topic[[]] = Topic()
        self.triggers_switched: Topic[[]] = Topic()

    def on_hit(self, pane: ListedPane, recording: str, match: Match) -> None:
        variables = self._context.active_config.settings.variables
        plan = self.shared_plan(pane.session, match) or ActionPlan(actions_of(match.trigger), variables)
        self.carry_out(plan, match, self.origin_of(pane, recording))

    def carry_out(self, plan: ActionPlan, match: Match, origin: MatchOrigin) -> None:
        """Runs the actions. Their templates are filled now, even for one that is delayed."""
        for action in plan.actions:
            if action.runs:
                with self._context.faults.guard(f"the {action.kind} action of trigger {match.trigger.name}"):
                    # The action before may have set a variable.
                    variables = {**plan.variables, **self.variables.seen_from(HitScope.of(origin))}
                    self._start(action, match, origin._replace(variables=variables))

    def origin_of(self, pane: ListedPane, recording: str) -> MatchOrigin:
        """Returns what templates can name of a hit in this pane, now."""
        variables = self.variables_in(HitScope(pane.session, recording))
        watched = self._context.panes.by_id.get(pane.id)
        title = (watched and watched.session_facts.title) or ""
        return MatchOrigin(
            pane.session,
            pane.id,
            pane.label,
            pane.folder,
            time.time(),
            variables,
            recording,
            pane.name,
            title,
        )

    def variables_in(self, scope: HitScope) -> dict[str, str]:
        return {**self._context.active_config.settings.variables, **self.variables.seen_from(scope)}

    def is_crowded(self) -> bool:
        """Whether scripts or webhooks have piled up, so that further hits should wait if they can."""
        return any(worker.is_crowded for worker in self._workers.values())

    async def close(self) -> None:
        self.delays.close()
        await asyncio.gather(self.typing.close(), *(worker.close() for worker in self._workers.values()))

    # `ActionHost`

    def speak(self, text: str) -> None:
        self._context.desktop.speak(text)

    def notify(self, title: str, body: str) -> None:
        self._context.desktop.notify(title, body)

    def play(self, sound: str) -> None:
        self._context.desktop.play(sound)

    def emit(self, event: Event) -> None:
        self._context.events.emit(event)

    @property
    def chat_is_left_to_hub(self) -> bool:
        return self._chat.is_left_to_hub

    def send_to_chat(self, text: str, channel: str | None, origin: MatchOrigin) -> None:
        self._chat.send_hit(text, channel, origin.recording, origin.is_late)

    def set_variable(self, name: str, scope: HitScope, value: str) -> None:
        self.variables.put(name, scope, value)
        self.variable_set.publish()

    def switch_triggers(self, names: Sequence[str], scope: HitScope, enabled: bool, by: str) -> None:
        switches = self._context.hits.switches
        wanted = {
            name: TriggerSwitch(trigger=name, enabled=enabled, where=scope.label, by=by) for name in names
        }
        if all(switches.entries.get(name, [])[:1] == [(scope, switch)] for name, switch in wanted.items()):
            return  # nothing changes, as for most hits of a busy trigger
        active = self._context.active_config
        known = {each.name for each in (*active.config.all_triggers, *active.triggers)} - {"ask_question"}
        for name in wanted:
            if name in known:
                switches.put(name, scope, wanted[name])
        if not enabled:
            # Not its own: a trigger that switches itself off still does the rest.
            others = known.intersection(names) - {by}
            self.delays.cancel(
                lambda step: step.match.trigger.name in others and scope.holds(HitScope.of(step.origin))
            )
        self.triggers_switched.publish()
        if missing := [name for name in names if name not in known]:
            raise CannotRun(f"there is no trigger {missing[0]} that can be switched")

    def type_text(self, step: Step) -> None:
        if here := self.route.pass_on(step):
            self.typing.run(here)

    async def try_typing(self, step: Step) -> ActionResult:
        return await self.route.try_out(step, self.typing.try_out)

    def worker(self, make: Callable[[ActionHost], WorkerT]) -> WorkerT:
        if make not in self._workers:
            self._workers[make] = make(self)
        return cast(WorkerT, self._workers[make])

    def report_failure(self, step: Step, cause: str) -> None:
        name = step.match.trigger.name
        message = f"trigger {name}: {step.action.kind} failed: {cause}"
        self._context.events.warn(message, pane=step.origin.pane or None, trigger=name)

    def _start(self, action: Action, match: Match, origin: MatchOrigin) -> None:
        try:
            step = action.prepare(match, origin)
        except CannotRun as error:
            self.report_failure(Step(action, match, origin), str(error))
            return
        if action.delay and not action.waits_for_delay_itself:
            self.delays.start(step).add_done_callback(partial(self._on_delay_over, step))
        else:
            self._run(step)

    def _on_delay_over(self, step: Step, is_due: asyncio.Future[bool]) -> None:
        if is_due.result():
            self._run(step)

    def _run(self, step: Step) -> None:
        try:
            step.action.run(step, self)
        except CannotRun as error:
            self.report_failure(step, str(error))
        else:
            self.step_started.publish(step)
