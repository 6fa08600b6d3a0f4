"""One run of reports over one link: holds them back while it must, and sends the receipts."""

import asyncio
import itertools
from collections import deque

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage
from agentwire_tui.features.hosts.hub.reports.action_pace import ActionPace
from agentwire_tui.features.hosts.hub.reports.place import SharedPlace
from agentwire_tui.features.hosts.hub.reports.stored_reports import HostPlaces
from agentwire_tui.protocol.link_reports import AcknowledgeReports, Report
from agentwire_tui.protocol.wire import encode

MOST_HELD = 2000  # far more than the host's window lets it send without a receipt
MOST_HELD_BYTES = 16 << 20
_CLIENTS_BEHIND_BYTES = 1 << 20
_CLIENTS_WAIT_SECONDS = 0.02
_numbers = itertools.count(1)


class ReportStream:
    """Receipts wait while one of our clients is behind, so the host keeps a flood and none is cut off."""

    def __init__(
        self, host: Host, places: HostPlaces, shared: SharedPlace | None, events: EventBus, pace: ActionPace
    ) -> None:
        self.host, self.places, self._events = host, places, events
        self.shared = shared  # None unless it leads
        self.number = next(_numbers)
        self.pace = pace
        self._held: deque[tuple[Report, int]] = deque()
        self._held_bytes = 0
        self.is_paused = False  # for an erasure, or for the actions of earlier hits
        self.is_behind = False  # more reports wait on the host
        self.received = self._being_stored = self._stored = 0
        self._first_numbers: dict[str, int] = {}
        self._is_receipt_due = asyncio.Event()

    @property
    def next(self) -> Report | None:
        return self._held[0][0] if self._held else None

    def hold(self, report: Report) -> None:
        size = len(encode(report)) if self._held else 0  # a live report is taken at once
        if len(self._held) >= MOST_HELD or self._held_bytes + size > MOST_HELD_BYTES:
            raise BadMessage("the host has not waited for a receipt")
        self._held.append((report, size))
        self._held_bytes += size

    def release_next(self) -> None:
        self._held_bytes -= self._held.popleft()[1]

    def mark_shown(self, report: Report) -> None:
        """A stream that does not lead begins midway, and earlier reports may yet come after a takeover."""
        run, number = report["run"], report["number"]
        if run not in self._first_numbers:
            self._first_numbers = {run: 0 if self.shared else number}
        self.places.shown.extend(run, self._first_numbers[run], number)
        self.received = number
        if report.get("wants_receipt"):
            self._is_receipt_due.set()

    def note_saving(self) -> None:
        self._being_stored = self.received

    def note_saved(self) -> None:
        if self._stored != self._being_stored:
            self._stored = self._being_stored
            self._is_receipt_due.set()

    async def send_receipts(self) -> None:
        while await self._is_receipt_due.wait():
            waited = 0.0
            while any(
                peer.unread_while_reading(waited) > _CLIENTS_BEHIND_BYTES for peer in self._events.subscribers
            ):
                await asyncio.sleep(waited := _CLIENTS_WAIT_SECONDS)
            self._is_receipt_due.clear()
            try:
                await self.send_receipt()
            except Refused:  # the link may only be busy, and the host would wait for good
                await asyncio.sleep(1)
                self._is_receipt_due.set()

    async def send_receipt(self) -> None:
        await self.host.call(
            AcknowledgeReports(stream=self.number, received=self.received, stored=self._stored)
        )
