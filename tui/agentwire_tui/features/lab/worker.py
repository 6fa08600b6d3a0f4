"""The process that searches, so that no pattern can hold up the engine. It ends when its input does."""

import os
import pickle
import select
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.features.lab.library import MOST_BYTES, Library
from agentwire_tui.features.lab.messages import HEADER, Answer, Question, framed
from agentwire_tui.features.lab.search import Search
from agentwire_tui.protocol.wire import encode

# Between two results, until the first page is full and after that.
FIRST_RESULTS_SECONDS = 0.02
RESULTS_SECONDS = 0.1
FOLLOW_SECONDS = 0.15


@dataclass
class _Client:
    search: Search
    results_due: float
    has_full_page: bool = False


class Worker:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._clients: dict[int, _Client] = {}
        self._waiting: list[Question] = []  # about a source that is loading or growing
        self._follow_at = 0.0

    def run(self) -> None:
        while True:
            # All that has come is read first, so a search that is already stale never starts.
            while select.select([0], [], [], self._patience())[0]:
                self._take(pickle.loads(_read(HEADER.unpack(_read(HEADER.size))[0])))
            if (now := time.monotonic()) >= self._follow_at:
                self._follow_at = now + FOLLOW_SECONDS
                for client in self._clients.values():
                    client.search.look_for_more()
            for number, client in self._clients.items():
                if client.search.busy:
                    client.search.step()
                self._publish(number, client)
            waiting, self._waiting = self._waiting, []
            for question in waiting:
                self._take(question)

    def _patience(self) -> float | None:
        searches = [client.search for client in self._clients.values()]
        if any(search.busy or search.changed for search in searches):
            return 0
        return max(0, self._follow_at - time.monotonic()) if any(s.follows for s in searches) else None

    def _take(self, question: Question) -> None:
        client = self._clients.get(question.client)
        if question.kind == "search":
            search = Search(question.arguments[0], self._library)
            self._clients[question.client] = _Client(search, time.monotonic() + FIRST_RESULTS_SECONDS)
        elif question.kind == "close":
            self._clients.pop(question.client, None)
        elif client is None or client.search.order.number != question.search:
            _send(Answer(question.client, question.search, question.ref, None))
        elif client.search.is_changing:
            self._waiting.append(question)
        else:
            answer = getattr(client.search, question.kind)(*question.arguments)
            _send(Answer(question.client, question.search, question.ref, answer))

    def _publish(self, number: int, client: _Client) -> None:
        search = client.search
        page_filled = not client.has_full_page and search.count >= max(1, search.order.first_page)
        if search.changed and (page_filled or not search.busy or time.monotonic() >= client.results_due):
            client.has_full_page |= page_filled
            _send(Answer(number, search.order.number, None, encode(search.results())))
            client.results_due = time.monotonic() + (
                RESULTS_SECONDS
                if client.has_full_page or search.state == "loading"
                else FIRST_RESULTS_SECONDS
            )


def _read(size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := os.read(0, size - len(data))):
            raise EOFError
        data += more
    return data


def _send(answer: Answer) -> None:
    sys.stdout.buffer.write(framed(answer))
    sys.stdout.buffer.flush()


def main(store: str, tmux_socket: str, profiles: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal's Ctrl-C is for the engine
    library = Library(Path(store), Path(tmux_socket), Path(profiles), MOST_BYTES)
    try:
        Worker(library).run()
    except (EOFError, BrokenPipeError):
        library.close()
        os._exit(0)  # freeing every line, or flushing to a closed pipe, would be of no use


if __name__ == "__main__":
    main(*sys.argv[1:])
