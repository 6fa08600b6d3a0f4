"""Relates the messages that were typed into a pane to the turns that followed them."""

import time
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from math import inf
from weakref import WeakKeyDictionary

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.turns.merger import SeenMessage, TurnMerger
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.turns import Turn
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact

# An agent that has taken a message shows some sign of it within this time, unless it starts no turn.
_START_SECONDS = 5.0
_TYPING_SECONDS = 5.0  # assumed for a message that an earlier engine has typed
_CLOCK_SECONDS = 0.01  # by which a file's times are rounded
_COMPARED_CHARACTERS = 200  # of a turn's prompt, whose middle an agent may leave out
_MOST_TURNS = 5


class TurnHistory:
    """Knows when each message was typed, and each pane's latest turns. It stores nothing."""

    def __init__(self, context: EngineContext, merger: TurnMerger) -> None:
        self._context, self._merger = context, merger
        self._typed_at: WeakKeyDictionary[QueuedMessage, float] = WeakKeyDictionary()
        self._turns: WeakKeyDictionary[WatchedPane, deque[Turn]] = WeakKeyDictionary()

    def on_event(self, event: Event) -> None:
        if event["type"] == "delivery" and (queued := self._context.delivery.messages.by_id.get(event["id"])):
            if event["status"] == "injecting":
                self._typed_at.setdefault(queued, time.time())
            elif event["status"] != "delivered" and not queued.message.typed:
                self._typed_at.pop(queued, None)
        elif (
            event["type"] == "turn"
            and event["watched"]
            and (pane := self._context.panes.by_id.get(event["pane"]))
        ):
            self._turns.setdefault(pane, deque(maxlen=_MOST_TURNS)).append(event)

    def forget(self, pane: WatchedPane) -> None:
        self._turns.pop(pane, None)
        _is_same_message.cache_clear()

    def typed_at(self, queued: QueuedMessage) -> float:
        """Returns when the typing of a delivered message began."""
        return self._typed_at.get(queued) or max(queued.message.created, queued.changed - _TYPING_SECONDS)

    def find_message(self, queued: QueuedMessage, seen: Sequence[SeenMessage]) -> int | None:
        """Returns the place of a delivered message among those in a session file or on a screen."""
        return self._places(queued, seen).get(queued)

    def turn_of(self, pane: WatchedPane, queued: QueuedMessage) -> Turn | None:
        """Returns the finished turn that a delivered message has started."""
        turn = self._turn_in_span(pane, queued)
        return None if turn and self._has_other_prompt(pane, queued, turn) else turn

    def is_overtaken(self, pane: WatchedPane, queued: QueuedMessage) -> bool:
        """Whether the agent has gone on to a later message."""
        turn = self._turn_in_span(pane, queued)
        return self._has_other_prompt(pane, queued, turn) if turn else self._span_of(pane, queued)[1] < inf

    def is_reporting(self, pane: WatchedPane) -> bool:
        return self._merger.is_reporting(pane)

    def is_at_rest(self, pane: WatchedPane, last: QueuedMessage | None) -> bool:
        """Whether an agent is idle, with no turn about to show its start or to be reported.

        `last` is the last message that was delivered to it.
        """
        if pane.event is None or pane.event["state"] != "idle" or self._merger.is_reporting(pane):
            return False
        now = time.time()
        if last and now < last.changed + _START_SECONDS and not self.turn_of(pane, last):
            return False
        return not (self._merger.is_in_turn(pane) and now < pane.event["since"] + _START_SECONDS)

    def _has_other_prompt(self, pane: WatchedPane, queued: QueuedMessage, turn: Turn) -> bool:
        """Whether the turn answers another message, which joined it unseen. Ours is known to be legible."""
        was_seen = self.find_message(queued, self._merger.messages_seen(pane)) is not None
        return (
            was_seen
            and bool(turn["prompt"])
            and not _is_same_message(queued.message.shown_text, turn["prompt"][:_COMPARED_CHARACTERS])
        )

    def _turn_in_span(self, pane: WatchedPane, queued: QueuedMessage) -> Turn | None:
        start, end = self._span_of(pane, queued)
        others = self._earlier_starts(pane, queued)
        for turn in self._turns.get(pane, ()):
            if start <= (began := turn["began"] or turn["time"]) < end and began not in others:
                return turn
        return None

    def _span_of(self, pane: WatchedPane, queued: QueuedMessage) -> tuple[float, float]:
        """Returns from when until when the message's turn may have begun, which is up to the next message."""
        seen, typed_at = self._merger.messages_seen(pane), self.typed_at(queued)
        if (place := self.find_message(queued, seen)) is not None:
            return seen[place].time, seen[place + 1].time if place + 1 < len(seen) else inf
        # Its start is out of view, or the agent has drawn it in a way of its own, as a folded paste is.
        others = self._earlier_starts(pane, queued)
        unknown = [each for each in seen if each.time >= typed_at and each.time not in others]
        later = (each for each in self._delivered_to(queued.recording) if each.changed > queued.changed)
        ends = [self._typed_at[each] for each in later if each in self._typed_at and unknown]
        return typed_at, min([*ends, *(each.time for each in unknown[1:])], default=inf)

    def _earlier_starts(self, pane: WatchedPane, queued: QueuedMessage) -> set[float]:
        seen = self._merger.messages_seen(pane)
        return {seen[place].time for each, place in self._places(queued, seen).items() if each is not queued}

    def _places(self, queued: QueuedMessage, seen: Sequence[SeenMessage]) -> dict[QueuedMessage, int]:
        """Finds the message and those just before it, which a slow agent shows only after this was typed."""
        typed_at, places = self.typed_at(queued), dict[QueuedMessage, int]()
        recent = {each: self._typed_at.get(each, inf) for each in self._delivered_to(queued.recording)}
        earlier = [each for each, at in recent.items() if at < typed_at < each.changed + _START_SECONDS]
        for each in (*sorted(earlier, key=self.typed_at), queued):
            for place, (at, text) in enumerate(seen):
                is_free = place not in places.values() and at >= self.typed_at(each) - _CLOCK_SECONDS
                if is_free and _is_same_message(each.message.shown_text, text):
                    places[each] = place
                    break
        return places

    def _delivered_to(self, recording: str) -> list[QueuedMessage]:
        messages = self._context.delivery.messages.by_id.values()
        return [q for q in messages if q.recording == recording and q.message.verdict.status == "delivered"]


@lru_cache(maxsize=64)
def _is_same_message(sent: str, seen: str) -> bool:
    """Whether `seen` is the text's start, or begins with it, as when an agent adds a named file."""
    ours, theirs = line_key(sent), line_key(redact(seen))
    return bool(theirs) and (ours.startswith(theirs) or theirs.startswith(ours))
