"""Runs the hub's own actions for a far hit, and for a trial in a far pane."""

import time
from collections.abc import Iterator
from dataclasses import replace

from agentwire_tui.actions.action import Action, actions_of
from agentwire_tui.actions.kinds.channel import ChannelAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.actions.kinds.switch import SwitchAction
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.dispatcher import ActionPlan
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.automation.trial import read_trial, try_trigger
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.reports.feature import Reports
from agentwire_tui.features.hosts.hub.targets import by_target
from agentwire_tui.features.hosts.hub.triggers.far_match import (
    fits_its_pattern,
    match_of,
    origin_in_pane,
    origin_of_hit,
)
from agentwire_tui.features.hosts.hub.triggers.pausing import PauseSender
from agentwire_tui.features.hosts.hub.triggers.sending import TriggerSender
from agentwire_tui.features.hosts.hub.triggers.splitting import SplitTrigger
from agentwire_tui.features.hosts.hub.triggers.typing_route import HostTypingRoute
from agentwire_tui.protocol.automation import ListVariables, TrialReply, TryTrigger, VariablesReply
from agentwire_tui.protocol.events import Event, Hit
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.scripting import FindPanes
from agentwire_tui.protocol.server import Peer
from agentwire_tui.triggers.model import Trigger, all_versions
from agentwire_tui.triggers.templates import MatchOrigin


class FarHitActions(Feature):
    """Acts only for a trigger that this hub has sent to that host, and only as its own config says."""

    def __init__(
        self,
        context: EngineContext,
        hosts: Hosts,
        reports: Reports,
        automation: AutomationFeature,
        sender: TriggerSender,
        pauses: PauseSender,
    ) -> None:
        super().__init__(context)
        self._hosts, self._automation, self._sender, self._state = hosts, automation, sender, sender.state
        self._dispatcher = automation.dispatcher
        self._dispatcher.route = HostTypingRoute(hosts, pauses, self._dispatcher.delays)
        automation.far_sessions = lambda: (pane["session"] for host in hosts for pane in host.panes.values())
        reports.hit_taken.subscribe(self._on_hit)
        context.events.emitted.subscribe(self._on_event)

    def add_requests(self, router: Router) -> None:
        router.wrap(TryTrigger, by_target(self._hosts, self._try_trigger))
        router.wrap(ListVariables, by_target(self._hosts, self._list_variables))

    def _on_hit(self, host: Host, hit: Hit) -> None:
        split = self._sender.sent_as(host, hit.get("trigger_id", ""))
        if split is None or hit["muted"] or not hit["pane"]:
            return
        if self.context.hits.is_muted(hit["recording"], split.trigger.name):
            return
        current = self._current_version(host, split)
        origin = origin_of_hit(hit)
        if current is None or not self._is_on(current, host, origin):
            return
        actions = split.on_hub
        if origin.is_late:  # an edit since then may have taken some away
            kept = (action for action in actions if action in current.actions)
            actions = tuple(self._still_worth_running(kept, host, hit))
        if hit.get("chat_only"):
            actions = tuple(action for action in actions if isinstance(action, ChannelAction))
        match = match_of(split.trigger, hit)
        if any(action.runs for action in actions) and not fits_its_pattern(match):
            host.refuse(f"a hit of {split.trigger.name} that its pattern cannot give")
            return
        self._dispatcher.carry_out(ActionPlan(actions, self.config.settings.variables), match, origin)

    def _current_version(self, host: Host, split: SplitTrigger) -> Trigger | None:
        """Returns the trigger as the config has it now, if it is still for this host."""
        return self._sender.share_of(host).running.get((split.room, split.trigger.name))

    def _is_on(self, trigger: Trigger, host: Host, origin: MatchOrigin) -> bool:
        """Whether it is on here, or may be on there by an action that this engine cannot know of.

        That is one from before this engine started, or whose order among late hits is lost.
        """
        switch = self.context.hits.switches.get(trigger.name, HitScope.of(origin))
        if switch["enabled"] if switch else trigger.enabled:
            return True
        if origin.is_late:
            return not self._state.was_switched_off(trigger.name, host, origin.time)
        return switch is None and any(
            trigger.name in action.switches_on and action.scope != "all"
            for each in all_versions(self.config.triggers, self.config.rooms)
            for action in actions_of(each)
            if isinstance(action, SwitchAction)
        )

    def _still_worth_running(self, actions: Iterator[Action], host: Host, hit: Hit) -> Iterator[Action]:
        """Yields a late hit's actions, with the time that has passed taken off their delays."""
        age = max(0.0, time.time() - hit["time"])
        for action in actions:
            if isinstance(action, SendKeysAction):
                cause = f"its hit on {host.name} came late, so it may no longer fit {action.target}"
                self.context.events.warn(f"trigger {hit['trigger']} sent nothing: {cause}", host=host.name)
            elif not (action.calls_for_attention or self._state.is_outdated(action, host, hit["time"])):
                yield replace(action, delay=max(0.0, action.delay - age))

    def _on_event(self, event: Event) -> None:
        if event["type"] != "pane" or not event.get("host") or not (recording := event.get("recording")):
            return
        if event["state"] == "gone":
            self._automation.forget_pane(recording)
        elif event["muted"]:
            self._dispatcher.delays.cancel(lambda step: step.origin.recording == recording)

    async def _try_trigger(self, host: Host, request: TryTrigger, peer: Peer) -> TrialReply:
        """Tries the trigger here, as its fields may hold secrets. Only a text to type goes to the host."""
        trigger, origin = read_trial(request), await self._find(host, request.target or "", peer)
        return {"outcomes": await try_trigger(self._dispatcher, trigger, request.line, origin, origin.name)}

    async def _list_variables(self, host: Host, request: ListVariables, peer: Peer) -> VariablesReply:
        return self._automation.variables_at(HitScope.of(await self._find(host, request.target or "", peer)))

    async def _find(self, host: Host, target: str, peer: Peer) -> MatchOrigin:
        found = (await host.forward(FindPanes(targets=[target]), peer))["panes"]
        if not (pane := host.panes.get(found[0]) if found else None):
            raise Refused(f"{host.name} has no pane {target!r}")
        return origin_in_pane(pane)
