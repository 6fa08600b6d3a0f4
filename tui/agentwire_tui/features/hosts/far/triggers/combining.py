"""Combines this engine's own triggers with those of its hubs, so that identical ones run once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from agentwire_tui.config.builtins import ASK_QUESTION, BUILTINS
from agentwire_tui.config.load import Config
from agentwire_tui.features.hosts.far.known_hubs import KnownHub
from agentwire_tui.features.hosts.far.triggers.received import ReceivedTriggers
from agentwire_tui.features.hosts.trigger_digests import Version, config_digest
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.trigger_set import TriggerSet, as_tmux_names_it

T = TypeVar("T")


@dataclass(eq=False)
class HubTriggers:
    """One hub, and what it has sent."""

    hub: KnownHub
    received: ReceivedTriggers = field(default_factory=ReceivedTriggers)
    sent_over: object = None  # the link

    @property
    def is_linked(self) -> bool:
        return self.is_running and self.hub.link is not None and self.hub.link is self.sent_over

    @property
    def is_running(self) -> bool:
        """Whether own triggers can be left to it. One that only serves a command is gone in a moment."""
        return self.hub.tenure != "link" and not self.hub.is_stopped


class HubOwner(NamedTuple):
    """A hub that has a running trigger, with its own version of it."""

    source: HubTriggers
    trigger: Trigger
    id: str


@dataclass
class Owners:
    """Whose a running trigger is."""

    trigger: Trigger
    is_own: bool
    hubs: list[HubOwner] = field(default_factory=list)

    @property
    def acting(self) -> list[HubOwner]:
        """The hubs that act on a hit now. For an own trigger, this engine acts while none is linked."""
        return [owner for owner in self.hubs if owner.source.is_linked or not self.is_own]


class CombinedTriggers:
    """The triggers that run, and whose each is. A hub's trigger whose name is taken gets the hub's added."""

    def __init__(
        self, config: Config, own: TriggerSet, digests: Mapping[Version, str], hubs: Sequence[HubTriggers]
    ) -> None:
        self.own = own
        self._digests, self._hubs = digests, hubs
        file = config_digest(config)
        sharing = [each for each in hubs if file and each.received.config_digest == file]
        # The hub that reads the very same file. `hosts` in it means what it does to that hub.
        self.sharer = max(sharing, key=lambda each: each.is_linked, default=None)
        own = config.triggers_on(self.sharer.hub.host_name) if self.sharer else own
        self._on_standby = own.on_standby.union(*(each.received.on_standby for each in hubs))
        scopes = ((None, own.everywhere), *own.rooms.items())
        self._own = {(room, name): trigger for room, scope in scopes for name, trigger in scope.items()}
        self._owners: dict[Version, Owners] = {}
        self.names: dict[tuple[str, str], set[str]] = defaultdict(set)  # by a hub's id and its own name
        self.triggers = self._combine()

    def owners_of(self, trigger: Trigger, session: str) -> Owners | None:
        for room in (session, as_tmux_names_it(session), None):
            if owners := self._owners.get((room, trigger.name)):
                return owners if owners.trigger == trigger else None
        return None

    def all_owners(self) -> list[Owners]:
        return list(self._owners.values())

    def _combine(self) -> TriggerSet:
        versions = [*self._own, *(version for each in self._hubs for version in each.received.versions)]
        scopes: dict[str | None, dict[str, Trigger | None]] = defaultdict(dict)
        global_names: dict[str, list[str]] = {}
        hubs_timers = set()
        for room, name in sorted(dict.fromkeys(versions), key=lambda version: version[0] is not None):
            running = self._running(room, name)
            if room is None:
                global_names[name] = [owners.trigger.name for owners in running]
                hubs_timers |= {each.trigger.name for each in running if self._is_fired_by_hub(each)}
            else:
                scopes[room] |= dict.fromkeys(global_names.get(name, ()))
            for owners in running:
                scopes[room][owners.trigger.name] = owners.trigger
                self._owners[room, owners.trigger.name] = owners
                for owner in owners.hubs:
                    self.names[owner.source.hub.id, name].add(owners.trigger.name)
        rooms = {room: scope for room, scope in scopes.items() if room is not None}
        renamed = (
            each for (_, name), names in self.names.items() if name in self._on_standby for each in names
        )
        return TriggerSet(scopes[None], rooms, self._on_standby.union(renamed), frozenset(hubs_timers))

    def _running(self, room: str | None, name: str) -> list[Owners]:
        """Returns what runs in a room for one name."""
        own, digest = _in_room(self._own, room, name), _in_room(self._digests, room, name)
        theirs = [
            (each, sent) for each in self._hubs if (sent := _in_room(each.received.versions, room, name))
        ]
        copies = {each for each, sent in theirs if digest and sent.copy_digest == digest}
        yields = (
            # Of two readings of one file, either may be the newer for a moment.
            (self.sharer and self.sharer.is_linked and self.sharer not in copies)
            or (own in BUILTINS and any(each.is_linked and each not in copies for each, _ in theirs))
            # The hub's `hosts` leave this host out. In a shared file, `own` says that already.
            or any(
                sent.trigger is None and each in copies and each is not self.sharer and each.is_running
                for each, sent in theirs
            )
        )
        runs = own and not yields and (own.enabled or name in self._on_standby)
        running = [Owners(own, is_own=True)] if own and runs else []
        for each, sent in theirs:
            if sent.trigger is None or (
                each is self.sharer and not each.is_linked and not (runs and each in copies)
            ):
                continue
            same = (
                owners
                for owners in running
                if (each in copies if owners.is_own else owners.hubs[0].trigger == sent.trigger)
            )
            if (owners := next(same, None)) is None:
                if running and name == ASK_QUESTION.name:
                    continue  # a pane has only one prompt
                renamed = f"{name} ({each.hub.name}{f' {len(running)}' if len(running) > 1 else ''})"
                running.append(
                    owners := Owners(replace(sent.trigger, name=renamed if running else name), False)
                )
            owners.hubs.append(HubOwner(each, sent.trigger, sent.id))
        return running

    def _is_fired_by_hub(self, owners: Owners) -> bool:
        """Whether it is a timer for no pane that a hub has too. A hub fires those with the link down too."""
        if not (owners.trigger.every and owners.trigger.runs_everywhere):
            return False
        hubs = [*(owner.source for owner in owners.hubs), *filter(None, [self.sharer])]
        return not owners.is_own or any(each.is_running for each in hubs)


def _in_room(versions: Mapping[Version, T], room: str | None, name: str) -> T | None:
    return versions[room, name] if (room, name) in versions else versions.get((None, name))
