"""Edits to the files while the engine runs."""

import asyncio
import itertools
import json
import threading

import pytest
import yaml

from agentwire_tui.cli.serve import build_engine
from agentwire_tui.config.load import load_config
from agentwire_tui.engine import engine as engine_module
from agentwire_tui.engine.feature import Feature
from agentwire_tui.protocol.engine_lock import EngineLock
from tests.support.printer import Printer
from tests.support.product import SILENT
from tests.support.waiting import wait_for

ROBIN = """\
agent: robin
input_box: {opening: '^=====', prompt: '^robin> ?', closing: '^=====', footer: '^ '}
working: {footer: thinking}
"""
_numbers = itertools.count()


class Dashboard:
    """A client that gets the dashboard's events."""

    def __init__(self, product):
        self.events = []
        self.client = product.connect()
        self.client.request("subscribe", dashboard=True)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.client:
            for line in self.client.event_lines():
                self.events.append(json.loads(line))

    def count(self, type):
        return sum(event["type"] == type for event in list(self.events))


def names(product):
    return [trigger["name"] for trigger in product.request("triggers")["triggers"]]


def reconfigure(product, tui=None, **triggers):
    """Saves as editors do, and returns once the engine has applied it."""
    marker, real = f"marker{next(_numbers)}", product.config
    product.config = real.with_name(".config.yaml.new")
    product.configure(tui, **triggers, **{marker: "never printed"})
    product.config = product.config.replace(real)
    wait_for(lambda: marker in names(product))


def test_no_hit_is_missed_or_doubled_while_the_matcher_is_swapped(product, tmux):
    product.configure(step=r"step \d+\.")
    printer, watch = Printer(tmux), product.watch()
    stop, printed = threading.Event(), []

    def print_steps():
        while not stop.wait(0.003):
            printed.append(f"step {len(printed)}.")
            printer.print(f"{printed[-1]}\n")

    (thread := threading.Thread(target=print_steps)).start()
    try:
        for number in range(3):
            reconfigure(product, step=r"step \d+\.", held={"pattern": f"held {number}", "mode": "persistent"})
    finally:
        stop.set()
        thread.join()
    watch.fence(printer)
    assert watch.texts("step") == printed


@pytest.mark.parametrize("painted", [False, True])
def test_a_new_trigger_does_not_fire_on_old_text_that_grows_or_is_repainted(product, tmux, painted):
    product.configure(seen="old", grown="grown")
    printer, watch = Printer(tmux), product.watch()
    home = "\x1b[?1049h\x1b[H" if painted else "\r"
    printer.print(f"{home}error 1. old")
    watch.wait("hit", trigger="seen")
    reconfigure(product, seen="old", grown="grown", error=r"error \d\.")
    printer.print(f"{home[-3:]}error 1. old and grown")
    watch.wait("hit", trigger="grown")
    printer.print("\nerror 2.")
    watch.fence(printer)
    assert (watch.texts("error"), watch.texts("seen")) == (["error 2."], ["old"])


def test_a_persistent_trigger_keeps_its_state_through_an_edit_and_a_rename(product, tmux):
    busy = {"pattern": "BUSY", "mode": "persistent", "on": "both", "action": "log"}
    product.configure(busy=busy, doomed=busy)
    printer, watch = Printer(tmux), product.watch()
    printer.print("BUSY\n")
    watch.wait("hit", 2, text="BUSY")
    reconfigure(product, busy=busy | {"pattern": "BUSY|WAITING"})
    watch.fence(printer)
    product.request("rename_trigger", name="busy", new_name="working")
    watch.fence(printer)
    printer.print("line\n" * 120)
    watch.wait("hit", edge="disappear")
    watch.fence(printer)
    edges = [(hit["trigger"], hit["edge"]) for hit in watch.of("hit", text="BUSY")]
    assert edges == [("busy", "appear"), ("doomed", "appear"), ("working", "disappear")]


def test_a_new_persistent_trigger_sees_what_is_showing(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    printer.print("BUSY\n")
    watch.fence(printer)
    watch.wait("pane", state="working")
    watch.wait_for_pane(printer.pane, state="idle")
    reconfigure(product, busy={"pattern": "BUSY", "mode": "persistent", "on": "both", "action": "log"})
    watch.wait("hit", trigger="busy")
    watch.fence(printer)
    assert [hit["edge"] for hit in watch.of("hit", trigger="busy")] == ["appear"]
    assert len(watch.texts("fence")) == 2


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [("triggers:", "triggers: [", "invalid YAML"), ("Killed", "Killed(", "pattern is invalid")],
)
def test_a_broken_edit_warns_until_it_is_mended_and_the_last_good_config_runs(
    product, tmux, good, bad, words
):
    product.configure(oom="Killed")
    printer, watch, text = Printer(tmux), product.watch(), product.config.read_text()
    for time in (1, 2):
        product.config.write_text(text.replace(good, bad))
        message = watch.wait("warning", time)["message"]
        assert words in message and "last good" in message
        assert [warning["message"] for warning in product.watch().of("warning")] == [message]
        printer.print("Killed\n")
        watch.wait("hit", time, trigger="oom")
        product.config.write_text(text)
        watch.wait("warning_cleared", time, message=message)
    assert product.watch().of("warning") == []


