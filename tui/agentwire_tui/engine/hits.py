"""Turns a match into a hit: an event, a row in the store, and a call to whatever runs its actions."""

import contextlib
import time
from collections.abc import Iterator

from agentwire_tui.actions.scope import HitScope, ScopedValues
from agentwire_tui.base.topic import FaultHandler, Topic
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.engine.pacing import HitPacing
from agentwire_tui.protocol.automation import TriggerSwitch
from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Edge, Match, Trigger

# A hit carries at most this much of its line on each side of the match.
_CONTEXT_CHARACTERS = 2000


class HitReporter:
    """Reports hits, and keeps what can hold one back: mutes, cooldowns and triggers switched off."""

    def __init__(self, events: EventBus, store: Store, on_fault: FaultHandler) -> None:
        self._events, self._store = events, store
        self.fired: Topic[[ListedPane, str, Match]] = Topic(on_fault)  # an unmuted hit, with its recording
        self.firing: Topic[[Hit, bool]] = Topic(on_fault)  # before it is emitted, with whether it is stored
        self.mute_set: Topic[[str, str, bool]] = Topic()  # `pane` or `trigger`, its key, and whether muted
        self.pane_closed: Topic[[str]] = Topic(on_fault)  # its recording
        self.switches: ScopedValues[TriggerSwitch] = ScopedValues()
        self.mutes: set[tuple[str, str]] = set()
        self.muted_by_hubs: frozenset[str] = frozenset()  # names of triggers
        self.last_trigger: Trigger | None = None  # while a hit is emitted, this is its trigger
        self._cooldown_ends: dict[str, dict[tuple[str, Edge], float]] = {}  # by recording
        self.pacing = HitPacing(events)
        self._collectors: dict[object, list[Hit]] = {}

    async def load(self) -> None:
        self.mutes = await self._store.mutes()

    @contextlib.contextmanager
    def collecting(self) -> Iterator[list[Hit]]:
        """Collects the hits that fire during the block."""
        token = object()
        try:
            yield self._collectors.setdefault(token, [])
        finally:
            del self._collectors[token]

    def set_mute(self, kind: str, key: str, muted: bool) -> None:
        if muted:
            self.mutes.add((kind, key))
        else:
            self.mutes.discard((kind, key))
        self._store.set_mute(kind, key, muted)
        self.mute_set.publish(kind, key, muted)

    def save_mutes_again(self) -> None:
        """Writes every mute to a store that may have been replaced."""
        for kind, key in self.mutes:
            self._store.set_mute(kind, key, True)

    def is_on(self, trigger: Trigger, pane: ListedPane, recording: str) -> bool:
        """Returns whether the trigger is enabled for this pane, by its config or by an action.

        A trigger that an action can enable is searched for all along, so that enabling it cannot double a
        hit.
        """
        if trigger.name not in self.switches.entries:
            return trigger.enabled
        switch = self.switches.get(trigger.name, HitScope(pane.session, recording))
        return switch["enabled"] if switch else trigger.enabled

    def is_muted(self, recording: str, trigger: str = "") -> bool:
        is_muted_here = ("pane", recording) in self.mutes or ("trigger", trigger) in self.mutes
        return is_muted_here or trigger in self.muted_by_hubs

    def forget_pane(self, recording: str) -> None:
        """Drops what was kept for a pane that has closed."""
        self._cooldown_ends.pop(recording, None)
        self.pacing.forget(recording)
        self.pane_closed.publish(recording)
        if self.is_muted(recording):
            self.set_mute("pane", recording, False)

    def fire(
        self, pane: ListedPane, recording: str, match: Match, edge: Edge, line_number: int, keep: bool
    ) -> None:
        """Reports one match, unless its trigger is off or cooling down. `keep` also stores the hit."""
        trigger = match.trigger
        if trigger.persistent and trigger.on not in (edge, "both"):
            return
        if not self.is_on(trigger, pane, recording):
            return
        if trigger.cooldown:
            ends, now = self._cooldown_ends.setdefault(recording, {}), time.monotonic()
            if now < ends.get((trigger.name, edge), 0):
                return
            ends[trigger.name, edge] = now + trigger.cooldown
        left = max(0, match.start - _CONTEXT_CHARACTERS)
        if not self.pacing.admits(recording):
            self._events.warn(
                f"{pane.mention} has more hits than clients can read; some were skipped", pane.id
            )
            return
        hit = Hit(
            type="hit",
            time=time.time(),
            pane=pane.id,
            session=pane.session,
            label=pane.label,
            name=pane.name,
            trigger=trigger.name,
            text=match.text,
            line=match.line[left : match.end + _CONTEXT_CHARACTERS],
            start=match.start - left,
            groups=list(match.groups),
            named=match.named,
            edge=edge,
            recording=recording,
            line_number=line_number,
            muted=self.is_muted(recording, trigger.name),
            source=match.origin.source,
        )
        self.last_trigger = trigger
        self.firing.publish(hit, keep)
        self._events.emit(hit)
        for collected in self._collectors.values():
            collected.append(hit)
        if keep:
            self._store.add_hit(hit)
        if not hit["muted"]:
            self.fired.publish(pane, recording, match)
