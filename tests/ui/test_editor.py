"""The Triggers view and the lab's form, on the real engine and real files."""

import json
import re

import pytest

from agentwire_tui.protocol.editing import ListStarters
from tests.support.dashboard import Dashboard
from tests.support.printer import Printer
from tests.support.waiting import wait_for

OOM = {"pattern": r"killed (\d+)", "action": "notify", "body": "pid {0}"}


def find(ui, name):
    ui.burst("f2", "slash", *name, "enter")


async def go_to(ui, label):
    form = ui.app.screen.panels.form
    for _ in range(40):
        if form.current.entry and form.current.entry.key.label == label:
            return
        await ui.press("down")
    pytest.fail(ui.screen)


def test_from_a_line_in_a_pane_to_a_trigger_that_fires_in_four_keys(product, tmux):
    printer = Printer(tmux, "build")
    printer.show("Applied 12 migrations in 340ms\nall done\n", "all done")
    dashboard, watch = Dashboard(product), product.watch()
    dashboard.sees("all done")
    dashboard.press("t", "Up", "Enter", "migrated", "Enter")
    dashboard.sees("Saved migrated")
    printer.print("Applied 7 migrations in 95ms\n")
    assert watch.wait("hit", trigger="migrated")["groups"][0] == "7"
    dashboard.sees(r"build +migrated +Applied 7")
    product.run("check")


async def test_switch_copy_rename_delete_and_undo(workshop):
    workshop.product.configure(oom=OOM)
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        find(ui, "oom")
        await ui.sees("No hits yet")
        workshop.printer.print("killed 1\nkilled 2\n")
        await ui.sees("2×", "2 hits, the last")
        ui.burst("space", "space", "space")
        await ui.until(lambda: workshop.saved("oom").get("enabled") is False and "○ oom" in ui.screen)
        ui.burst("c", "r", *"fence", "enter")
        await ui.until(lambda: re.search("already|exists|taken", ui.screen))
        ui.burst("ctrl+u", *"memory", "enter")
        await ui.sees("▌○ memory")
        assert workshop.saved("memory")["body"] == workshop.saved("oom")["body"] == "pid {0}"
        await ui.press("d")
        await ui.sees("ctrl+z to undo")
        assert workshop.saved("memory") is None
        await ui.press("ctrl+z")
        await ui.sees("▌○ memory")


async def test_a_room_overrides_only_what_differs(workshop):
    workshop.product.configure(oom=OOM)
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        ui.burst("f2", "R", *"build", "enter")
        await ui.sees("room build", "oom")
        ui.burst("slash", *"oom", "enter", "enter", "!", "ctrl+s", "escape")
        await ui.sees("oom changed")
    rooms = json.loads(workshop.product.config.with_name("rooms.json").read_text())
    assert rooms["build"]["triggers"] == {"oom": {"pattern": r"killed (\d+)!"}}
    assert workshop.saved("oom") == OOM


async def test_a_broken_trigger_says_why_and_can_be_mended(workshop):
    workshop.product.configure(bad={"pattern": "a(b", "action": "log"})
    async with workshop.dashboard() as ui:
        find(ui, "bad")
        await ui.sees("✗ bad", "missing ), unterminated")
        ui.burst("enter", *"c", "ctrl+s")
        await ui.sees("Not saved")
        ui.burst(")", "ctrl+s", "escape")
        await ui.sees("● bad")
        workshop.product.config.write_text("triggers: [\n")
        await ui.sees("config.yaml:2: invalid YAML", "still run", "● bad")


async def test_a_stray_escape_loses_nothing(workshop):
    async with workshop.dashboard() as ui:
        ui.burst("f2", "n", *"precious", "escape")
        await ui.sees("Discard them?")
        ui.burst("escape", "escape", "enter", "ctrl+u")
        await ui.sees("A regex, such as")
        await ui.press("ctrl+z")
        await ui.sees("precious", "unsaved")
        await ui.press("ctrl+c")
        await ui.sees("Discard them?")
        ui.burst("escape", "escape", "y")
        await ui.sees("say_command")


