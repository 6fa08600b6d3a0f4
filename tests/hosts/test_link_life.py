"""What becomes of a link, and of what is known of its host, as either end comes and goes."""

import contextlib
import re
import shlex
import signal
import time
from functools import partial
from unittest import mock

import psutil
import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE, Forward, OpenLink
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import EngineLeft
from tests.support.printer import Printer
from tests.support.stand_in_host import event, overview, pane, prompt, warning
from tests.support.subscriber import Subscriber
from tests.support.waiting import wait_for

HOUR = 3600


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def relink(hub, far):
    """Returns once the hub has taken in all that a new link describes."""
    ups = len(hub.of("host", state="up"))
    far.hang_up()
    hub.wait("host", count=ups + 1, state="up")
    hub.ask("status")


def test_what_is_known_of_a_host_follows_its_links_and_outlives_the_hub(product, tmux, stand_in):
    far = stand_in()
    far.clock_ahead = 7 * HOUR
    asked_at, asked_there = time.time() - 100, far.now - 100
    asking = [
        overview(),
        pane(state="blocked", since=asked_there, title="a secret plan"),
        prompt(time=asked_there),
    ]
    far.present = [*asking, warning("disk full", lasting=True), warning("no sound", lasting=True)]
    product.configure(tui={"hosts": {"build": far.settings | {"timeout": 600}}})
    hub = Subscriber(product)
    hub.wait_for_warning("build: no sound")
    waiting_since = hub.wait("prompt")["time"]
    assert waiting_since == pytest.approx(asked_at, abs=30)

    # The host's clock is set while the link is down, and one of its warnings is cleared.
    far.clock_ahead, far.present = -2 * HOUR, far.present[:-1]
    relink(hub, far)
    *lacks, disk, sound = hub.warnings("build")
    assert (disk, sound) == ("build: disk full", "build: no sound")
    assert len(lacks) == len(set(lacks)) and any("9.9, which lacks `link_reports`" in one for one in lacks)
    assert [one["message"] for one in hub.of("warning_cleared")] == ["build: no sound"]
    assert (len(hub.of("prompt")), hub.of("prompt_closed"), hub.of("prompt_changed")) == (1, [], [])
    assert [one["since"] for one in hub.of("pane", pane="%1@build")] == [waiting_since]
    assert Subscriber(product).warnings("build") == [*lacks, disk]
    far.send(event("warning_cleared", message="disk full"))
    hub.wait("warning_cleared", message="build: disk full")

    far.present = asking
    product.configure(tui={"hosts": {"build": far.settings | {"timeout": 700}}})
    hub.wait("host", count=3, state="up")
    assert [one["timeout"] for one in far.requests if one["request"] == "link"][-1] == 700
    assert (hub.of("pane", state="gone"), hub.of("host", removed=True), hub.of("prompt_closed")) == (
        [],
        [],
        [],
    )

    # tmux restarts there, and a new pane with the same id shows the same question.
    far.present = [overview("2-2"), pane(recording="2-2/%1", title="a secret plan"), prompt()]
    relink(hub, far)
    assert (len(hub.of("pane", state="gone")), len(hub.of("prompt_closed")), len(hub.of("prompt"))) == (
        1,
        1,
        2,
    )

    far.close()
    last_heard = hub.wait("host", count=3, state="down")["last_heard"]
    product.run("stop")
    assert not [path for path in product.paths.state.glob("store.db*") if b"secret plan" in path.read_bytes()]
    hub = Subscriber(product)
    down = hub.wait("host", state="down")
    assert (down["last_heard"], down["tmux_server"]) == (last_heard, "2-2")
    assert (hub.pane("%1@build")["name"], hub.of("prompt")) == ("job%1@build", [])

    product.configure(tui={"hosts": {"build": far.settings | {"socket": f"{far.path}.another"}}})
    hub.wait_for_pane("%1@build", state="gone")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_hung_command_does_not_outlive_the_hub(product, tmux, sandbox, ending):
    command = ["sh", "-c", f"sleep 600 & echo $$ $! >{sandbox}/new; mv {sandbox}/new {sandbox}/pids; wait"]
    product.configure(
        tui={"hosts": {"build": {"socket": f"{sandbox}/none", "command": command, "timeout": 600}}}
    )
    hub = Subscriber(product)
    engine = psutil.Process(hub.ask("status")["pid"])
    wait_for((sandbox / "pids").exists)
    started = [psutil.Process(int(pid)) for pid in (sandbox / "pids").read_text().split()]
    started += [wait_for(lambda: guard_of(engine, started[0].pid))]
    engine.send_signal(ending)
    wait_for(lambda: all(map(has_ended, started)))


