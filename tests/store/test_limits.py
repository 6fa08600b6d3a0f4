import asyncio
import random
import threading

import pytest

from agentwire_tui.store import recordings
from agentwire_tui.store.hit_shares import byte_cap

MB = 1 << 20


def noise(size, seed=0):
    """Lines that compress to about half."""
    return random.Random(seed).randbytes(size // 2).hex("\n", 40)


def bytes_on_disk(path):
    return sum(file.stat().st_size for file in path.parent.iterdir())


async def test_a_flood_stays_under_the_cap_and_costs_only_its_own_lines(open_store, path, warnings):
    store = open_store(max_recording_bytes=8 * MB)
    quiet = noise(5 * MB)
    store.record("s/%1", 0, quiet, 1.0)
    block = noise(MB)
    count = block.count("\n") + 1
    for number in range(200):
        store.record("s/%2", number * count, block, 2.0)
        if number % 4 == 3:
            await store.mutes()
            assert bytes_on_disk(path) <= 8 * MB
    assert await store.lines("s/%1", 0, 10**9) == (0, quiet.split("\n"))
    first, lines = await store.lines("s/%2", 0, 10**9)
    assert first > 0
    assert first + len(lines) == 200 * count
    assert lines[-count:] == block.split("\n")
    assert warnings == []


async def test_a_new_pane_finds_room_in_a_store_full_of_old_ones(open_store, path):
    store = open_store(max_recording_bytes=6 * MB)
    for number in range(600):
        store.record(f"old/%{number}", 0, noise(20_000, number), 1.0)
    store.record("new/%0", 0, noise(100_000), 2.0)
    assert (await store.lines("new/%0", 0, 10**6))[1] == noise(100_000).split("\n")
    assert await store.end_of("old/%0", 1) == (0, [])
    assert (await store.end_of("old/%599", 1))[1]
    assert bytes_on_disk(path) <= 6 * MB


async def test_a_lower_cap_shrinks_the_file(open_store, path):
    store = open_store()
    store.record("s/%1", 0, noise(12 * MB), 1.0)
    store.close()
    open_store(max_recording_bytes=2 * MB).close()
    assert bytes_on_disk(path) <= 2 * MB


async def test_only_the_newest_hits_are_kept(open_store, hit):
    store = open_store(max_hits=2500)
    for number in range(9000):
        store.add_hit(hit(line_number=number))
        if number % 2000 == 0:
            await store.mutes()
    assert [each["line_number"] for each in await store.recent_hits(10**6)] == list(range(6500, 9000))


@pytest.mark.parametrize("line", ["short", "long " * 1000], ids=["many", "large"])
@pytest.mark.parametrize("saved_every", [70, 5000], ids=["in the table", "while they wait"])
async def test_a_flood_of_hits_evicts_its_own(open_store, hit, line, saved_every):
    store = open_store(max_hits=1000)
    for number in range(3000):
        if number % 20 == 0:
            store.add_hit(hit(recording="s/%1", line_number=number))
        store.add_hit(hit(recording="s/%2", line_number=number, line=line))
        if number % saved_every == saved_every - 1:
            await store.mutes()
        if number == 2000:
            store.close()
            store = open_store(max_hits=1000)
    kept = await store.recent_hits(10**6)
    quiet, flood = ([h["line_number"] for h in kept if h["recording"] == key] for key in ("s/%1", "s/%2"))
    assert quiet == list(range(0, 3000, 20))
    assert flood == list(range(3000 - len(flood), 3000))
    assert len(flood) == 850 if line == "short" else 100 < len(flood) < 200


async def test_a_new_pane_finds_room_among_old_hits(open_store, hit):
    store = open_store(max_hits=160)
    for number in range(160):
        store.add_hit(hit(recording=f"old/%{number // 4}"))
    await store.mutes()
    for _ in range(6):
        store.add_hit(hit(recording="new/%0"))
    await store.mutes()
    kept = [each["recording"] for each in await store.recent_hits(1000)]
    assert kept == [f"old/%{number // 4}" for number in range(6, 160)] + ["new/%0"] * 6


async def test_huge_hits_are_clipped_around_the_match_and_bounded_in_bytes(store, path, hit):
    line = "x" * 500_000 + "needle" + "y" * 500_000
    for number in range(1000):
        store.add_hit(hit("needle", line=line, start=500_000, line_number=number))
    last = (await store.recent_hits(1))[0]
    assert last["line_number"] == 999
    assert last["line"][last["start"] :].startswith("needley")
    store.close()
    assert bytes_on_disk(path) <= 2 * byte_cap(1000)


async def test_a_stalled_disk_drops_the_flood_but_no_hit_and_no_quiet_line(store, hit, warnings):
    disk = threading.Event()
    stall = asyncio.create_task(store.ask(lambda _: disk.wait(), False))
    await asyncio.sleep(0)
    block = "x" * MB
    for number in range(100):
        store.record("s/%2", number, block, 1.0)
        store.record("s/%1", number, "quiet", 1.0)
        store.add_hit(hit())
    disk.set()
    await stall
    assert len((await store.lines("s/%2", 0, 100))[1]) < 20
    assert await store.lines("s/%1", 0, 100) == (0, ["quiet"] * 100)
    assert len(await store.recent_hits(1000)) == 100
    (warning,) = warnings
    assert "%2" in warning


async def test_empty_recordings_do_not_pile_up(open_store, hit):
    store = open_store()
    store.add_hit(hit(recording="s/%0"))
    await store.mutes()
    for number in range(500):
        store.describe(f"s/%{number}", pane=f"%{number}", session="api", label="api:0.0")
    assert len(await store.recordings()) <= recordings.EMPTY_ROWS_KEPT + 2
    store.record("s/%1", 0, "still alive", 1.0)
    store.close()
    kept = await open_store().recordings()
    assert [(info.pane, info.session) for info in kept] == [("%0", "api"), ("%1", "api")]
