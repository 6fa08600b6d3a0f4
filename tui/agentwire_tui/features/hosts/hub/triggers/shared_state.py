"""Follows the mutes, variables and switches that hold on every host."""

import itertools
import os
from typing import NamedTuple

from agentwire_tui.actions.action import Action, Step
from agentwire_tui.actions.kinds.set_variable import SetVariableAction
from agentwire_tui.actions.kinds.switch import SwitchAction
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.triggers.splitting import HostShare
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_triggers import SentState, SentValue


class _Change(NamedTuple):
    serial: str
    host: str | None  # on which the hit was
    time: float


class SharedState:
    """Notes where and when each value was last set with the scope `all`. The values stay where they are."""

    def __init__(self, context: EngineContext, dispatcher: Dispatcher) -> None:
        self._context, self._dispatcher = context, dispatcher
        self.changed: Topic[[]] = Topic()
        self._changes: dict[str, _Change] = {}  # by `_keys_of`
        self._run, self._counter = os.urandom(4).hex(), itertools.count()
        dispatcher.step_started.subscribe(self._on_step)
        context.hits.mute_set.subscribe(lambda kind, key, muted: self.changed.publish())
        context.events.emitted.subscribe(self._on_event)

    def document(self, host: Host, share: HostShare) -> SentState:
        hits, values = self._context.hits, []
        for key, change in self._changes.items():
            kind, _, name = key.partition(":")
            value: str | bool | None = None
            by = ""
            if kind == "variable" and name in share.variables:
                value = self._dispatcher.variables.get(name, HitScope())
            elif (
                kind == "trigger" and name in share.names and (switch := hits.switches.get(name, HitScope()))
            ):
                value, by = switch["enabled"], switch["by"]
            if value is not None:
                is_echo = change.host == host.name
                values.append(SentValue(name=name, value=value, by=by, serial=change.serial, is_echo=is_echo))
        muted = sorted(name for name in share.names if ("trigger", name) in hits.mutes)
        return SentState(muted=muted, values=values)

    def is_outdated(self, action: Action, host: Host, time: float) -> bool:
        """Whether another host has set the same thing since, which a late hit must not undo."""
        changes = [self._changes.get(key) for key in _keys_of(action)]
        return bool(changes) and all(each and each.host != host.name and each.time > time for each in changes)

    def was_switched_off(self, trigger: str, host: Host, time: float) -> bool:
        """Whether a hit on another host had switched the trigger off everywhere by then."""
        change = self._changes.get(f"trigger:{trigger}")
        switch = self._context.hits.switches.get(trigger, HitScope())
        return bool(
            change and switch and not switch["enabled"] and change.host != host.name and change.time < time
        )

    def _on_step(self, step: Step) -> None:
        if keys := _keys_of(step.action):
            serial, host = f"{self._run}.{next(self._counter)}", split_host(step.origin.pane)[1]
            self._changes |= dict.fromkeys(keys, _Change(serial, host, step.origin.time))
            self.changed.publish()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "forgot":  # which erases variables
            self.changed.publish()


def _keys_of(action: Action) -> list[str]:
    if isinstance(action, SetVariableAction) and action.scope == "all":
        return [f"variable:{action.variable}"]
    if isinstance(action, SwitchAction) and action.scope == "all":
        return [f"trigger:{name}" for name in action.trigger]
    return []
