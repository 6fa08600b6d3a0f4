"""Who is listening, and which events each of them gets."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.panes.prompt_events import redacted
from agentwire_tui.protocol.editing import WarningCleared
from agentwire_tui.protocol.events import DASHBOARD_ONLY, Event, Warned
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import encode

_REPEAT_WARNING_SECONDS = 30.0
# A new client's first events describe the present, so these need not be kept for it.
_DESCRIBED_AT_START = frozenset(
    {"pane", "prompt", "prompt_changed", "prompt_closed", "overview", "plan", "plan_closed", "stream_rules"}
)

log = logging.getLogger(__name__)


@dataclass
class Subscriber:
    peer: Peer
    dashboard: bool
    pane: str | None
    focused: bool = True
    previewing: str | None = None
    held: list[Event] | None = field(default_factory=list)  # what happened before it was ready


class EventBus:
    def __init__(self) -> None:
        self.subscribers: dict[Peer, Subscriber] = {}
        self.emitted: Topic[[Event]] = Topic()  # every event, for the features
        self.sticky: list[Warned] = []  # warnings that every new client is given
        self._warned_at: dict[tuple[str, str | None], float] = {}

    @property
    def dashboards(self) -> list[Subscriber]:
        return [subscriber for subscriber in self.subscribers.values() if subscriber.dashboard]

    @property
    def own_panes(self) -> set[str]:
        return {subscriber.pane for subscriber in self.subscribers.values() if subscriber.pane}

    def previewers(self, pane: str) -> list[Subscriber]:
        return [subscriber for subscriber in self.subscribers.values() if subscriber.previewing == pane]

    def emit(self, event: Event) -> None:
        line = encode(event) if self.subscribers else b""
        for subscriber in self.subscribers.values():
            if subscriber.held is None:
                _send(subscriber, event, line)
            elif event["type"] not in _DESCRIBED_AT_START:
                subscriber.held.append(event)
        for listener in self.emitted:
            try:
                listener(event)
            except Exception:
                log.exception("a feature failed on a %s event", event["type"])

    def welcome(self, subscriber: Subscriber, present: Iterable[Event]) -> None:
        held, subscriber.held = subscriber.held or [], None
        present = list(present)
        described = {event["id"] for event in present if event["type"] == "delivery"}
        news = (
            event
            for event in held
            if event not in self.sticky and not (event["type"] == "delivery" and event["id"] in described)
        )
        for event in (*present, *news):
            _send(subscriber, event, encode(event))

    def warn(
        self, message: str, pane: str | None = None, trigger: str | None = None, sticky: bool = False
    ) -> None:
        now = time.monotonic()
        if now - self._warned_at.get((message, pane), float("-inf")) < _REPEAT_WARNING_SECONDS:
            return
        self._warned_at = {
            key: at for key, at in self._warned_at.items() if now - at < _REPEAT_WARNING_SECONDS
        }
        self._warned_at[message, pane] = now
        log.warning("%s", message)
        event = Warned(type="warning", time=time.time(), message=message, pane=pane, trigger=trigger)
        if sticky:
            self.sticky = [old for old in self.sticky if old["message"] != message] + [event]
        self.emit(event)

    def withdraw(self, message: str) -> None:
        """A standing warning no longer holds. It is given at once if it comes back."""
        self._warned_at = {key: at for key, at in self._warned_at.items() if key[0] != message}
        if any(old["message"] == message for old in self.sticky):
            self.sticky = [old for old in self.sticky if old["message"] != message]
            self.emit(WarningCleared(type="warning_cleared", time=time.time(), message=message))


def _send(subscriber: Subscriber, event: Event, line: bytes) -> None:
    if subscriber.dashboard:
        subscriber.peer.send_encoded(line)
    elif event["type"] == "prompt":
        subscriber.peer.send(redacted(event))
    elif event["type"] not in DASHBOARD_ONLY:
        subscriber.peer.send_encoded(line)
