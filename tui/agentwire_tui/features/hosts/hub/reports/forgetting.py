"""Takes `forget` to the hosts, and erases this engine's copies of what a host has forgotten."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.features.hosts.hub.reports.stored_reports import StoredReports
from agentwire_tui.features.hosts.hub.targets import by_target, names_of
from agentwire_tui.protocol.control import Forget
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.server import Peer

# An erasure rewrites the whole store, so a host's next one waits this many times as long as it has taken.
_PAUSE_FACTOR = 4
_COPIES_SECONDS = 30.0
_MOST_RECORDINGS = 10_000


class Forgetting:
    """A host reports `forgot` in its place among its hits, so only the copies from before it are erased."""

    def __init__(self, context: EngineContext, hosts: Hosts, stored: StoredReports) -> None:
        self._context, self._hosts, self._stored = context, hosts, stored
        self._heard_of: dict[str, set[str]] = {}  # by host; clients and features may hold their text
        self._erased: dict[Host, asyncio.Event] = {}
        self._next_erasure: dict[str, float] = {}

    def note_recording(self, host: Host, recording: str) -> None:
        if recording and len(heard_of := self._heard_of.setdefault(host.name, set())) < _MOST_RECORDINGS:
            heard_of.add(recording)

    async def forget(self, request: Forget, peer: Peer, near: Callable[[Forget], Awaitable[None]]) -> None:
        if request.recordings is not None:
            await near(request)
        elif request.target is None:
            await self._forget_everywhere(peer, lambda: near(request))
        else:
            await by_target(self._hosts, self._forget_far_pane)(request, peer, near)

    async def follow_host(self, host: Host, recordings: Sequence[str] | None) -> None:
        """Erases the copies of these recordings, or for None of all the host's, and of no other host's."""
        await asyncio.sleep(self._next_erasure.get(host.name, 0) - time.monotonic())
        began = time.monotonic()
        try:
            await self._erase_here(list(await self._known(host)) if recordings is None else recordings)
        except Refused as error:
            host.warn(f"the copies of what {host.name} has forgotten: {error}")
        finally:
            now = time.monotonic()
            self._next_erasure[host.name] = now + min((now - began) * _PAUSE_FACTOR, _COPIES_SECONDS / 3)
            if erased := self._erased.pop(host, None):
                erased.set()

    async def _forget_everywhere(self, peer: Peer, near: Callable[[], Awaitable[None]]) -> None:
        self._hosts.connect()

        async def failure_of(erasing: Awaitable[None], where: str) -> str:
            try:
                await erasing
            except Refused as error:
                return f"{where}{error}"
            return ""

        hosts = list(self._hosts)
        here = await failure_of(near(), "")
        there = await asyncio.gather(
            *(failure_of(self._forget_there(h, None, peer), f"not erased on {h.name}: ") for h in hosts)
        )
        if failures := [failure for failure in (here, *there) if failure]:
            raise Refused("; ".join(failures if here else ["erased here", *failures]))

    async def _forget_far_pane(self, host: Host, request: Forget, peer: Peer) -> None:
        target = request.target or ""
        try:
            await self._forget_there(host, target, peer)
        except Refused as error:
            # The host may also have dropped the pane's recording long ago.
            known = await self._known(host)
            meant = [recording for recording, names in known.items() if on_host(target, host.name) in names]
            if not meant:
                raise
            if isinstance(error, NotSent | ReplyLost):
                await self._erase_here(meant)
                raise Refused(f"erased here; not erased on {host.name}: {error}") from None
            if any(pane.get("recording") in meant for pane in host.panes.values()):
                raise
            await self._erase_here(meant)

    async def _forget_there(self, host: Host, target: str | None, peer: Peer) -> None:
        """Returns once the host has erased it, and its `forgot` has erased the copies here."""
        erased = self._erased.setdefault(host, asyncio.Event())
        await host.forward(Forget(target=target), peer)
        try:
            await asyncio.wait_for(erased.wait(), _COPIES_SECONDS)
        except TimeoutError:
            raise ReplyLost(f"{host.name} has not confirmed it") from None

    async def _known(self, host: Host) -> dict[str, set[str]]:
        """Returns the host's recordings that this engine knows of, with their panes' names."""
        known = {recording: set[str]() for recording in self._heard_of.get(host.name, ())}
        known |= await self._stored.names_of_recordings(host.name)
        for pane in host.panes.values():
            if recording := pane.get("recording"):
                known.setdefault(recording, set()).update(names_of(pane))
        return known

    async def _erase_here(self, recordings: Sequence[str]) -> None:
        if recordings:
            await self._context.clients.call(Forget(recordings=list(recordings)))
