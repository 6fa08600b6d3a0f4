"""Fires the triggers that have `every`."""

import asyncio
from collections.abc import Iterable

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.automation.delays import LATE_SECONDS
from agentwire_tui.features.automation.event_triggers import fire_in
from agentwire_tui.tmux.listing import ListedPane, PaneAddress
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.model import Trigger, all_versions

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
        config, switches = self._context.active_config.config, self._context.hits.switches.entries
        wanted = set()
        for trigger in all_versions(config.triggers, config.rooms):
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
        """Fires once for no pane if the trigger runs everywhere, and once in each session with its own
        version.
        """
        config, hits = self._context.active_config.config, self._context.hits

        def among(triggers: Iterable[Trigger]) -> Trigger | None:
            return next((each for each in triggers if (each.name, each.every) == (name, period)), None)

        everywhere = among(t for t in config.triggers if not t.sessions and hits.is_on(t, NO_PANE, ""))
        if everywhere:
            keep = config.settings.recording.enabled
            hits.fire(NO_PANE, "", match_for_event(everywhere, ""), "appear", 0, keep)
        for pane in self._panes_for(name):
            trigger = among(config.triggers_for(pane.listed.session, standby=True))
            if trigger and trigger != everywhere:
                fire_in(self._context, pane, trigger)

    def _panes_for(self, name: str) -> list[WatchedPane]:
        """Returns the panes in which an action switched it on, else each session's first agent or pane."""
        switches = self._context.hits.switches.entries.get(name, ())
        named = {scope.recording for scope, switch in switches if switch["enabled"]}
        living = [pane for pane in self._context.panes.by_id.values() if not pane.listed.dead]
        chosen = [pane for pane in living if pane.output.recording in named]
        for pane in sorted(living, key=lambda pane: not pane.status.agent):
            if all(other.listed.session != pane.listed.session for other in chosen):
                chosen.append(pane)
        return chosen
