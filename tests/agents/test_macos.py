"""An agent that draws other glyphs on macOS reads there as it does on Linux. That form is simulated."""

import re
from dataclasses import replace

import pytest

from agentwire_tui.agents.keymaps.lookup import find_keymap
from agentwire_tui.agents.output import output_lines
from tests.agents.screens import read, recorded, screen_of
from tests.support.recorded_frames import telling_frames
from tests.support.replay import NAMES, label

GLYPHS = {
    "claude": [(r"^((?:\x1b\[[\d;]*m)*)●", r"\1⏺")],
    "codex": [(r"shift\+(?=[←→])", "⇧"), (r"\^(?=[a-z\]])", "⌃")],
    "gemini": [("^  ▗▟▀  ", "   ▗▟▀ "), ("^ ▝▀", " ▗▟▀")],  # its logo in Terminal.app
}
PROCESSES = {
    "claude": ("claude", "2.1.358"),
    "codex": ("codex", "codex-aarch64-ap"),
    "gemini": ("node", "node"),
}


def on_macos(agent, text):
    for linux, macos in GLYPHS[agent]:
        text = re.sub(linux, macos, text)
    return text


def meaning(screen, screen_state):
    lines = [
        (line.role, re.sub("[▀-▟] *", "", line.text)) for line in output_lines(screen, screen_state) or ()
    ]
    return screen_state, [line for line in lines if line[1] and line[0] != "dialog"]


@pytest.mark.parametrize("name", [name for name in NAMES if label(name)["agent"] in GLYPHS])
def test_each_frame_reads_as_on_linux(name):
    agent = label(name)["agent"]
    linux_process, macos_process = PROCESSES[agent]
    linux = macos = None
    for frame in telling_frames(name):
        screen = replace(frame, command=linux_process)
        rows = [on_macos(agent, row) for row in screen.styled_rows]
        other = replace(screen, styled_rows=rows, command=macos_process)
        linux, macos = read(screen, linux), read(other, macos)
        screen_state, lines = meaning(screen, linux)
        expected = (
            screen_state,
            [(role, on_macos("codex", text) if agent == "codex" else text) for role, text in lines],
        )
        assert meaning(other, macos) == expected, "\n".join(other.rows)
    assert (macos.agent, macos.state) == (agent, label(name)["state"])


@pytest.mark.parametrize("process", ["claude", "claude.exe", "2.1.358"])
def test_claude_code_is_named_by_its_process_in_a_menu(process):
    screen_state = read(screen_of(" Select model\n\n ❯ Opus\n   Sonnet\n\n Esc to cancel", command=process))
    assert (screen_state.agent, screen_state.state) == ("claude", "unknown")


def test_without_colours_the_macos_bullet_shows_that_a_turn_goes_on():
    working = read(recorded("claude-slow-120x40", ("\n● ", "\n⏺ ")))
    drafting = recorded("claude-slow-draft-120x40", ("\n● ", "\n⏺ "), alternate=True)
    assert read(drafting, working).state == "working"


@pytest.mark.parametrize(
    "hints", ["enter submit   ⌃] skip   ⇧→ main prompt", "enter submit\n  ⌃] skip\n  ⇧→ main prompt"]
)
def test_a_codex_question_with_macos_keys(hints):
    linux = recorded("codex-ask-async-120x40")
    macos = recorded("codex-ask-async-120x40", ("enter submit   ^] skip   shift+→ main prompt", hints))
    assert read(macos).dialog == read(linux).dialog is not None


@pytest.mark.parametrize("glyph", "·✢✳✶✻✽⏺")
def test_each_of_claude_codes_macos_spinners_is_work_and_no_output(glyph):
    rule = "─" * 80
    screen = screen_of(f"⏺ Looking.\n\n{glyph} Brewing… (2s)\n\n{rule}\n❯\xa0\n{rule}\n  my status line")
    screen_state = read(screen)
    assert screen_state.state == "working"
    assert [line.text for line in output_lines(screen, screen_state)] == ["Looking."]


def test_claude_code_names_the_option_key_as_macos_does():
    screen = recorded("claude-working-120x40", ("esc to interrupt", "opt+q to interrupt"))
    assert find_keymap(None, screen, read(screen)).keys("box", "Escape", "interrupt") == ("M-q",)
