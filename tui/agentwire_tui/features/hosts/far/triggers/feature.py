"""Takes and stores the hubs' triggers, and decides for each hit what is done here and what a hub is told."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agentwire_tui.actions.action import Action, actions_of
from agentwire_tui.actions.kinds.channel import ChannelAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.actions.kinds.switch import SwitchAction
from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.dispatcher import ActionPlan
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.automation.trigger_typing import is_typing
from agentwire_tui.features.hosts.far.known_hubs import KnownHub, KnownHubs
from agentwire_tui.features.hosts.far.triggers.combining import (
    CombinedTriggers,
    HubOwner,
    HubTriggers,
    Owners,
)
from agentwire_tui.features.hosts.far.triggers.hub_state import HubState
from agentwire_tui.features.hosts.far.triggers.received import read_triggers
from agentwire_tui.features.hosts.trigger_digests import OwnDigests
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
from agentwire_tui.protocol.link_triggers import (
    ListOwnTriggers,
    OwnTrigger,
    OwnTriggers,
    OwnTriggersChanged,
    SendDocument,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.trigger_set import TriggerSet

_STORED_AS = {"triggers": "triggers", "state": "trigger_state"}  # the documents' keys in `KnownHub.data`
_LONGEST_DOCUMENT = 32 << 20
_EARLIER_COMBINATIONS = 8  # a match that may still grow is reported a moment later, with its old trigger
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError)


class TriggerReceiver(Feature):
    """The hubs' triggers are never part of `Config`, so the editor can neither list nor write one."""

    def __init__(self, context: EngineContext, known_hubs: KnownHubs, automation: AutomationFeature) -> None:
        super().__init__(context)
        self._known_hubs, self._automation = known_hubs, automation
        self._hubs: dict[str, HubTriggers] = {}  # by id
        self._state = HubState(context, automation.dispatcher)
        self._combined: deque[CombinedTriggers] = deque(maxlen=_EARLIER_COMBINATIONS)  # the latest first
        self._digests = OwnDigests()
        self._parts: dict[Peer, str] = {}
        automation.dispatcher.shared_plan = self._plan
        known_hubs.changed.subscribe(self._on_hub_changed)
        known_hubs.forgotten.subscribe(self._on_hub_forgotten)
        known_hubs.report_filters.append(self._as_told_to)

    def add_requests(self, router: Router) -> None:
        router.add(ListOwnTriggers, self._list_own_triggers)
        router.add_with_peer(SendDocument, self._take_part)

    async def start(self) -> None:
        for hub in self._known_hubs:
            for document, key in _STORED_AS.items():
                if key in hub.data:
                    with self.context.faults.guard(f"reading the stored triggers of {hub.name}"):
                        self._read(hub, document, hub.data[key])
        if self._hubs:
            self._apply()

    def config_changed(self, before: Config) -> None:
        if self._hubs:
            self._state.apply(self._current())
        if (before.triggers, before.rooms) != (self.config.triggers, self.config.rooms):
            for hub in self._known_hubs:
                if hub.link:
                    hub.link.send(OwnTriggersChanged(type="own_triggers_changed"))

    def client_left(self, peer: Peer) -> None:
        self._parts.pop(peer, None)

    async def _list_own_triggers(self, request: ListOwnTriggers) -> OwnTriggers:
        digests = self._digests.of(self.config).items()
        return {"triggers": [OwnTrigger(name=name, room=room, digest=each) for (room, name), each in digests]}

    async def _take_part(self, request: SendDocument, peer: Peer) -> None:
        hub, before = self._known_hubs.led_by(peer), self._parts.pop(peer, "")
        text = (before if request.offset else "") + request.text
        if len(text) != request.offset + len(request.text) or len(text) > _LONGEST_DOCUMENT:
            raise Refused("the document is too long, or a part of it is missing")
        if not request.is_last:
            self._parts[peer] = text
            return
        try:
            self._read(hub, request.document, text)
        except _MALFORMED:
            raise Refused(f"the document `{request.document}` cannot be read") from None
        if hub.data.get(key := _STORED_AS[request.document]) != text:
            hub.data[key] = text
            self._known_hubs.save(hub)
        if request.document == "triggers":
            self._apply()
        elif self._hubs:
            self._state.apply(self._current())

    def _read(self, hub: KnownHub, document: str, text: str) -> None:
        if document == "state":
            self._state.take(hub.id, json.loads(text))
            return
        received = read_triggers(text)
        source = self._hubs.setdefault(hub.id, HubTriggers(hub))
        if received.problems != source.received.problems:
            self.context.events.withdraw(f"triggers of {hub.id}")
            for problem in received.problems:
                self.context.events.warn(problem, sticky=True, key=f"triggers of {hub.id}")
        source.received, source.sent_over = received, hub.link

    def _on_hub_changed(self, hub: KnownHub) -> None:
        if hub.id in self._hubs:
            self._apply()
            if hub.is_stopped:
                self._withdraw_texts(hub)

    def _on_hub_forgotten(self, hub: KnownHub) -> None:
        if hub.id in self._hubs:
            hub.is_stopped = True
            self._withdraw_texts(hub)
            del self._hubs[hub.id]
            self.context.events.withdraw(f"triggers of {hub.id}")
            self._state.forget(hub.id)
            self._apply()

    def _withdraw_texts(self, hub: KnownHub) -> None:
        names = {owners.trigger.name for owners in self._current().all_owners() if not _may_type(owners)}
        typing = self._automation.dispatcher.typing
        self.context.tasks.spawn(typing.withdraw(names, f"its trigger is from {hub.name}, which has stopped"))

    def _current(self, anew: bool = False) -> CombinedTriggers:
        own = self.context.active_config.own_triggers
        if anew or not self._combined or self._combined[0].own is not own:
            hubs = [source for _, source in sorted(self._hubs.items())]
            self._combined.appendleft(CombinedTriggers(self.config, own, self._digests.of(self.config), hubs))
        return self._combined[0]

    def _apply(self) -> None:
        active = self.context.active_config
        before = active.triggers
        combined = self._current(anew=True)
        active.combine = (lambda config: self._current().triggers) if self._hubs else None
        if _contents(active.triggers) != _contents(before):
            self._automation.apply_triggers()
        self._state.apply(combined)

    def _owners_of(self, trigger: Trigger, session: str) -> Owners | None:
        """Looks in the combinations since the trigger was in force. None means that it is only our own."""
        if not self._hubs and any(each is trigger for each in self.context.active_config.triggers):
            return None
        return next(filter(None, (each.owners_of(trigger, session) for each in self._combined)), None)

    def _plan(self, session: str, match: Match) -> ActionPlan | None:
        owners = self._owners_of(match.trigger, session) if self._combined else None
        if owners is None:
            return None
        if not owners.acting:  # so it is our own
            return ActionPlan(list(self._own_actions(owners)), self.config.settings.variables)
        owner = min(
            owners.acting, key=lambda owner: (owner.source.hub.is_stopped, not owner.source.is_linked)
        )
        actions = (
            replace(action, trigger=self._names_here(owner.source.hub, action.trigger))
            if isinstance(action, SwitchAction)
            else action
            for action in actions_of(owner.trigger)
            if _may_type(owners) or not is_typing(action)
        )
        return ActionPlan(list(actions), owner.source.received.variables)

    def _names_here(self, hub: KnownHub, names: tuple[str, ...]) -> tuple[str, ...]:
        running = self._current().names
        return tuple(each for name in names for each in sorted(running.get((hub.id, name), ())))

    def _own_actions(self, owners: Owners) -> Iterator[Action]:
        """Yields an own trigger's actions. In a hub's copy, a `target` means what it does to that hub."""
        copied = (owner.source for owner in owners.hubs if owner.source.is_running)
        source = self._current().sharer or next(copied, None)
        for action in actions_of(owners.trigger):
            if isinstance(action, ChannelAction) and self._posting_hubs(owners):
                continue
            if not (source and isinstance(action, SendKeysAction) and action.target):
                yield action
                continue
            there, host = split_host(action.target)
            if (host or "").lower() == THIS_HOST:
                cause = f"{action.target} is a pane of {source.hub.name}, which is not linked"
                name = owners.trigger.name
                self.context.events.warn(f"trigger {name} sent nothing: {cause}", trigger=name)
            else:
                is_here = (host or "").lower() == source.hub.host_name.lower()
                yield replace(action, target=there) if is_here else action

    def _posting_hubs(self, owners: Owners) -> list[HubOwner]:
        """Returns the hubs that have our bot, and so must post for a hit while none is linked."""
        is_due = not owners.acting and self._automation.dispatcher.chat_is_left_to_hub
        return owners.hubs if is_due else []

    def _as_told_to(self, hub: str, event: Any) -> Any:
        """Marks the hits on which this hub is to act, and hides those of other hubs' triggers."""
        trigger = self.context.hits.last_trigger
        if event["type"] != "hit" or trigger is None or not self._combined:
            return event
        if (owners := self._owners_of(trigger, event["session"])) is None:
            return event
        hubs = owners.acting or self._posting_hubs(owners)
        if (owner := next((each for each in hubs if each.source.hub.id == hub), None)) is None:
            return event if owners.is_own else None
        told = {**event, "trigger": owner.trigger.name, "trigger_id": owner.id}
        if not owners.acting:
            told["chat_only"] = True
        if pane := self.context.panes.by_id.get(event["pane"]):
            told |= {"folder": pane.listed.folder, "title": pane.session_facts.title or ""}
        return told


def _may_type(owners: Owners) -> bool:
    return owners.is_own or any(not owner.source.hub.is_stopped for owner in owners.hubs)


def _contents(triggers: TriggerSet) -> object:
    running = {name: trigger for name, trigger in triggers.everywhere.items() if trigger}
    return running, triggers.rooms, triggers.on_standby
