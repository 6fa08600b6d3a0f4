"""Triggers with `every`."""

import asyncio
from collections.abc import Iterable

from agentwire_tui.actions.delays import LATE_SECONDS
from agentwire_tui.engine.fleet import Fleet
from agentwire_tui.engine.occasions import fire_in
from agentwire_tui.engine.pane import WatchedPane
from agentwire_tui.engine.services import Services
from agentwire_tui.tmux.listing import Address, ListedPane
from agentwire_tui.triggers.model import every_version
from agentwire_tui.triggers.occasions import occasion_match

NO_PANE = ListedPane("", [Address(-1, "", "timer")], "", "", (0, 0), (0, 0, 0), False, False, False, False)


class Timers:
    def __init__(self, services: Services, fleet: Fleet) -> None:
        self._services, self._fleet = services, fleet
        self._loop = asyncio.get_running_loop()
        self._running: dict[tuple[str, float], asyncio.TimerHandle] = {}  # by name and period

    def review(self) -> None:
        """A timer's period starts when it is switched on. One that is off everywhere does not run."""
        config, switches = self._services.rules.config, self._services.hits.switches.entries
        wanted = set()
        for trigger in every_version(config.triggers, config.rooms):
            changes = switches.get(trigger.name, ())
            as_configured = trigger.enabled and all(scope.session for scope, _ in changes)
            if trigger.every and (as_configured or any(switch["enabled"] for _, switch in changes)):
                wanted.add((trigger.name, trigger.every))
        for key in self._running.keys() - wanted:
            self._running.pop(key).cancel()
        for name, period in wanted - self._running.keys():
            self._running[name, period] = self._loop.call_later(period, self._ring, name, period)

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].cancel()

    def _ring(self, name: str, period: float) -> None:
        """Periods that were slept through are not made up for."""
        now, due = self._loop.time(), self._running[name, period].when()
        following = due + period if now - due < period / 2 else now + period
        self._running[name, period] = self._loop.call_at(following, self._ring, name, period)
        if now - due <= LATE_SECONDS:
            self._fire(name, period)

    def _fire(self, name: str, period: float) -> None:
        config = self._services.rules.config
        for trigger in config.triggers:
            if (trigger.name, trigger.every) == (name, period) and not trigger.sessions:
                keep = config.settings.recording_enabled
                self._services.hits.fire(NO_PANE, "", occasion_match(trigger, ""), "appear", 0, keep)
                return
        sessionless = {trigger.name for trigger in config.triggers if not trigger.sessions}
        for pane in self._one_pane_a_session():
            for trigger in config.triggers_for(pane.listed.session, standby=True):
                if (trigger.name, trigger.every) == (name, period) and (
                    trigger.sessions or name not in sessionless
                ):
                    fire_in(self._services, pane, trigger)

    def _one_pane_a_session(self) -> Iterable[WatchedPane]:
        """Its first agent, else its first pane."""
        chosen: dict[str, WatchedPane] = {}
        for pane in sorted(self._fleet.panes.values(), key=lambda pane: not pane.status.agent):
            if not pane.listed.dead:
                chosen.setdefault(pane.listed.session, pane)
        return chosen.values()
