"""Routes `wait` and `await_reply`. A wait for a far pane outlasts a link, unless it would miss output."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.messages.addressing import PATIENT_SECONDS, Addressing
from agentwire_tui.features.hosts.hub.messages.feature import FarMessages
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.features.hosts.hub.targets import Next, by_host, with_hints
from agentwire_tui.features.hosts.hub.waits.far_wait import FarWait
from agentwire_tui.features.scripting.feature import MOST_WAITS, check_pattern
from agentwire_tui.protocol.events import Stopping
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.scripting import AwaitReply, WaitFor, WaitProgress, WaitReply
from agentwire_tui.protocol.server import Peer


class FarWaits(Feature):
    """Runs each wait as a task that ends with its client."""

    def __init__(
        self,
        context: EngineContext,
        hosts: Hosts,
        routing: Routing,
        addressing: Addressing,
        messages: FarMessages,
    ) -> None:
        super().__init__(context)
        self._hosts, self._addressing, self._messages = hosts, addressing, messages
        self._tasks: defaultdict[Peer, TaskSet] = defaultdict(TaskSet)
        routing.client_events["wait"] = WaitProgress

    def add_requests(self, router: Router) -> None:
        router.wrap(WaitFor, self._wait_for)
        router.wrap(AwaitReply, self._await_reply)

    def client_left(self, peer: Peer) -> None:
        if tasks := self._tasks.pop(peer, None):
            tasks.cancel()

    async def close(self) -> None:
        """Tells the waiting clients that the engine was stopped. After a crash they would start another."""
        for peer, tasks in list(self._tasks.items()):
            await tasks.close()
            if peer not in self.context.events.subscribers:
                peer.send(Stopping(type="stopping", time=time.time()))

    async def _wait_for(self, request: WaitFor, peer: Peer, near: Next) -> WaitReply:
        groups = await by_host(self._hosts, request.targets)
        if request.pattern is not None:
            check_pattern(request.pattern)
        waits: dict[str, FarWait] = {}
        for host, targets in groups:
            if host:
                peer.expect_slow_reply()
                for id in await self._addressing.find(host, targets):
                    there = request.replace(targets=[split_host(id)[0]], from_pane=None)
                    waits[id] = self._new_wait(host, id, there)
        ours = [target for host, targets in groups if host is None for target in targets]
        near_request = request.replace(targets=ours) if ours or not waits else None
        return await self._begin(list(waits.values()), peer, near, near_request)

    async def _await_reply(self, request: AwaitReply, peer: Peer, near: Next) -> WaitReply:
        host, id = self._hosts.owner_of(request.id)
        if host is None:
            return await near(request)  # type: ignore[no-any-return]
        self._hosts.connect()
        peer.expect_slow_reply()
        if (delivery := await self._messages.look_up(request.id, peer)) is None:
            raise Refused(f"there is no message {request.id[:40]!r}; `agentwire-tui queue` lists them")
        wait = self._new_wait(host, delivery["pane"], AwaitReply(id=id), delivery["name"])
        return await self._begin([wait], peer, near, None)

    def _new_wait(self, host: Host, pane: str, request: WaitFor | AwaitReply, name: str = "") -> FarWait:
        return FarWait(self._hosts, self._addressing, self._messages, host, pane, request, name)

    async def _begin(
        self, waits: Sequence[FarWait], peer: Peer, near: Next, near_request: WaitFor | None
    ) -> WaitReply:
        """Starts the near waits last, and holds the far ones' events back, so that the reply comes first."""
        if waits and len(self._tasks[peer]) >= MOST_WAITS:
            raise Refused(f"a client may have at most {MOST_WAITS} waits")
        tasks, ours = [self._tasks[peer].spawn(wait.run()) for wait in waits], []
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PATIENT_SECONDS):
                    for wait in waits:
                        await wait.has_begun.wait()
            if refusal := next((wait.refusal for wait in waits if wait.refusal), None):
                raise refusal
            if near_request:
                async with with_hints(self._hosts, peer):
                    ours = (await near(near_request))["waits"]
        except BaseException:
            for task in tasks:
                task.cancel()
            raise
        return {"waits": [*ours, *(wait.report_to(peer) for wait in waits)]}