async def test_a_conflict_overwrites_nothing_and_keeps_the_edit(workshop):
    workshop.product.configure(oom=OOM)
    async with workshop.dashboard() as ui:
        find(ui, "oom")
        ui.burst("enter", *" now")
        await ui.sees("unsaved")
        theirs = OOM | {"pattern": "theirs", "title": "Memory"}
        workshop.product.configure(oom=theirs)
        await ui.press("ctrl+s")
        await ui.sees("changed in its file", "pattern is now theirs", "title is now Memory, which stays")
        await ui.press("escape")
        await ui.sees(r"killed (\d+) now", "unsaved")
        assert workshop.saved("oom") == theirs
        ui.burst("ctrl+s", "y")
        await ui.sees("Saved oom")
    assert workshop.saved("oom") == theirs | {"pattern": r"killed (\d+) now"}


async def test_a_name_that_is_taken_is_refused(workshop):
    workshop.product.configure(oom=OOM)
    async with workshop.dashboard() as ui:
        ui.burst("f2", "n", "x", "enter", "enter")
        await ui.sees("Not saved: it needs a name")
        ui.burst(*"oom", "enter")
        await ui.until(lambda: re.search("Not saved: .*oom", ui.screen))
    assert workshop.saved("oom") == OOM


async def test_an_event_with_two_actions_is_written_through_the_form(workshop):
    async with workshop.dashboard() as ui:
        ui.burst("f2", "n", "tab", *"waiting", "down", "down", "right", "right", "down", *"2m")
        ui.burst("down", "down", "down", "space", *"webhook", "enter")
        await ui.sees("needs the key url")
        ui.burst("down", *"http://127.0.0.1:9/x", "down", *"text: {label} waits", "down", *"who: me")
        await ui.sees("build:0.0 waits")
        await go_to(ui, "Delay")
        ui.burst("down", "enter", "down", "down", *"hello", "enter")
        await ui.sees("Saved waiting", "when an agent waits for 2m")
    assert workshop.saved("waiting") == {
        "event": "blocked",
        "after": "2m",
        "url": "http://127.0.0.1:9/x",
        "action": [
            {"action": "webhook", "body": {"text": "{label} waits", "who": "me"}},
            {"action": "notify", "body": "hello"},
        ],
    }


async def test_a_trial_that_types_asks_first_and_saves_nothing(workshop):
    workshop.product.configure(
        ask={"pattern": r"number (\d+)\.", "action": "send_keys", "keys": "it is {0}", "enabled": False}
    )
    config = workshop.product.config.read_text()
    workshop.printer.show("number 5.\n>>> ", "number")
    async with workshop.dashboard() as ui:
        find(ui, "ask")
        await ui.press("enter")
        await ui.sees("1 match in")
        await ui.press("ctrl+t")
        await ui.sees("Really run this once in build:0.0?", "it is 5")
        await ui.press("enter", "ctrl+t", "y")
        await ui.sees("✓ tried send_keys")
        await ui.until(lambda: workshop.printer.keys)
    assert wait_for(lambda: workshop.printer.keys).count("it is 5") == 1
    assert workshop.product.config.read_text() == config


async def test_starters_are_switched_on_or_tried_first(workshop):
    async with workshop.dashboard() as ui:
        first, second = (await ui.engine.call(ListStarters()))["starters"][:2]
        ui.burst("f2", "n", "ctrl+r", "enter")
        await ui.sees(f"[✓] {first['name']}")
        assert workshop.saved(first["name"])["pattern"] == first["fields"]["pattern"]
        ui.burst("down", "tab")
        await ui.sees(f"Pattern {second['name']}", "example")
        assert workshop.saved(second["name"]) is None
        await ui.press("enter")
        await ui.sees(f"Saved {second['name']}", f"▌● {second['name']}")


async def test_a_stream_rule_is_listed_and_tried_but_not_edited(workshop, sandbox):
    folder = sandbox / "home/.claude/rules"
    folder.mkdir(parents=True)
    (folder / "no-todo.md").write_text("---\ncondition:\n  - TODO\n  - for now\n---\nFinish it.\n")
    workshop.printer.show("a TODO\nleft for now\nand for now\n", "and for")
    async with workshop.dashboard() as ui:
        await ui.press("f2")
        await ui.sees("no-todo", "stream rule")
        find(ui, "no-todo")
        await ui.press("d")
        await ui.sees("no-todo.md", "Finish it.", "edited in its file")
        await ui.press("enter", "x")
        await ui.sees("Condition no-todo", "1 match in")
        await ui.press("right")
        await ui.sees("2 matches in")
        await ui.press("escape")
        await ui.sees("say_command")