def guard_of(engine, pid):
    children = psutil.process_iter(["ppid", "cmdline"])
    guards = (
        p for p in children if p.info["ppid"] == engine.pid and (p.info["cmdline"] or [])[-1:] == [str(pid)]
    )
    return next(guards, None)


def test_engines_with_one_config_skip_themselves_and_do_not_keep_each_other(product, tmux, far_host, sandbox):
    far = far_host()
    near, job = Printer(tmux), Printer(far.tmux, "me@box")
    hosts = {
        "home": {"socket": str(tmux.socket), "command": shlex.split(product.shell_command)[:-2]},
        "build": far.settings,
    }
    product.configure(tui={"hosts": hosts})
    far.configure(tui={"hosts": hosts})
    hub, other = Subscriber(product), Subscriber(far)
    name = hub.wait_for_pane(f"{job.pane}@build")["name"]
    other.wait_for_pane(f"{near.pane}@home")
    assert name == "me@box@build"

    job.print("FENCE-1.\n")
    near.print("FENCE-2.\n")
    for each in (hub, other):
        each.wait("hit", count=2)
    assert "FENCE-1." in hub.ask("read", target=name)["lines"]
    assert "FENCE-1." in other.ask("read", target="me@box")["lines"]
    assert "FENCE-2." in hub.ask("read", target="job@home")["lines"]
    for each, host in ((hub, "build"), (other, "home")):
        assert {one["host"] for one in each.of("host")} == {host}
        assert (len(each.of("hit")), len(each.ask("panes")["panes"]), each.of("warning")) == (2, 2, [])

    engines = [psutil.Process(each.ask("status")["pid"]) for each in (hub, other)]
    hub.close()
    other.close()
    wait_for(lambda: all(map(has_ended, engines)), timeout=60)


def test_a_real_engines_events_and_replies_are_all_read(product, tmux, far_host, sandbox):
    """The link runs through `tee`, and the hub also knows itself as a host over a command that hides that."""
    far = far_host()
    job, shell = Printer(far.tmux), far.tmux.new_session("sh")
    up, down = sandbox / "up", sandbox / "down"
    tapped = ["sh", "-c", f'tee {up} | "$@" | tee {down}', "-", *far.settings["command"]]
    itself = {"socket": f"{sandbox}/alias", "command": ["sh", "-c", f"exec {product.shell_command} bridge"]}
    product.configure(tui={"hosts": {"build": far.settings | {"command": tapped}, "me": itself}})
    far.fork_engine()
    hub = Subscriber(product)
    target = hub.wait_for_pane(f"{job.pane}@build")["pane"]
    wait_for(lambda: [host["host"] for host in hub.ask("hosts")["hosts"]] == ["build"], timeout=60)

    assert hub.ask("preview", target=target)["ok"]
    for number in range(5):  # more than travel unconfirmed
        job.print(f"\x1b[1mFENCE-{number}.\x1b[m\n")
        wait_for(lambda n=number: any(f"FENCE-{n}." in "".join(one["rows"]) for one in hub.of("preview")))
    found = hub.wait("hit")
    wait_for(lambda: any(target in one["panes"] for one in hub.of("activity")))
    far.tmux.type_line(shell, "read -p 'Go on? [y/n] ' x")
    hub.wait("prompt")
    requests = {
        "explain": {"target": target},
        "read": {"target": target},
        "last_reply": {"target": target},
        "changes": {"target": target},
        "find": {"targets": [target]},
        "rename": {"target": target, "name": "tests"},
        "context": {"recording": found["recording"], "line_number": found["line_number"]},
        "send": {"target": target, "text": "hello"},
        "queue": {},
        "wait": {"targets": [target], "pattern": "never"},
        "mute": {"target": target},
        "answer": {"target": f"{shell}@build", "choices": ["Yes"]},
    }
    for name, fields in requests.items():
        assert (reply := hub.ask(name, **fields))["ok"], reply
    hub.wait("prompt_closed")
    hub.wait("delivery", pane=target)
    assert hub.of("warning") == []

    assert max(map(len, (line for line in down.read_text().split("\n") if '"activity"' in line))) < 100

    far.tmux.kill()
    hub.wait_for_pane(target, state="gone")
    far.tmux.new_session("again")
    hub.wait_for_pane(target, name="again@build", muted=False)
    assert hub.of("host", host="build")[-1]["tmux_server"] in hub.pane(target)["recording"]

    def heartbeats(path):
        lines = path.read_bytes().splitlines(keepends=True)[-3:]
        return (
            len(lines) == 3
            and all(re.search(rb'"ping"|"ok": true, "clock"', line) for line in lines)
            and lines
        )

    # An idle link carries nothing but heartbeats, of which there are six a minute with the usual timeout.
    product.configure(tui={"hosts": {"build": far.settings | {"command": tapped, "timeout": 1}}})
    pings, pongs = (wait_for(partial(heartbeats, path), timeout=60) for path in (up, down))
    assert 2 * sum(map(len, pings + pongs)) < 800


