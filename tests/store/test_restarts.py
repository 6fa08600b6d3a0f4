"""A new engine records what no engine has seen, and nothing else. Each pane is one scenario."""

import contextlib
import sqlite3

import pytest

from tests.store.engines import recorded, stored_bytes, visit
from tests.support.printer import Printer
from tests.support.waiting import wait_for

CLEAR, ALTERNATE = "\x1b[H\x1b[2J\x1b[3J", "\x1b[?1049h\x1b[H"


def lines(word, first, end):
    return [f"{word} {number}" for number in range(first, end)]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def test_restarts_record_each_line_once(product, tmux):
    names = ("quiet", "repeats", "unfinished", "cleared", "reflowed", "painted")
    quiet, repeats, unfinished, cleared, reflowed, painted = (Printer(tmux, name, (60, 10)) for name in names)
    tmux("set-option", "-g", "history-limit", 50)
    full, shell = Printer(tmux, "full", (60, 10)), tmux.new_session("shell")
    long_lines = lines("word " * 20, 0, 30)
    quiet.show("only once\n", "once")
    repeats.show("make\nFAILED\nend\n", "end")
    unfinished.show("building", "building")
    cleared.show(text(lines("old", 0, 30)), "old 29")
    reflowed.show(text(long_lines[:20]), "19")
    painted.show(f"under\n{ALTERNATE}clock 1\nsteady\n", "steady")
    full.show(text(lines("full", 0, 100)), "full 99")
    tmux.wait_for_screen(shell, r"\$")
    oldest = tmux("capture-pane", "-p", "-S", "-", "-t", full.pane).split()[1]
    visit(product)
    visit(product)

    repeats.show("make\nFAILED\nend\n", "(?s)end.*end")
    unfinished.show(" done\nnext", "next")
    cleared.show(f"{CLEAR}new\nold 28\n", "new")
    tmux.resize(reflowed.pane, 33, 14)
    reflowed.show(text(long_lines[20:]), "29")
    painted.show("\x1b[Hclock 2", "clock 2")
    full.show(text(lines("full", 100, 125)), "full 124")
    tmux.type_line(shell, "echo one")
    tmux.wait_for_screen(shell, r"one\n\$")
    visit(product)
    tmux.resize(reflowed.pane, 150, 5)
    watch = product.watch()
    watch.fence(unfinished)
    product.run("stop")
    visit(product)

    assert recorded(product) == {
        "quiet": ["only once"],
        "repeats": ["make", "FAILED", "end"] * 2,
        "unfinished": ["building done", "next", *watch.texts("fence")],
        "cleared": [*lines("old", 0, 30), "new", "old 28"],
        "reflowed": long_lines,
        "painted": ["under", "clock 1", "steady", "clock 2"],
        "full": lines("full", int(oldest), 125),
        "shell": ["$ echo one", "one", "$"],
    }
    assert product.run("test", "only once", "--all").stdout.count("only once") == 1


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_what_an_engine_saw_live_is_not_recorded_again(product, tmux, ending):
    product.configure(held={"pattern": "waiting for lock", "mode": "persistent", "action": "log"})
    plain, cleared = Printer(tmux, "plain", (60, 10)), Printer(tmux, "cleared", (60, 10))
    plain.show("before\n", "before")
    watch = product.watch()
    plain.print(text(["same"] * 30) + "waiting for lock\n")
    cleared.show("make\nFAILED\n", "FAILED")
    watch.fence(cleared)
    cleared.print(CLEAR + "cleared\n")
    watch.wait("hit", trigger="held")
    wait_for(lambda: "cleared" in (now := recorded(product))["cleared"] and len(now["plain"]) == 32)
    product.run("stop") if ending == "stop" else product.kill_engine()

    plain.show("same\nsame\nlast\n", "last")
    cleared.show("make\nFAILED\n", "FAILED")
    visit(product)
    visit(product)
    assert recorded(product) == {
        "plain": ["before", *["same"] * 30, "waiting for lock", "same", "same", "last"],
        "cleared": ["make", "FAILED", *watch.texts("fence"), "cleared", "make", "FAILED"],
    }
    assert stored_bytes(product).count(b'"trigger":"held"') == 1


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_forgotten_text_stays_forgotten(product, tmux, ending):
    product.configure(
        {"recording": {"exclude": ["unrecorded"]}},
        held={"pattern": "zebra held", "mode": "persistent", "on": "both", "action": "log"},
    )
    tmux.new_session("first", "exec sleep 600")
    tmux("set-option", "-g", "history-limit", 9000)
    names = ("plain", "unfinished", "painted", "long", "unrecorded")
    plain, unfinished, painted, long, unrecorded = (Printer(tmux, name, (60, 10)) for name in names)
    plain.show("zebra one\nzebra held\n", "held")
    unfinished.show("zebra asks:", "asks")
    painted.show(f"zebra under\n{ALTERNATE}clock 1\nzebra painted\n", "painted")
    long.show(text(lines("zebra", 0, 5500)), "zebra 5499")
    unrecorded.show("zebra unrecorded\n", "unrecorded")
    product.watch()
    wait_for(lambda: len(recorded(product).get("long", ())) > 5000)
    product.run("forget")
    product.run("stop") if ending == "stop" else product.kill_engine()
    visit(product)
    assert not any(recorded(product).values())

    unfinished.show(" yes\n", "yes")
    painted.show("\x1b[Hclock 2", "clock 2")
    long.show(text(lines("later", 0, 60)), "later 59")
    unrecorded.show("later unrecorded\n", "later")
    tmux.resize(long.pane, 90, 20)
    watch = product.watch()
    plain.print(text(lines("later", 0, 120)))
    watch.wait("hit", trigger="held", edge="disappear")
    painted.show("\x1b[?1049llater under\n", "later under")
    wait_for(lambda: "later under" in recorded(product)["painted"])
    assert "zebra" not in product.run("test", "zebra|later 59", "--all").stdout
    found = product.run("test", r"\w+ unrecorded", "--pane", "unrecorded").stdout
    assert "later unrecorded" in found
    assert "zebra" not in found
    product.run("stop")
    visit(product)
    assert {name: held for name, held in recorded(product).items() if held} == {
        "plain": lines("later", 0, 120),
        "unfinished": [": yes"],
        "painted": ["clock 2", "later under"],
        "long": lines("later", 0, 60),
    }
    assert b"zebra" not in stored_bytes(product)


