"""Runs the lab's searches in a process of their own, which ends when its standard input does."""

import os
import pickle
import select
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.features.lab.search import Search
from agentwire_tui.features.lab.source_loader import MOST_BYTES, SourceLoader
from agentwire_tui.features.lab.worker_protocol import HEADER, WorkerReply, WorkerRequest, framed
from agentwire_tui.protocol.wire import encode

# The time between two `lab_results` events, before and after the first page is full.
FIRST_RESULTS_SECONDS = 0.02
RESULTS_SECONDS = 0.1
FOLLOW_SECONDS = 0.15


@dataclass
class _ClientSearch:
    search: Search
    results_due: float
    has_full_page: bool = False


class SearchWorker:
    """Takes requests from the engine, and advances each client's search one step at a time."""

    def __init__(self, loader: SourceLoader) -> None:
        self._loader = loader
        self._clients: dict[int, _ClientSearch] = {}
        self._waiting: list[WorkerRequest] = []  # about a source that is loading or growing
        self._follow_at = 0.0

    def run(self) -> None:
        while True:
            # All that has come is read first, so a search that is already stale never starts.
            while select.select([0], [], [], self._seconds_to_wait())[0]:
                self._handle(_receive())
            if (now := time.monotonic()) >= self._follow_at:
                self._follow_at = now + FOLLOW_SECONDS
                for client in self._clients.values():
                    client.search.look_for_more()
            for number, client in self._clients.items():
                if client.search.busy:
                    client.search.step()
                self._publish(number, client)
            waiting, self._waiting = self._waiting, []
            for request in waiting:
                self._handle(request)

    def _seconds_to_wait(self) -> float | None:
        """Returns how long to wait for a request before there is other work, or None."""
        searches = [client.search for client in self._clients.values()]
        if any(search.busy or search.changed for search in searches):
            return 0
        return (
            max(0, self._follow_at - time.monotonic()) if any(search.follows for search in searches) else None
        )

    def _handle(self, request: WorkerRequest) -> None:
        client = self._clients.get(request.client)
        if request.kind == "search":
            search = Search(request.arguments[0], self._loader)
            self._clients[request.client] = _ClientSearch(search, time.monotonic() + FIRST_RESULTS_SECONDS)
        elif request.kind == "close":
            self._clients.pop(request.client, None)
        elif client is None or client.search.spec.number != request.search:
            _send(WorkerReply(request.client, request.search, request.ref, None))
        elif client.search.is_changing:
            self._waiting.append(request)
        else:
            reply = getattr(client.search, request.kind)(*request.arguments)
            _send(WorkerReply(request.client, request.search, request.ref, reply))

    def _publish(self, number: int, client: _ClientSearch) -> None:
        """Sends a search's results if they have changed, and are complete, fill a page or are due."""
        search = client.search
        page_filled = not client.has_full_page and search.count >= max(1, search.spec.first_page)
        if search.changed and (page_filled or not search.busy or time.monotonic() >= client.results_due):
            client.has_full_page |= page_filled
            _send(WorkerReply(number, search.spec.number, None, encode(search.results())))
            client.results_due = time.monotonic() + (
                RESULTS_SECONDS
                if client.has_full_page or search.state == "loading"
                else FIRST_RESULTS_SECONDS
            )


def _receive() -> WorkerRequest:
    (size,) = HEADER.unpack(_read(HEADER.size))
    request: WorkerRequest = pickle.loads(_read(size))
    return request


def _read(size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := os.read(0, size - len(data))):
            raise EOFError
        data += more
    return data


def _send(reply: WorkerReply) -> None:
    sys.stdout.buffer.write(framed(reply))
    sys.stdout.buffer.flush()


def main(store: str, tmux_socket: str, profiles: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal's Ctrl-C is for the engine
    loader = SourceLoader(Path(store), Path(tmux_socket), Path(profiles), MOST_BYTES)
    try:
        SearchWorker(loader).run()
    except (EOFError, BrokenPipeError):
        loader.close()
        os._exit(0)  # freeing every line, or flushing to a closed pipe, would be of no use


if __name__ == "__main__":
    main(*sys.argv[1:])
