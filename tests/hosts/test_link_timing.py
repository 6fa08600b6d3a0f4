"""Heartbeats, backoff and clocks, on a clock that skips every pause, with a host played in memory."""

import asyncio
import json
import selectors
import time
from itertools import pairwise
from unittest import mock

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.hosts.hub.connection import HostConnection, HubSide
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link.clock import HostClock
from agentwire_tui.features.hosts.hub.link.lines import LinkLines
from agentwire_tui.features.hosts.hub.link.process import LinkProcess
from agentwire_tui.features.hosts.hub.link.requests import MOST_OPEN_REQUESTS, NotSent, ReplyLost
from agentwire_tui.protocol.link import OpenLink
from agentwire_tui.protocol.panes import InterruptAgent
from agentwire_tui.protocol.scripting import ReadPane
from agentwire_tui.protocol.server import MOST_UNREAD, Peer
from agentwire_tui.protocol.wire import encode

HOUR = 3600
NO_KEY = 255, "me@build: Permission denied (publickey).\n"
REFUSED = 255, "ssh: connect to host build port 22: Connection refused\n"


class Clock(selectors.DefaultSelector):
    awake, wall_offset = 0.0, 1.7e9

    def select(self, timeout=None):
        self.awake += timeout
        return []


class FarEnd:
    """Stands in for one `LinkProcess`."""

    takes_input, unsent = True, 0

    def __init__(self, world, exit=None):
        self.world, self.exit, self.output, self.is_silent = world, exit, asyncio.StreamReader(), False
        self.has_ended, self.requests = False, []
        if exit:
            self.output.feed_eof()
        elif world.greets:
            self.send({"type": "bridge"})

    def send(self, message):
        if not self.is_silent:
            self.output.feed_data(encode(message))

    def write(self, line):
        self.requests.append(request := json.loads(line))
        reply, name = {"type": "reply", "ref": request["ref"], "ok": True}, request["request"]
        if name == "link":
            capabilities = ["link_follow", "forward", "read"]
            self.send(
                reply
                | {"version": "0.9", "capabilities": capabilities, "clock": time.time()}
                | self.world.opening
            )
        elif name == "ping":
            self.send(reply | {"clock": time.time()})
        elif name == "link_follow" and self.world.gets_ready:
            self.send(reply)
            self.send({"type": "ready"})

    async def outcome(self, seconds=0):
        return self.exit or (0, "")

    async def end(self):
        self.has_ended = True


class World:
    """One host's connection. `exit` is how each ssh ends, or None if it logs in."""

    def __init__(self, clock):
        self.clock, self.exit, self.greets, self.gets_ready, self.opening = clock, None, True, True, {}
        self.has_master, self.preparation_fails = False, False
        self.ends, self.logins, self.faults, self.states = [], [], [], []
        events = EventBus()
        events.emitted.subscribe(lambda event: self.states.append(event.get("state")))
        self.host = Host("build", HostSettings(ssh=("build",)), events)

    async def connect(self):
        def on_message(host, message):
            host.set_state("up")

        hub = HubSide(
            id="hub",
            event_types=[],
            prepare=self._prepare,
            on_message=on_message,
            on_unlinked=lambda host: None,
            on_fault=self.faults.append,
            unread_by_clients=lambda waited: 0,
            tmux=mock.Mock(run=mock.AsyncMock(return_value="")),
        )
        self.task = asyncio.create_task(HostConnection(self.host, hub).run())
        await asyncio.sleep(0.1)
        return self.host

    async def start_process(self, command):
        if "-Ocheck" in command.arguments:
            return FarEnd(self, (0 if self.has_master else 255, ""))
        is_shared = "-oControlPath=none" not in command.arguments and self.has_master
        self.logins += [] if is_shared else [time.monotonic()]
        self.ends.append(FarEnd(self, None if is_shared else self.exit))
        return self.ends[-1]

    async def _prepare(self, host):
        if self.preparation_fails:
            raise KeyError("a bug")


def on_virtual_clock(scenario):
    def test(monkeypatch):
        monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
        clock = Clock()
        world = World(clock)
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: clock.awake)
            patch.setattr(time, "time", lambda: clock.awake + clock.wall_offset)
            patch.setattr(LinkProcess, "start", world.start_process)
            with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(clock)) as runner:
                runner.run(scenario(world))
        assert not world.faults

    return test


