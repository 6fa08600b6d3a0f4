"""The user's triggers apply on every host, and each action happens once, on the right machine."""

import itertools
import json
import os
import shlex
import sqlite3
from contextlib import closing, suppress
from functools import partial

import pytest

from tests.support.stand_in_host import event, hit
from tests.support.tapped_link import TappedLink
from tests.support.waiting import wait_for

_probes = itertools.count()


class Notes:
    """A file to which scripts and speech append a line: the home folder of who ran it, and the text."""

    def __init__(self, sandbox):
        self._path = sandbox / "notes"
        self._path.touch()
        self.command = ["sh", "-c", f'echo "$HOME $*" >>{self._path}', "-"]

    def script(self, *templates):
        return {"action": "script", "command": [*self.command, *templates]}

    def by(self, machine):
        lines = (line.split(" ", 1) for line in self._path.read_text().split("\n")[:-1])
        return sorted(text for home, text in lines if home == str(machine.sandbox / "home"))

    def wait(self, machine, text):
        wait_for(lambda: text in self.by(machine), 60, self._path.read_text)


class Keyboard:
    """A pane that prints what a test gives it, and reads lines as a program at its prompt does."""

    def __init__(self, tmux, session="job"):
        self._tmux, self._lines = tmux, tmux.socket.with_name(f"{session}.lines")
        self._lines.touch()
        script = f'while printf "> "; read -r line; do echo "$line" >>{self._lines}; done'
        self.pane = tmux.new_session(session, shlex.join(["sh", "-c", script]))
        tmux.wait_for_screen(self.pane, ">")
        self._terminal = tmux.show(self.pane, "#{pane_tty}")

    @property
    def lines(self):
        return self._lines.read_text().split("\n")[:-1]

    def print(self, text):
        terminal = os.open(self._terminal, os.O_WRONLY | os.O_NOCTTY)
        os.write(terminal, f"\n{text}> ".encode())
        os.close(terminal)

    def wait(self, line):
        wait_for(lambda: line in self.lines, 60, lambda: self._tmux.screen(self.pane))


@pytest.fixture
def notes(sandbox):
    return Notes(sandbox)


def keys(text, **more):
    return {"action": "send_keys", "keys": text, **more}


def linked(product, far, *printers, count=1):
    far.fork_engine()
    watch = product.watch()
    watch.wait("host", count, 60, state="up")
    product.request("stay")
    for printer in printers:
        watch.wait_for_pane(f"{printer.pane}@build")
    return watch


def await_live_hit(watch, text):
    """A stall of the machine can make a hit late, and then some of its actions are rightly left out."""
    if watch.wait("hit", text=text, timeout=60).get("late"):
        pytest.skip("the machine has stalled while a hit was on its way")


def stop_hub(product, far):
    """Stops it until the host has heard so. A stopping engine gives its goodbye only a moment."""
    for _ in range(3):
        product.run("stop")
        with suppress(AssertionError):
            return wait_for(lambda: knows_of_stop(far))
        linked(product, far)
    pytest.fail("the host has not heard of the stop")


def knows_of_stop(far):
    with closing(sqlite3.connect(f"file:{far.paths.store}?mode=ro", uri=True, timeout=60)) as store:
        hubs = store.execute("SELECT value FROM kept WHERE key LIKE 'known_hub/%'").fetchall()
    return any(json.loads(hub)["is_stopped"] for (hub,) in hubs)


def await_trigger(watch, job, word):
    """Prints the word until the host has a trigger for it."""

    def has_fired():
        job.print(f"{word} {next(_probes)}\n")
        watch.fence(job)
        return watch.of("hit", trigger=word)

    wait_for(has_fired, 60, watch.describe)


