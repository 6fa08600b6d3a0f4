"""The new keys as the config reads them, and as the preview shows them."""

import json

import pytest

from agentwire_tui.actions.preview import preview_all
from agentwire_tui.actions.table import ACTION_KEYS, ACTIONS
from agentwire_tui.config.load import load_config
from agentwire_tui.triggers.durations import parse_duration
from agentwire_tui.triggers.keys import TRIGGER_KEYS
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Examples
from agentwire_tui.triggers.templates import MatchOrigin


@pytest.fixture
def load(sandbox):
    def load(trigger, room=None):
        (sandbox / "config.yaml").write_text(f"triggers:\n  t: {trigger}\n")
        (sandbox / "rooms.json").write_text(json.dumps({"shop": {"triggers": {"t": room}}} if room else {}))
        return load_config(sandbox / "config.yaml")

    return load


def test_the_actions_that_share_a_key_read_it_in_one_way():
    for action in ACTIONS.values():
        for key in action.declared_keys():
            shared = ACTION_KEYS[key.form.name]
            assert (key.read, key.form.template) == (shared.read, shared.form.template), action.kind
    assert not ACTION_KEYS.keys() & {"action", "examples", *(key.name for key in TRIGGER_KEYS)}


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        ("2M", 120),
        ("1h 30m", 5400),
        (" 2 minutes ", 120),
        ("250ms", 0.25),
        ("2x", None),
        ("-1m", None),
        ("1m 5", None),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ("{pattern: x, every: 5}", "has both pattern and every"),
        ("{event: finshed}", "did you mean 'finished'"),
        ("{event: silent}", "needs after"),
        ("{every: 0.1}", "from 1 s"),
        ("{every: soon}", "such as 2m"),
        ("{event: died, action: popup}", "needs a pattern"),
        ("{pattern: x, action: webhook}", "needs the key url"),
        ("{pattern: x, action: set, variable: a b}", "is not a name"),
        ("{pattern: x, action: notify, body: {a: b}}", "must be text for notify"),
        ("{pattern: x, action: [{action: tts, delay: -1}]}", "tts: delay must be"),
        ("{pattern: x, action: webhook, url: 'http://a/', body: {text: {0}}}", "in quotes"),
        ('{pattern: x, action: webhook, url: "http://a/", headers: {A: "secret\\nB: c"}}', "does not allow"),
        *(
            (f"{{pattern: x, action: webhook, url: '{url}'}}", cause)
            for url, cause in [
                ("{0}", "must start with http"),
                ("file:///secret", "must start with http"),
                ("http://a:secret/", "invalid host or port"),
                ("https://{0}/secret", "in its host"),
                ("https://secret.example{0}", "in its host"),
                ("https://secret@a:80{0}/", "in its host"),
            ]
        ),
    ],
)
def test_a_trigger_that_cannot_work_is_skipped_with_its_cause(load, trigger, cause):
    config = load(trigger)
    [message] = map(str, config.problems)
    assert "config.yaml:2: trigger t: " in message
    assert cause in message
    assert "secret" not in message
    assert all(each.builtin for each in config.triggers)


def test_a_room_cannot_break_a_trigger(load):
    config = load("{event: Blocked, after: 2m}", {"action": "script"})
    assert "needs the key command; this entry is ignored" in str(*config.problems)
    assert config.triggers_for("shop") == config.triggers
    assert (config.triggers[-1].event, config.triggers[-1].after) == ("blocked", 120)


def test_bad_examples_cost_only_themselves(load):
    config = load("{pattern: x, examples: {Match: x, no-match: [[y]]}}")
    assert len(config.problems) == 1
    assert config.triggers[-1].examples == Examples(("x",))


def test_the_preview_shows_what_would_run(load):
    config = load("""
      pattern: 'built (?P<line>\\S+)'
      action:
        - {action: set, variable: last}
        - {action: tts, template: '{@last} in {room}', delay: 2m}
        - {action: send_keys, keys: "open {0}\\n"}
        - {action: webhook, url: 'http://a/{0}', body: {a: {b: '{line} {trigger}'}}, headers: {Key: secret}}
        - {action: channel, channel: All}
    """)
    assert config.problems == []
    matcher, scene = Matcher(config.triggers, print), MatchOrigin("shop", "%1", "shop:0.0")
    assert len({config.triggers[-1]}) == 1
    assert [each.rows for each in preview_all(matcher.find('built a/"b')[0], scene)] == [
        [("sets", "{@last} everywhere"), ("to", 'a/"b')],
        [("says", 'a/"b in shop'), ("after", "2 minutes")],
        [("types", 'open a/"b ⏎'), ("into", "shop:0.0")],
        [("POST", "http://a/a%2F%22b"), ("header", "Key: …"), ("JSON", r'{"a": {"b": "a/\"b t"}}')],
        [("posts", 'a/"b'), ("to", "every channel")],
    ]
    assert "another path" in preview_all(matcher.find("built ..")[0], scene)[3].refused


@pytest.mark.parametrize("keys", ["token: short", "origins: '*'", "host: example", "port: 0", "enabeld: no"])
def test_a_fault_keeps_the_portal_shut(sandbox, keys):
    (sandbox / "config.yaml").write_text(f"tui:\n  portal:\n    {keys}\n")
    config = load_config(sandbox / "config.yaml")
    assert "config.yaml:3: tui.portal: " in str(*config.problems)
    assert not config.settings.portal.enabled


@pytest.mark.parametrize(
    "keys",
    [
        "action: [broadcast, tts], data: {0}",
        "action: [{action: broadcast, type: , data: [a]}, tts]",
        "channel: general, timeout: 0, action: [log, tts]",
    ],
)
def test_a_bad_value_that_an_action_can_do_without_leaves_the_trigger_running(load, keys):
    config = load(f"{{pattern: x, {keys}}}")
    assert config.problems
    assert (config.triggers[-1].name, config.triggers[-1].actions[-1].kind) == ("t", "tts")
