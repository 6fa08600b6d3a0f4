import contextlib
import os
import random
import sqlite3
import stat
from pathlib import Path

import pytest

from agentwire_tui.store import database
from agentwire_tui.store.blocks import LineBlock
from agentwire_tui.store.recordings import RecordingInfo
from agentwire_tui.store.schema import MIGRATIONS
from tests.support.waiting import wait_for

KEY = "s/%1"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.01)


def connect(path):
    path.parent.mkdir(exist_ok=True)
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def load_format_1(path):
    with connect(path) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize("umask", [0o000, 0o022, 0o277])
async def test_files_are_private(open_store, path, hit, umask):
    path.parent.mkdir()
    previous = os.umask(umask)
    try:
        store = open_store()
        store.add_hit(hit())
        await store.mutes()
    finally:
        os.umask(previous)
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == {"store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}


async def test_format_1_still_opens(open_store, path, hit, warnings):
    load_format_1(path)
    store = open_store()
    store.record(KEY, 3, "new", 1800000000.0)
    assert await store.lines(KEY, 0, 9) == (0, ["$ make", "error: boom", "café ✓", "new"])
    assert await store.arrivals(KEY) == [(0, 1700000000.0), (2, 1700000005.0), (3, 1800000000.0)]
    assert await store.recordings() == [RecordingInfo(KEY, "%1", "api", "api:0.0")]
    assert await store.recent_hits(9) == [hit(line_number=1)]
    assert await store.mutes() == {("trigger", "noisy")}
    assert warnings == []


@pytest.mark.parametrize(("ending", "steps"), [("", 1), ("; UPDATE mutes SET key = NULL", 0)])
def test_a_migration_happens_whole_or_not_at_all(open_store, path, monkeypatch, ending, steps):
    load_format_1(path)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, f"CREATE TABLE later (x){ending}"])
    open_store().close()
    with connect(path) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS) + steps,)
        assert len(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'later'").fetchall()) == steps


async def test_a_newer_store_is_left_untouched(open_store, path, hit, warnings):
    with connect(path) as connection:
        connection.executescript("CREATE TABLE future (x); PRAGMA user_version = 99")
    before = all_bytes(path)
    store = open_store()
    store.add_hit(hit())
    assert await store.recent_hits(9) == [hit()]
    assert len(warnings) == 1
    assert "newer release" in warnings[0]
    assert not await store.forget(None)
    store.close()
    assert all_bytes(path) == before


@pytest.mark.parametrize("intact", [0, 4096])
async def test_a_damaged_store_is_set_aside(open_store, path, hit, warnings, intact):
    open_store().close()
    damaged = path.read_bytes()[:intact].ljust(path.stat().st_size, b"?")
    path.write_bytes(damaged)
    store = open_store()
    store.add_hit(hit())
    store.close()
    assert await open_store().recent_hits(9) == [hit()]
    (kept,) = path.parent.glob("*.damaged-*")
    assert kept.read_bytes() == damaged
    assert len(warnings) == 1
    assert str(kept) in warnings[0]


async def test_damage_found_by_a_read_is_set_aside_too(open_store, path, warnings):
    load_format_1(path)
    with connect(path) as connection:
        connection.execute("UPDATE blocks SET text = x'0102'")
    store = open_store()
    assert await store.lines(KEY, 0, 9) == (0, [])
    store.record(KEY, 3, "goes on", 1.0)
    assert await store.lines(KEY, 0, 9) == (3, ["goes on"])
    assert len(warnings) == len(list(path.parent.glob("*.damaged-*"))) == 1


async def test_only_forgetting_everything_deletes_a_damaged_store(open_store, path, warnings):
    path.parent.mkdir()
    path.write_bytes(b"private line" * 100)
    store = open_store()
    assert not await store.forget([KEY])
    assert "`forget` with no target" in warnings[-1]
    assert b"private line" in all_bytes(path)
    assert await store.forget(None)
    assert b"private line" not in all_bytes(path)


async def test_a_sync_reaches_the_drive_on_macos(store):
    def settings(tables):
        with tables._database.durably() as connection:
            return [
                connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("fullfsync", "synchronous")
            ]

    assert await store.ask(settings, None) == [1, 2]


async def test_the_history_of_the_composer_is_forgotten_by_pane(store):
    for text, recording in [("both", KEY), ("own", KEY), ("other", "s/%2"), ("both", "s/%2"), ("own", KEY)]:
        await store.remember(text, recording)
    assert (await store.composer())[1] == ["other", "both", "own"]
    await store.forget_history([KEY], [])
    assert (await store.composer())[1] == ["other"]


async def test_a_value_waits_out_a_lock(store, path):
    await store.mutes()
    with connect(path) as other:
        other.execute("BEGIN IMMEDIATE")
        store.keep_soon("typing", [True, False])
        assert await store.ask(lambda tables: tables.kept("typing"), None) == [True, False]
        other.execute("ROLLBACK")
        wait_for(lambda: other.execute("SELECT value FROM kept").fetchall() == [("[true, false]",)])


async def test_a_path_that_cannot_be_used_falls_back_to_memory(open_store, path, warnings):
    path.parent.write_text("a file, where the folder should be")
    store = open_store()
    store.record(KEY, 0, "a", 1.0)
    assert await store.end_of(KEY, 1) == (1, ["a"])
    assert len(warnings) == 1
    assert "cannot be opened" in warnings[0]


async def test_hits_and_mutes_wait_out_a_lock(store, path, hit, warnings):
    await store.mutes()
    with connect(path) as other:
        other.execute("BEGIN IMMEDIATE")
        store.set_mute("trigger", "noisy", True)
        for number in range(3):
            store.add_hit(hit(line_number=number))
            assert len(await store.recent_hits(9)) == number + 1
        assert await store.mutes() == {("trigger", "noisy")}
        assert len(warnings) == 1
        assert "locked" in warnings[0]
        assert not await store.forget(["another"])
        assert "could not be erased" in warnings[1]
        other.execute("ROLLBACK")
        wait_for(lambda: other.execute("SELECT count(*) FROM hits").fetchone() == (3,))


async def test_a_full_disk_warns_once_and_recording_resumes(store, warnings):
    def limit_pages(count):
        statement = f"PRAGMA max_page_count = {count}"
        return store.ask(lambda tables: tables._database.connection.execute(statement).fetchone(), None)

    await limit_pages(20)
    for number in range(5):
        store.record(KEY, number, random.Random(0).randbytes(200_000).hex(), 1.0)
        assert await store.end_of(KEY, 1) == (0, [])
    await limit_pages(100_000)
    store.record(KEY, 5, "room again", 1.0)
    assert await store.lines(KEY, 0, 9) == (5, ["room again"])
    assert len(warnings) == 1
    assert "full" in warnings[0]


@pytest.mark.parametrize("which", [[KEY], None])
async def test_forgotten_text_is_gone_from_the_files(store, path, hit, which):
    store.describe(KEY, pane="%1", session="private-name", label="l")
    store.record(KEY, 0, "private line", 1.0)
    store.record("s/%2", 0, "kept", 1.0)
    for number in range(1500):
        store.add_hit(hit("private-hit") if number % 3 else hit("kept", recording="s/%2"))
        if number % 100 == 0:
            await store.mutes()
    await store.mutes()
    traces = [b"private-hit", b"private-name", LineBlock.of(0, "private line", 1.0).pack()[1]]
    assert all(trace in all_bytes(path) for trace in traces)

    assert await store.forget(which)

    assert not any(trace in all_bytes(path) for trace in traces)
    assert {each["text"] for each in await store.recent_hits(1000)} == ({"kept"} if which else set())
    assert await store.lines("s/%2", 0, 9) == (0, ["kept"] if which else [])
    store.revise(KEY, 0, "too late")
    store.record(KEY, 1, "after", 2.0)
    assert await store.lines(KEY, 0, 9) == (1, ["after"])
    assert RecordingInfo(KEY, "%1", "private-name", "l") in await store.recordings()