def test_a_hubs_triggers_run_on_a_host_which_learns_no_secret(product, tmux, far_host, notes):
    far = far_host()
    near, job, other = Keyboard(tmux, "near"), Keyboard(far.tmux), Keyboard(far.tmux, "other")
    link = TappedLink(far)
    variables = {"greeting": "hello", "token": "HIDDEN-variable"}
    tui = {
        "hosts": {"build": link.settings},
        "variables": variables,
        "tts_command": [*notes.command, "spoke"],
    }
    long_text = [keys("x" * 10_000, delay="1h")]  # together, they fit in no single request
    triggers = {
        "deploy": {
            "pattern": r"deploy (\w+)",
            "examples": {"match": ["deploy HIDDEN_example"]},
            "action": [
                {"action": "set", "variable": "app", "value": "{0}"},
                keys("{@greeting} {@app}"),
                notes.script("ran", "{@app}", "{name}", "{@token}"),
                {"action": "tts", "template": "{0} in {session}"},
            ],
        },
        "post": {
            "pattern": "never printed",
            "action": [
                {"action": "webhook", "url": "http://127.0.0.1:9/HIDDEN", "headers": {"Key": "HIDDEN"}},
                {"action": "channel", "template": "HIDDEN {@token}"},
            ],
        },
        "folder": {"pattern": "where", "folders": ["~/src"], **notes.script("in", "{folder}")},
        "only_here": {"pattern": "HIDDEN pattern", "hosts": ["local"], **notes.script("only here")},
        "only_there": {"pattern": "only there", "hosts": ["B*"], "action": "log"},
        "across": {"pattern": r"across (\w+)", **keys("came {0}", target="near@local")},
        "over": {"pattern": r"over (\w+)", **keys("went {0}", target="other@build")},
        "later": {"pattern": "do it later", **keys("too late", target="other@build", delay="1h")},
        "beside": {"pattern": r"beside (\w+)", **keys("stayed {0} {@app}", target="other")},
        "arm": {"pattern": "arm it", "hosts": ["local"], "action": "enable", "trigger": ["armed"]},
        "armed": {"pattern": r"armed \d+", "enabled": False, "action": "log"},
        "tick": {"every": 1, "action": "log"},
        "pulse": {"every": 1, "hosts": ["build"], "sessions": ["other"], "action": "log"},
        "quiet": {"event": "silent", "after": 1, "sessions": ["other"], "action": "log"},
        "same_name": {"pattern": r"ours \d", **notes.script("ours", "{match}")},
        **{f"many_{n}": {"pattern": f"many {n}$", "action": long_text} for n in range(120)},
    }
    product.configure(tui, **triggers)
    far.configure(same_name={"pattern": r"theirs \d", **notes.script("theirs", "{match}")})
    (far.sandbox / "home/src").mkdir()
    files = far.config.read_bytes()
    watch = linked(product, far, job, other)
    watch.wait_for_pane(near.pane)

    job.print("deploy shop\nHIDDEN pattern\nonly there\nours 1\ntheirs 2\nwhere\nmany 119\narmed 0\n")
    near.print("only there\n")
    await_live_hit(watch, "deploy shop")
    job.wait("hello shop")
    job.print("across one\nbeside two\n")
    await_live_hit(watch, "across one")
    near.wait("came one")
    other.wait("stayed two shop")
    near.print("do it later\nover three\n")
    other.wait("went three")
    watch.wait("keystroke", keys="went three", pane=f"{other.pane}@build")
    typed = {(f"{job.pane}@build", "hello shop"), (near.pane, "came one")}
    wait_for(lambda: typed <= {(k["pane"], k["keys"]) for k in product.request("keystrokes")["keystrokes"]})
    assert [each["pane"] for each in watch.of("hit", trigger="only_there")] == [f"{job.pane}@build"]
    assert (watch.texts("same_name"), watch.texts("many_119")) == (["ours 1", "theirs 2"], ["many 119"])
    assert not watch.texts("armed") and not watch.texts("folder") and not watch.texts("only_here")

    shell = far.tmux.new_session("sh", f"cd {far.sandbox}/home/src; exec sh")
    folder = watch.wait_for_pane(f"{shell}@build", folder=str((far.sandbox / "home/src").resolve()))["folder"]
    far.tmux.type_line(shell, "echo whe''re")
    ours = [
        "ours ours 1",
        f"in build:{folder}",
        "ran shop job@build HIDDEN-variable",
        "spoke shop in job@build",
    ]
    for text in ours:
        notes.wait(product, text)
    notes.wait(far, "theirs theirs 2")

    near.print("arm it\n")
    await_trigger(watch, job, "armed")
    assert product.request("variables", target="job@build")["values"] == variables | {"app": "shop"}
    fields = {"pattern": r"try (\w+)", "action": [keys("tried {0}"), notes.script("HIDDEN trial", "{pane}")]}
    outcomes = product.request("try_trigger", fields=fields, line="try it", target="job@build")["outcomes"]
    assert [outcome["ok"] for outcome in outcomes] == [True, True]
    job.wait("tried it")

    product.request("mute", trigger="later")
    product.request("mute", trigger="deploy")
    product.configure(tui, **triggers, added=r"added \d+")
    await_trigger(watch, job, "added")
    job.print("deploy muted\nbeside last\n")
    other.wait("stayed last shop")
    assert watch.wait("hit", text="deploy muted")["muted"]
    assert (job.lines, near.lines) == (["hello shop", "tried it"], ["came one"])
    assert notes.by(product) == sorted([*ours, f"HIDDEN trial {job.pane}@build"])
    assert notes.by(far) == ["theirs theirs 2"]
    forwarded = [request["sent"] for request in link.requests("forward")]
    delayed = next(sent["id"] for sent in forwarded if sent.get("delay"))
    assert {"request": "link_trigger_call_off", "id": delayed} in forwarded
    watch.wait("hit", trigger="quiet", pane=f"{other.pane}@build")
    watch.wait("hit", count=2, trigger="pulse", pane=f"{other.pane}@build")
    watch.wait("hit", trigger="tick", pane="")
    assert not [each for each in far.request("hits", limit=10_000)["hits"] if each["trigger"] == "tick"]
    assert "HIDDEN" not in link.to_host
    assert "deploy" not in json.dumps(far.request("triggers")) and far.config.read_bytes() == files


