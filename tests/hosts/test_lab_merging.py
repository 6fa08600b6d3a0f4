"""How the lab merges several machines' matches, and what it tells a host of a draft."""

import asyncio
import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.lab import paging
from agentwire_tui.features.hosts.hub.lab.far_draft import draft_for_host
from agentwire_tui.features.hosts.hub.lab.merged_results import merged_results, merged_sparkline
from agentwire_tui.features.hosts.hub.lab.search_parts import HostChannel, SearchPart
from agentwire_tui.features.lab.drafts import read_draft
from agentwire_tui.protocol.lab import SPARKLINE_BUCKETS, StartSearch

NOW = 1_800_000_000


class Machine:
    """Answers as a search does, from a list."""

    def __init__(self, name, times, prints=False):
        self.name, self._prints, self.fetched, self.rounds = name, prints, 0, 0
        self.matches = [{"id": f"{name}{number}", "time": time} for number, time in enumerate(times)][::-1]
        known = [time for time in times if time] or [NOW]
        self.results = {"sparkline": {"axis": "time", "start": min(known), "end": max(known)}}

    def _since(self, second):
        return sum((match["time"] or 0) >= second for match in self.matches)

    def _print(self):
        if self._prints:
            self.matches.insert(0, {"id": f"{self.name}{len(self.matches)}", "time": NOW + 5.5})

    async def counts_since(self, times):
        self._print()
        self.rounds += 1
        return list(map(self._since, times))

    async def page(self, count, offset=0, match=None, older_than=None):
        self._print()
        offset += 0 if older_than is None else self._since(older_than)
        offset = (
            [each["id"] for each in self.matches].index(match) if match else min(offset, len(self.matches))
        )
        self.fetched += count
        return {
            "offset": offset,
            "count": len(self.matches),
            "matches": self.matches[offset : offset + count],
        }


def machines(seed, prints=False):
    rng = random.Random(seed)

    def times():
        spread = rng.choice([1, 20, 1_000_000])
        timed = sorted(NOW - rng.random() * spread for _ in range(rng.choice([0, 3, 40])))
        return [None] * rng.choice([0, 4]) + timed

    return [Machine(name, times(), prints) for name in "abc"]


def in_order(parts):
    matches = [match for part in parts for match in part.matches]
    return [match["id"] for match in sorted(matches, key=lambda match: -int(match["time"] or 0))]


def ids(page):
    return [match["id"] for _, match in page.matches]


@pytest.mark.parametrize("seed", range(8))
def test_any_page_is_that_of_one_list_and_little_more_is_fetched(seed):
    async def check(parts):
        whole = in_order(parts)
        for offset in range(len(whole) + 2):
            page = await paging.page_at_offset(parts, offset, 5)
            assert (page.offset, page.total) == (min(offset, len(whole)), len(whole))
            assert ids(page) == whole[offset : offset + 5]
        assert all(part.fetched == 5 * (len(whole) + 2) for part in parts)
        assert all(part.rounds <= 4 * (len(whole) + 2) for part in parts)
        for offset, id in enumerate(whole):
            page = await paging.page_at_match(parts, parts["abc".index(id[0])], id, 5)
            assert (page.offset, ids(page)) == (offset, whole[offset : offset + 5])

    asyncio.run(check(machines(seed)))


@pytest.mark.parametrize("seed", range(8))
def test_a_page_has_no_gap_and_says_its_offset_while_every_machine_prints(seed):
    parts = machines(seed, prints=True)
    for id in in_order(parts)[1::5]:
        page = asyncio.run(paging.page_at_offset(parts, in_order(parts).index(id) + len(parts), 5))
        assert ids(page)[0] == id
        assert ids(page) == in_order(parts)[page.offset : page.offset + 5]


