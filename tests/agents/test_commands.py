"""A permission's command is read exactly, or shown as drawn and called unknown."""

import pytest

from agentwire_tui.agents.dialog import CUT_NOTE
from agentwire_tui.agents.output import output_lines
from agentwire_tui.text.screen import squeeze
from tests.agents.commands import DRAWN, drawn
from tests.agents.screens import read, recorded, screen_of
from tests.support.agents import CLIS

KNOWN = (
    "plain",
    "two-lines",
    "described-as-another",
    "description-poses",
    "substitution",
    "long-in-wide-pane",
)


def command_in(screen, previous=None):
    return read(screen, previous).dialog.command


def older_claude(*rows, width=60, above=""):
    body = "\n".join(f"   {row}" for row in rows)
    asks = " Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel"
    return screen_of(
        f"{above}{'─' * width}\n Bash command\n\n{body}\n   \x1b[2mWhy\x1b[0m\n\n{asks}", (width, 30)
    )


@pytest.mark.parametrize(("cli", "case"), DRAWN)
def test_a_command_is_exact_or_unknown(cli, case):
    entry, command = DRAWN[cli, case], command_in(drawn(cli, case))
    # Only its colour tells the older Claude Code's description from a second line.
    is_known = case in KNOWN or (case == "no-colour" and cli != "claude-old")
    assert command.exact == (entry["command"] if is_known else None)
    if case in ("wrapped", "long-word", "comment-fills-row", "blank-lines", "poses-as-dialog", "padded"):
        assert squeeze(command.drawn) == squeeze(entry["command"])


@pytest.mark.parametrize("cli", CLIS)
def test_a_line_after_a_comment_that_fills_its_row_is_never_joined_to_it(cli):
    dialog = read(drawn(cli, "comment-fills-row")).dialog
    assert dialog.command.drawn.split("\n")[-1] == "touch x"
    assert "touch x" in dialog.detail.split("\n")


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_a_part_that_is_out_of_view_is_marked(cli):
    assert CUT_NOTE.search(command_in(drawn(cli, "tall")).drawn)


@pytest.mark.parametrize("cli", CLIS)
def test_invisible_characters_are_spelled_out(cli):
    shown = command_in(drawn(cli, "unicode")).drawn
    assert "c<U+00A0>d" in shown
    assert "\u202e" not in shown


@pytest.mark.parametrize("cli", CLIS)
def test_triggers_see_the_command_as_a_line_of_its_own(cli):
    screen = drawn(cli, "plain")
    assert "npm test" in [line.text for line in output_lines(screen, read(screen)) if line.role == "dialog"]


@pytest.mark.parametrize("cli", CLIS)
def test_an_edit_has_no_command(cli):
    assert command_in(recorded(f"{cli}-edit-120x40")) is None


@pytest.mark.parametrize("question", ["run the following command?", "make the following edits?"])
def test_a_reply_that_imitates_the_start_of_a_dialog_supplies_no_command(question):
    imitation = f"  Would you like to {question}\n\n  $ npm test\n\n  Would you like to run"
    screen = recorded("codex-shell-120x40", ("  Would you like to run", imitation))
    assert command_in(screen).exact is None


@pytest.mark.parametrize(
    "rows", [["echo \\", "touch x"], ["echo " + "a" * 51], ["echo and so on…"], ["echo a", "  touch x"]]
)
def test_rows_that_can_be_read_in_two_ways_are_unknown(rows):
    command = command_in(older_claude(*rows))
    assert (command.exact, command.drawn) == (None, "\n".join(rows))


@pytest.mark.parametrize("cli", CLIS)
def test_a_wrap_is_no_line_break_in_a_wider_pane_that_awaits_its_repaint(cli):
    narrow = read(drawn(cli, "long-word"))
    assert command_in(drawn(cli, "long-word", width=400), narrow).exact is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["ls # touch x"], ["ls #", "touch x"]),
        (["rm 'a b'"], ["rm 'a  b'"]),
        (["1 +rm a b"], ["1 +rm ab"]),
        (["API_KEY=aaaaaaaaaaaaaaaaaaaaaa make"], ["API_KEY=bbbbbbbbbbbbbbbbbbbbbb make"]),
    ],
)
def test_commands_that_differ_have_different_ids_even_after_a_resize(first, second):
    before = read(older_claude(*first))
    for screen_state in (before, read(older_claude(*first, width=70), before)):
        assert screen_state.dialog.id == before.dialog.id
        after = read(older_claude(*second, width=screen_state.tracked.width), screen_state).dialog
        assert after.id != before.dialog.id
        assert after.command.exact == "\n".join(second)


def test_a_resize_keeps_the_id_and_the_command_follows_the_pane():
    words = "touch the-first-file the-second-file the-third-file"
    narrow = read(older_claude(words[:36], words[37:], width=44))
    wide = read(older_claude(words, width=80), narrow)
    assert (narrow.dialog.command.exact, wide.dialog.command.exact) == (None, words)
    assert wide.dialog.id == narrow.dialog.id