def test_triggers_and_pauses_hold_while_the_link_is_down(product, tmux, far_host, notes):
    far = far_host()
    near, job = Keyboard(tmux, "near"), Keyboard(far.tmux)
    copied = {"pattern": r"copy (\w+)", "action": [keys("copied {0}"), notes.script("copy", "{0}")]}
    actions = [keys("typed {0}"), notes.script("ran", "{0}"), "tts", keys("third {0}", target="near@local")]
    tui = {"hosts": {"build": far.settings}, "tts_command": [*notes.command, "spoke"]}
    product.configure(tui, go={"pattern": r"go (\w+)", "action": actions}, copied=copied)
    far.configure(copied=copied)
    watch = linked(product, far, job)
    job.print("copy linked\n")
    job.wait("copied linked")
    notes.wait(product, "copy linked")

    def restart_host():
        far.run("stop")
        far.fork_engine()
        there = far.watch()
        there.wait_for_pane(job.pane)
        there.fence(job)
        return there

    def relink():
        count = len(watch.of("host", state="up"))
        far.mend_link()
        product.request("hosts")
        watch.wait("host", count + 1, 60, state="up")

    def cut():
        count = len(watch.of("host", state="down"))
        far.cut_link()
        watch.wait("host", count + 1, state="down")

    cut()
    there = restart_host()
    job.print("go alone\n")
    job.wait("typed alone")
    job.print("copy alone\n")
    job.wait("copied alone")
    assert product.request("typing", mode="paused")["unreached"] == ["build"]
    relink()
    assert watch.wait("hit", text="go alone")["late"]
    notes.wait(product, "ran alone")
    watch.wait_for_warning("came late, so it may no longer fit near@local")
    assert "unreached" not in product.request("typing")
    assert far.request("typing", mode="resume")["mode"] == "paused"

    cut()
    there = restart_host()
    job.print("copy paused\n")
    there.wait("keystroke", keys="copied paused", outcome="paused")
    far.request("typing", mode="paused")
    relink()
    wait_for(lambda: product.request("typing", mode="resume").get("off_on_hosts") == ["build"])
    assert far.request("typing", mode="resume")["mode"] == "on"

    stop_hub(product, far)
    job.print("go stopped\ncopy stopped\n")
    job.wait("copied stopped")
    there.wait("hit", text="go stopped")
    watch = linked(product, far, job)
    job.print("go again\n")
    await_live_hit(watch, "go again")
    job.wait("typed again")
    near.wait("third again")
    ours = ["copy linked", "ran again", "ran alone", "ran stopped", "spoke again"]
    theirs = ["copy alone", "copy paused", "copy stopped"]
    for machine, texts in ((product, ours), (far, theirs)):
        for text in texts:
            notes.wait(machine, text)
        assert [text for text in notes.by(machine) if "while" not in text] == texts
    assert job.lines == ["copied linked", "typed alone", "copied alone", "copied stopped", "typed again"]
    assert near.lines == ["third again"]


