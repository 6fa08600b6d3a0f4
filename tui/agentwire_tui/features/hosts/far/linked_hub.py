"""One hub's link, as the far engine sees it, and the clients that the hub stands in for."""

import json
from collections.abc import Callable, Mapping
from functools import partial

from agentwire_tui.features.hosts.far.masking import masked_event
from agentwire_tui.protocol.link import ForClient, OpenLink
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json

_CLIENT_EVENTS = frozenset({"preview", "wait", "lab_results"})  # each is sent to one client alone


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
        self.peer, self.id, self.host_name, self.timeout = peer, opened.hub, opened.host, opened.timeout
        self._event_types = frozenset(map(str, opened.events))
        self.clients = {0: RelayedClient(self.send)}

    def client(self, number: int) -> RelayedClient:
        if number not in self.clients:
            self.clients[number] = RelayedClient(partial(self._send_to_client, number))
        return self.clients[number]

    def send(self, event: Mapping[str, object]) -> None:
        if event["type"] in self._event_types and not _is_of_further_host(event):
            self.peer.send(masked_event(event))

    def _send_to_client(self, number: int, event: Json) -> None:
        if event["type"] in _CLIENT_EVENTS:
            self.peer.send(ForClient(type="for_client", client=number, event=masked_event(event)))


def _is_of_further_host(event: Mapping[str, object]) -> bool:
    """Whether the event is about one of this engine's own hosts. Those are not passed on."""
    about = event.get("prompt") if event["type"] == "prompt_changed" else event
    return isinstance(about, dict) and "@" in (about.get("pane") or "")
