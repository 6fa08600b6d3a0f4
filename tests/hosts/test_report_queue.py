"""The rules of a host's queue and of a hub's place in it, without an engine."""

import asyncio
import json
import os
import time
from types import SimpleNamespace
from unittest import mock

import pytest

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.far.reports import report_queue
from agentwire_tui.features.hosts.far.reports.report_queue import WINDOW_BYTES, KeptReport, ReportQueue
from agentwire_tui.features.hosts.far.reports.stored_queue import StoredQueue
from agentwire_tui.features.hosts.hub.lead_lock import LeadLock
from agentwire_tui.features.hosts.hub.reports import action_pace
from agentwire_tui.features.hosts.hub.reports.feature import is_late
from agentwire_tui.features.hosts.hub.reports.missed import Missed
from agentwire_tui.features.hosts.hub.reports.place import ReportPlace, SharedPlace
from agentwire_tui.features.hosts.identity import hub_id
from agentwire_tui.protocol.link_reports import AcknowledgeReports
from agentwire_tui.store.store import Store


def report(number, recording="a", kind="hit", may_store=True):
    event = {"type": kind, "line": "x" * 900}
    return KeptReport.of({"number": number, "recording": recording, "may_store": may_store, "event": event})


def link_to(box, stream=1):
    sent = []
    box.attach(SimpleNamespace(send=sent.append), stream)
    return sent


def numbers(sent):
    return [message["number"] for message in sent]


def test_only_a_window_is_on_its_way_and_what_is_not_stored_comes_again():
    box = ReportQueue()
    sent = link_to(box)
    for number in range(1, 501):
        box.add(report(number))
    window = len(sent)
    assert (window - 1) * 900 < WINDOW_BYTES
    box.acknowledge(AcknowledgeReports(stream=2, received=500, stored=500))
    assert len(sent) == window
    while len(sent) < 500:
        asked = [message for message in sent if message.get("wants_receipt")][-1]["number"]
        before = len(sent)
        box.acknowledge(AcknowledgeReports(stream=1, received=asked, stored=10))
        assert len(sent) > before
    assert numbers(sent) == [*range(1, 501)]
    assert numbers(link_to(box, stream=2))[0] == 11


def test_a_flood_drops_only_its_own_oldest_and_counts_them(monkeypatch):
    monkeypatch.setattr(report_queue, "MOST_WAITING_BYTES", 50_000)
    box = ReportQueue()
    box.add(report(1, kind="turn"))
    box.add(report(2, "quiet"))
    for number in range(3, 1001):
        box.add(report(number))
    left = numbers(link_to(box))
    assert left == [1, 2, *range(3 + box.dropped, 1001)]
    assert 40 < len(left) <= 52


def test_the_store_keeps_what_waits_and_what_comes_as_the_engine_closes(tmp_path):
    async def run(change):
        store = Store(tmp_path / "store.db", max_recording_bytes=1 << 20, max_hits=10, warn=pytest.fail)
        box = StoredQueue("hub", store, tasks := TaskSet())
        await box.load()
        found = [kept.number for kept in box], box.dropped, box.was_killed
        box.start_storing()
        await change(box)
        await tasks.wait(60)
        store.close()
        return found

    async def close_with_reports(box):
        for kept in (report(1), report(2, may_store=False), report(3)):
            box.add(kept)
        await box.close()
        box.add(report(4))

    async def have_one_taken(box):
        link_to(box)
        box.acknowledge(AcknowledgeReports(stream=1, received=3, stored=1))
        await box.save()

    assert asyncio.run(run(close_with_reports)) == ([], 0, False)
    assert asyncio.run(run(have_one_taken)) == ([1, 3, 4], 1, False)
    assert asyncio.run(run(StoredQueue.delete)) == ([3, 4], 1, True)
    assert asyncio.run(run(StoredQueue.close)) == ([], 0, False)


def test_a_flood_as_the_engine_closes_is_written_once_and_not_at_each_hit(tmp_path):
    async def close_in_a_flood():
        store = Store(tmp_path / "store.db", max_recording_bytes=1 << 20, max_hits=10, warn=pytest.fail)
        box = StoredQueue("hub", store, tasks := TaskSet())
        box.start_storing()
        await box.close()
        await tasks.wait(60)
        with mock.patch.object(store, "keep_soon") as keep_soon:
            for number in range(100):
                box.add(report(number))
            store.close()
        return [numbers(call.args[1]["last"]) for call in keep_soon.call_args_list]

    assert asyncio.run(close_in_a_flood()) == [list(range(100))]


def test_the_next_leader_finds_the_place_and_a_new_run_is_never_skipped(sandbox):
    first, second = (LeadLock(HostSettings(ssh=("build",))) for _ in range(2))
    assert (first.take(), second.take(), hub_id()) == (True, False, hub_id())
    SharedPlace(first, ReportPlace()).extend("old", 0, 7)
    first.release()
    assert second.take()
    place = SharedPlace(second, ReportPlace())
    assert [id in place for id in [("old", 7), ("old", 8), ("new", 1)]] == [True, False, False]
    os.pwrite(second.descriptor, b'[["old", "damaged', 0)
    assert ("old", 3) in SharedPlace(second, ReportPlace(json.loads(json.dumps(place.as_json()))))
    second.delete()


def test_late_hits_stop_waiting_for_actions_that_never_end(monkeypatch):
    monkeypatch.setattr(action_pace, "LONGEST_WAIT_SECONDS", 0)
    pace = action_pace.ActionPace(is_crowded=lambda: True)
    assert pace.must_wait
    asyncio.run(pace.wait())
    assert not pace.must_wait
    pace.caught_up()
    assert pace.must_wait


def test_a_report_that_has_sat_in_a_link_is_late():
    assert is_late({"time": time.time() - 6})
    assert not is_late({"time": time.time() + 60})


@pytest.mark.parametrize(
    ("missed", "text"),
    [
        (Missed(hits=12, turns=3), "3 finished, 12 hits while away"),
        (Missed(hits=1, prompts={"%1@build": "a"}), "1 hit while away; 1 needs you"),
        (Missed(), ""),
    ],
)
def test_the_notice(missed, text):
    assert missed.text() == text
