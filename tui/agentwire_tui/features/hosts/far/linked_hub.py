"""One hub's link, as the far engine sees it, and the clients that the hub stands in for."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from agentwire_tui.features.hosts.far.masking import masked_event
from agentwire_tui.features.hosts.far.preview_window import PreviewWindow
from agentwire_tui.features.hosts.ticker import Ticker, clock_skew
from agentwire_tui.protocol.link import ClockWasSet, ForClient, OpenLink
from agentwire_tui.protocol.link_reports import is_reported_warning
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json

_CLIENT_EVENTS = frozenset({"preview", "wait", "lab_results"})  # each is sent to one client alone
_SHORTEST_TIMEOUT, _LONGEST_TIMEOUT = 1.0, 3600.0
_TIMEOUTS_OF_SILENCE = 2  # a heartbeat may be waiting behind a large request
_BACKLOG_BYTES = 64 << 10
_SMALLEST_CLOCK_STEP_SECONDS = 1.0


class RelayedClient(Peer):
    """A client on the hub's side. To the engine it is a client like any other."""

    is_relayed = True

    def __init__(self, on_event: Callable[[Json], None]) -> None:
        self._on_event = on_event

    def send_encoded(self, line: bytes) -> None:
        self._on_event(json.loads(line))


class LinkedHub:
    """Sends a hub the events that it takes, masked."""

    def __init__(self, peer: Peer, opened: OpenLink) -> None:
        self.peer, self.id, self.host_name = peer, opened.hub, opened.host
        self.timeout = min(max(_SHORTEST_TIMEOUT, opened.timeout), _LONGEST_TIMEOUT)
        self._event_types = frozenset(map(str, opened.events))
        self.clients = {0: RelayedClient(self.send)}
        self.previews = PreviewWindow(partial(self._address, confirm=True))
        self.was_heard = False  # since the last look at it
        self._skew = clock_skew()
        self._overview: Mapping[str, object] | None = None

    def client(self, number: int) -> RelayedClient:
        if number not in self.clients:
            self.clients[number] = RelayedClient(partial(self._send_to_client, number))
        return self.clients[number]

    def send(self, event: Mapping[str, Any]) -> None:
        if event["type"] not in self._event_types or _is_of_further_host(event) or is_reported_warning(event):
            return
        if event["type"] == "activity":
            printed = {pane: size for pane, size in event["panes"].items() if "@" not in pane}
            if not printed or self.peer.unread > _BACKLOG_BYTES:
                return  # it only shows how busy the panes are, and the next comes in a second
            event = {**event, "panes": printed}
        event = masked_event(event)
        if event["type"] == "overview":
            before, self._overview = self._overview, {**event, "time": None}
            if before == self._overview:
                return
        self.tell_if_clock_was_set()
        self.peer.send(event)

    def tell_if_clock_was_set(self) -> None:
        """Call it before sending a time, so that the hub does not read that by the old clock."""
        if abs(moved := clock_skew() - self._skew) > _SMALLEST_CLOCK_STEP_SECONDS:
            self._skew += moved
            if "clock_was_set" in self._event_types:
                self.peer.send(ClockWasSet(type="clock_was_set", seconds=moved))

    async def wait_for_silence(self) -> None:
        """Returns once the hub has sent nothing for so long that it must have given the link up."""
        ticker, heard_at = Ticker(self.timeout), 0.0
        while ticker.now - heard_at < self.timeout * _TIMEOUTS_OF_SILENCE:
            await ticker.tick()
            self.tell_if_clock_was_set()
            if self.was_heard:
                self.was_heard, heard_at = False, ticker.now

    def _send_to_client(self, number: int, event: Json) -> None:
        if event["type"] == "preview":
            self.previews.offer(number, event)
        elif event["type"] in _CLIENT_EVENTS:
            self._address(number, event)

    def _address(self, number: int, event: Json, confirm: bool = False) -> None:
        message = ForClient(type="for_client", client=number, event=masked_event(event))
        if confirm:
            message["confirm"] = True
        self.peer.send(message)


def _is_of_further_host(event: Mapping[str, Any]) -> bool:
    """Whether the event is about one of this engine's own hosts. Those are not passed on."""
    about = event["prompt"] if event["type"] == "prompt_changed" else event
    return bool(about.get("host")) or "@" in (about.get("pane") or "")