def test_one_config_file_and_two_hubs_double_nothing(product, tmux, far_host, notes):
    far, desktop = far_host(), far_host("desktop")
    job = Keyboard(far.tmux)
    far.config.unlink()
    far.config.symlink_to(product.config)
    tui = {"hosts": {"build": far.settings}, "tts_command": [*notes.command, "spoke"]}
    typing = {"pattern": r"go (\w+)", **keys("typed {0}"), "hosts": ["build"]}
    triggers = {"go": typing, "only_here": {"pattern": "go ", "hosts": ["local"], "action": "log"}}
    product.configure(tui, **triggers)
    desktop.configure({"hosts": tui["hosts"]}, go=typing)
    watch, second = linked(product, far, job), linked(desktop, far, job)

    job.print('go once\nsay "hello"\n')
    await_live_hit(watch, 'say "hello"')
    job.wait("typed once")
    notes.wait(product, "spoke hello")
    for version in range(3):
        counted = {"pattern": rf"line (\d+)(?#{version})", **notes.script("line", "{0}")}
        product.configure(tui, **triggers, counted=counted, **{f"edit{version}": rf"edit{version} \d+"})
        if version == 0:
            await_trigger(watch, job, "edit0")

        def has_arrived():
            job.print(f"line {next(numbers)}\nedit{version} 0\n")  # noqa: B023
            watch.fence(job)
            return watch.texts(f"edit{version}")  # noqa: B023

        numbers = itertools.count(len(watch.texts("counted")))
        wait_for(has_arrived, 60, watch.describe)
    lines = [f"line {number}" for number in range(next(numbers))]
    assert watch.texts("counted") == lines
    for line in lines:
        notes.wait(product, line)
    job.print("go last\n")
    job.wait("typed last")
    second.wait("hit", text="go last")
    watch.fence(job)
    assert watch.texts("go") == second.texts("go") == ["go once", "go last"]
    assert (job.lines, watch.texts("only_here")) == (["typed once", "typed last"], [])
    assert (notes.by(product), notes.by(far)) == (sorted([*lines, "spoke hello"]), [])


def test_a_hub_acts_only_for_what_it_has_sent_and_keeps_far_text_as_text(product, tmux, stand_in, notes):
    host, near = stand_in(), Keyboard(tmux, "near")
    replies = {
        "link_lead": {"leads": True},
        "link_own_triggers": {"triggers": []},
        "link_triggers": {},
        "link_reports": {"waiting": 0},
        "link_taken": {},
    }
    host.capabilities += replies
    host.answers |= {name: partial(host.reply, **fields) for name, fields in replies.items()}
    script = notes.script("{trigger}", "{0}", "{pane}")
    product.configure(
        {"hosts": {"build": host.settings, "self": {"socket": str(tmux.socket)}}},
        sent={"pattern": r"sent (\S+)", **script},
        muted={"pattern": "muted", **script},
        standby={"pattern": "standby", "enabled": False, **script},
        only_here={"pattern": r"here (\w+)", "hosts": ["self"], **script},
        switch={"pattern": "switch", "action": "enable", "trigger": ["standby"]},
    )
    watch = product.watch()
    watch.wait("host", state="up", timeout=60)
    product.request("mute", trigger="muted")
    last = {each.get("document", each["request"]): each for each in host.requests}
    ids = {each["name"]: each["id"] for each in json.loads(last["triggers"]["text"])["triggers"]}
    assert "only_here" not in ids
    hits = [
        hit(trigger="only_here"),
        hit(trigger="only_here", trigger_id=""),
        hit(trigger="sent"),
        hit(trigger="muted", trigger_id=ids["muted"]),
        hit(trigger="standby", trigger_id=ids["standby"]),
        hit(trigger_id=ids["sent"], text="sent a", groups=["not one word"]),
        hit(trigger_id=ids["sent"], text="sent $(id);", groups=["$(id);"], named={"pane": near.pane}),
    ]
    envelope = {
        "stream": last["link_reports"]["stream"],
        "run": "a",
        "recording": "1-1/%1",
        "may_store": True,
    }
    host.send(*(event("report", **envelope, number=n, event=each) for n, each in enumerate(hits, 1)))
    notes.wait(product, "sent $(id); %1@build")
    watch.wait(
        "warning", message="build has sent a hit of sent that its pattern cannot give, which was refused"
    )
    watch.wait_for_pane(near.pane)
    near.print("here too\n")
    notes.wait(product, f"only_here too {near.pane}")
    assert len(notes.by(product)) == 2
