"""Fires the triggers that have `every`."""

import asyncio
from collections.abc import Iterable, Mapping

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.automation.delays import LATE_SECONDS
from agentwire_tui.features.automation.event_triggers import fire_in
from agentwire_tui.tmux.listing import ListedPane, PaneAddress
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.model import Trigger

NO_PANE = ListedPane(
    "", [PaneAddress(-1, "", "timer")], "", "", (0, 0), (0, 0, 0), False, False, False, False
)


class Timers:
    """One timer for each name and period among the triggers that are on."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._loop = asyncio.get_running_loop()
        self._running: dict[tuple[str, float], asyncio.TimerHandle] = {}  # by name and period

    def update(self) -> None:
        """Starts and stops timers to match the triggers. A period starts when its trigger is switched on."""
        switches = self._context.hits.switches.entries
        wanted = set()
        for trigger in self._context.active_config.triggers:
            changes = switches.get(trigger.name, ())
            as_configured = trigger.enabled and all(scope.session for scope, _ in changes)
            if trigger.every and (as_configured or any(switch["enabled"] for _, switch in changes)):
                wanted.add((trigger.name, trigger.every))
        for key in self._running.keys() - wanted:
            self._running.pop(key).cancel()
        for name, period in wanted - self._running.keys():
            self._running[name, period] = self._loop.call_later(period, self._on_timer, name, period)

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].cancel()

    def _on_timer(self, name: str, period: float) -> None:
        """Sets the next time and fires. Periods that were slept through are not made up for."""
        now, due = self._loop.time(), self._running[name, period].when()
        following = due + period if now - due < period / 2 else now + period
        self._running[name, period] = self._loop.call_at(following, self._on_timer, name, period)
        if now - due <= LATE_SECONDS:
            self._fire(name, period)

    def _fire(self, name: str, period: float) -> None:
        """Fires once for no pane if the trigger runs everywhere, and else in the panes that stand for it."""
        active, hits = self._context.active_config, self._context.hits
        running = active.triggers

        def among(triggers: Iterable[Trigger]) -> Trigger | None:
            return next((each for each in triggers if (each.name, each.every) == (name, period)), None)

        everywhere = among(
            t for t in running.everywhere.values() if t and t.runs_everywhere and hits.is_on(t, NO_PANE, "")
        )
        if everywhere and name not in running.hubs_timers:
            keep = active.settings.recording.enabled
            hits.fire(NO_PANE, "", match_for_event(everywhere, ""), "appear", 0, keep)
        versions = {}
        for pane in self._context.panes.by_id.values():
            trigger = among(running.in_session(pane.listed.session, standby=True))
            if trigger and trigger != everywhere and not pane.listed.dead and pane.output.is_within(trigger):
                versions[pane] = trigger
        for pane in self._panes_for(name, versions):
            fire_in(self._context, pane, versions[pane])

    def _panes_for(self, name: str, versions: Mapping[WatchedPane, Trigger]) -> list[WatchedPane]:
        """Returns the panes in which an action switched it on, else each session's first agent or pane.

        A trigger that picks panes gets each of its agents, and the first pane of each window without one.
        """
        switches = self._context.hits.switches.entries.get(name, ())
        named = {scope.recording for scope, switch in switches if switch["enabled"]}

        def group_of(pane: WatchedPane) -> str:
            return pane.listed.addresses[0].window if versions[pane].picks_panes else pane.listed.session

        chosen = [pane for pane in versions if pane.output.recording in named]
        served = set(map(group_of, chosen))
        for pane in sorted(versions, key=lambda pane: not pane.status.agent):
            is_own_turn = versions[pane].picks_panes and pane.status.agent and pane not in chosen
            if is_own_turn or group_of(pane) not in served:
                chosen.append(pane)
                served.add(group_of(pane))
        return chosen
