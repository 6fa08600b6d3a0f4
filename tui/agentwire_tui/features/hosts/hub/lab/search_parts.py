"""One machine's part in a search: what it has found so far, and the way to ask it for more."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from typing import Any, cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.lab import (
    CountMatches,
    GetLines,
    GetMatches,
    LabMatch,
    LabResults,
    MatchPage,
    SourceLines,
    StartSearch,
)
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.server import Peer

PATIENCE_SECONDS = 3.0  # after this much silence, a search of several machines goes on without a host


class HostLeftOut(Exception):
    """A host has dropped out of a search, which goes on without it."""

    def __init__(self, part: "FarPart") -> None:
        self.part = part


class ResultsPeer(Peer):
    """Stands in for a client, so that its `lab_results` come here to be merged."""

    is_relayed = True  # so that the near lab answers it

    def __init__(self, on_results: Callable[[LabResults], None]) -> None:
        self._on_results = on_results

    def send(self, message: Mapping[str, object]) -> None:
        if message["type"] == "lab_results":
            self._on_results(cast(LabResults, message))

    def send_encoded(self, line: bytes) -> None:
        self.send(json.loads(line))


class SearchPart:
    """This machine's part. Its ids and times are ours, as are those that a `FarPart` takes and gives."""

    name = ""  # its host's

    def __init__(self, context: EngineContext, peer: Peer, number: int) -> None:
        """`number` is the search's. It is the hub's own, since a client may use one of its numbers twice."""
        self._context, self._peer, self.number = context, peer, number
        self.results: LabResults | None = None
        self.on_change: Callable[[SearchPart], None] = lambda part: None

    @property
    def is_finished(self) -> bool:
        return self.results is not None and self.results["state"] not in ("loading", "searching")

    def take_results(self, results: LabResults) -> None:
        if results["search"] == self.number:
            self.results = results
            self.on_change(self)

    async def page(
        self, count: int, offset: int = 0, match: str | None = None, older_than: int | None = None
    ) -> MatchPage:
        return await self._ask(
            GetMatches(search=self.number, offset=offset, match=match, count=count, older_than=older_than)
        )

    async def counts_since(self, times: list[int]) -> list[int]:
        return (await self._ask(CountMatches(search=self.number, since=times)))["counts"]

    async def lines(self, request: GetLines) -> SourceLines:
        return await self._ask(request.replace(search=self.number))

    async def _ask(self, request: Request[ReplyT]) -> ReplyT:
        return cast(ReplyT, await self._context.clients.handle(self._peer, request.to_wire()))


