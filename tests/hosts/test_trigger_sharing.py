"""What a host is sent of a config, and how it combines that with its own. No engine runs here."""

import json

import pytest
import yaml

from agentwire_tui.config.load import load_config
from agentwire_tui.delivery.loop_breaker import LoopBreaker
from agentwire_tui.features.automation import diagnosis
from agentwire_tui.features.hosts.far.known_hubs import KnownHub
from agentwire_tui.features.hosts.far.triggers.combining import CombinedTriggers, HubTriggers
from agentwire_tui.features.hosts.far.triggers.received import read_triggers
from agentwire_tui.features.hosts.hub.triggers.splitting import HostShare
from agentwire_tui.features.hosts.trigger_digests import trigger_digests
from agentwire_tui.triggers.text_origin import LINE_KINDS, TextOrigin

HOSTS = {"build": {"socket_name": "build"}, "other": {"socket_name": "other"}}
POST = {"pattern": "x", "action": "webhook", "url": "http://127.0.0.1:9/secret"}


@pytest.fixture
def config(tmp_path):
    def write(machine, rooms=None, variables=None, **triggers):
        (folder := tmp_path / machine).mkdir(exist_ok=True)
        tui = {"hosts": HOSTS, "variables": variables or {}}
        (folder / "config.yaml").write_text(yaml.safe_dump({"triggers": triggers, "tui": tui}))
        rooms = {room: {"triggers": overrides} for room, overrides in (rooms or {}).items()}
        (folder / "rooms.json").write_text(json.dumps(rooms))
        loaded = load_config(folder / "config.yaml")
        assert not [problem for problem in loaded.problems if problem.blocking]
        return loaded

    return write


def document(hub, far=None):
    theirs = trigger_digests(far) if far else {}
    copies = {version: each for version, each in trigger_digests(hub).items() if theirs.get(version) == each}
    return HostShare(hub, "build", "id").document(copies)


def source(hub, far, name="laptop", is_linked=True, is_stopped=False):
    link = object() if is_linked else None
    known = KnownHub(name, name, "build", "lasting", is_stopped=is_stopped, link=link)
    return HubTriggers(known, read_triggers(json.dumps(document(hub, far))), link)


def running(far, *sources, session="job", name="t"):
    """Returns each running version of a trigger, with who acts on its hits."""
    combined = CombinedTriggers(far, far.local_triggers, trigger_digests(far), sources)
    found = (each for each in combined.triggers.in_session(session, True) if each.name.split()[0] == name)
    return [
        (each.name, [claim.source.hub.name for claim in combined.owners_of(each, session).acting] or "itself")
        for each in found
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"pattern": r"(?i)a\b\n.", "mode": "block", "in": ["prose"], "cooldown": 0.25, "action": "log"},
        {"pattern": "a", "mode": "persistent", "on": "both", "action": "popup", "windows": ["w*"]},
        {"event": "blocked", "after": "2m", "if_command": "ls", "action": "answer", "choice": "allow"},
        {"event": "blocked", "prompts": ["question"], "agents": ["*"], "action": "send_keys"},
        {"every": "365d", "sessions": ["s"], "folders": ["~/a", "b"], "action": "send_keys", "keys": " {{a"},
        {
            "pattern": "a",
            "action": [{"action": "send_keys", "delay": 1.5}, {"action": "disable", "trigger": "t"}],
        },
    ],
)
def test_a_trigger_that_only_acts_there_arrives_unchanged(config, fields):
    hub = config("hub", t=fields)
    assert read_triggers(json.dumps(document(hub))).versions[None, "t"].trigger == hub.triggers[-1]


@pytest.mark.parametrize(
    "action",
    [
        POST,
        {"action": "tts"},
        {"action": "set", "variable": "v"},
        {"action": "send_keys", "target": "a@other"},
    ],
)
def test_a_trigger_sees_the_same_text_without_the_hubs_actions(config, action):
    hub = config("hub", t={"pattern": "x", **action})
    sent = read_triggers(json.dumps(document(hub))).versions[None, "t"].trigger
    origins = [TextOrigin(source, kind) for kind in LINE_KINDS for source in ("screen", "session")]
    assert list(map(sent.sees, origins)) == list(map(hub.triggers[-1].sees, origins))
    assert not any(each.runs for each in sent.actions)


def test_only_the_variables_that_are_typed_there_are_sent(config):
    actions = [
        {"action": "set", "variable": "typed", "value": "{@source}"},
        {"action": "set", "variable": "posted", "value": "secret {@third}"},
        {"action": "send_keys", "keys": "{@typed}"},
        {"action": "send_keys", "keys": "secret {@third}", "target": "a@local"},
    ]
    variables = {"source": "1", "third": "secret", "unused": "secret"}
    sent = document(config("hub", variables=variables, t={"pattern": "x", "action": actions}))
    assert sent["variables"] == {"source": "1"} and "secret" not in json.dumps(sent)


def test_nothing_that_is_sent_depends_on_a_secret(config):
    assert document(config("hub", t=POST)) == document(config("hub", t=POST | {"url": "http://127.0.0.1:9/"}))


