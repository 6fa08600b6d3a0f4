import json
from dataclasses import replace

import pytest

from agentwire_tui.actions.kinds.log import LogAction
from agentwire_tui.actions.kinds.sound import SoundAction
from agentwire_tui.actions.kinds.tts import SpeakAction
from agentwire_tui.config.builtins import ASK_QUESTION, BUILTINS, SAY_COMMAND
from agentwire_tui.triggers.model import Trigger


def names(triggers):
    return [trigger.name for trigger in triggers if not trigger.builtin]


def test_every_key(load):
    config = load(r"""
        server: {port: 8765}
        triggers:
          plain: {pattern: 007, template: yes}
          full:
            Pattern: 'Applied (?P<n>\d+)'
            mode: Persistent
            on: BOTH
            enabled: Off
            sessions: api-*
            cooldown: 1.5
            template: '{n} done'
            action: [TTS, {action: sound, sound: Error}]
    """)
    actions = (SpeakAction(template="{n} done"), SoundAction(sound="error"))
    assert config.problems == []
    assert config.triggers == (
        *BUILTINS,
        Trigger("plain", "007", actions=(SpeakAction(template="yes"),)),
        Trigger("full", r"Applied (?P<n>\d+)", "persistent", "both", actions, False, ("api-*",), 1.5),
    )


@pytest.mark.parametrize(
    ("lines", "line", "cause", "runs"),
    [
        (["pattern: '('"], 3, "pattern is invalid: missing )", False),
        (["action: log"], 2, "has no pattern", False),
        (["just text"], 2, "must be a map", False),
        (["pattern: ''"], 3, "is empty", False),
        (["pattern: #123"], 3, "# starts a comment", False),
        (["pattern: [abc]"], 3, "starts with [ in quotes", False),
        (["pattern: x", "template: {n}"], 4, "starts with { in quotes", False),
        (["pattern: x", "enabled: maybe"], 4, "must be true or false, not 'maybe'", False),
        (["pattern: x", "cooldown: nan"], 4, "must be a number", False),
        (["pattern: x", "action: [{sound: done}]"], 4, "no action key", False),
        ([r"pattern: bug #\d+"], 3, "is read as a comment", True),
        ([r'pattern: "\bx"'], 3, "backspace", True),
        (["pattern: |", "  x"], 3, "ends with a line break", True),
        (["pattern: x", "pattern: y"], 4, "already set on line 3", True),
        (["pattern: x", "tempalte: y"], 4, "did you mean 'template'?", True),
        (["pattern: x", "mode: persistant"], 4, "did you mean 'persistent'?", True),
        (["pattern: x", "sound: fanfare"], 4, "expected one of: success", True),
        (["pattern: x", "on: both"], 4, "without mode: persistent", True),
        (["pattern: (x)", "body: '{1}'"], 4, "no such group", True),
    ],
)
def test_a_fault_names_its_line_and_spares_the_other_triggers(load, messages, lines, line, cause, runs):
    config = load(
        "triggers:\n  bad:\n" + "".join(f"    {text}\n" for text in lines) + "  good: {pattern: ok}"
    )
    [message] = messages(config)
    assert message.startswith(f"config.yaml:{line}: trigger bad: ")
    assert cause in message
    assert (config.problems[0].trigger, config.problems[0].fatal) == ("bad", False)
    assert names(config.triggers) == ["bad"] * runs + ["good"]


@pytest.mark.parametrize(("action", "cause"), [("notfy", "did you mean 'notify'")])
def test_an_action_that_cannot_run_still_lists_the_hit(load, messages, action, cause):
    config = load(f"triggers: {{a: {{pattern: x, action: {action}}}}}")
    assert [cause in message for message in messages(config)] == [True]
    assert config.triggers[-1].actions == (LogAction(),)


def test_built_ins_can_be_changed_but_never_lost(load):
    config = load("""
        triggers:
          Say_Command: {enabled: no, action: log}
          ask_question: {pattern: '(', mode: transient}
    """)
    assert config.triggers == (replace(SAY_COMMAND, enabled=False, actions=(LogAction(),)), ASK_QUESTION)
    assert len(config.problems) == 2
    assert config.triggers_for("any") == (ASK_QUESTION,)


def test_rooms_override_key_by_key(load):
    rooms = {
        "shop": {"voice": "ada", "triggers": {"migrated": {"enabled": False}, "oom": {"pattern": "😀/"}}},
        "shop/v1.2": {"triggers": {"migrated": {"template": "hi"}}},
        "shop@box": {"triggers": {"api_only": {"sessions": []}}},
    }
    config = load(
        "triggers: {migrated: {pattern: Applied, action: log}, api_only: {pattern: x, sessions: ['api*']}}",
        json.dumps(rooms, indent=2),
    )
    assert config.problems == []
    assert config.triggers_for("shop")[2:] == (Trigger("oom", "😀/", actions=(SpeakAction(),)),)
    assert config.triggers_for("shop/v1_2")[2:] == (Trigger("migrated", "Applied", actions=(LogAction(),)),)
    assert (
        names(config.triggers_for("shop@box"))
        == names(config.triggers_for("api-2"))
        == ["migrated", "api_only"]
    )
    assert names(config.triggers_for("shop-2")) == ["migrated"]
    assert names(config.all_triggers) == ["migrated", "api_only", "oom"]


def test_faults_in_rooms_name_their_line_once(load, messages):
    config = load(
        "triggers:\n  broken: {pattern: '['}\n  fine: {pattern: x, mode: odd}",
        """
        {"shop": {"triggers": {
        \t"broken": {"enabled": false},
        \t"fine": {"pattern": "("},
        \t"stray": {"enabled": false}
        }}}
        """,
    )
    paths = [message.split(": ")[0] for message in messages(config)]
    assert paths == ["config.yaml:2", "config.yaml:3", "rooms.json:3", "rooms.json:4"]
    assert config.triggers_for("shop")[2:] == (Trigger("fine", "x", actions=(SpeakAction(),)),)


def test_anchors_share_keys(load):
    config = load("""
        quiet: &quiet {action: log, cooldown: 5}
        triggers:
          a: {<<: *quiet, pattern: x, cooldown: 1}
    """)
    assert config.problems == []
    assert config.triggers[-1] == Trigger("a", "x", actions=(LogAction(),), cooldown=1)


@pytest.mark.parametrize(
    ("keys", "runs"),
    [
        ("action: send_keys, keys: go, session: api", False),
        ("action: send_keys, keys: go, enabeld: false", False),
        ("action: [log, {action: send_keys, keys: go, taget: api}]", False),
        ("action: answer, choice: deny, if_comand: rm", False),
        ("action: send_keys, keys: go, dry_run: true", False),
        ("action: send_keys, keys: go, description: mine", True),
        ("action: log, session: api", True),
    ],
)
def test_a_trigger_that_types_does_not_run_without_a_misspelt_limit(load, keys, runs):
    config = load(f"triggers: {{t: {{pattern: x, {keys}}}}}")
    assert config.triggers[-1].name == "t"
    assert config.triggers[-1].enabled == runs
    assert any("switched off" in problem.cause for problem in config.problems) != runs


def test_a_room_with_a_bad_switch_does_not_fall_back_on_typing(load):
    rooms = '{"api": {"triggers": {"t": {"enabled": "flase"}}}}'
    config = load("triggers: {t: {pattern: x, action: send_keys, keys: go}}", rooms)
    runs = [any(trigger.name == "t" for trigger in config.triggers_for(room)) for room in ("api", "web")]
    assert runs == [False, True]