class FarPart(SearchPart):
    """A host's part."""

    def __init__(self, context: EngineContext, peer: Peer, host: Host, request: StartSearch) -> None:
        super().__init__(context, peer, request.search)
        self.host, self.name, self.request = host, host.name, request
        self.trouble = ""  # why it is not searched, as a sentence that names it
        self.was_started = asyncio.Event()  # or has failed to start
        self.was_refused = False  # by the host itself, as for a source that it does not have
        self.is_waited_for = False  # without limit, as no other machine has anything to show
        self._heard_at, self._overdue_replies = time.monotonic(), 0
        self._ahead: int | None = None

    @property
    def quiet_seconds(self) -> float:
        """For how long it has owed us results."""
        return 0.0 if self.is_finished or self.trouble else time.monotonic() - self._heard_at

    @property
    def is_silent(self) -> bool:
        is_late = self._overdue_replies > 0 or self.quiet_seconds > PATIENCE_SECONDS
        return is_late and not (self.is_waited_for or self.trouble)

    def fail(self, trouble: str) -> None:
        if not self.trouble:
            self.trouble, self.results = trouble, None
            self.was_started.set()
            self.on_change(self)

    def take_results(self, results: LabResults) -> None:
        if results["search"] == self.number and not self.trouble:
            self._heard_at = time.monotonic()
            self._adopt(results["matches"])
            if (line := results["sparkline"]) and line["axis"] == "time":
                line["start"], line["end"] = line["start"] - self._shift, line["end"] - self._shift
            super().take_results(results)

    async def page(
        self, count: int, offset: int = 0, match: str | None = None, older_than: int | None = None
    ) -> MatchPage:
        there = None if older_than is None else self._to_theirs(older_than)
        page = await super().page(count, offset, match and self._as_there(match), there)
        self._adopt(page["matches"])
        return page

    async def counts_since(self, times: list[int]) -> list[int]:
        counts = await super().counts_since([self._to_theirs(each) for each in times])
        if len(counts) != len(times):
            self.fail(f"{self.name} has sent counts that were not asked for")
            raise HostLeftOut(self)
        return counts

    async def lines(self, request: GetLines) -> SourceLines:
        lines = await super().lines(
            request.replace(recording=request.recording and self._as_there(request.recording))
        )
        self._adopt(lines["matches"])
        return lines

    async def _ask(self, request: Request[ReplyT]) -> ReplyT:
        await self.was_started.wait()
        if self.trouble:
            raise HostLeftOut(self)
        asking = self._context.tasks.spawn(self._forward(request))
        await asyncio.wait([asking], timeout=None if self.is_waited_for else PATIENCE_SECONDS)
        if not asking.done():
            self._count_overdue(1)
            asking.add_done_callback(lambda _: self._count_overdue(-1))
        if not asking.done() or (reply := asking.result()) is None:
            raise HostLeftOut(self)
        return reply

    async def _forward(self, request: Request[ReplyT]) -> ReplyT | None:
        try:
            return await self.host.forward(request, self._peer)
        except Refused as refusal:
            self.fail(str(refusal))
            return None

    def _count_overdue(self, more: int) -> None:
        self._overdue_replies += more
        self.on_change(self)

    @property
    def _shift(self) -> int:
        """The seconds by which its clock is ahead: whole and fixed, so that no match changes place."""
        if self._ahead is None:
            self._ahead = round(self.host.clock.ahead)
        return self._ahead

    def _to_theirs(self, second: int) -> int:
        return second and second + self._shift  # 0 stands for no time

    def _as_there(self, id: str) -> str:
        return id.removesuffix(f"@{self.name}")

    def _adopt(self, matches: list[LabMatch]) -> None:
        for match in matches:
            match["id"] = on_host(match["id"], self.name)
            if match["time"] is not None:
                match["time"] = self.host.clock.to_theirs(match["time"]) - self._shift


class HostChannel:
    """Has one host run a client's latest search.

    Only one request is under way at a time, so a hung host collects none while the user types.
    """

    def __init__(self, context: EngineContext, host: Host) -> None:
        self._context, self._host = context, host
        self._peer = ResultsPeer(self._on_results)
        self._part: FarPart | None = None
        self._is_stale = False
        self._sending: asyncio.Task[Any] | None = None

    def start(self, request: StartSearch) -> FarPart:
        part = FarPart(self._context, self._peer, self._host, request)
        self._run(part)
        return part

    def stop(self) -> None:
        self._run(None)

    def _run(self, part: FarPart | None) -> None:
        if self._part:
            self._part.on_change = lambda part: None
            self._part.fail("the search has ended")
        self._part, self._is_stale = part, True
        if self._sending is None or self._sending.done():
            self._sending = self._context.tasks.spawn(self._send())

    async def _send(self) -> None:
        while self._is_stale:
            self._is_stale = False
            if not (self._part and await self._start_there(self._part)):
                await self._host.drop_client(self._peer)  # or the search before would go on there

    async def _start_there(self, part: FarPart) -> bool:
        try:
            if error := (await self._host.forward(part.request, self._peer))["error"]:
                raise Refused(f"{part.name} cannot read the pattern: {error['message']}")
        except Refused as refusal:
            part.was_refused = not isinstance(refusal, NotSent | ReplyLost)
            part.fail(str(refusal))
            return False
        part.was_started.set()
        return True

    def _on_results(self, results: LabResults) -> None:
        if self._part:
            self._part.take_results(results)
