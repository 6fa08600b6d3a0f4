import asyncio
import contextlib
import sqlite3
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from agentwire_tui.store import recordings
from agentwire_tui.store.recordings import RecordingInfo
from agentwire_tui.store.store import Store
from tests.support.waiting import wait_for

KEY = "s/%1"


def count_rows(path, table):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


async def test_everything_is_there_after_a_restart(open_store, hit, warnings):
    store = open_store()
    store.describe(KEY, pane="%1", session="old", label="old:0.0")
    store.record(KEY, 0, "one\n\nthré\x00e\u2028", 1.0)
    store.describe(KEY, pane="%1", session="api", label="api:0.0")
    hits = [hit('a "quote" \x00 é 🙂 \udc80'), hit("second")]
    for each in hits:
        store.add_hit(each)
    store.set_mute("pane", KEY, True)
    store.set_mute("trigger", "noisy", True)
    assert len(await store.mutes()) == 2
    store.set_mute("pane", KEY, False)
    store.close()

    store = open_store()
    assert await store.lines(KEY, 0, 10) == (0, ["one", "", "thré\x00e\u2028"])
    assert await store.recordings() == [RecordingInfo(KEY, "%1", "api", "api:0.0")]
    assert await store.recent_hits(10) == hits
    assert await store.recent_hits(1) == hits[1:]
    assert await store.mutes() == {("trigger", "noisy")}
    assert warnings == []


async def test_writes_are_committed_without_a_read(store, path, hit):
    await store.mutes()
    store.add_hit(hit())
    store.record(KEY, 0, "line", 1.0)
    wait_for(lambda: count_rows(path, "hits") == count_rows(path, "blocks") == 1)


async def test_unknown_recordings_and_absurd_ranges(store, warnings):
    store.record(KEY, 0, "a\nb", 1.0)
    assert await store.end_of("other", 5) == (0, [])
    assert await store.lines("other\udc80", 3, 5) == (3, [])
    assert await store.lines(KEY, -(10**30), 10**31) == (0, ["a", "b"])
    assert await store.lines(KEY, 1, -1) == (1, [])
    assert await store.end_of(KEY, 0) == (2, [])
    assert await store.recent_hits(-1) == await store.recent_hits(10**30) == []
    assert warnings == []


async def test_numbers_that_hits_refer_to_are_not_free(store, hit):
    store.record(KEY, 0, "a\nb", 1.0)
    store.add_hit(hit(line_number=7))
    assert await store.end_of(KEY, 1) == (8, ["b"])


async def test_small_appends_share_a_block_and_keep_their_times(store, path):
    for number in range(40):
        store.record(KEY, number, f"line {number}", 100 + number / 10)
        await store.mutes()
    assert count_rows(path, "blocks") == 1
    assert await store.arrivals(KEY) == [(0, 100), (10, 101), (20, 102), (30, 103)]


async def test_a_cancelled_read_and_use_after_close_are_harmless(store):
    store.record(KEY, 0, "a", 1.0)
    read = asyncio.create_task(store.lines(KEY, 0, 1))
    await asyncio.sleep(0)
    read.cancel()
    assert await store.end_of(KEY, 1) == (1, ["a"])
    store.close()
    store.record(KEY, 1, "b", 1.0)
    assert await store.end_of(KEY, 1) == (0, [])


LINE = st.text("ab é\r", max_size=6)
STEP = st.one_of(
    st.tuples(st.just("record"), st.sampled_from([0, 0, 0, 0, 2, -1, -5]), st.lists(LINE, min_size=1)),
    st.tuples(st.just("revise"), st.integers(0, 12), LINE),
    st.tuples(st.just("read"), st.integers(-3, 40), st.integers(0, 40)),
)


@settings(max_examples=150)
@given(st.lists(STEP, max_size=25))
def test_any_order_of_writes_reads_back_like_a_dict(steps):
    async def check(store):
        model, end = {}, 0
        for kind, number, value in [*steps, ("read", 0, 1000)]:
            if kind == "record":
                first = max(0, end + number)
                store.record(KEY, first, "\n".join(value), 1.0)
                model = {n: line for n, line in model.items() if n < first} | dict(enumerate(value, first))
                end = first + len(value)
            elif kind == "revise":
                store.revise(KEY, end - number, value)
                if end - number in model:
                    model[end - number] = value
            else:
                wanted = range(number, number + value)
                first = next((n for n in wanted if n in model), number)
                stop = next((n for n in range(first, wanted.stop) if n not in model), wanted.stop)
                assert await store.lines(KEY, number, value) == (
                    first,
                    [model[n] for n in range(first, stop)],
                )
                start = next(n for n in range(end, -1, -1) if n - 1 not in model or n == end - value)
                assert await store.end_of(KEY, value) == (end, [model[n] for n in range(start, end)])

    warnings = []
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.multiple(recordings, BLOCK_BYTES=12, LARGEST_BLOCK_BYTES=30),
        mock.patch.object(recordings, "OPEN_BLOCK_BYTES", 8),
    ):
        store = Store(Path(folder, "s.db"), max_recording_bytes=1 << 24, max_hits=9, warn=warnings.append)
        with contextlib.closing(store):
            asyncio.run(check(store))
    assert warnings == []
