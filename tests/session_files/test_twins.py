"""A line that is both drawn and in the file fires once, in either order, live and in the lab alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.features.lab.document import SearchDocument, Section
from agentwire_tui.features.lab.matching import all_matches
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.text_origin import TextOrigin
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.lines.session_text import scan_session_text


class Pane:
    def __init__(self, pattern, **fields):
        self.trigger, self.hits, self.lines, self.notes = Trigger("t", pattern, **fields), [], [], []
        self.scanner = Scanner(Matcher([self.trigger], print), self, note=self.notes.append)
        self.scanner.twins.is_on = True

    def hit(self, match, edge, line_number):
        self.hits.append(match.line)

    def record(self, first_line, block):
        self.lines += block.split("\n")

    def draw(self, text, kind):
        line = LiveLine(finished=True, origin=TextOrigin("screen", kind))
        line.rewrite(text)
        self.scanner.record_line(line, self.scanner.scan_line(line, 0))

    def write(self, text, kind):
        scan_session_text(self.scanner, text, kind, NOTHING, self.record, 0)

    def in_lab(self):
        self.scanner.twins.write_notes()
        notes = sorted(self.notes, key=lambda note: note.line_number)
        document = SearchDocument("", "", sections=[Section.of(0, "\n".join(self.lines)).with_notes(notes)])
        return [found.match.line for _, found in all_matches(self.trigger, document, document.sections)]


@pytest.mark.parametrize("is_drawn_first", [True, False])
@pytest.mark.parametrize("pattern", ["error", "error: .*"])
@pytest.mark.parametrize(
    ("kind", "written", "drawn"),
    [
        ("output", "error: disk is full", ["error: disk is full"]),
        ("output", "error: disk is full on the first volume", ["error: disk is full on th…"]),
        (
            "output",
            "error: disk is full on the first volume",
            ["error: disk is full on the fi", "rst volume"],
        ),
        ("output", "error: disk is full", ["12 + error: disk is full"]),
        ("commands", "echo error: none", ["Bash(echo error: none)"]),
        ("commands", "echo error: none of the files has it", ["Bash(echo error: none of th…)"]),
        ("prose", "error: see `app.py` **now**", ["error: see app.py now"]),
        (
            "prose",
            "The error: read [the manual](http://example.com/a)",
            ["The error: read http://example.com/a"],
        ),
        (
            "prose",
            "| build step | error: no disk was found |",
            ["│ build │ error: no disk │", "│ step │ was found │"],
        ),
    ],
)
def test_a_line_fires_once_however_it_is_drawn(kind, written, drawn, pattern, is_drawn_first):
    pane = Pane(pattern)
    steps = [lambda: [pane.draw(row, kind) for row in drawn], lambda: pane.write(written, kind)]
    for step in steps if is_drawn_first else reversed(steps):
        step()
    assert len(pane.hits) == 1
    assert pane.in_lab() == pane.hits


LINES = st.sampled_from(["FAILED test_one", "FAILED test_two", "ok", "ok FAILED thrice"])


@given(
    st.lists(
        st.tuples(
            st.lists(st.tuples(LINES, st.sampled_from(["before", "after", "never"])), min_size=1),
            st.booleans(),
        )
    )
)
def test_each_written_line_fires_once_whichever_are_drawn_and_when(outputs):
    pane, wanted = Pane("FAILED"), []
    for lines, begins_turn in outputs:
        if begins_turn:
            pane.scanner.twins.begin_turn(pane.scanner.next_number)
        for moment in ("before", "written", "after"):
            if moment == "written":
                pane.write("\n".join(text for text, _ in lines), "output")
            for text in (text for text, drawn in lines if drawn == moment):
                pane.draw(text, "output")
        wanted += [text for text, _ in lines if "FAILED" in text]
    assert sorted(pane.hits) == sorted(wanted)
    assert not outputs or sorted(pane.in_lab()) == sorted(wanted)


def test_a_line_that_only_an_earlier_turn_drew_hides_nothing():
    pane = Pane("FAILED")
    pane.draw("FAILED test_one", "output")
    pane.scanner.twins.begin_turn(pane.scanner.next_number)
    pane.write("FAILED test_one", "output")
    assert pane.hits == pane.in_lab() == ["FAILED test_one"] * 2


def test_a_drawn_line_is_not_recorded_again():
    pane = Pane("FAILED")
    pane.draw("It is done", "prose")
    pane.write("# Result\n\nIt is **done**\n", "prose")
    assert pane.lines == ["It is done", "# Result"]


def test_the_lab_leaves_out_the_kinds_that_a_trigger_does_not_see():
    pane = Pane("FAILED", kinds=("commands",))
    pane.scanner.scan_block("FAILED in a shell")
    for kind in ("prose", "commands", "output"):
        pane.draw(f"FAILED drawn {kind}", kind)
        pane.write(f"{kind} has FAILED", kind)
    assert pane.hits == pane.in_lab() == ["FAILED drawn commands", "commands has FAILED"]
