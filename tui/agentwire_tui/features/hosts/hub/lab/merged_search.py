"""One client's search on several machines, which looks to the client like a search on one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.hosts.hub.lab import paging
from agentwire_tui.features.hosts.hub.lab.far_actions import with_actions
from agentwire_tui.features.hosts.hub.lab.merged_results import NOTICE_SECONDS, merged_results, shown_parts
from agentwire_tui.features.hosts.hub.lab.search_parts import FarPart, HostLeftOut, SearchPart
from agentwire_tui.features.lab.feature import checked_times, page_size
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.lab import (
    CountMatches,
    GetLines,
    GetMatches,
    LabMatch,
    MatchCounts,
    MatchPage,
    SourceLines,
    StartSearch,
)
from agentwire_tui.protocol.server import Peer
from agentwire_tui.triggers.model import Trigger

T = TypeVar("T")

_FAR_RESULTS_SECONDS = 0.05  # between two events that hosts cause, however many hosts there are


class MergedSearch:
    """Sends the client merged results whenever a part has news, and answers its requests for pages."""

    def __init__(
        self,
        client: Peer,
        request: StartSearch,
        trigger: Trigger | None,
        variables: Mapping[str, str],
        near: SearchPart,
        is_of_one_host: bool,
    ) -> None:
        """In a search of one host, the near part has no lines. It tries the examples, and gives warnings."""
        self._client, self._request, self._trigger, self._variables = client, request, trigger, variables
        self.number, self.is_of_one_host = request.search, is_of_one_host
        self._near, self._far = near, dict[str, FarPart]()
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._sent_at, self._has_news, self._has_ended = 0.0, False, False
        self._waited_for: list[tuple[bool, bool]] = []
        near.on_change = self._on_change

    def add(self, part: FarPart) -> None:
        """Adds a host's part, in place of any that it had."""
        part.on_change, part.is_waited_for = self._on_change, self.is_of_one_host
        self._has_news |= self._sent_at > 0
        self._far[part.name] = part
        self._look_again(NOTICE_SECONDS)

    def lose(self, host: str, trouble: str) -> None:
        if part := self._far.get(host):
            part.fail(trouble)

    def remove(self, host: str) -> None:
        if self.is_of_one_host:
            self.lose(host, f"{host} is no longer a host")
        elif part := self._far.pop(host, None):
            self._on_change(part)

    def end(self) -> None:
        self._has_ended = True
        if self._timer:
            self._timer.cancel()

    async def page(self, request: GetMatches) -> MatchPage:
        count, offset = page_size(request.count), max(0, request.offset)

        async def fetch(parts: Sequence[SearchPart]) -> paging.MergedPage:
            if request.match and (owner := self._owner_of(request.match)) in parts:
                return await paging.page_at_match(parts, owner, request.match, count)
            (newer,) = (
                [0] if request.older_than is None else await paging.counts_since(parts, [request.older_than])
            )
            return await paging.page_at_offset(parts, newer + offset, count)

        page = await self._with_parts(fetch, needs_matches=True)
        return MatchPage(offset=page.offset, count=page.total, matches=self._described(page.matches))

    async def counts(self, request: CountMatches) -> MatchCounts:
        times = checked_times(request.since)
        counts = await self._with_parts(lambda parts: paging.counts_since(parts, times), needs_matches=True)
        return {"counts": counts}

    async def lines(self, request: GetLines) -> SourceLines:
        async def fetch(parts: Sequence[SearchPart]) -> SourceLines:
            if request.recording:
                part = self._owner_of(request.recording)
            else:
                part = max(parts, key=lambda part: (part.results and part.results.get("last")) or 0)
            if part not in parts:
                raise Refused(f"{part.name} is not being searched")
            lines = await part.lines(request)
            return {**lines, "matches": self._described([(part, match) for match in lines["matches"]])}

        return await self._with_parts(fetch, needs_matches=False)

    async def _with_parts(
        self, work: Callable[[Sequence[SearchPart]], Awaitable[T]], needs_matches: bool
    ) -> T:
        """Does the work with the parts that count, and again without any that drops out meanwhile."""
        parts: list[SearchPart] = list(self._far.values())
        if not self.is_of_one_host:
            shown = shown_parts(self._near, list(self._far.values()))
            parts = [self._near]
            parts += (part for part, found in shown if part.name and (found["count"] or not needs_matches))
        while True:
            try:
                done = await work(parts)
            except HostLeftOut as left_out:
                self._check_current()
                parts.remove(left_out.part)
                if not parts:
                    raise Refused(left_out.part.trouble) from None
            except Refused:
                self._check_current()
                raise
            else:
                return done

    def _check_current(self) -> None:
        if self._has_ended:
            raise Refused(f"search {self.number} is not the current one")

    def _owner_of(self, id: str) -> SearchPart:
        return self._far.get(split_host(id)[1] or "", self._near)

    def _described(self, matches: Sequence[paging.PartMatch]) -> list[LabMatch]:
        return [
            with_actions(match, part.host, self._trigger, self._variables)
            if isinstance(part, FarPart) and self._trigger
            else match
            for part, match in matches
        ]

    def _on_change(self, part: SearchPart) -> None:
        self._has_news = True
        if part is self._near:
            self._send_news()
        else:
            self._look_again(self._sent_at + _FAR_RESULTS_SECONDS - self._loop.time())

    def _look_again(self, seconds: float) -> None:
        if self._timer and self._timer.when() > self._loop.time() + seconds:
            self._timer.cancel()
            self._timer = None
        if not (self._timer or self._has_ended):
            self._timer = self._loop.call_later(seconds, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._send_news()

    def _send_news(self) -> None:
        """Sends the results if a part has changed, or has been quiet for long enough to be mentioned."""
        far = list(self._far.values())
        waited_for = [(part.quiet_seconds >= NOTICE_SECONDS, part.is_silent) for part in far]
        if not self._has_ended and (self._has_news or waited_for != self._waited_for):
            self._sent_at, self._has_news, self._waited_for = self._loop.time(), False, waited_for
            pages = [(part, results["matches"]) for part, results in shown_parts(self._near, far)]
            matches = self._described(paging.newest_first(pages, page_size(self._request.count)))
            self._client.send(merged_results(self.number, self._near, far, self.is_of_one_host, matches))
        if any(part.quiet_seconds and not part.is_silent for part in far):
            self._look_again(NOTICE_SECONDS)
