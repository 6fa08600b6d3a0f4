"""Answers the lab's requests. The searching is done by a process that lives only while it is used."""

import asyncio
import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.read_trigger import MOST_EXAMPLES
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.lab.drafts import read_draft
from agentwire_tui.features.lab.process import SearchProcess
from agentwire_tui.features.lab.source_resolver import SourceResolver
from agentwire_tui.features.lab.worker_protocol import (
    UNRECORDED,
    SearchSpec,
    WorkerQuery,
    WorkerReply,
    WorkerRequest,
)
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.lab import (
    MOST_PAGE_MATCHES,
    MOST_TIMES,
    CloseSearch,
    CountMatches,
    GetLines,
    GetMatches,
    LabResults,
    LabWarning,
    ListSources,
    MatchCounts,
    MatchPage,
    Proposal,
    ProposePattern,
    ResolvedSource,
    SearchStarted,
    SelectionReply,
    SelectSource,
    SourceLines,
    SourcesReply,
    StartSearch,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.triggers.syntax import BadPattern

UNUSED_SECONDS = 60.0
_MOST_LINES_AROUND = 1000


@dataclass
class _LabClient:
    """One client, and its current search."""

    number: int
    spec: SearchSpec | None = None
    # Its requests are taken in the order in which they came, though naming a source may wait.
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)


