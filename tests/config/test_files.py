import copy
import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.config.load import load_config
from agentwire_tui.config.settings import EDITORS_AND_PAGERS, IgnoreSettings, RecordingSettings, Settings
from agentwire_tui.text.aliases import AliasExpander

EXAMPLE = Path(__file__).parents[2] / "config.example.yaml"
ROOMS = '{"café": {"triggers": {"oom": {"pattern": "tué"}}}}'
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def test_no_file_is_needed_unless_it_was_named(sandbox):
    config = load_config(sandbox / "none.yaml")
    assert (config.triggers, config.settings, config.problems) == (BUILTINS, Settings(), [])
    assert config.profiles_folder == sandbox / "profiles"
    assert [problem.fatal for problem in load_config(sandbox / "none.yaml", must_exist=True).problems] == [
        True
    ]


def test_the_example_is_valid_and_silent():
    config = load_config(EXAMPLE, must_exist=True)
    assert config.problems == []
    kinds = {action.kind for trigger in config.triggers_for("prod-1") for action in trigger.actions}
    assert kinds == {"log", "notify", "popup"}
    aliases, variables = config.settings.aliases, config.settings.variables
    assert config.settings == Settings(speak_questions=False, aliases=aliases, variables=variables)
    assert AliasExpander(aliases, variables).expand("/review a.py").startswith("Review a.py for bugs")


def test_a_very_long_path_is_named_by_its_ends(load):
    [problem] = map(str, load(f"rooms: {{file: first{'9' * 5000}last.json}}").problems)
    assert "/first999" in problem
    assert problem.endswith("999last.json: cannot be read: File name too long")
    assert len(problem) < 1000