@on_virtual_clock
async def test_a_silent_host_is_down_after_its_timeout_and_then_linked_again(world):
    host = await world.connect()
    await asyncio.sleep(60.5)
    assert [request["request"] for request in world.ends[0].requests].count("ping") == 6
    world.ends[0].is_silent, heard = True, time.time()
    asked = asyncio.create_task(host.forward(ReadPane(target="job")))
    await asyncio.sleep(19)
    assert host.is_up
    world.exit = REFUSED
    with pytest.raises(ReplyLost, match="may or may not"):
        await asked
    assert (host.state, host.reason) == ("down", "it has not answered for 20 s")
    assert time.time() - heard < 22 and world.ends[0].has_ended
    await asyncio.sleep(100)
    assert host.event()["last_heard"] == pytest.approx(heard, abs=1)
    world.exit = None
    await asyncio.sleep(30)
    assert host.is_up


@on_virtual_clock
async def test_a_large_reply_on_a_slow_link_is_a_sign_of_life(world):
    host = await world.connect()
    far, far.is_silent = world.ends[0], True
    asked = asyncio.create_task(host.forward(ReadPane(target="job")))
    await asyncio.sleep(1)
    reply = encode(
        {"type": "reply", "ref": far.requests[-1]["ref"], "ok": True, "reply": {"lines": ["slow"]}}
    )
    for start in range(0, len(reply), 3):
        await asyncio.sleep(15)
        far.output.feed_data(reply[start : start + 3])
    assert await asked == {"lines": ["slow"]}
    assert world.states == ["up"]


@on_virtual_clock
async def test_a_hub_that_stood_still_or_slept_does_not_misjudge_and_soon_links_again(world):
    host = await world.connect()
    world.clock.awake += HOUR
    await asyncio.sleep(30)
    world.clock.wall_offset += HOUR
    await asyncio.sleep(30)
    assert world.states == ["up"]

    world.ends[0].is_silent = True
    world.clock.wall_offset += HOUR
    await asyncio.sleep(8)
    assert world.states == ["up", "down", "up"]

    world.exit = REFUSED
    world.ends[-1].output.feed_eof()
    await asyncio.sleep(300)
    logins = len(world.logins)
    while len(world.logins) == logins:
        await asyncio.sleep(1)
    world.exit = None
    world.clock.wall_offset += HOUR
    await asyncio.sleep(2)
    assert host.is_up


@on_virtual_clock
async def test_a_host_that_hangs_while_connecting_holds_nothing_for_long(world):
    world.greets = False
    host = await world.connect()
    with pytest.raises(NotSent, match="has not answered for 20 s"):
        await host.forward(ReadPane(target="job"))
    assert time.monotonic() < 22
    world.greets, world.gets_ready = True, False
    await asyncio.sleep(25)
    assert [far.has_ended for far in world.ends] == [True, False]
    world.gets_ready = True
    await asyncio.sleep(330)
    assert host.is_up


@on_virtual_clock
async def test_retries_slow_down_and_a_request_cuts_the_wait_short(world):
    world.exit = REFUSED
    host = await world.connect()
    await asyncio.sleep(300)
    pauses = [later - earlier for earlier, later in pairwise(world.logins)]
    assert pauses[0] <= 0.5 and all(24 <= pause <= 30 for pause in pauses[12:]) and pauses[12:]
    assert host.state == "down" and "Connection refused" in host.reason
    world.exit = None
    with pytest.raises(NotSent):
        await host.forward(ReadPane(target="job"))
    await asyncio.sleep(0.1)
    assert host.is_up


@on_virtual_clock
async def test_a_refused_key_never_makes_five_logins_in_ten_minutes(world):
    world.exit = NO_KEY
    host = await world.connect()
    for _ in range(300):
        await asyncio.sleep(10)
        host.retry_soon()
        world.clock.wall_offset += HOUR
    assert (host.state, len(world.logins)) == ("attention", 3)
    for _ in range(300):
        await asyncio.sleep(10)
        host.retry_soon(is_asked_by_user=True)
    assert len(world.logins) > 10
    assert all(fifth - first >= 600 for first, fifth in zip(world.logins, world.logins[4:], strict=False))

    await asyncio.sleep(600)
    world.has_master = True  # the user has logged in with a second factor
    host.retry_soon(is_asked_by_user=True)
    await asyncio.sleep(0.1)
    assert host.is_up


