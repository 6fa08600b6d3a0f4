"""Runs a hit's actions, in their order."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from agentwire_tui.actions.scope import HitScope, ScopedValues
from agentwire_tui.actions.script import Scripts
from agentwire_tui.actions.webhook import Webhooks
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.automation.delays import Delays
from agentwire_tui.features.automation.send_keys import SendKeys
from agentwire_tui.protocol.automation import Broadcast, Switch
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.preview import Step, prepare
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin


class Dispatcher:
    def __init__(self, context: EngineContext, on_memory_change: Callable[[], None]) -> None:
        self._context, self._on_memory_change = context, on_memory_change
        self.variables: ScopedValues[str] = ScopedValues()
        self.delays = Delays(self.complain)
        self.webhooks = Webhooks(self.complain)
        self.scripts = Scripts(context.paths.config.parent, context.paths.tmux_socket, self.complain)
        self.send_keys = SendKeys(context.delivery, context.panes, context, self.delays)
        self.on_switch: Callable[[], None] = lambda: None
        self.followers: list[Callable[[Step], None]] = []  # told of each step that has been started

    def run(self, pane: ListedPane, recording: str, match: Match) -> None:
        """Templates are filled now, even for an action that is delayed."""
        place = HitScope(pane.session, recording, pane.label)
        for action in match.trigger.actions:
            if action.kind in ("log", "popup"):
                continue
            scene = self.scene(pane, recording)
            try:
                step = prepare(action, match, scene)
            except CannotRun as error:
                self.complain(Step(action, match, scene), str(error))
                continue
            if action.kind in ("send_keys", "answer"):
                self.send_keys.run(step, place)
            elif action.delay:
                self.delays.start(step, place).add_done_callback(partial(self._when_due, step, place))
            else:
                self._perform_or_complain(step, place)

    def scene(self, pane: ListedPane, recording: str) -> MatchOrigin:
        values = self.values_in(HitScope(pane.session, recording))
        return MatchOrigin(pane.session, pane.id, pane.label, pane.folder, time.time(), values)

    def values_in(self, place: HitScope) -> dict[str, str]:
        return {
            **self._context.active_config.settings.variables,
            **self.variables.seen_from(place),
        }

    def perform(self, step: Step, place: HitScope) -> None:
        """Anything but `send_keys` and `answer`. Raises `CannotRun`."""
        match step.action.kind:
            case "webhook":
                self.webhooks.send(step)
            case "script":
                self.scripts.start(step)
            case "channel":
                self._context.TEMPORARY_features.chat.post_hit(
                    step.text, step.action.channel, place.recording
                )
            case "broadcast":
                self._broadcast(step)
            case "set":
                self.variables.put(step.action.variable, place.widened(step.action.scope), step.text)
                self._on_memory_change()
            case "enable" | "disable":
                self._switch(step, place.widened(step.action.scope))
            case _:
                self._context.desktop.run(step)
        for follow in self.followers:
            follow(step)

    def complain(self, step: Step, cause: str) -> None:
        name = step.match.trigger.name
        message = f"trigger {name}: {step.action.kind} failed: {cause}"
        self._context.events.warn(message, pane=step.scene.pane or None, trigger=name)

    async def close(self) -> None:
        self.delays.close()
        await asyncio.gather(self.send_keys.close(), self.webhooks.close(), self.scripts.close())

    def _when_due(self, step: Step, place: HitScope, due: asyncio.Future[bool]) -> None:
        if due.result():
            self._perform_or_complain(step, place)

    def _perform_or_complain(self, step: Step, place: HitScope) -> None:
        try:
            self.perform(step, place)
        except CannotRun as error:
            self.complain(step, str(error))

    def _broadcast(self, step: Step) -> None:
        self._context.events.emit(
            Broadcast(
                type="broadcast",
                time=time.time(),
                pane=step.scene.pane,
                session=step.scene.session,
                trigger=step.match.trigger.name,
                kind=step.action.type,
                data=step.text,
            )
        )

    def _switch(self, step: Step, scope: HitScope) -> None:
        by, enabled = step.match.trigger.name, step.action.kind == "enable"
        switches = self._context.hits.switches
        wanted = {
            name: Switch(trigger=name, enabled=enabled, where=scope.label, by=by)
            for name in step.action.trigger
        }
        if all(switches.entries.get(name, [])[:1] == [(scope, switch)] for name, switch in wanted.items()):
            return  # as for most hits of a busy trigger
        known = {trigger.name for trigger in self._context.active_config.config.all_triggers}
        names = [name for name in wanted if name in known and name != "ask_question"]
        for name in names:
            switches.put(name, scope, wanted[name])
        if not enabled:
            # Not its own: a trigger that switches itself off still does the rest.
            others = set(names) - {by}
            self.delays.cancel(lambda other, place: other.match.trigger.name in others and scope.holds(place))
        self.on_switch()
        self._on_memory_change()
        if missing := [name for name in step.action.trigger if name not in names]:
            raise CannotRun(f"there is no trigger {missing[0]} that can be switched")