def test_forgetting_one_pane_and_then_printing_its_text_again(product, tmux):
    api, other = Printer(tmux, "api"), Printer(tmux, "other")
    api.show("zebra\n", "zebra")
    other.show("kept\n", "kept")
    product.run("forget", "api")
    product.run("stop")
    api.show("zebra\n", "zebra\nzebra")
    visit(product)
    assert recorded(product) == {"api": ["zebra"], "other": ["kept"]}


def test_forgotten_text_stays_forgotten_when_the_store_is_replaced(product, tmux):
    api, other = Printer(tmux, "api"), Printer(tmux, "other")
    api.show("zebra\n", "zebra")
    other.show("kept\n", "kept")
    product.run("forget", "api")
    product.run("stop")
    product.paths.store.write_bytes(b"?" * 8192)
    visit(product)
    api.show("later\n", "later")
    visit(product)
    assert recorded(product) == {"api": ["later"], "other": ["kept"]}
    product.run("test", "zebra", "--all", status=1)

    tmux("kill-pane", "-t", api.pane)
    visit(product)
    assert not list((product.paths.state / "forgotten").iterdir())


def test_a_pane_that_was_not_watched_is_forgotten_too_and_a_closed_one_leaves_no_bookmark(product, tmux):
    def bookmarks():
        with contextlib.closing(sqlite3.connect(product.paths.store)) as store:
            return store.execute("SELECT count(*) FROM kept WHERE key LIKE 'bookmark:%'").fetchone()[0]

    hidden, closing = Printer(tmux, "hidden"), Printer(tmux, "closing")
    hidden.show("zebra\n", "zebra")
    product.configure({"ignore": {"sessions": ["hidden"]}})
    product.run("forget")
    product.run("stop")
    assert bookmarks() == 2
    tmux("kill-pane", "-t", closing.pane)
    product.configure()
    visit(product)
    hidden.show("later\n", "later")
    visit(product)
    assert recorded(product) == {"hidden": ["later"]}
    assert bookmarks() == 1
