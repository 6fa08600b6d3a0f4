import re
from pathlib import Path

import pytest

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.profile_values import BUNDLED_FOLDER
from agentwire_tui.agents.screen_state import read_screen
from tests.agents.screens import recorded, screen_of

MANUAL = Path(__file__).parents[2] / "docs/reference/profiles.md"


def load(folder, content):
    (folder / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_profiles(folder)


def test_a_missing_folder_gives_the_bundled_profiles(tmp_path):
    profiles, problems = load_profiles(tmp_path / "none")
    bundled = sorted(file.stem for file in BUNDLED_FOLDER.glob("*.yaml"))
    assert ([profile.agent for profile in profiles], problems) == (bundled, []) and "claude" in bundled


def test_an_override_changes_only_its_keys(tmp_path):
    text = "\ufeffagent: claude\r\ninterrupt_key: C-c\r\nworking:\r\n  footer: shortcuts\r\n"
    profiles, problems = load(tmp_path, text)
    screen_state = read_screen(profiles, recorded("claude-idle-120x40"), None)
    assert (problems, screen_state.state, screen_state.profile.interrupt_key) == ([], "working", "C-c")
    assert screen_state.profile.working.line.search("✶ Thinking…")


@pytest.mark.parametrize(("word", "value"), [("Yes", True), ("on", True), ("'true'", True), ("OFF", False)])
def test_a_flag_may_be_any_of_yamls_words(tmp_path, word, value):
    profiles, problems = load(tmp_path, f"agent: codex\ntranscript:\n  late_sign: {word}\n")
    codex = next(profile for profile in profiles if profile.agent == "codex")
    assert (problems, codex.transcript.late_sign) == ([], value)


def test_the_manuals_example_adds_an_agent(tmp_path):
    profiles, problems = load(tmp_path, re.search(r"(?s)```yaml\n(.*?)```", MANUAL.read_text())[1])
    idle = read_screen(profiles, screen_of("Hello\n\n=====\nrobin> fix it\n=====\n ready"), None)
    assert (problems, idle.agent, idle.state, idle.draft) == ([], "robin", "idle", "fix it")
    asking = screen_of("=====\n Run this?\n make test\n\n > 1. Yes\n   2. No\n\n Enter to choose")
    dialog = read_screen(profiles, asking, idle).dialog
    assert (dialog.question, dialog.detail, len(dialog.options)) == ("Run this?", "make test", 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "agent: claude\ninterupt_key: C-c",
            ":2: unknown key 'interupt_key'.*did you mean 'interrupt_key'",
        ),
        ("agent: codex\nworking:\n  lines: x", ":3: working: unknown key 'lines'.*did you mean 'line'"),
        ("agent: codex\nworking:\n  line: '('", ":3: working: line is not a valid regex"),
        ("agent: codex\nworking:\n  line: '(a{9999}){9999}'", ":3: .*too large"),
        ("agent: codex\nworking:\n  line: [a-z]", ":3: .*single quotes"),
        ("agent: codex\ninterrupt_key: rm -rf", ":2: interrupt_key must be a tmux key"),
        (
            "agent: codex\ndialogs:\n- {kind: plans, body: x}",
            ":3: dialogs: kind cannot be 'plans'.*did you mean 'plan'",
        ),
        ("agent: codex\ndialogs: none", ":2: dialogs must be a list"),
        ("agent: codex\ninput_box: {gap: far}", ":2: input_box: gap must be a number"),
        ("agent: robin", ":1: a profile needs a way to know its agent"),
        ("agent: codex\n\tworking: 1", ":2: "),
        ("- a list", ":1: the file must hold a map"),
        ("", ": a profile needs the key 'agent'"),
        (b"agent: codex\n\xff", ":2: .*not UTF-8"),
    ],
)
def test_a_bad_file_is_skipped_with_its_line_and_cause(tmp_path, content, message):
    profiles, problems = load(tmp_path, content)
    assert profiles == load_profiles(None)[0]
    assert len(problems) == 1
    assert re.search(f"mine.yaml{message}", problems[0])


def test_a_slow_pattern_is_switched_off_and_named(tmp_path):
    profiles, _ = load(tmp_path, "agent: claude\nworking:\n  title: '(a|aa)+$'")
    screen_state = read_screen(profiles, recorded("claude-idle-120x40", title="a" * 200 + "b"), None)
    assert screen_state.state == "idle"
    assert screen_state.profile.timed_out() == [f"{tmp_path}/mine.yaml:3"]


def test_a_layout_whose_condition_was_too_slow_gives_no_exact_command(tmp_path):
    layout = "{when: 'never drawn', opening: '^$', prompt: '^  \\$ (?P<text>.*)', line: '^  (?P<text>.*)'}"
    profiles, problems = load(tmp_path, f"agent: codex\ncommands:\n  layouts: [{layout}]")
    [condition] = (each.commands.layouts[0].when for each in profiles if each.agent == "codex")
    condition._compiled, condition.timed_out = None, True
    command = read_screen(profiles, recorded("codex-shell-120x40"), None).dialog.command
    assert not problems and command.exact is None