def raw_hub(far, name="raw", timeout=600):
    opening = {"hub": name, "host": "build", "events": ["ready", "for_client"], "timeout": timeout}
    return Subscriber(far, ("link", opening), ("link_follow", {}))


def forward(hub, name, **fields):
    return hub.ask("forward", client=1, sent={"request": name, **fields}, deadline=time.time() + 600)


def test_the_far_end_spares_a_slow_hub_and_drops_a_silent_one(far_host):
    far = far_host()
    job, hub = Printer(far.tmux), raw_hub(far)
    there = Subscriber(far)
    assert forward(hub, "preview", target=job.pane)["ok"]
    for number in range(6):
        assert there.ask("preview", target=job.pane)["ok"]
        job.print(f"frame {number}\n")
        wait_for(lambda n=number: any(f"frame {n}" in "".join(one["rows"]) for one in there.of("preview")))
    hub.ask("ping")
    assert len(hub.of("for_client")) == 2
    hub.ask("link_confirm")
    assert "frame 5" in "".join(hub.wait("for_client", count=3)["event"]["rows"])

    twin = {"hub": "raw", "host": "twin", "events": [], "timeout": 600}
    assert "same tmux server as the host build" in there.ask("link", **twin)["error"]

    # This hub takes a pane's keyboard, and then says no more. It is dropped if it is late with that, too.
    silent = far.connect()
    silent.request("link", hub="silent", host="build", events=[], timeout=1)
    with contextlib.suppress(EngineLeft):
        sent = {"request": "type_through_start", "target": job.pane}
        silent.request("forward", client=1, sent=sent, deadline=time.time() + 600)
    assert list(silent.event_lines()) == []
    assert there.ask("type_through_start", target=job.pane)["ok"]


async def test_a_reply_too_large_for_the_link_is_refused_where_it_is_made():
    context, router, peer = mock.MagicMock(tasks=TaskSet()), Router(unknown=str), Peer()
    context.clients.handle = mock.AsyncMock(return_value={"lines": ["x" * LONGEST_LINK_MESSAGE]})
    Hubs(context).add_requests(router)
    await router.handle(peer, OpenLink(hub="a", host="build", events=[], timeout=600).to_wire())
    reading = Forward(client=1, sent={"request": "read"}, deadline=time.time() + 600)
    with pytest.raises(Refused, match="the reply is over 8 MiB"):
        await router.handle(peer, reading.to_wire())
    with pytest.raises(Refused, match="came too late"):
        await router.handle(peer, reading.replace(deadline=time.time() - 1).to_wire())
    assert context.clients.handle.await_count == 1
    await context.tasks.close()
