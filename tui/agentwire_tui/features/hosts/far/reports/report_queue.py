"""The reports that one hub has yet to take, and the flow control of its link."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agentwire_tui.protocol.link_reports import AcknowledgeReports
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json, encode

MOST_WAITING_BYTES = 32 << 20
# No more than this is on its way at once, so that a heartbeat or a prompt never has much before it.
WINDOW_BYTES = 64 << 10
_MOST_UNSTORED_BYTES = 4 << 20  # of reports that the hub has received, and has not said that it has stored


@dataclass(slots=True, eq=False)
class KeptReport:
    """A report without the fields that depend on the link."""

    number: int
    line: bytes  # as JSON, which takes a quarter of the memory
    kind: str
    recordings: tuple[str, ...]  # whose text it holds
    may_store: bool
    row: int | None = None  # in the journal

    @classmethod
    def of(cls, fields: Json, row: int | None = None) -> "KeptReport":
        event = fields["event"]
        recordings = (fields["recording"], *([event["origin"]] if "origin" in event else ()))
        return cls(fields["number"], encode(fields), event["type"], recordings, fields["may_store"], row)


class ReportQueue:
    """Sends its reports in order over whichever link it is given, again and again until they are stored."""

    def __init__(self, on_gone: Callable[[KeptReport], None] = lambda report: None) -> None:
        """`on_gone` is told of each report that it keeps no longer."""
        self._on_gone = on_gone
        self.waiting: deque[KeptReport] = deque()
        self._on_its_way: deque[KeptReport] = deque()
        self._received: deque[KeptReport] = deque()
        self._waiting_bytes = self._window_used = self._received_bytes = self._bytes_since_asking = 0
        self.peer: Peer | None = None
        self._stream = 0
        self.late_until: float = 0  # reports up to this number have waited for a link
        self.dropped = 0

    def __iter__(self) -> Iterator[KeptReport]:
        return iter([*self._received, *self._on_its_way, *self.waiting])

    def add(self, report: KeptReport) -> None:
        self.waiting.append(report)
        self._waiting_bytes += len(report.line)
        self._send_what_fits()
        if self._waiting_bytes > MOST_WAITING_BYTES:
            self._make_room()

    def attach(self, peer: Peer, stream: int) -> None:
        self.detach()
        self.peer, self._stream = peer, stream
        self._send_what_fits()

    def detach(self) -> None:
        """Takes back all that was sent and not stored. The hub skips what it has had before."""
        self.peer = None
        self.waiting.extendleft(reversed([*self._received, *self._on_its_way]))
        self._waiting_bytes += self._window_used + self._received_bytes
        self._received.clear()
        self._on_its_way.clear()
        self._window_used = self._received_bytes = self._bytes_since_asking = 0

    def acknowledge(self, taken: AcknowledgeReports) -> None:
        if taken.stream != self._stream:
            return
        while self._on_its_way and self._on_its_way[0].number <= taken.received:
            self._received.append(report := self._on_its_way.popleft())
            self._window_used -= len(report.line)
            self._received_bytes += len(report.line)
        while self._received and (
            self._received[0].number <= taken.stored or self._received_bytes > _MOST_UNSTORED_BYTES
        ):
            self._on_gone(report := self._received.popleft())
            self._received_bytes -= len(report.line)
        self._send_what_fits()

    def erase(self, recordings: Sequence[str] | None) -> None:
        """Drops the reports that hold text of these recordings (None: all)."""

        def is_meant(report: KeptReport) -> bool:
            return report.kind != "forgot" and (
                recordings is None or any(recording in recordings for recording in report.recordings)
            )

        self._waiting_bytes -= self._remove(self.waiting, is_meant)
        self._window_used -= self._remove(self._on_its_way, is_meant)
        self._received_bytes -= self._remove(self._received, is_meant)
        self._send_what_fits()

    def _send_what_fits(self) -> None:
        while self.peer and self.waiting and self._window_used < WINDOW_BYTES:
            self._on_its_way.append(report := self.waiting.popleft())
            size = len(report.line)
            self._waiting_bytes -= size
            self._window_used += size
            self._bytes_since_asking += size
            flags = {
                "late": report.number <= self.late_until,
                "more": bool(self.waiting),
                "wants_receipt": self._bytes_since_asking >= WINDOW_BYTES // 2,
            }
            if flags["wants_receipt"]:
                self._bytes_since_asking = 0
            fields = json.loads(report.line) | {name: True for name, is_set in flags.items() if is_set}
            self.peer.send({"type": "report", "stream": self._stream, **fields})

    def _make_room(self) -> None:
        """Drops the oldest reports of the panes and kinds that take most room: a flood drops its own."""
        sizes: Counter[tuple[str, str]] = Counter()
        for report in self.waiting:
            sizes[report.kind, report.recordings[0]] += len(report.line)
        share = _largest_share(list(sizes.values()), MOST_WAITING_BYTES * 9 // 10)

        def is_over_share(report: KeptReport) -> bool:
            source = report.kind, report.recordings[0]
            is_over = sizes[source] > share
            sizes[source] -= len(report.line)
            return is_over

        before = len(self.waiting)
        self._waiting_bytes -= self._remove(self.waiting, is_over_share)
        self.dropped += before - len(self.waiting)

    def _remove(self, reports: deque[KeptReport], is_meant: Callable[[KeptReport], bool]) -> int:
        """Returns the bytes that it has removed."""
        removed = 0
        for _ in range(len(reports)):
            if is_meant(report := reports.popleft()):
                removed += len(report.line)
                self._on_gone(report)
            else:
                reports.append(report)
        return removed


def _largest_share(sizes: list[int], room: int) -> int:
    """Returns the size to which the larger ones must be cut, so that all fit into the room."""
    for index, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - index)):
            return share
        room -= size
    return max(sizes)
