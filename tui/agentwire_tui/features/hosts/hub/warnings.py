"""Passes on the hosts' warnings, each with its host's name, and keeps the lasting ones until they clear."""

from dataclasses import dataclass, field

from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.protocol.editing import WarningCleared
from agentwire_tui.protocol.events import Warned
from agentwire_tui.text.controls import one_line

MOST_A_MINUTE = 60
MOST_LASTING = 50
_LONGEST_MESSAGE = 2000
_LONGEST_TRIGGER = 200


@dataclass
class _HostWarnings:
    lasting: set[str] = field(default_factory=set)
    unconfirmed: set[str] = field(default_factory=set)  # lasting ones that a new link has yet to repeat
    rate: RateLimit = field(default_factory=lambda: RateLimit(MOST_A_MINUTE, 60))


class FarWarnings(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._by_host: dict[Host, _HostWarnings] = {}
        hosts.preparations.append(self._expect_lasting)
        hosts.came_up.subscribe(lambda host: self._clear(host, self._of(host).unconfirmed))
        hosts.removed.subscribe(self._on_removed)
        hosts.accept(Warned, self.on_warning)
        hosts.accept(WarningCleared, lambda host, cleared: self._clear(host, {_worded(host, cleared)}))

    def on_warning(self, host: Host, warning: Warned) -> None:
        warnings, message, events = self._of(host), _worded(host, warning), self.context.events
        if message in warnings.lasting:
            warnings.unconfirmed.discard(message)
            return
        if not warnings.rate.allows():
            host.refuse(f"more than {MOST_A_MINUTE} warnings in a minute")
            return
        lasts = warning.get("lasting", False) and len(warnings.lasting) < MOST_LASTING
        if lasts:
            warnings.lasting.add(message)
            events.withdraw(message)  # or it would count as a repeat of a passing one
        trigger = warning["trigger"] and warning["trigger"][:_LONGEST_TRIGGER]
        events.warn(message, warning["pane"] or None, trigger, sticky=lasts, host=host.name)

    def _of(self, host: Host) -> _HostWarnings:
        return self._by_host.setdefault(host, _HostWarnings())

    async def _expect_lasting(self, host: Host) -> None:
        self._of(host).unconfirmed = set(self._of(host).lasting)

    def _on_removed(self, host: Host) -> None:
        self._clear(host, self._of(host).lasting)
        del self._by_host[host]

    def _clear(self, host: Host, messages: set[str]) -> None:
        lasting = self._of(host).lasting
        for message in messages & lasting:
            lasting.remove(message)
            self.context.events.withdraw(message)


def _worded(host: Host, warning: Warned | WarningCleared) -> str:
    return f"{host.name}: {one_line(warning['message'], _LONGEST_MESSAGE)}"
