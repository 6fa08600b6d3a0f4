"""The kind and the options that a line gives, once its program is known to wait for a line."""

from dataclasses import replace

import pytest

from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.program_prompts.recognition import find_program_prompt, may_ask
from tests.agents.screens import screen_of

READS_LINE = TerminalModes(cooked=True, echo=True, reading=True, group=1, arguments=("tool",))
READS_KEYS = TerminalModes(reading=True, group=1, arguments=("tool",))


def prompt_in(text, modes=READS_LINE, **screen):
    shown = screen_of(text, **screen)
    prompt = find_program_prompt(TerminalSnapshot(shown, read_screen((), shown, None), modes))
    assert prompt is None or may_ask(text)
    return prompt


@pytest.mark.parametrize(
    ("line", "kind", "keys", "default"),
    [
        ("Make it pending? (y or [n]) ", "confirm", "y n", "No"),
        ("Proceed (Y/n)? ", "confirm", "Y n", "Yes"),
        ("Deploy? [y/n] (y): ", "confirm", "y n", "Yes"),
        ("Ok to proceed? (y) ", "confirm", "y n", "Yes"),
        ("tool: 'a' entfernen? ", "confirm", "y n", ""),
        ("Reset the password? ", "confirm", "y n", ""),
        ("< rm ... ./a > ? ", "confirm", "y n", ""),
        ("rm a?...", "confirm", "y n", ""),
        ("*** conf (Y/I/N/O/D/Z) [default=N] ? ", "menu", "Y I N O D Z", "No"),
        ("replace a? [y]es, [n]o, [A]ll, [N]one, [r]ename: ", "menu", "y n A N r", ""),
        ("Stage [dev|prod]: ", "menu", "dev prod", ""),
        ("Save to which file? ", "text", "", ""),
        ("Do you prefer tea or coffee? ", "text", "", ""),
        ("Folder (src/app): ", "text", "", "src/app"),
        ("Date (YYYY/MM/DD): ", "text", "", ""),
        ("Your name ", "text", "", ""),
        ("Enter file in which to save the key (/k/id): ", "text", "", "/k/id"),
        ("Password length [16]: ", "text", "", "16"),
        ("1. built\n2. tested\nRelease note: ", "text", "", ""),
        ("Enter your API key: ", "secret", "", ""),
        ("Enter a name, or press Enter to skip: ", "text", "", ""),
        ("Type the passphrase or hit Return for none: ", "secret", "", ""),
        ("Press ctrl+c to stop or press Enter to go on: ", "menu", "", ""),
        ("1) a\n2) b\n#? 9\nno such thing\n#? ", "menu", "1 2", ""),
    ],
)
def test_a_line_says_what_it_takes(line, kind, keys, default):
    prompt = prompt_in(line)
    assert (prompt.dialog.kind, " ".join(prompt.keys), prompt.dialog.default) == (kind, keys, default)


def test_a_password_that_may_be_skipped_is_still_a_password():
    hidden = replace(READS_LINE, echo=False)
    assert prompt_in("Passphrase - press Enter for none: ", hidden).dialog.kind == "secret"
    assert prompt_in("Password changed. Press Enter to continue", hidden).dialog.kind == "menu"


@pytest.mark.parametrize(
    "text",
    ["sqlite> ", "(Pdb) ", "In [1]: ", "> x ? ", "1) a\n2) b\nredis> ", "❯ echo ok? [y/N] ", "? Name Bo"],
)
def test_the_line_of_a_repl_or_a_begun_answer_is_no_prompt(text):
    assert prompt_in(text, READS_KEYS) is None


@pytest.mark.parametrize(
    "drawn",
    [
        "? Which? (Use arrow keys)\n  a\n ──────────────\n❯ b\n  - c (disabled)",
        "? Which?\n  a\n❯ b\n\nAbout b\n↑↓ navigate • ⏎ select",
        "? Which? (Use arrow keys)\n   a\n » b",
        "│\n◆  Which?\n│  ○ a\n│  ● b\n└",
    ],
)
def test_the_menus_of_other_libraries_are_read(drawn):
    menu = prompt_in(drawn, READS_KEYS, cursor_visible=False)
    assert (menu.dialog.question, menu.labels, menu.pointer) == ("Which?", ["a", "b"], 1)


@pytest.mark.parametrize(
    "tail", ["a\nb\nme@host:~$ ", "12:00 GET /a 200\n12:01 GET /b 200\n", "a\n 45% [==  ]"]
)
def test_logs_and_idle_shells_cost_no_look(tail):
    assert not may_ask(tail)