@pytest.mark.parametrize(
    "change",
    [{"novel": 1}, {"mode": "novel"}, {"pattern": "("}, {"action": [{"action": "script", "command": "ls"}]}],
)
def test_a_trigger_that_cannot_be_read_is_skipped_alone(config, change):
    sent = document(config("hub", t=POST, u=POST))
    next(each for each in sent["triggers"] if each["name"] == "t")["fields"] |= change
    received = read_triggers(json.dumps(sent))
    assert received.versions[None, "t"].trigger is None and received.versions[None, "u"].trigger
    assert len(received.problems) == 1 and "trigger t is skipped" in received.problems[0]


def test_a_copy_runs_once_and_another_definition_runs_too(config):
    hub, copy = config("hub", t=POST), config("far", t=POST | {"examples": {"match": ["x"]}})
    assert running(copy, source(hub, copy)) == [("t", ["laptop"])]
    assert running(copy, source(hub, copy, is_linked=False)) == [("t", "itself")]
    other = config("far", t=POST | {"url": "http://127.0.0.1:9/other"})
    assert running(other, source(hub, other)) == [("t", "itself"), ("t (laptop)", ["laptop"])]


def test_two_hubs_share_a_trigger_only_if_it_is_the_same_there(config):
    far, hub = config("far"), config("hub", t=POST)
    assert running(far, source(hub, far), source(hub, far, "desk")) == [("t", ["laptop", "desk"])]
    desk = source(config("desk", t=POST | {"pattern": "y"}), far, "desk")
    assert running(far, source(hub, far), desk) == [("t", ["laptop"]), ("t (desk)", ["desk"])]


def test_a_room_can_switch_a_trigger_off_or_keep_it_off_a_host(config):
    rooms = {"off": {"t": {"enabled": False}}, "near": {"t": {"hosts": ["local"]}}, "a.b": {"u": POST}}
    far = config("far")
    hub = source(config("hub", rooms, t=POST), far)
    assert [bool(running(far, hub, session=each)) for each in ("job", "off", "near")] == [True, False, False]
    assert running(far, hub, session="a_b", name="u") and not running(far, hub, name="u")


def test_an_untouched_built_in_gives_way_to_the_hubs(config):
    far, name = config("far"), "say_command"
    assert running(far, source(config("hub", say_command={"enabled": False}), far), name=name) == []
    changed = config("hub", say_command={"action": "notify"})
    assert running(far, source(changed, far), name=name) == [(name, ["laptop"])]


def test_two_readings_of_one_file_never_both_run(config):
    old, new = config("same", t=POST, gone=POST), config("same", t=POST | {"pattern": "y"}, fresh=POST)
    for hub, far in ((old, new), (new, old)):
        assert running(far, source(hub, far)) == [("t", ["laptop"])]
        assert running(far, source(hub, far, is_linked=False)) == [("t", "itself")]
        assert sum(len(running(far, source(hub, far), name=name)) for name in ("gone", "fresh")) == 1


def test_a_timer_for_no_pane_is_left_to_the_hub_until_that_is_stopped(config):
    timers = {"t": {"every": 5, "action": "log"}, "u": {"every": 5, "action": "log", "hosts": ["build"]}}
    hub, bare, copy = config("hub", **timers), config("far"), config("copy", **timers)

    def left_to_hub(far, **state):
        return CombinedTriggers(
            far, far.local_triggers, trigger_digests(far), [source(hub, far, **state)]
        ).triggers.hubs_timers

    assert left_to_hub(bare) == left_to_hub(copy, is_linked=False) == {"t"}
    assert left_to_hub(bare, is_linked=False, is_stopped=True) == {"t"}
    assert left_to_hub(copy, is_linked=False, is_stopped=True) == set()


@pytest.mark.parametrize("reply_seconds", [0.5, 5, 25])
def test_a_loop_between_two_hosts_is_stopped(reply_seconds):
    now, key = 0.0, ("trigger:t", "far")
    here, there = LoopBreaker(lambda: now), LoopBreaker(lambda: now)
    for breaker in [here, there] * 30:
        if breaker.note_hit(key, "again", "again", is_far=True):
            return
        while breaker.is_paused(key):
            now += 0.5
        breaker.note_typed(key, "go on")
        now += reply_seconds
    pytest.fail("it has gone on for 30 rounds")


def test_a_busy_trigger_of_another_host_is_not_stopped():
    now, key = 0.0, ("trigger:t", "far")
    breaker = LoopBreaker(lambda: now)
    for _ in range(300):
        assert not breaker.note_hit(key, "again", "again", is_far=True)
        if not breaker.is_paused(key):
            breaker.note_typed(key, "go on")
        now += 20


def test_check_notes_a_glob_that_fits_no_host(config):
    hub = config("hub", t=POST | {"hosts": ["LOCAL", "b*", "biuld"]}, u=POST | {"hosts": ["build"]})
    (note,) = diagnosis.check(None, hub)
    assert "'biuld' in hosts fits no host; there are: local, build, other" in str(note).replace('"', "'")
    assert [each.name for each in hub.triggers_for("job")][2:] == ["t"]