@on_virtual_clock
async def test_an_older_engine_says_what_to_do_and_a_bug_ends_only_one_link(world):
    world.opening = {"ok": False, "error": "this engine (0.2.0) has no request 'link'"}
    host = await world.connect()
    assert host.state == "attention" and "run `agentwire-tui stop` there" in host.reason

    world.opening, world.preparation_fails = {}, True
    host.retry_soon(is_asked_by_user=True)
    await asyncio.sleep(0.1)
    assert host.state == "down" and world.faults.pop() and world.ends[-1].has_ended
    world.preparation_fails = False
    await asyncio.sleep(1)
    assert host.is_up


@on_virtual_clock
async def test_a_connection_that_is_cancelled_just_as_its_link_ends_stays_ended(world):
    for turns in range(12):
        await world.connect()
        world.ends[-1].output.feed_eof()
        for _ in range(turns):
            await asyncio.sleep(0)
        world.task.cancel()
        await asyncio.sleep(60)
        assert world.task.cancelled() and world.host.link is None
        assert all(far.has_ended for far in world.ends)


@on_virtual_clock
async def test_requests_that_a_living_host_ignores_are_bounded_and_end(world):
    host = await world.connect()
    with pytest.raises(Refused, match=r"build has agentwire-tui 0\.9, which lacks `interrupt`"):
        await host.forward(InterruptAgent(target="job"))
    asked = [host.forward(ReadPane(target="job")) for _ in range(MOST_OPEN_REQUESTS + 1)]
    outcomes = await asyncio.gather(*asked, return_exceptions=True)
    assert list(map(type, outcomes)) == [ReplyLost] * MOST_OPEN_REQUESTS + [NotSent]
    assert world.states == ["up"]


@on_virtual_clock
async def test_a_prompt_keeps_its_age_when_either_clock_is_set(world):
    clock, moves = HostClock(), []
    clock.ours_was_set.subscribe(moves.append)
    clock.compare(time.time(), time.time() + 5 * HOUR)
    asked_there = time.time() + 5 * HOUR - 60

    def age():
        return time.time() - clock.beginning(asked_there)

    assert age() == 60
    clock.compare(time.time() - 30, time.time() + 5 * HOUR - 29)  # a slow reply contradicts nothing
    assert clock.ahead == 5 * HOUR
    clock.compare(time.time(), time.time() - 2 * HOUR)
    assert (age(), clock.ahead, moves) == (60, -2 * HOUR, [])
    world.clock.wall_offset -= HOUR
    clock.compare(time.time(), time.time() - HOUR)
    assert (age(), moves) == (60, [-HOUR])
    world.clock.wall_offset += HOUR  # a sleep, which both clocks have counted
    clock.compare(time.time(), time.time() - HOUR)
    assert (age(), moves) == (60 + HOUR, [-HOUR])
    assert clock.beginning(time.time() + 9 * HOUR) == time.time()


@on_virtual_clock
async def test_a_flood_waits_for_a_client_that_is_behind_and_a_quiet_host_does_not(world):
    unread, taken = MOST_UNREAD // 2, {"flood": 0, "quiet": 0}

    async def take(name, count):
        output = asyncio.StreamReader()
        output.feed_data((b"x" * 999 + b"\n") * count)
        output.feed_eof()
        async for _ in LinkLines(output, lambda waited: unread).read():
            taken[name] += 1

    flood = asyncio.create_task(take("flood", 2000))
    await take("quiet", 100)
    await asyncio.sleep(30)
    assert taken["quiet"] == 100 and 0 < taken["flood"] < 300
    unread = 0
    await flood
    assert taken["flood"] == 2000


class Recorder(Peer):
    def __init__(self):
        self.sent = []

    def send_encoded(self, line):
        self.sent.append(json.loads(line))


@on_virtual_clock
async def test_the_far_end_tells_of_its_clock_and_judges_silence_only_while_it_runs(world):
    peer = Recorder()
    hub = LinkedHub(peer, OpenLink(hub="a", host="build", events=["activity", "clock_was_set"], timeout=20))
    silence = asyncio.create_task(hub.wait_for_silence())
    world.clock.wall_offset -= HOUR
    hub.send({"type": "activity", "time": time.time(), "panes": {"%1": 5, "%1@further": 6}})
    assert [(one["type"], one.get("seconds"), one.get("panes")) for one in peer.sent] == [
        ("clock_was_set", -HOUR, None),
        ("activity", None, {"%1": 5}),
    ]
    await asyncio.sleep(30)
    world.clock.awake += HOUR
    await asyncio.sleep(0.1)
    hub.was_heard = True
    await asyncio.sleep(39)
    assert not silence.done()
    await asyncio.sleep(3)
    assert silence.done()