class LabFeature(Feature):
    """Keeps each client's search, and passes requests and results between it and the search process."""

    def __init__(self, context: EngineContext, automation: AutomationFeature) -> None:
        super().__init__(context)
        self._automation = automation
        self._sources = SourceResolver(context)
        self._clients: dict[Peer, _LabClient] = {}
        self._numbers = itertools.count()
        self._process: SearchProcess | None = None
        self._stop_timer: asyncio.TimerHandle | None = None

    def add_requests(self, router: Router) -> None:
        router.add(ListSources, self._list_sources)
        router.add(SelectSource, self._select_source)
        router.add_with_peer(StartSearch, self._start_search)
        router.add_with_peer(GetMatches, self._get_matches)
        router.add_with_peer(CountMatches, self._count_matches)
        router.add_with_peer(GetLines, self._get_lines)
        router.add(ProposePattern, self._propose_pattern)
        router.add_with_peer(CloseSearch, self._close_search)

    def client_left(self, peer: Peer) -> None:
        if client := self._clients.pop(peer, None):
            self._end_search(client)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Ends the search process, which holds text. Open searches start again once the store has been
        erased.
        """
        await self.close()
        if self._clients:
            self.context.events.emitted.subscribe(self._after_forgetting)

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.close()

    async def _list_sources(self, request: ListSources) -> SourcesReply:
        await self._list_panes()
        return {"sources": await self._sources.listed()}

    async def _select_source(self, request: SelectSource) -> SelectionReply:
        await self._list_panes()
        selection = await self._sources.select(request.source)
        await self._wait_for_store()
        return {"selection": selection}

    async def _start_search(self, request: StartSearch, peer: Peer) -> SearchStarted:
        number, count = request.search, page_size(request.count)
        client = self._clients.setdefault(peer, _LabClient(next(self._numbers)))
        async with client.in_order:
            draft = read_draft(request.name or "new", request.fields)
            if not draft.error:
                if client.spec is None:
                    self._running_process()
                    await self._list_panes()
                    await self._wait_for_store()
                selection = await self._sources.select(request.source)
                if self._clients.get(peer) is not client:
                    raise Refused("the client has left")  # as a hub's may while its request is under way
                warnings = draft.warnings + self._source_warnings(selection)
                variables = self._automation.variables
                outputs = [pane.output for pane in self.context.panes.by_id.values()]
                live = {output.recording: output.identity.now() for output in outputs}
                client.spec = SearchSpec(number, selection, draft.trigger, count, warnings, variables, live)
                self._send_search(client)
        return {"error": draft.error, "group_names": draft.group_names}

    async def _get_matches(self, request: GetMatches, peer: Peer) -> MatchPage:
        offset, count = max(0, request.offset), page_size(request.count)
        place = offset, request.match, count, request.older_than
        return cast(MatchPage, await self._ask(peer, request.search, "page", *place))

    async def _count_matches(self, request: CountMatches, peer: Peer) -> MatchCounts:
        return cast(
            MatchCounts, await self._ask(peer, request.search, "counts", checked_times(request.since))
        )

    async def _get_lines(self, request: GetLines, peer: Peer) -> SourceLines:
        around = [min(max(0, count), _MOST_LINES_AROUND) for count in (request.before, request.after)]
        place = request.recording, request.line_number
        return cast(SourceLines, await self._ask(peer, request.search, "lines", *place, *around))

    async def _propose_pattern(self, request: ProposePattern) -> Proposal:
        from agentwire_tui.features.lab.propose import NothingToMatch, propose
        from agentwire_tui.features.lab.widen import widened

        for lines in (request.also, request.never):
            if len(lines) > MOST_EXAMPLES or not all(isinstance(line, str) for line in lines):
                raise Refused(f"`also` and `never` must be lists of at most {MOST_EXAMPLES} lines")
        try:
            proposal = propose(request.line, [t.name for t in self.config.all_triggers])
            if request.also:
                proposal["pattern"] = await asyncio.to_thread(
                    widened, [request.line, *request.also], request.never
                )
        except NothingToMatch as error:
            raise Refused(str(error)) from error
        except BadPattern as error:
            raise Refused(f"the lines are too unlike for one pattern: {error}") from error
        return proposal

    async def _close_search(self, request: CloseSearch, peer: Peer) -> None:
        if client := self._clients.get(peer):
            async with client.in_order:
                self._end_search(client)

    async def _list_panes(self) -> None:
        self.context.lifetime.start_watching()
        await self.context.panes.refresh()
        await self.context.panes.settle()

    async def _wait_for_store(self) -> None:
        await self.context.store.ask(lambda _: None, None)

    async def _ask(self, peer: Peer, number: int, kind: WorkerQuery, *arguments: Any) -> object:
        answer = None
        if client := self._clients.get(peer):
            async with client.in_order:
                process = self._process if client.spec else None
            if process:
                answer = await process.ask(WorkerRequest(client.number, number, kind, arguments))
        if answer is None:
            raise Refused(f"search {number} is not the current one")
        return answer

    def _source_warnings(self, selection: ResolvedSource) -> list[LabWarning]:
        if selection["kind"] == "unrecorded":
            return [LabWarning(kind="source", message=UNRECORDED)]
        if selection["kind"] in ("all", "session") and not self.config.settings.recording.enabled:
            return [
                LabWarning(kind="source", message="Recording is off. Pick one pane to search its scrollback.")
            ]
        return []

    def _send_search(self, client: _LabClient) -> None:
        if client.spec:
            self._running_process().send(
                WorkerRequest(client.number, client.spec.number, "search", (client.spec,))
            )

    def _after_forgetting(self, event: Event) -> None:
        if event["type"] == "forgot":
            self.context.tasks.spawn(self._search_again())

    async def _search_again(self) -> None:
        self.context.events.emitted.unsubscribe(self._after_forgetting)
        await self.close()  # a keystroke may have started one meanwhile
        for client in self._clients.values():
            self._send_search(client)

    def _end_search(self, client: _LabClient) -> None:
        client.spec = None
        if self._process:
            self._process.send(WorkerRequest(client.number, 0, "close"))
            self._stop_process_later()

    def _running_process(self) -> SearchProcess:
        if self._process is None:
            paths = self.context.paths
            files = (paths.store, paths.tmux_socket, self.config.profiles_folder)
            self._process = SearchProcess(files, self._on_results, self._report_death)
            self._stop_process_later()
        return self._process

    def _stop_process_later(self) -> None:
        if self._stop_timer:
            self._stop_timer.cancel()
        self._stop_timer = asyncio.get_running_loop().call_later(UNUSED_SECONDS, self._stop_process_if_unused)

    def _stop_process_if_unused(self) -> None:
        if not any(client.spec for client in self._clients.values()):
            self.context.tasks.spawn(self.close())

    def _on_results(self, results: WorkerReply) -> None:
        for peer, client in self._clients.items():
            if client.spec and (client.number, client.spec.number) == results[:2]:
                peer.send_encoded(results.body)

    def _report_death(self) -> None:
        self._process = None
        message = f"the search process has ended unexpectedly; see {self.context.paths.log}"
        for peer, client in self._clients.items():
            if client.spec:
                peer.send(_failed(client.spec.number, message))
                client.spec = None


def checked_times(times: list[int]) -> list[int]:
    if len(times) > MOST_TIMES or not all(type(each) is int for each in times):
        raise Refused(f"`since` must be a list of at most {MOST_TIMES} whole numbers")
    return times


def page_size(count: int) -> int:
    return min(max(0, count), MOST_PAGE_MATCHES)


def _failed(search: int, message: str) -> LabResults:
    return LabResults(
        type="lab_results",
        time=time.time(),
        search=search,
        state="failed",
        message=message,
        count=0,
        lines=0,
        total_lines=0,
        seconds=0.0,
        matches=[],
        panes=[],
        sparkline=None,
        examples=[],
        warnings=[],
    )
