"""Nothing that happens to the store lets automatic typing through after a pause."""

import contextlib
import sqlite3

import pytest

from tests.support.printer import Printer


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


FAULTS = {
    "overwritten": lambda path: path.write_bytes(b"?" * path.stat().st_size),
    "emptied": lambda path: path.write_bytes(b""),
    "found by the first read": lambda path: execute(path, "DROP TABLE mutes"),
    "the mode is garbled": lambda path: execute(path, "UPDATE kept SET value = '7' WHERE key = 'typing'"),
    "cannot be opened": lambda path: execute(path, "PRAGMA user_version = 99"),
    "set aside just before a crash": lambda path: path.rename(f"{path}.damaged-20260101-000000-1"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_engine_that_cannot_read_the_mode_starts_paused(product, fault):
    product.run("typing", "pause")
    product.run("stop")
    FAULTS[fault](product.paths.store)
    done = product.run("typing")
    assert done.stdout.startswith("paused")
    assert "because the store was damaged or could not be read" in done.stderr


def test_the_pause_and_its_reason_last_until_the_user_resumes(product, tmux):
    printer = Printer(tmux)
    product.configure(go={"pattern": r"Go on \d\?", "action": "send_keys", "keys": "proceed"})
    product.run("typing", "pause")
    product.run("stop")
    FAULTS["overwritten"](product.paths.store)
    product.run("forget")  # which deletes the damaged file
    product.run("stop")

    watch = product.watch()
    reason = watch.wait_for_warning("Automatic typing is paused, because")
    printer.print("Go on 1?\n")
    assert watch.wait("keystroke")["outcome"] == "paused"
    assert printer.keys == ""

    assert product.run("typing", "resume").stderr == ""
    watch.wait("warning_cleared", message=reason["message"])
    product.run("stop")
    assert product.run("typing").stdout.startswith("on")
