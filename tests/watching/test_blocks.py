"""A block trigger fires once for each appearance, and the lab finds the same hits in the recording."""

import random
import re

import pytest

from agentwire_tui.features.lab.document import SearchDocument, Section
from agentwire_tui.features.lab.finders import BlockFinder
from agentwire_tui.features.lab.matching import all_matches, matcher_for
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.triggers.block_text import MOST_CHARACTERS, MOST_LINES
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.lines.session_text import scan_session_text
from tests.agents.screens import screen_of
from tests.support.claude_pane import HEIGHT, claude_with
from tests.support.reader_pane import ReaderPane

TRACEBACK = r"Traceback .*\n(?: .*\n)+(?P<error>\w+Error.*)"


def traceback(number=1, frames=1):
    stack = [line for n in range(frames) for line in (f'  File "app{number}.py", line {n}', f"    step{n}()")]
    return ["Traceback (most recent call last):", *stack, f"ValueError: bad {number}"]


def text(lines):
    return "\n".join(lines)


class Pane(ReaderPane):
    def __init__(self, pattern=TRACEBACK, kinds=(), **keywords):
        self.trigger = Trigger("t", pattern, "block", kinds=kinds)
        super().__init__(self.trigger, **keywords)

    def print(self, lines):
        self.feed("".join(f"{line}\r\n" for line in lines))

    def write(self, lines, kind="output", goes_on=False):
        scan_session_text(self.reader.scanner, text(lines), kind, NOTHING, self.record, self.now, goes_on)

    def fired(self):
        """Returns the hits, once it is known that the lab and `test` find them too."""
        self.wait(2)
        notes = sorted(self.notes, key=lambda note: note.line_number)
        lines = [self.recording[number] for number in range(len(self.recording))]
        for size in (len(lines), 3 if len(lines) < 200 else 70):
            sections = [
                Section.of(first, text(lines[first : first + size])).with_notes(notes)
                for first in range(0, len(lines), size)
            ]
            document, finder = (
                SearchDocument("", "", sections=sections),
                BlockFinder(matcher_for(self.trigger)),
            )
            assert [each.match.text for _, each in all_matches(self.trigger, document, sections)] == self.hits
            pairs = zip([None, *sections], sections, strict=False)
            ranges = [each for pair in pairs for each in result_of(finder.scan(document, *pair))]
            assert [found.match.text for each in ranges for found in each.line_matches] == self.hits
        assert not self.warnings
        return self.hits


class AgentPane(Pane):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, size=(80, HEIGHT), alternate=True, **keywords)
        self.reader.scanner.twins.is_on = True
        self.rows = []

    def draw(self, *rows):
        self.rows += rows
        screen = claude_with(self.rows[-(HEIGHT - 7) :])
        drawn = "".join(f"\x1b[{number}H\x1b[2K{row}" for number, row in enumerate(screen.styled_rows, 1))
        self.feed(f"\x1b[?2026h{drawn}\x1b[{screen.cursor[1] + 1}H\x1b[?2026l")
        self.wait(0.05)

    def draw_output(self, lines):
        self.draw("", "● Bash(python app.py)", f"  ⎿  {lines[0]}", *(f"     {line}" for line in lines[1:]))
        self.wait(0.5)


def result_of(steps):
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


PATTERNS = [
    TRACEBACK,
    r"(?s)Traceback.*?Error: bad \d",
    r"(?:^ .*\n)+",
    r"^panic: .*\n\ngoroutine \d+",
    r"(?<=:\n)  File \S+",
    r"bad \d\n(?=Traceback)",
    r"\s+step0",
    r"\d",
]


