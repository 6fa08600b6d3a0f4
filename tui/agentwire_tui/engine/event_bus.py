"""Sends each event to the clients that should get it, and to the features that have subscribed."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.editing import WarningCleared
from agentwire_tui.protocol.events import DASHBOARD_ONLY, Event, Warned
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import encode

_REPEAT_WARNING_SECONDS = 30.0
# A new client's first events describe the present, so these need not be kept for it.
_DESCRIBED_AT_START = frozenset(
    {"pane", "prompt", "prompt_changed", "prompt_closed", "overview", "plan", "plan_closed", "stream_rules"}
    | {"host"}
)

log = logging.getLogger(__name__)


@dataclass
class Subscriber:
    """A client that has sent `subscribe`."""

    peer: Peer
    dashboard: bool
    pane: str | None
    keeps_engine: bool = False  # also after it has left
    focused: bool = True
    previewing: str | None = None
    held: list[Event] | None = field(default_factory=list)  # events that came before it was ready

    @property
    def is_ready(self) -> bool:
        """Whether it has been sent the present state, and so gets each event as it comes."""
        return self.held is None


class _StickyWarning(NamedTuple):
    key: str
    event: Warned


class EventBus:
    """Emits events and warnings, and keeps the sticky warnings, which every new client is given."""

    def __init__(self) -> None:
        self.subscribers: dict[Peer, Subscriber] = {}
        self.listener_failed: Topic[[Exception]] = Topic()
        self.emitted: Topic[[Event]] = Topic(self.listener_failed.publish)  # every event, for the features
        self._sticky: dict[str, _StickyWarning] = {}  # by message
        self._warned_at: dict[tuple[str, str | None], float] = {}

    @property
    def sticky(self) -> list[Warned]:
        return [warning.event for warning in self._sticky.values()]

    @property
    def dashboards(self) -> list[Subscriber]:
        return [subscriber for subscriber in self.subscribers.values() if subscriber.dashboard]

    @property
    def own_panes(self) -> set[str]:
        """The panes in which a client runs. They are not watched."""
        return {subscriber.pane for subscriber in self.subscribers.values() if subscriber.pane}

    def previewers(self, pane: str) -> list[Subscriber]:
        """Returns the subscribers that show this pane in their preview."""
        return [subscriber for subscriber in self.subscribers.values() if subscriber.previewing == pane]

    def emit(self, event: Event) -> None:
        line = encode(event) if self.subscribers else b""
        for subscriber in self.subscribers.values():
            if subscriber.held is None:
                _send(subscriber, event, line)
            elif event["type"] not in _DESCRIBED_AT_START:
                subscriber.held.append(event)
        self.emitted.publish(event)

    def welcome(self, subscriber: Subscriber, present: Iterable[Event]) -> None:
        """Sends a new subscriber the present state, then the events that came while it was not ready."""
        held, subscriber.held = subscriber.held or [], None
        present, sticky = list(present), self.sticky
        described = {event["id"] for event in present if event["type"] == "delivery"}
        news = (
            event
            for event in held
            if event not in sticky and not (event["type"] == "delivery" and event["id"] in described)
        )
        for event in (*present, *news):
            _send(subscriber, event, encode(event))

    def warn(
        self,
        message: str,
        pane: str | None = None,
        trigger: str | None = None,
        sticky: bool = False,
        key: str = "",
        host: str | None = None,
    ) -> None:
        """Logs and emits a warning, unless the same one was given in the last 30 s.

        A sticky warning is also sent to each later client, until `withdraw` is called with its key. The key
        is the message unless one is given, and several warnings may share it.
        """
        now = time.monotonic()
        if now - self._warned_at.get((message, pane), float("-inf")) < _REPEAT_WARNING_SECONDS:
            return
        self._warned_at = {
            warning: at for warning, at in self._warned_at.items() if now - at < _REPEAT_WARNING_SECONDS
        }
        self._warned_at[message, pane] = now
        log.warning("%s", message)
        event = Warned(type="warning", time=time.time(), message=message, pane=pane, trigger=trigger)
        if host:
            event["host"] = host
        if sticky:
            event["lasting"] = True
            self._sticky.pop(message, None)  # so that it moves to the end
            self._sticky[message] = _StickyWarning(key or message, event)
        self.emit(event)

    def withdraw(self, key: str) -> None:
        """Clears the warnings with this key. If one comes back, it is given at once."""
        messages = [message for message, warning in self._sticky.items() if warning.key == key]
        self._warned_at = {
            (message, pane): at
            for (message, pane), at in self._warned_at.items()
            if message not in (key, *messages)
        }
        for message in messages:
            del self._sticky[message]
            self.emit(WarningCleared(type="warning_cleared", time=time.time(), message=message))


def _send(subscriber: Subscriber, event: Event, line: bytes) -> None:
    if subscriber.dashboard:
        subscriber.peer.send_encoded(line)
    elif event["type"] == "prompt":
        subscriber.peer.send(redacted_prompt(event))
    elif event["type"] not in DASHBOARD_ONLY:
        subscriber.peer.send_encoded(line)
