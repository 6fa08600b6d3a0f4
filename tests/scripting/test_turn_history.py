"""Which turn belongs to which message, when an agent is slower than the queue."""

from types import SimpleNamespace

import pytest

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.scripting import turn_history
from agentwire_tui.features.turns.merger import SeenMessage


class Conversation:
    """One pane's events, at times that the test names."""

    def __init__(self, monkeypatch):
        self.now, self.seen, self.messages = 0, [], {}
        monkeypatch.setattr(turn_history, "time", SimpleNamespace(time=lambda: self.now))
        delivery = SimpleNamespace(messages=SimpleNamespace(by_id=self.messages))
        context = SimpleNamespace(delivery=delivery, panes=SimpleNamespace(by_id={"%1": self}))
        self.history = turn_history.TurnHistory(context, SimpleNamespace(messages_seen=lambda _: self.seen))

    def deliver(self, at, text):
        self.now, message = at, Message(text, verdict=DeliveryVerdict("delivered"))
        self.messages[message.id] = QueuedMessage(
            message, "server/%1", "%1", "api", "api:0.0", changed=at + 0.2
        )
        self.history.on_event({"type": "delivery", "id": message.id, "status": "injecting"})
        return self.messages[message.id]

    def turn(self, began, shown, reply=None, prompt=None):
        self.seen += [SeenMessage(began, shown)] if shown else []
        if reply:
            fields = {"began": began, "time": began + 3, "reply": reply, "prompt": prompt or shown}
            self.history.on_event({"type": "turn", "watched": True, "pane": "%1", **fields})

    def outcome(self, queued):
        turn = self.history.turn_of(self, queued)
        return (
            turn["reply"] if turn else "overtaken" if self.history.is_overtaken(self, queued) else "waiting"
        )


@pytest.fixture
def talk(monkeypatch):
    return Conversation(monkeypatch)


@pytest.mark.parametrize("earlier", ["go on", "something else"])
def test_an_earlier_message_that_shows_late_keeps_its_own_turn(talk, earlier):
    first, second = talk.deliver(10, earlier), talk.deliver(11, "go on")
    talk.turn(11.5, earlier, "One.")
    assert (talk.outcome(first), talk.outcome(second)) == ("One.", "waiting")
    talk.turn(13, "go on", "Two.")
    assert (talk.outcome(first), talk.outcome(second)) == ("One.", "Two.")


def test_a_turn_that_is_reported_after_the_next_message_is_not_that_messages(talk):
    ours = talk.deliver(10, "go on")
    talk.turn(5, "go on", "Old.")
    assert talk.outcome(ours) == "waiting"


@pytest.mark.parametrize("shown", ["[Pasted text #1 +80 lines]", ""])
def test_a_message_that_is_folded_or_out_of_view_gets_the_next_turn(talk, shown):
    ours = talk.deliver(10, "a long task")
    talk.turn(11, shown, "Done.")
    assert talk.outcome(ours) == "Done."


def test_a_later_messages_reply_is_never_taken(talk):
    ours = talk.deliver(10, "fix it")
    talk.turn(11, "fix it")
    talk.turn(12, "no, wait", "Waiting.")
    joined = talk.deliver(20, "test it")
    talk.turn(21, "test it", "Linted.", prompt="and lint it")
    unseen = talk.deliver(30, "a long task")
    talk.deliver(32, "stop that")
    talk.turn(33, "stop that", "Stopped.")
    assert [talk.outcome(each) for each in (ours, joined, unseen)] == ["overtaken"] * 3
