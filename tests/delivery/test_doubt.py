"""Where the evidence is missing, and how long a finished message is kept."""

import asyncio
import sqlite3
import time
from pathlib import Path

import pytest

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.typer import MessageTyper, TypingTimeouts
from agentwire_tui.engine.queues.message_table import KEEP_SECONDS, MOST_FINISHED, MessageTable, QueuedMessage
from agentwire_tui.store.store import Store
from tests.agents.screens import read, screen_of

RULE = "─" * 120
FOLDED = "[Pasted text #2 +80 lines]"


class Box:
    """An agent's input box, which shows `after_paste` and never takes an Enter."""

    def __init__(self, after_paste):
        self.after_paste, self.draft, self.sent = after_paste, "", []

    async def capture(self):
        return screen_of(f"\n{RULE}\n❯\xa0{self.draft}\n{RULE}\n  ? for shortcuts")

    async def press(self, key):
        self.sent.append(key)

    async def paste(self, text):
        if isinstance(self.after_paste, Exception):
            raise self.after_paste
        self.sent.append(text)
        self.draft = self.after_paste


async def deliver(box, may_type=True):
    typer = MessageTyper(box, read, "api", TypingTimeouts(echo=0.5, enter=0.05, retries=2))
    return await typer.deliver(Message("hello"), lambda: asyncio.sleep(0, may_type))


@pytest.mark.parametrize(
    ("after_paste", "status", "reason", "sent"),
    [
        ("", "unconfirmed", "did not show", []),
        ("hello and the user's words", "unconfirmed", "other text", []),
        ("hello", "unconfirmed", "has not taken", ["Enter"] * 3),
    ],
)
async def test_doubt_is_unconfirmed_and_the_text_is_never_typed_again(after_paste, status, reason, sent):
    box = Box(after_paste)
    verdict = await deliver(box)
    assert (verdict.status, reason in verdict.reason) == (status, True)
    assert box.sent[0] == "hello"
    assert box.sent[1:] == sent[: len(box.sent) - 1] and bool(box.sent[1:]) == bool(sent)


@pytest.mark.parametrize(
    ("error", "status"), [(NotTyped("refused"), "held"), (OSError("lost"), "unconfirmed")]
)
async def test_only_a_certain_refusal_may_be_tried_again(error, status, caplog):
    assert (await deliver(Box(error))).status == status
    assert not caplog.records


async def test_a_bug_while_typing_is_logged_and_the_text_is_not_typed_again(caplog):
    verdict = await deliver(Box(KeyError("bug")))
    assert (verdict.status, "met a fault" in verdict.reason) == ("unconfirmed", True)
    assert [record.exc_info[0] for record in caplog.records] == [KeyError]


async def test_a_bug_before_typing_holds_the_message_and_is_logged_once(caplog):
    box, message = Box("hello"), Message("hello")
    typer = MessageTyper(box, lambda screen: {}["bug"], "api")
    for _ in range(2):
        message.verdict = await typer.deliver(message, lambda: asyncio.sleep(0, True))
    assert (message.verdict.status, box.sent, len(caplog.records)) == ("held", [], 1)


@pytest.mark.parametrize("stage", ["doubtful", "pasted"])
@pytest.mark.parametrize("marker", ["", "[Pasted text #1 +9 lines]", FOLDED])
async def test_a_folded_paste_is_submitted_later_only_if_it_followed_our_paste(stage, marker):
    box = Box("")
    box.draft = FOLDED
    typer = MessageTyper(box, read, "api", TypingTimeouts(echo=0.1, enter=0.05, retries=0))
    verdict = await typer.deliver(Message("hi", stage=stage, marker=marker), lambda: asyncio.sleep(0, True))
    assert (verdict.status, box.sent) == (("unconfirmed", ["Enter"]) if marker == FOLDED else ("held", []))


async def test_the_marker_that_follows_our_paste_is_remembered():
    message = Message("line\n" * 80)
    typer = MessageTyper(box := Box(FOLDED), read, "api", TypingTimeouts(echo=0.1, enter=0.05, retries=0))
    await typer.deliver(message, lambda: asyncio.sleep(0, True))
    assert (message.marker, box.sent) == (FOLDED, [message.text, "Enter"])


async def test_nothing_is_typed_unless_injecting_was_recorded():
    box = Box("hello")
    assert (await deliver(box, may_type=False)).status == "queued"
    assert box.sent == []


@pytest.fixture
def open_store(tmp_path):
    stores = []

    def open_store():
        stores.append(Store(tmp_path / "store.db", max_recording_bytes=1 << 24, max_hits=10, warn=print))
        return stores[-1]

    yield open_store
    for store in stores:
        store.close()


async def test_finished_messages_expire_and_waiting_ones_do_not(open_store):
    messages = MessageTable(open_store())
    for status in ["held", "failed", *["delivered"] * (MOST_FINISHED - 1)]:
        messages.mark_changed(
            queued := QueuedMessage(
                Message(status, verdict=DeliveryVerdict(status)), "s/%1", "%1", "api", "api:0.0"
            )
        )
        if status != "delivered":
            queued.changed = time.time() - KEEP_SECONDS - 1
    messages.expire()
    assert {queued.message.text for queued in messages.by_id.values()} == {"held", "delivered"}
    for _ in range(5):
        messages.mark_changed(
            QueuedMessage(
                Message("more", verdict=DeliveryVerdict("cancelled")), "s/%1", "%1", "api", "api:0.0"
            )
        )
    messages.expire()
    assert await messages.save()
    assert len(await open_store().deliveries()) == MOST_FINISHED + 1


async def test_the_queue_of_format_1_is_read(tmp_path, open_store):
    connection = sqlite3.connect(tmp_path / "store.db")
    connection.executescript((Path(__file__).parents[1] / "store/format-1.sql").read_text())
    connection.close()
    messages = MessageTable(store := open_store())
    await messages.load()
    assert [(p.pane, p.message.text, p.message.agent) for p in messages.unfinished] == [
        ("%1", "run the tests", "claude")
    ]
    assert await store.composer() == (None, ["run the tests"])
