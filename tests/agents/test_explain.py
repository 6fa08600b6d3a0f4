"""An explanation names the evidence, the key, the pattern and the row."""

import re
from dataclasses import replace

import pytest

from agentwire_tui.agents.explain.reasons import explain_screen
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import read_screen
from tests.agents.screens import PROFILES, recorded, screen_of
from tests.support.made_up_secrets import leaks, made_up
from tests.support.recorded_frames import last_screen
from tests.support.replay import label, sample

ROBIN = """agent: robin
hints: {command: robin}
input_box:
  opening: '^=='
  prompt: '^robin> ?'
  closing: '^--'
  footer: '^ '
menus: {top: '^==', cursor: '>', footer: 'Enter'}
dialogs:
  - {kind: trust, body: 'Trust', options: 'Trust'}
  - {kind: permission, body: 'Run this', footer: 'to choose'}
"""
ASKS = "==\n Run this?\n\n > 1. Yes\n   2. No\n\n Enter to choose"


def explain(screen, profiles=PROFILES, script=""):
    return explain_screen(profiles, screen, read_screen(profiles, screen, None, script), script)


def has(lines, pattern):
    return any(re.search(pattern, line) for line in lines)


@pytest.mark.parametrize("name", sample("shell", "working", "idle"))
def test_each_agents_state_and_dialog_have_evidence(name):
    expected = label(name)
    why = explain(replace(last_screen(name), command=expected["command"]), script=expected.get("script", ""))
    assert why.agent.startswith(f"{expected['agent']}: by its " if expected["agent"] else "none: ")
    if expected["prompt"]:
        by_profile = r"^(dialogs\[\d+\]\.body|menus\.\w+) matches row \d+, .*\(bundled \w+\.yaml:\d+: "
        assert has(why.dialog_evidence, by_profile if expected["agent"] else "^in rows .* general reader")
    elif expected["state"] == "working":
        assert has(
            why.state_evidence, r"^working\.\w+ matches (row|the title)|reader finds (?!an input)|has gone"
        )
    else:
        assert has(why.state_evidence, r"matches row \d+|an input box .* at row \d+")


@pytest.mark.parametrize("profile", PROFILES, ids=lambda profile: profile.agent)
def test_each_profile_says_which_of_its_keys_a_foreign_screen_fails(profile):
    screen = screen_of("Settings\n\n  Theme  dark\n")
    why = explain_screen(PROFILES, screen, read_screen(PROFILES, screen, None), "", expected=profile.agent)
    box, dialog = sorted(why.failures, key=lambda failure: failure.is_of_dialog)
    assert (why.closest, "input_box" in box.text, "menus." in dialog.text) == (profile.agent, True, True)


def test_a_pattern_is_cited_with_its_file_key_and_row():
    why = explain(recorded("claude-idle-120x40", command="claude"))
    assert why.agent == "claude: by its process, title, banner, marks and input box"
    assert has(why.agent_evidence, r'^hints.banner matches row \d, ".*Claude Code v.*claude.yaml:\d+: Claude')
    assert why.closest is None


@pytest.mark.parametrize(
    ("shown", "failure"),
    [
        ("==\nwren> \n--", r"input_box.prompt matches no row \(.*robin.yaml:5: \^robin> \?\)"),
        ("~~\nrobin> \n--", r'input_box.opening does not match row 1, "~~" \(.*:4: '),
        ("==\nrobin> \n~~", r'input_box.closing does not match row 3, "~~"'),
        ("==\nrobin> \n--\n ok\nready", r'input_box.footer does not match row 5, "ready"'),
        (ASKS.replace("Run this", "May I"), r"dialogs\[1\].body does not match .*May I.*:11: Run this"),
        (ASKS.replace("to choose", "picks"), r'dialogs\[1\].footer does not match row 7, " Enter picks"'),
        (ASKS.replace("Enter to", "Press to"), r"menus.footer finds no key hints"),
        (ASKS.replace("==", "~~"), r"the options fit dialogs\[1\], but menus.top finds no row"),
        (ASKS.replace(">", "*"), r'no list of options with one menus.cursor, ">"'),
    ],
)
def test_an_unknown_screen_names_the_closest_profile_and_the_key_that_failed(tmp_path, shown, failure):
    (tmp_path / "robin.yaml").write_text(ROBIN)
    why = explain(screen_of(shown, command="robin", cursor=(0, 20)), load_profiles(tmp_path)[0])
    assert why.closest == "robin"
    assert re.search(failure, why.failures[0].text), why.failures


def test_a_tie_and_a_shared_shape_are_named(tmp_path):
    for name in ("lark", "wren"):
        (tmp_path / f"{name}.yaml").write_text(ROBIN.replace("agent: robin", f"agent: {name}"))
    assert "lark and wren fit equally" in explain(screen_of(ASKS), load_profiles(tmp_path)[0]).agent
    why = explain(screen_of(f"{'─' * 20}\n› \n{'─' * 20}\n ready", command="ssh"))
    assert has(why.agent_evidence, "the input box of codex fits, but others draw the like")


def test_a_plain_screen_has_no_closest_profile():
    assert explain(screen_of("compiling\ndone\n", command="make")).closest is None


def test_a_cited_row_shows_no_secret():
    key = made_up("sk-ant-api03-<u40>")
    why = explain(recorded("claude-idle-120x40", ("❯\xa0", f"❯\xa0use {key}"), title=f"✳ {key}"))
    assert has(why.state_evidence, r"use \[REDACTED\]") and not leaks([key], str(why))


@pytest.mark.parametrize("cut", [20, 35])
def test_rows_that_are_cited_as_one_text_show_no_part_of_a_wrapped_secret(cut):
    key = made_up("sk-ant-api03-<u40>")
    text = f"Claude Code v2\n{f'use {key[:cut]}':>40}\n{key[cut:]} Esc to cancel"
    why = explain(screen_of(text, (40, 20), command="claude", cursor_visible=False))
    assert has(why.agent_evidence, "^hints.menu matches") and not leaks([key], str(why))
