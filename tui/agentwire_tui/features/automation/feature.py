"""Connects hits to their actions, runs the timers, and answers the requests about automation."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence

from agentwire_tui.actions.scope import HitScope
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.typing_gate import MODE_LOST, MOST_KEYSTROKES
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.features.automation.event_triggers import EventTriggers
from agentwire_tui.features.automation.timers import NO_PANE, Timers
from agentwire_tui.features.automation.trial import read_trial, try_trigger
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.protocol.automation import (
    AutomationState,
    KeystrokesReply,
    ListKeystrokes,
    ListVariables,
    SetTyping,
    TrialReply,
    TryTrigger,
    TypingReply,
    Variable,
    VariablesReply,
)
from agentwire_tui.protocol.events import Event, Overview
from agentwire_tui.protocol.router import Router
from agentwire_tui.triggers.model import Trigger, all_versions

_PUBLISH_SECONDS = 0.2


class AutomationFeature(Feature):
    """Actions, timers, variables, triggers on events, and the switch for automatic typing."""

    def __init__(self, context: EngineContext, chat: ChatFeature) -> None:
        super().__init__(context)
        self.typing = context.delivery.typing
        self.dispatcher = Dispatcher(context, chat)
        self._timers = Timers(context)
        self._event_triggers = EventTriggers(context)
        self._publishing: asyncio.TimerHandle | None = None
        self._known = set(all_versions(self.config.triggers, self.config.rooms))
        self.far_sessions: Callable[[], Iterable[str]] = tuple
        self.dispatcher.triggers_switched.subscribe(self._timers.update)
        self.dispatcher.triggers_switched.subscribe(self._publish_soon)
        self.dispatcher.variable_set.subscribe(self._publish_soon)
        hits = self.context.hits
        hits.fired.subscribe(self.dispatcher.on_hit)
        hits.mute_set.subscribe(self._on_mute_set)
        hits.pane_closed.subscribe(self.forget_pane)

    @property
    def variables(self) -> dict[str, str]:
        """The variables that hold everywhere."""
        return self.dispatcher.variables_in(HitScope())

    def add_requests(self, router: Router) -> None:
        router.add(SetTyping, self._set_typing)
        router.add(ListKeystrokes, self._list_keystrokes)
        router.add(ListVariables, self._list_variables)
        router.add(TryTrigger, self._try_trigger)

    async def start(self) -> None:
        self._timers.update()
        self._event_triggers.update()

    def config_changed(self, before: Config) -> None:
        """Applies the config. What the user has just written wins over what an action did earlier."""
        self.typing.review()
        self.context.desktop.apply_settings(self.config.settings)
        were, are = before.settings.variables, self.config.settings.variables
        if self.dispatcher.variables.drop(lambda name, _: were.get(name) != are.get(name)):
            self._publish_soon()
        self._follow_triggers()

    def apply_triggers(self) -> None:
        """Applies a change of `ActiveConfig.triggers` that no reload has brought, such as one from a hub."""
        for pane in self.context.panes.by_id.values():
            with self.context.faults.guard(f"applying the triggers to {pane.id}"):
                pane.reload_rules()
        self._follow_triggers()

    def _follow_triggers(self) -> None:
        old, self._known = self._known, self._all_triggers()
        changed, gone = {trigger.name for trigger in old ^ self._known}, old - self._known
        self.dispatcher.delays.cancel(
            lambda step: step.match.trigger in gone, "the trigger was changed during its delay"
        )
        if self.context.hits.switches.drop(lambda name, _: name in changed):
            self._publish_soon()
        self._timers.update()
        self._event_triggers.update()

    def _all_triggers(self) -> set[Trigger]:
        """Returns those that run here, and those of the config that run only on other hosts."""
        return {*all_versions(self.config.triggers, self.config.rooms), *self.context.active_config.triggers}

    def initial_events(self) -> Iterable[Event]:
        state = self._state()
        return [self.typing.event(), *([state] if state["variables"] or state["switches"] else [])]

    def add_to_overview(self, overview: Overview) -> None:
        overview["variables"] = self.variables

    async def forget(self, recordings: Sequence[str] | None) -> None:
        if self.dispatcher.variables.drop(
            lambda _, scope: recordings is None or scope.recording in recordings
        ):
            self._publish_soon()
        await self.typing.forget(recordings)

    async def close(self) -> None:
        self._timers.close()
        self._event_triggers.close()
        await self.dispatcher.close()

    async def _set_typing(self, request: SetTyping) -> TypingReply:
        if request.mode is not None and not await self.typing.choose(request.mode):
            self.context.events.warn(
                "the store cannot be written; until it can, a restart forgets the typing mode"
            )
        reason = MODE_LOST if self.typing.mode_was_lost else self.typing.held_by_hubs
        return {"mode": self.typing.mode, "reason": reason or None}

    async def _list_keystrokes(self, request: ListKeystrokes) -> KeystrokesReply:
        limit = min(max(0, request.limit), MOST_KEYSTROKES)
        return {"keystrokes": await self.typing.recent(limit)}

    async def _list_variables(self, request: ListVariables) -> VariablesReply:
        pane = await self._pane(request.target)
        place = HitScope(pane.listed.session, pane.output.recording) if pane else HitScope()
        return self.variables_at(place)

    def variables_at(self, place: HitScope) -> VariablesReply:
        return {"variables": self._state()["variables"], "values": self.dispatcher.variables_in(place)}

    async def _try_trigger(self, request: TryTrigger) -> TrialReply:
        trigger, pane = read_trial(request), await self._pane(request.target)
        listed, recording = (pane.listed, pane.output.recording) if pane else (NO_PANE, "")
        origin = self.dispatcher.origin_of(listed, recording)
        return {"outcomes": await try_trigger(self.dispatcher, trigger, request.line, origin, listed.mention)}

    async def _pane(self, target: str | None) -> WatchedPane | None:
        return await self.context.find_pane(target) if target else None

    def _on_mute_set(self, kind: str, key: str, muted: bool) -> None:
        if kind == "trigger":
            self.dispatcher.typing.resume(key)
        if not muted:
            return
        self.dispatcher.delays.cancel(
            lambda step: key == (step.origin.recording if kind == "pane" else step.match.trigger.name)
        )

    def forget_pane(self, recording: str) -> None:
        """Drops what actions have set for a pane that has closed, here or on a host."""
        if self.dispatcher.variables.entries or self.context.hits.switches.entries:
            asyncio.get_running_loop().call_soon(self._drop_closed, recording)  # after its last hits

    def _drop_closed(self, recording: str) -> None:
        """Forgets the variables and switches of a pane that has closed, and of sessions that have gone."""
        near = (pane.listed.session for pane in self.context.panes.by_id.values())
        sessions = {"", *near, *self.far_sessions()}

        def is_over(_: str, scope: HitScope) -> bool:
            return scope.recording == recording if scope.recording else scope.session not in sessions

        if self.dispatcher.variables.drop(is_over) | self.context.hits.switches.drop(is_over):
            self._timers.update()
            self._publish_soon()

    def _state(self) -> AutomationState:
        variables = [
            Variable(name=name, value=value, where=scope.label)
            for name, entries in self.dispatcher.variables.entries.items()
            for scope, value in entries
        ]
        switches = [
            switch for entries in self.context.hits.switches.entries.values() for _, switch in entries
        ]
        return AutomationState(type="automation", time=time.time(), variables=variables, switches=switches)

    def _publish_soon(self) -> None:
        if self._publishing is None and self.context.events.dashboards:
            self._publishing = asyncio.get_running_loop().call_later(_PUBLISH_SECONDS, self._publish)

    def _publish(self) -> None:
        self._publishing = None
        self.context.events.emit(self._state())
        self.context.publish_overview()
