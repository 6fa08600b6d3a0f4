"""The editor's requests, against a running engine."""

import json

import pytest

from agentwire_tui.base.errors import Refused
from tests.support.printer import Printer

OOM = {"pattern": r"Killed process (\d+)", "action": "log"}


def listed(product, name, **scope):
    return next(each for each in product.request("triggers", **scope)["triggers"] if each["name"] == name)


def test_a_saved_trigger_fires_at_once_and_its_count_outlives_a_rename_and_the_engine(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    saved = product.request("save_trigger", name="oom", fields=OOM)
    assert (saved["done"], saved["undo"]) == ("Saved oom to config.yaml", "create oom")
    printer.print("Killed process 1\nKilled process 2\n")
    last = watch.wait("hit", 2, trigger="oom")
    product.request("mute", trigger="oom")
    product.request("rename_trigger", name="oom", new_name="memory", version=saved["trigger"]["version"])
    product.run("stop")

    product.watch()
    trigger = listed(product, "memory")
    assert (trigger["hits"], trigger["last_fired"], trigger["muted"]) == (2, last["time"], True)
    assert [listed(product, "memory", room=room)["hits"] for room in ("job", "other")] == [2, 0]
    product.request("delete_trigger", name="memory")
    assert product.request("undo_trigger_edit")["trigger"]["hits"] == 2
    product.request("delete_trigger", name="memory")
    anew = product.request("save_trigger", name="memory", fields=OOM)["trigger"]
    assert (anew["hits"], anew["last_fired"], anew["muted"]) == (0, None, False)


def test_a_room_switches_a_trigger_off_for_itself_and_undo_switches_it_on(product, tmux):
    product.configure(oom=OOM)
    shop, other, watch = Printer(tmux, "shop"), Printer(tmux, "other"), product.watch()
    product.request("enable_trigger", name="oom", enabled=False, room="shop")
    rooms = product.config.with_name("rooms.json")
    assert json.loads(rooms.read_text()) == {"shop": {"triggers": {"oom": {"enabled": False}}}}
    assert product.request("triggers")["rooms"] == ["other", "shop"]
    for number, printer in enumerate((shop, other)):
        printer.print(f"Killed process {number}\n")
        watch.fence(printer)
    assert product.request("undo_trigger_edit")["done"] == "Undid disable oom in shop"
    assert not rooms.exists()
    shop.print("Killed process 2\n")
    watch.fence(shop)
    assert watch.texts("oom") == ["Killed process 1", "Killed process 2"]


def test_a_save_sees_an_edit_that_was_made_a_moment_before(product):
    product.configure(oom=OOM)
    product.watch()
    seen = listed(product, "oom")
    product.config.write_text(theirs := product.config.read_text().replace("Killed", "Ended"))
    with pytest.raises(Refused, match="oom has been changed elsewhere"):
        product.request("save_trigger", name="oom", fields=OOM | {"cooldown": 5}, version=seen["version"])
    assert product.config.read_text() == theirs


def test_a_starter_is_switched_on_by_saving_it(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    product.request("add_starter", name="password_prompt")
    assert [s["name"] for s in product.request("starters")["starters"] if s["enabled"]] == ["password_prompt"]
    printer.print("[sudo] password for deploy: ")
    assert watch.wait("hit", trigger="password_prompt")["named"] == {"prompt": "[sudo] password for deploy"}
    assert "7 examples passed" in product.run("check").stdout


def test_bad_requests_are_refused_with_the_cause(product):
    product.watch()
    before = product.config.read_bytes()
    deep = json.loads('{"a":' * 50 + "1" + "}" * 50)
    for name, fields, cause in [
        ("save_trigger", {"name": "a", "fields": []}, "`fields` must be an object"),
        ("save_trigger", {"name": "a", "fields": {"pattern": "("}}, "a was not saved: pattern is invalid"),
        ("save_trigger", {"name": "a", "fields": OOM | {"body": deep}}, "body is nested too deeply"),
        ("save_trigger", {"name": "a\nb", "fields": OOM}, "control character"),
        ("save_trigger", {"name": "FENCE", "fields": OOM}, "already a trigger fence"),
        ("delete_trigger", {"name": "nope"}, "there is no trigger 'nope'"),
        ("triggers", {"room": ""}, "must be a session's name"),
        ("add_starter", {"name": "pytest_fail"}, "did you mean 'pytest_failed'"),
        ("undo_trigger_edit", {}, "nothing to undo"),
    ]:
        with pytest.raises(Refused, match=cause):
            product.request(name, **fields)
    assert product.config.read_bytes() == before
    problems = product.request("check_trigger", name="", fields={"pattern": "(", "colour": 1})["problems"]
    assert {(p["key"], p["blocking"]) for p in problems} == {
        ("name", True),
        ("pattern", True),
        ("colour", False),
    }