def test_a_file_that_is_empty_for_a_moment_switches_nothing_off(product, tmux):
    product.configure(oom="Killed")
    printer, watch, text = Printer(tmux), product.watch(), product.config.read_text()
    dashboard = Dashboard(product)
    (product.config.parent / "themes").mkdir()
    product.config.write_text("")
    wait_for(lambda: dashboard.count("looks_changed"))  # so the engine has looked
    printer.print("Killed\n")
    watch.wait("hit", trigger="oom")
    product.config.write_text(f"{text}# finished\n")
    wait_for(lambda: dashboard.count("triggers_changed"))
    assert dashboard.count("triggers_changed") == 1 and "oom" in names(product)
    product.config.unlink()
    wait_for(lambda: names(product) == ["say_command", "ask_question"])


def test_rooms_apply_from_a_file_that_is_named_and_made_later(product, tmux, sandbox):
    printer, watch = Printer(tmux), product.watch()
    product.config.write_text(f"{product.config.read_text()}rooms: {{file: {sandbox}/later/rooms.json}}\n")
    wait_for(lambda: "later" in product.request("triggers", room="job")["file"])
    (sandbox / "later").mkdir()
    rooms = {"job": {"triggers": {"oom": {"pattern": "Killed", "action": "log"}}}}
    (sandbox / "later/rooms.json").write_text(json.dumps(rooms))
    wait_for(lambda: len(product.request("triggers", room="job")["triggers"]) == 4)
    printer.print("Killed\n")
    watch.wait("hit", trigger="oom")


def test_ignore_lists_apply_at_once_and_what_was_ignored_stays_old(product, tmux):
    product.configure(oom=r"Killed \d")
    printer, watch = Printer(tmux), product.watch()
    for number, (ignore, fields) in enumerate(
        [({"sessions": ["job"]}, {"state": "gone"}), ({"commands": ["cat"]}, {"watching": "ignored"})]
    ):
        reconfigure(product, {"ignore": ignore}, oom=r"Killed \d")
        watch.wait_for_pane(printer.pane, **fields)
        printer.show(f"Killed 9 ({number})\n", rf"\({number}\)")
        reconfigure(product, oom=r"Killed \d")
        watch.wait_for_pane(printer.pane, state="idle", watching="tap")
        printer.print(f"Killed {number}\n")
        watch.fence(printer)
    assert watch.texts("oom") == ["Killed 0", "Killed 1"]


def test_recording_limits_commands_and_aliases_apply_at_once(product, tmux, sandbox):
    printer, watch = Printer(tmux), product.watch()
    dashboard, spoken = Dashboard(product), sandbox / "spoken"
    watch.fence(printer)
    reconfigure(product, {"max_hits": 2, "aliases": {"hi": "hello"}, "tts_command": ["touch", str(spoken)]})
    printer.print('say "done"\n')
    wait_for(spoken.exists)
    watch.fence(printer)
    kept = product.request("hits")["hits"]
    assert len(kept) == 2
    assert [e["aliases"] for e in dashboard.events if e["type"] == "overview"][-1] == {"hi": "hello"}
    assert dashboard.count("looks_changed") == 1
    reconfigure(product, {"recording": False})
    watch.fence(printer)
    assert product.request("hits")["hits"] == kept


def test_a_profile_applies_at_once_and_outlives_a_broken_edit(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    profile = product.config.parent / "profiles/robin.yaml"
    profile.parent.mkdir()
    profile.write_text(text := ROBIN)
    printer.print("\x1b[H=====\nrobin> \n=====\n ready\x1b[2;8H")
    watch.wait_for_pane(printer.pane, agent="robin")
    profile.write_text(f"{text}nonsense: [")
    message = watch.wait_for_warning("the last good profiles are still in use")["message"]
    printer.print("\x1b[4;1H thinking\x1b[2;8H")
    watch.wait_for_pane(printer.pane, agent="robin", state="working")
    profile.write_text(text)
    watch.wait("warning_cleared", message=message)
    assert watch.pane(printer.pane)["agent"] == "robin"


class Faulty(Feature):
    async def start(self):
        raise RuntimeError("start")

    def config_changed(self, before):
        raise RuntimeError("reload")

    async def close(self):
        await asyncio.Event().wait()


class Witness(Feature):
    def __init__(self, engine):
        super().__init__(engine)
        self.calls = asyncio.Queue()

    async def start(self):
        self.calls.put_nowait("start")

    def config_changed(self, before):
        self.calls.put_nowait((before.settings.max_hits, self.config.settings.max_hits))

    async def close(self):
        self.calls.put_nowait("close")


async def test_a_feature_that_fails_or_hangs_stops_no_other(product, monkeypatch, caplog):
    product.paths.create()
    engine = build_engine(product.paths, load_config(product.config), False, EngineLock(product.paths))
    engine.add_features(Faulty(engine.context), witness := Witness(engine.context))
    running = asyncio.create_task(engine.run())
    assert await witness.calls.get() == "start"
    product.config.write_text(yaml.safe_dump({"tui": SILENT | {"max_hits": 7}}))
    assert await witness.calls.get() == (50_000, 7)
    monkeypatch.setattr(engine_module, "FEATURE_SECONDS", 1)
    engine.context.lifetime.stop()
    await running
    assert witness.calls.get_nowait() == "close"
    assert not product.paths.socket.exists()
    faults = [message for message in caplog.messages if message.endswith("Faulty failed")]
    assert faults == [f"{doing} Faulty failed" for doing in ("starting", "applying the config to", "closing")]
