"""Takes `seen` to a far pane's host. A look while the host is down clears the mark here, and goes later."""

import time
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.features.hosts.hub.targets import by_target
from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.protocol.host_names import on_host, split_host
from agentwire_tui.protocol.link import Forward
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.turns import MarkSeen
from agentwire_tui.store.stored_log import StoredLog

_KEY_PREFIX = "host_looks/"
_ROUNDING_SECONDS = 1e-5  # a time that has been to our clock and back may have lost its last digit
_CLOCK_ERROR_SECONDS = 1.0  # no second turn can be reported so soon after a first


class _Mark(NamedTuple):
    """When a far pane got its done mark."""

    here: float  # a look from this time on is a look at its turn
    there: float  # by the host's clock, whatever we later learn about that
    idle_since: float  # another value is another turn, which may have come and gone while the link was down


class DoneMarks(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._marks: dict[str, _Mark] = {}  # by pane
        # By host and pane, the `until` of each look that has yet to be sent, and if it is by their clock.
        self._looks: dict[str, dict[str, tuple[float, bool]]] = {}
        hosts.preparations.append(self._send_looks)
        hosts.removed.subscribe(self._on_removed)
        context.events.emitted.subscribe(self._on_event)

    def add_requests(self, router: Router) -> None:
        router.wrap(MarkSeen, by_target(self._hosts, self._mark_seen))

    def _on_event(self, event: Event) -> None:
        if event["type"] != "pane" or not (host := self._hosts.by_name.get(event.get("host") or "")):
            return
        mark = self._marks.get(event["pane"])
        if not event["unseen"]:
            self._marks.pop(event["pane"], None)
        elif host.is_up and not (mark and mark.idle_since == event["since"]):
            there = host.clock.to_theirs(event["time"]) + _ROUNDING_SECONDS
            self._marks[event["pane"]] = _Mark(min(event["time"], time.time()), there, event["since"])

    async def _mark_seen(self, host: Host, request: MarkSeen, peer: Peer) -> None:
        pane, until = _pane_named(host, on_host(request.target, host.name)), request.until
        mark = self._marks.get(pane["pane"]) if pane else None
        if until is not None:
            until = host.clock.to_theirs(until) + _ROUNDING_SECONDS
            if mark and request.until is not None and request.until >= mark.here:
                until = max(until, mark.there)
        try:
            await host.forward(request.replace(until=until), peer)
        except (NotSent, ReplyLost):
            if pane is None:
                raise
            marked_at = mark.here if mark else pane["time"]
            if pane["unseen"] and (request.until is None or request.until >= marked_at):
                await self._keep_look(host, pane, mark)

    async def _keep_look(self, host: Host, pane: Pane, mark: _Mark | None) -> None:
        """The look counts only for the turn that was shown here, and not for one that has ended since."""
        if host.panes.get(pane["pane"]) is pane:
            host.panes[pane["pane"]] = {**pane, "unseen": False}
            self.context.events.emit(host.panes[pane["pane"]])
        looks = await self._looks_of(host)
        looks[pane["pane"]] = (mark.there, True) if mark else (pane["time"] + _CLOCK_ERROR_SECONDS, False)
        self.context.store.keep_soon(_KEY_PREFIX + host.name, dict(looks))
        if host.is_up:
            await self._send_looks(host)

    async def _looks_of(self, host: Host) -> dict[str, tuple[float, bool]]:
        if host.name not in self._looks:
            stored = await StoredLog(self.context.store).kept(_KEY_PREFIX + host.name)
            self._looks.setdefault(host.name, stored or {})
        return self._looks[host.name]

    async def _send_looks(self, host: Host) -> None:
        """Runs before the host describes its panes, so that no mark comes back for a moment."""
        looks = await self._looks_of(host)
        for pane, (until, is_theirs) in list(looks.items()):
            seen = MarkSeen(
                target=split_host(pane)[0], until=until if is_theirs else host.clock.to_theirs(until)
            )
            deadline = host.clock.to_theirs(time.time()) + host.settings.timeout
            try:
                await host.call(Forward(client=0, sent=seen.to_wire(), deadline=deadline))
            except (NotSent, ReplyLost):
                return
            except Refused:
                pass  # the pane has closed
            looks.pop(pane, None)
            self.context.store.keep_soon(_KEY_PREFIX + host.name, dict(looks) or None)

    def _on_removed(self, host: Host) -> None:
        if host.name not in self.config.settings.hosts:
            self._looks.pop(host.name, None)
            self.context.store.keep_soon(_KEY_PREFIX + host.name, None)


def _pane_named(host: Host, target: str) -> Pane | None:
    if target in host.panes:
        return host.panes[target]
    for field in ("name", "label", "session"):
        if len(found := [pane for pane in host.panes.values() if pane.get(field) == target]) == 1:
            return found[0]
    return None
