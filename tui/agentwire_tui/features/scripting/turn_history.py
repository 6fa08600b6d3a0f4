"""Relates the messages that were typed into a pane to the turns that followed them."""

import time
from collections import deque
from weakref import WeakKeyDictionary

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.turns import Turn

# An agent that has taken a message shows some sign of it within this time, unless it starts no turn.
_START_SECONDS = 5.0
_TYPING_SECONDS = 5.0  # assumed for a message that an earlier engine has typed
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

    def typed_at(self, queued: QueuedMessage) -> float:
        """Returns when the typing of a delivered message began."""
        return self._typed_at.get(queued) or max(queued.message.created, queued.changed - _TYPING_SECONDS)

    def first_turn_after(self, pane: WatchedPane, moment: float) -> Turn | None:
        """Returns the first finished turn that began after then. The one before can be reported as late."""
        return next(
            (turn for turn in self._turns.get(pane, ()) if (turn["began"] or turn["time"]) >= moment), None
        )

    def messages_shown(self, pane: WatchedPane, since: float, until: float) -> int:
        """Returns how many messages the agent has shown in that time, whoever typed them."""
        return sum(since <= moment <= until for moment in self._merger.message_times(pane))

    def is_reporting(self, pane: WatchedPane) -> bool:
        return self._merger.is_reporting(pane)

    def is_at_rest(self, pane: WatchedPane, last: QueuedMessage | None) -> bool:
        """Whether an agent is idle, with no turn about to show its start or to be reported.

        `last` is the last message that was delivered to it.
        """
        if pane.event is None or pane.event["state"] != "idle" or self._merger.is_reporting(pane):
            return False
        now = time.time()
        if (
            last
            and now < last.changed + _START_SECONDS
            and not self.first_turn_after(pane, self.typed_at(last))
        ):
            return False
        return not (self._merger.is_in_turn(pane) and now < pane.event["since"] + _START_SECONDS)
