"""A host knows a message's id again, or says that it cannot tell."""

import time

import pytest

from agentwire_tui.features.hosts.far.messages import receipts
from agentwire_tui.features.hosts.far.messages.receipts import FORGOTTEN, HandOverReceipts
from agentwire_tui.store.store import Store


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store.db", max_recording_bytes=1 << 20, max_hits=10, warn=pytest.fail)
    yield store
    store.close()


async def started(store):
    loaded = HandOverReceipts(store)
    await loaded.load()
    loaded.begin()
    return loaded


async def test_a_receipt_outlasts_its_engine_and_tells_how_far_the_message_got(store):
    first, sent = await started(store), time.time()
    for id, status in (("unqueued", None), ("waiting", "held"), ("done", "delivered")):
        first.expect(id, 0)
        if status:
            first.follow({"id": id, "status": status})
    second = await started(store)
    assert second.fate_of("unqueued", 0, sent) is None
    assert second.fate_of("unknown", 0, sent) is None
    assert second.fate_of("waiting", 0, sent) == FORGOTTEN
    assert second.fate_of("done", 0, sent) == {"status": "delivered", "reason": ""}
    assert second.fate_of("done", 1) is None  # the user has asked for it again


async def test_a_repeat_is_not_queued_if_its_receipt_may_have_been_lost(store, monkeypatch):
    monkeypatch.setattr(receipts, "MOST_RECEIPTS", 2)
    before_this_store = time.time() - 1
    kept = await started(store)
    assert kept.fate_of("a", 0, before_this_store) == FORGOTTEN
    sent = time.time()
    assert kept.fate_of("a", 0, sent) is None
    monkeypatch.setattr(time, "time", lambda: sent + 1)
    for id in "abc":
        kept.expect(id, 0)
    kept = await started(store)
    assert kept.fate_of("a", 0, sent) == FORGOTTEN
    assert kept.fate_of("new") is None
