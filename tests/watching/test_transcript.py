import pytest

from agentwire_tui.text.screen import ShownLine
from agentwire_tui.watching.screen.past import PAST_LINES, Past
from agentwire_tui.watching.screen.transcript import Transcript, TranscriptView


@pytest.mark.parametrize(
    "frames",
    [
        [
            ["one"],
            ["one", "four is"],
            ["one", "two"],
            ["one", "two", "three"],
            ["one", "two", "three", "four is it"],
        ],
        [["one"], ["one", "four is"], ["one", "two", "three"], ["one", "two", "four is it", "three"]],
    ],
    ids=["at the end", "above the next early line"],
)
def test_a_line_that_an_agent_shows_early_and_takes_back_keeps_its_identity(frames):
    transcript, added = Transcript(), []
    for moment, (*finished, last) in enumerate(frames):
        view = TranscriptView(
            [*(ShownLine(text, finished=True) for text in finished), ShownLine(last, being_written=True)],
            agent=True,
        )
        added += [
            edit.line for edit in transcript.apply(view, transcript.align(view), moment / 10) if edit.added
        ]
    assert sorted(line.text for line in added) == ["four is it", "one", "three", "two"]


FIRST_ROW = "send to db: a line that is long enough"
WRAPPED = f"{FIRST_ROW} to be wrapped"


@pytest.mark.parametrize("between", [[[FIRST_ROW, "send"], [FIRST_ROW]], [[FIRST_ROW]]])
def test_a_line_that_grows_is_not_taken_for_the_next_one_that_begins_alike(between):
    """Codex takes a wrapped line back, shows the start of the next, and then draws the first row by row."""
    frames = [[WRAPPED], ["send"], *between, [WRAPPED], [WRAPPED, "send to web"]]
    transcript, identities = Transcript(), {}
    for moment, texts in enumerate(frames):
        lines = [ShownLine("one", finished=True), *(ShownLine(text, being_written=True) for text in texts)]
        view = TranscriptView(lines, agent=True)
        transcript.apply(view, transcript.align(view), moment / 100)
        for line in transcript.in_view[1:]:
            identities.setdefault("db" in line.text, set()).add(line.identity)
    assert [len(each) for each in identities.values()] == [1, 1]


def test_an_old_line_that_scrolls_back_is_not_the_end_of_one_that_was_taken_back():
    transcript, later = Transcript(), ["two", "three"]
    frames = {0: ["send it", *later], 1: [*later, "send"], 1.1: later, 3: later, 4: ["send it", *later]}
    for moment, texts in frames.items():
        lines = [ShownLine(text, finished=text != "send", being_written=text == "send") for text in texts]
        view = TranscriptView(lines, agent=True)
        edits = transcript.apply(view, transcript.align(view), moment)
    assert edits == []


def test_a_reply_that_repeats_the_one_still_on_screen_is_new():
    transcript, reply = Transcript(), list("abcdef")
    for texts in ([*reply, "again", "a"], ["e", "f", "again", *reply]):
        view = TranscriptView(
            [ShownLine(text, echo=text == "again", finished=True) for text in texts], agent=True
        )
        edits = transcript.apply(view, transcript.align(view), 0)
    assert [edit.line.text for edit in edits if edit.added] == list("bcdef")


def test_rows_that_an_agent_paints_again_below_their_copy_in_the_history_are_old():
    transcript = Transcript()
    for texts, in_history in ((["one", "two", "three"], 2), (["one", "two", "three", "four", "one"], 0)):
        lines = [ShownLine(text, finished=True, in_history=n < in_history) for n, text in enumerate(texts)]
        view = TranscriptView(lines, agent=True, same_top=True)
        edits = transcript.apply(view, transcript.align(view), 0)
    assert [edit.line.text for edit in edits if edit.added] == ["four", "one"]


def test_the_past_keeps_its_newest_lines_in_order_across_packs():
    past, lines = Past(), [(f"line {n} \ud800", n % 2 == 0, (n,)) for n in range(2500)]
    past.extend(lines)
    assert PAST_LINES <= len(past) < 1.1 * PAST_LINES
    assert list(past) == lines[-len(past) :]
    assert [past.pop() for _ in range(333)] == lines[:-334:-1]
    past.extend(lines[:70])
    assert list(past)[-100:] == lines[-363:-333] + lines[:70]
