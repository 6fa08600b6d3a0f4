"""Keeps one host linked: connects, greets, sends heartbeats, and tries again with backoff."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.hosts.bridge_command import bridge_command
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link import Link, LinkFailed
from agentwire_tui.protocol.link import FollowHost, OpenLink, Ping
from agentwire_tui.protocol.wire import Json

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 30.0
_GREETING_SECONDS = 40.0  # the far engine may have to start


class HostConnection:
    """Opens one link after another, for as long as `run` runs."""

    def __init__(
        self,
        host: Host,
        hub: str,
        event_types: Sequence[str],
        prepare: Callable[[Host], Awaitable[None]],
        on_message: Callable[[Host, Json], None],
        on_unlinked: Callable[[Host], None],
    ) -> None:
        self._host, self._hub, self._event_types = host, hub, event_types
        self._prepare, self._on_message, self._on_unlinked = prepare, on_message, on_unlinked

    async def run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            began = time.monotonic()
            self._host.set_state("down", await self._serve_one_link())
            if time.monotonic() - began > _LONGEST_RETRY_SECONDS:
                pause = _FIRST_RETRY_SECONDS
            await asyncio.sleep(pause * random.uniform(0.8, 1.2))
            pause = min(pause * 2, _LONGEST_RETRY_SECONDS)

    async def _serve_one_link(self) -> str:
        """Returns why the link has ended."""
        host = self._host
        try:
            link = await Link.start(host.name, bridge_command(host.settings), host.refuse)
        except LinkFailed as error:
            return str(error)
        cause = ""
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                await link.await_greeting()
            host.link, host.capabilities = link, frozenset()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(link.listen(lambda message: self._on_message(host, message)))
                tasks.create_task(self._open())
                tasks.create_task(self._send_heartbeats(link))
        except* (LinkFailed, Refused) as errors:
            cause = str(errors.exceptions[0])
        except* TimeoutError:
            cause = "it does not answer"
        finally:
            if host.link:
                host.link, host.last_heard = None, link.last_heard
                self._on_unlinked(host)
                host.clients.clear()
            await link.close()
        return cause

    async def _open(self) -> None:
        host, asked_at = self._host, time.time()
        opened = await host.call(
            OpenLink(hub=self._hub, host=host.name, events=self._event_types, timeout=host.settings.timeout)
        )
        host.clock.compare(asked_at, opened["clock"])
        host.version, host.capabilities = opened["version"][:40], frozenset(opened["capabilities"])
        await self._prepare(host)
        await host.call(FollowHost())

    async def _send_heartbeats(self, link: Link) -> None:
        host = self._host
        while True:
            await asyncio.sleep(host.settings.timeout / 2)
            asked_at = time.time()
            async with asyncio.timeout(host.settings.timeout / 2):
                host.clock.compare(asked_at, (await host.call(Ping()))["clock"])