def test_files_saved_on_windows_load_the_same(load):
    plain = load(EXAMPLE.read_bytes(), ROOMS)
    saved = [text.replace("\n", "\r\n").encode("utf-8-sig") for text in (EXAMPLE.read_text(), ROOMS + "\n")]
    assert load(*saved) == plain
    assert plain.triggers_for("café")[-1].pattern == "tué"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('triggers:\n  a: {pattern: "\\d"}', "config.yaml:2: invalid YAML: found unknown escape"),
        ("triggers:\n\ta: 1", "use spaces, not tabs"),
        ("triggers:\n  a:\n    template: {n} done", "in single quotes"),
        ("a: 1\nb: \x1b", "config.yaml:2: holds the control character 0x1b"),
        ("a: 1\nb: é".encode("latin-1"), "config.yaml:2: is not UTF-8"),
        ("- a", "must hold a map"),
        ("a: &a [*a]", "refers to itself"),
        (BOMB, "aliases are expanded"),
        ("[" * 1000, "nested too deeply"),
        ("#" * 1_100_000, "limit of 1 MB"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_broken_file_is_explained_and_the_rooms_still_load(load, messages, content, message):
    config = load(content, ROOMS)
    assert [message in text for text in messages(config)] == [True]
    assert config.problems[0].fatal
    assert [trigger.name for trigger in config.triggers_for("café")] == ["say_command", "ask_question", "oom"]


def test_broken_rooms_leave_the_global_triggers(load, messages):
    config = load("triggers: {a: {pattern: x}}", '{\n"a": "\\d"}')
    assert messages(config)[0].startswith("rooms.json:2: invalid JSON")
    assert config.triggers[-1].name == "a"


@pytest.mark.parametrize("make", [Path.mkdir, os.mkfifo, lambda path: path.symlink_to(path)])
def test_something_that_is_not_a_file(sandbox, make):
    make(sandbox / "config.yaml")
    assert [problem.fatal for problem in load_config(sandbox / "config.yaml").problems] == [True]


def test_the_rooms_file_can_be_moved(load, sandbox):
    (sandbox / "home/other.json").write_text(ROOMS, encoding="utf-8")
    for path in ("~/other.json", "home/other.json"):
        assert list(load(f"rooms: {{file: {path}, theirs: 1}}").rooms) == ["café"]


def test_settings(load):
    config = load("""
        TUI:
          ignore: {sessions: [scratch-*, 7], commands: []}
          recording: {enabled: no, max-mb: 1.5, exclude: 'api:0.1'}
          max_hits: '1_000'
          tts_command: say -v "Bad News"
          sound_command: [play, -v, 2]
          notify_command:
          auto_popup: off
    """)
    assert config.problems == []
    assert config.settings == Settings(
        ignore=IgnoreSettings(sessions=("scratch-*", "7"), commands=()),
        recording=RecordingSettings(enabled=False, max_mb=1.5, exclude=("api:0.1",)),
        max_hits=1000,
        tts_command=("say", "-v", "Bad News"),
        sound_command=("play", "-v", "2"),
        auto_popup=False,
    )
    assert config.settings.recording.max_bytes == 1_572_864


def test_a_plain_ignore_list_names_sessions_and_more_commands(load):
    expected = Settings(ignore=IgnoreSettings(("htop",), (*EDITORS_AND_PAGERS, "htop")))
    assert load("tui: {ignore: [htop]}").settings == expected


def test_a_bad_setting_keeps_its_default(load, messages):
    config = load("""
        tui:
          max_hit: 5
          recording: {max_mb: lots}
          tts_command: say "
    """)
    assert config.settings == Settings()
    assert messages(config) == [
        "config.yaml:2: tui: unknown key 'max_hit'; did you mean 'max_hits'?",
        "config.yaml:3: tui.recording: max_mb must be a number from 1 to 1000000, not 'lots'",
        "config.yaml:4: tui: tts_command is not a valid command line: no closing quotation",
    ]


def test_the_environment_overrides_the_file(load, messages, monkeypatch):
    monkeypatch.setenv("AGENTWIRE_TRIGGERS__BUILD__ENABLED", "false")
    monkeypatch.setenv("AGENTWIRE_TUI__IGNORE__SESSIONS", "a, b")
    monkeypatch.setenv("AGENTWIRE_TUI__AUTO_POPUP", "perhaps")
    monkeypatch.setenv("AGENTWIRE_SERVER__PORT", "1")
    config = load("triggers: {Build: &shared {pattern: x}, twin: *shared}")
    assert [(t.name, t.enabled) for t in config.triggers[2:]] == [("Build", False), ("twin", True)]
    assert config.settings.ignore.sessions == ("a", "b")
    assert [message.split(": ")[0] for message in messages(config)] == ["$AGENTWIRE_TUI__AUTO_POPUP"]


@pytest.mark.parametrize(
    ("path", "value", "written"),
    [
        ("tui.chat.prompts", "always", "always"),
        ("triggers.t.prompts", "question, plan", "[question, plan]"),
        ("triggers.t.action", "log,sound", "[log, sound]"),
        ("tui.variables.hosts", "a,b", "'a,b'"),
        ("tui.aliases.ignore", "Skip it, please", "'Skip it, please'"),
        ("tui.keys.answer", "a,f5", "[a, f5]"),
        ("tui.ignore", "a,b", "[a, b]"),
        ("tui.ignore.commands", "", "[]"),
        ("tui.tts_command", "say -v a,b", "[say, -v, 'a,b']"),
        ("tui.ttsr.repeat_gap", "3", "3"),
    ],
)
def test_a_variable_takes_its_type_from_the_setting(load, monkeypatch, path, value, written):
    def outcome(tree):
        config = load(yaml.safe_dump(tree))
        assert config.problems == []
        remaps = [remap[:2] for remap in config.settings.remaps]
        return replace(config.settings, remaps=()), remaps, config.triggers

    tree = branch = {"triggers": {"t": {"event": "blocked", "action": "log"}}}
    without = copy.deepcopy(tree)
    *sections, key = path.split(".")
    for section in sections:
        branch = branch.setdefault(section, {})
    branch[key] = yaml.safe_load(written)
    from_file = outcome(tree)
    assert from_file != outcome(without)
    monkeypatch.setenv("AGENTWIRE_" + path.upper().replace(".", "__"), value)
    assert outcome(without) == from_file


_DAMAGE = [*"{}[]:,-#&*!|>'\"\\%?~\n\t\0 ", "<<: ", "null", '"\\0"', '"\\UFFFFFFFF"', "!!binary ", "---\n"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(_DAMAGE)), max_size=3))
def test_damaged_files_never_raise(load, edits):
    texts = [
        "rooms:\n  file: rooms.json\ntui:\n  ignore: [a]\n  recording: {max_mb: 1}\n  tts_command: say\n"
        "triggers:\n  a:\n    pattern: (x)\n    body: '{0}'\n    action: [log, {action: sound}]\n",
        ROOMS,
    ]
    for position, length, damage in edits:
        texts = [t[: position % len(t)] + damage + t[position % len(t) + length :] for t in texts]
    config = load(*(text.encode() for text in texts))
    assert [trigger.name for trigger in config.triggers[:2]] == ["say_command", "ask_question"]
    assert all(str(problem).isprintable() for problem in config.problems)


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("trigers: {}", ["unknown key 'trigers'; did you mean 'triggers'?"]),
        ("Trigger: {}", ["unknown key 'Trigger'; did you mean 'triggers'?"]),
        ("tiu: {max_hits: 9}", ["unknown key 'tiu'; did you mean 'tui'?"]),
        ("tui:\ndry_run: false", ["dry_run does not belong here; put it under tui:"]),
        ("{_triggers: {}, triggers_old: {}, tts: {}, ui: {}, portal: {}}", []),
    ],
)
def test_a_top_key_that_was_meant_for_us_is_not_taken_for_agentwires(load, text, causes):
    assert [problem.cause for problem in load(text).problems] == causes


@pytest.mark.parametrize(
    ("text", "is_dry_run"),
    [
        ("tui: {dryrun: true}", True),
        ("tui: {dry run: yes}", True),
        ("tui: {dry_rum: ture, dry_run: false}", True),
        ("tui:\ndry_run: true", True),
        ("dryRun: true", True),
        ("tiu: {dry_run: true}", True),
        ("tui: {dryrun: false}", False),
        ("tui: {dry_run: false, auto_popop: true}", False),
        ("portal: {dry_run: true}", False),
    ],
)
def test_a_misspelt_or_misplaced_dry_run_lets_nothing_be_typed(load, text, is_dry_run):
    config = load(text)
    assert config.settings.dry_run == is_dry_run
    assert any("is in a dry run" in problem.cause for problem in config.problems) == is_dry_run