@pytest.mark.parametrize("lane", ["plain", "painted", "mixed"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_hits_are_those_of_finditer_however_the_output_is_split(pattern, lane):
    for seed in range(4):
        rng = random.Random(seed)
        parts = [
            traceback(1),
            traceback(1),
            traceback(2, 9),
            traceback(3)[:-1],
            ["panic: oh", "", "goroutine 1"],
        ]
        lines = [
            "start",
            *(line for part in rng.choices([*parts, ["ok"], ["", "fine"]], k=9) for line in part),
        ]
        output, pane = "".join(f"{line}\r\n" for line in [*lines, "end"]), Pane(pattern, size=(80, 12))
        while output:
            size = rng.choice([1, 7, 40, 40, 300])
            if lane == "painted" or (lane == "mixed" and rng.random() < 0.2):
                pane.feed("\x1b7\x1b[H\x1b8")
            pane.feed(output[:size])
            output = output[size:]
            pane.wait(rng.choice([0, 0.004, 0.004, 0.11]) if "+" not in pattern[-1] else 0.004)
        expected = [found[0] for found in re.finditer(pattern, text([*lines, "end", ""]), re.MULTILINE)]
        assert pane.fired() == expected, seed


def test_a_whole_block_fires_at_once_and_one_that_can_grow_waits():
    pane = Pane()
    pane.print(traceback() * 3)
    assert pane.hits == [text(traceback())] * 3
    pane.feed("\r\n".join(traceback(2)))
    assert len(pane.hits) == 3
    assert pane.fired()[3:] == [text(traceback(2))]

    pane = Pane(r"(?:E .*\n)+")
    pane.print(["E one", "E two"])
    assert pane.hits == []
    pane.wait(0.4)
    pane.print(["E late", "ok", "E next", "ok"])
    assert pane.hits == ["E one\nE two\n", "E next\n"]


@pytest.mark.parametrize("step", [7, 10_000])
def test_a_match_is_bounded(step):
    fits, too_long = traceback(1, MOST_LINES // 2 - 1), traceback(2, MOST_LINES // 2)
    too_wide = [*traceback(3)[:2], " " + "x " * (MOST_CHARACTERS // 2), traceback(3)[-1]]
    whole, endless = Pane(), Pane(r"(?:E\n)+")
    for pane, lines in (
        (whole, [*fits, *too_long, *too_wide, *traceback(4)]),
        (endless, ["E"] * (MOST_LINES + 9)),
    ):
        for first in range(0, len(lines), step):
            pane.print(lines[first : first + step])
    assert whole.fired() == [text(fits), text(traceback(4))]
    assert endless.fired() == ["E\n" * MOST_LINES, "E\n" * 9]


@pytest.mark.parametrize("alternate", [True, False])
def test_a_repainted_block_fires_once_and_another_in_its_place_fires_too(alternate):
    pane = Pane(alternate=alternate)
    for second in range(3):
        pane.paint(f"up {second} s", *traceback(1), "", f"{second}% done", seconds=0.6)
    pane.paint("a new row", "up 3 s", *traceback(1), "", "3% done", seconds=0.6)
    pane.paint("up 4 s", "", "4% done", seconds=0.2)
    pane.paint("up 5 s", *traceback(1), "5% done", seconds=0.6)
    assert pane.hits == [text(traceback(1))]
    pane.paint("up 6 s", *traceback(2), "6% done", seconds=0.6)
    pane.paint("up 7 s", "7% done", seconds=3)
    pane.paint("up 8 s", *traceback(2), "8% done")
    assert pane.fired() == [text(traceback(number)) for number in (1, 2, 2)]


def test_blocks_that_scroll_past_above_a_status_line():
    pane, lines = Pane(alternate=True), [*traceback(1), "ok", *traceback(1), *traceback(2, 5)]
    for count in range(len(lines) + 1):
        pane.paint(*lines[:count][-7:], f"{count} lines so far")
    assert pane.fired() == [text(traceback(1)), text(traceback(1)), text(traceback(2, 5))]


def test_what_the_pane_showed_before_never_fires():
    pane = Pane(first=screen_of(text([*traceback(1), ""]), (80, 8)))
    for _ in range(10):
        pane.feed("\x1b7\x1b[H\x1b8\x1b[8Hmore\r\n")
        pane.wait(0.02)
    pane.print(traceback(1))
    pane.wait(2)
    assert pane.hits == [text(traceback(1))]


def test_a_reload_neither_repeats_nor_loses_a_block():
    pane = Pane()
    pane.print([*traceback(1), *traceback(2)[:2]])
    renamed = Trigger("other", TRACEBACK + "()", "block")
    pane.reader.set_matcher(Matcher([pane.trigger, renamed], print), pane.now, is_quiet=False)
    pane.print(traceback(2)[2:])
    assert pane.hits == [text(traceback(number)) for number in (1, 2, 2)]


def test_a_block_that_was_sent_is_no_hit():
    pane = Pane()
    pane.reader.scanner.echoes.expect(text(traceback()))
    pane.print(traceback() * 2)
    assert pane.fired() == [text(traceback())]


@pytest.mark.parametrize("is_drawn_first", [True, False])
@pytest.mark.parametrize("pattern", [TRACEBACK, r"(?s)Traceback.*?Error: bad \d"])
def test_a_block_that_is_drawn_and_written_fires_once(pattern, is_drawn_first):
    three = [*traceback(1), "", *traceback(2), "", *traceback(3)]
    for written, drawn in (
        (traceback(1) * 2, traceback(1) * 2),
        (three, traceback(3)),
        (three, [*three[:2], "… +10 lines (ctrl+o to expand)", *three[-2:]]),
        (traceback(1), [line[:22] + "…" if "File" in line else line for line in traceback(1)]),
    ):
        pane = AgentPane(pattern, kinds=("output",))
        steps = [(pane.draw_output, drawn), (pane.write, written)]
        for step, lines in steps if is_drawn_first else steps[::-1]:
            step(lines)
        assert sorted(hit[-1] for hit in pane.fired()) == re.findall(r"bad (\d)", text(written))


def test_an_agents_text_keeps_its_indents_and_blank_lines_and_its_kind():
    pane = AgentPane(r"panic: .*\n\n  goroutine \d", kinds=("prose",))
    lines = ["panic: oh", "", "  goroutine 1"]
    pane.draw("", "● It said:", *(f"  {line}" for line in lines))
    pane.draw_output(lines)
    pane.write(lines)
    assert pane.fired() == [text(lines)]


def test_a_block_goes_on_in_the_next_piece_of_a_text_but_not_in_the_next_text():
    pane = AgentPane()
    pane.write(traceback(1)[:2], goes_on=True)
    pane.draw("● Meanwhile")
    pane.write([*traceback(1)[2:], *traceback(2)[:2]])
    pane.write(traceback(2)[2:])
    assert pane.fired() == [text(traceback(1))]


def test_a_block_of_an_earlier_turn_hides_none():
    pane = AgentPane()
    pane.write(traceback())
    pane.reader.scanner.twins.begin_turn(pane.reader.scanner.next_number)
    pane.draw_output(traceback())
    assert pane.fired() == [text(traceback())] * 2
