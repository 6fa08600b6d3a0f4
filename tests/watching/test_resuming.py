"""Which lines of a pane are new to an engine that finds it again."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.bookmarks.bookmark import Bookmark, ScreenText
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.screen.shown_lines import program_lines

HEIGHT = 5
PROSE = "the quick brown fox jumps over the lazy dog while seven wizards quietly box their old jackets"


def pane(lines, limit=2000, width=80, alternate=False, agent=False, looked_at=5000):
    """The cursor is at the end of the last line, which may be empty."""
    lines = lines.split(",") if isinstance(lines, str) else lines
    rows = lines[-limit - HEIGHT :]
    screen = Screen(
        (rows + [""] * (HEIGHT - len(rows)))[-looked_at - HEIGHT :],
        width,
        HEIGHT,
        cursor=(0, min(len(rows), HEIGHT) - 1),
        alternate=alternate,
        history_size=max(0, len(rows) - HEIGHT),
        history_limit=limit,
    )
    return ScreenText.of(program_lines(screen, 0), screen, agent), screen


def bookmark_of(text, screen):
    return Bookmark.from_json(json.loads(json.dumps(Bookmark.of([text], screen).as_json())))


def new_lines(before, after, recorded_since=()):
    resumption = Resumption(before and bookmark_of(*before), recorded_since, len(recorded_since))
    return [line for line, how in zip(after[0].lines, resumption.compare(*after), strict=True) if how.is_new]


def numbered(first, end):
    return [f"line {number}" for number in range(first, end)]


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ("a,", "a,", ""),
        ("a,", "a,a,", "a"),
        ("a,b,c,", "a,b,c,a,b,c,", "a,b,c"),
        ("x,x,x,x,x,x,x,", "x,x,x,x,x,x,x,x,x,", "x,x"),
        ("a,b,", "c,a,", "c,a"),  # cleared
        ("1,2,3,4,5,6,7,", "2,3,", "2,3"),  # cleared, with the history
        ("1,2,3,4,5,6,7,", "1,2,8,", "1,2,8"),
        ("1,2,3,4,5,6,7,", "4,8,6,", "4,8,6"),
        ("1,2,3,4,5,6,7,", "4,5,6,7,7,", "7"),  # only the history was cleared
        ("1,2,3,4,5,6,7,", "6,7,8,9,1,", "8,9,1"),
        ("12:00,cpu,disk,", "12:01,cpu,disk,", "12:01"),  # painted
        ("top,cpu 1,disk,", "top,cpu 2,disk,", "cpu 2"),
        ("a,b,c,", "new,a,b,c,", "new"),
        ("", "a,", "a"),
    ],
)
def test_each_old_line_accounts_for_one_equal_line(before, after, new):
    assert ",".join(new_lines(pane(before), pane(after))) == new


@given(st.lists(st.sampled_from("abc"), max_size=30), st.lists(st.sampled_from("abc"), max_size=30))
def test_what_was_appended_is_new_however_much_it_repeats(old, new):
    assert new_lines(pane([*old, ""]), pane([*old, *new, ""])) == new


@given(st.integers(0, 80), st.integers(0, 80), st.integers(0, 30), st.sampled_from(["limit", "looked_at"]))
def test_a_history_that_has_lost_its_start(marked, recorded, unseen, bound):
    """`recorded` lines came after the bookmark, as before a crash."""
    lines = numbered(0, marked + recorded + unseen)
    before, after = pane([*lines[:marked], ""], **{bound: 40}), pane([*lines, ""], **{bound: 40})
    assert new_lines(before, after, lines[marked : marked + recorded]) == lines[marked + recorded :]


def test_a_full_history_that_begins_with_the_end_of_a_wrapped_line():
    before, after = pane(numbered(0, 45), limit=40), pane(["ne 9", *numbered(10, 54)], limit=40)
    assert new_lines(before, after) == numbered(45, 54)


def test_a_wider_pane_shows_lines_from_before_the_bookmark():
    before, after = pane(numbered(0, 90), looked_at=20), pane(numbered(0, 92), width=200, looked_at=60)
    assert new_lines(before, after) == numbered(90, 92)


def test_a_recording_with_no_bookmark():
    assert new_lines(None, pane([*numbered(0, 20), "line 3", ""]), numbered(0, 20)) == ["line 3"]
    assert new_lines(None, pane([*numbered(0, 22), ""]), numbered(17, 20)) == numbered(20, 22)


def test_a_painted_paragraph_that_is_wrapped_anew():
    before = pane([*textwrap.wrap(PROSE, 60), ""], width=60, alternate=True)
    after = pane([*textwrap.wrap(PROSE, 35), "something else entirely"], width=35, alternate=True)
    assert new_lines(before, after) == ["something else entirely"]


def test_a_row_whose_end_a_narrower_pane_cuts_off():
    wide, narrow = (
        pane([PROSE, ""], width=100, alternate=True),
        pane([PROSE[:35], ""], width=35, alternate=True),
    )
    assert new_lines(wide, narrow) == new_lines(narrow, wide) == []


def test_an_agent_only_extends_its_conversation():
    def agent(lines, **options):
        return pane(lines, agent=True, **options)

    assert new_lines(agent("Done,"), agent("Done,Done,")) == ["Done"]
    taller = agent("a,b,c,d,e", alternate=True)
    assert new_lines(agent("b,c,d,", alternate=True), taller) == ["e"]
    printed_again = agent("a,b,c,a,b,c,d,", width=50)
    assert new_lines(agent("a,b,c,"), printed_again) == ["d"]


def test_an_agent_that_has_left_its_conversation_behind():
    before = pane(["earlier reply", PROSE, ""], agent=True, alternate=True)
    after = pane(["above the screen", "earlier reply", *textwrap.wrap(PROSE, 50), "$ ls", ""])
    assert new_lines(before, after) == ["$ ls"]


def test_an_agent_that_has_left_two_copies_of_its_conversation():
    before = pane([PROSE, "older", PROSE, ""], agent=True)
    after = pane([*textwrap.wrap(PROSE, 70), "ol", "der", *textwrap.wrap(PROSE, 50), "$ ls", ""])
    assert new_lines(before, after) == ["$ ls"]


def test_a_bookmark_knows_nothing_of_a_secret():
    assert bookmark_of(*pane("password=hunter2hunter2,")) == bookmark_of(*pane("password=swordfish42abc,"))


def test_a_line_has_the_same_key_with_and_without_a_bullet_that_is_not_ascii():
    for code in range(128):
        assert line_key(f"a{chr(code)}b") == line_key(f"● a{chr(code)}b")