def test_sparklines_are_added_on_one_axis():
    fine = {"axis": "time", "start": NOW + 1000, "end": NOW + 1003, "counts": [1, 0, 2]}
    coarse = {"axis": "time", "start": NOW, "end": NOW + 32, "counts": [5, 7]}
    merged = merged_sparkline([fine, coarse])
    assert (merged["start"], merged["end"]) == (NOW, NOW + 1008)
    assert merged["counts"] == [5, 7, *[0] * 60, 3]

    untimed = {"axis": "lines", "start": 0, "end": 2, "counts": [1, 1]}
    nonsense = [{**fine, "counts": []}, {**fine, "end": 1e300}, {**fine, "end": 0}]
    assert merged_sparkline([untimed, fine, *nonsense]) == fine
    assert merged_sparkline([untimed]) == untimed
    assert len(merged_sparkline([fine, {**fine, "start": 0}])["counts"]) <= SPARKLINE_BUCKETS


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("a", {"pattern": "x", "action": "webhook", "url": "https://private/", "headers": {"A": "private"}}),
        ("a", {"pattern": "x", "action": [{"action": "script", "command": "private"}], "in": ["prose"]}),
        ("a", {"pattern": "x", "mode": "persistent", "on": "both", "action": "popup", "sessions": "a*"}),
        ("a", {"pattern": "x\ny", "mode": "block", "action": "log", "folders": ["~/a"], "agents": "codex"}),
        ("a", {"pattern": "x", "action": "notify", "body": "private", "examples": {"match": ["private x"]}}),
        ("a", {"event": "blocked", "if_command": "ls", "action": "script", "command": "private"}),
        ("say_command", {}),
    ],
)
def test_a_host_is_told_all_that_matching_needs_and_nothing_of_the_actions(name, fields):
    def for_matching(trigger):
        outside = trigger.pattern and any(action.acts_outside for action in trigger.actions)
        return replace(trigger, name="", actions=(), examples=None), trigger.pops_up, outside

    ours = read_draft(name, fields)
    sent = draft_for_host(ours.trigger)
    theirs = read_draft(*json.loads(json.dumps(sent)))
    assert "private" not in json.dumps(sent)
    assert for_matching(theirs.trigger) == for_matching(ours.trigger)
    assert ours.warnings == theirs.warnings == []


def far_part(name, ahead=0.0, capabilities=("lab_search",)):
    """A part on a host that is up, and whose link takes nothing."""
    host = Host(name, HostSettings(), EventBus())
    host.version, host.capabilities, host.clock.ahead = "0.1", frozenset(capabilities), ahead
    host.set_state("up")
    context = SimpleNamespace(tasks=TaskSet())
    return HostChannel(context, host).start(StartSearch(search=1, source={"kind": "all"}, fields={}))


def found(**fields):
    empty = dict.fromkeys(("count", "lines", "total_lines", "seconds"), 0)
    lists = {name: [] for name in ("matches", "panes", "examples", "warnings")}
    return {"search": 1, "state": "done", "message": "", "sparkline": None, **empty, **lists, **fields}


async def test_a_host_that_lacks_the_lab_or_stops_early_is_named():
    near, old, slow = SearchPart(None, None, 1), far_part("old", capabilities=()), far_part("slow")
    near.take_results(found(count=1))
    slow.take_results(found(count=2, state="timed_out", message="it timed out"))
    assert merged_results(1, near, [slow], True, [])["state"] == "timed_out"
    results = merged_results(1, near, [slow], False, [])
    assert (results["state"], results["count"]) == ("done", 3)
    assert results["warnings"] == [{"kind": "host", "message": "Searched only in part: slow: it timed out"}]
    await old.was_started.wait()
    (warning,) = merged_results(1, near, [old], False, [])["warnings"]
    assert warning["message"].startswith("Not searched: old has agentwire-tui 0.1, which lacks `lab_search`")
    (warning,) = merged_results(1, near, [old] * 3, False, [])["warnings"]
    assert warning["message"] == "Not searched: old, old, old"


async def test_a_far_match_keeps_its_time_by_our_clock_when_the_difference_is_read_again():
    part, times = far_part("build", ahead=3600.2), []
    for part.host.clock.ahead in (3600.2, 3601.1):
        match = {"id": "a", "time": part.host.clock.to_ours(NOW + 3600.5)}
        line = {"axis": "time", "start": NOW + 3600, "end": NOW + 3601, "counts": [1]}
        part.take_results(found(matches=[match], sparkline=line))
        times.append((match["id"], round(match["time"], 3), line["start"]))
    assert times == [("a@build", NOW + 0.5, NOW)] * 2
