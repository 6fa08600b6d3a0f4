"""The state and the hits of an agent with no profile, over time."""

from collections import Counter

import pytest

from agentwire_tui.agents.screen_state import read_screen
from tests.agents.made_up_agents import FOOTER, HEIGHT, WIDTH, agent_rows, as_output, without_caret
from tests.agents.screens import recorded_text
from tests.support.reader_pane import ReaderPane
from tests.support.recorded_frames import play
from tests.support.replay import cast, label, sample

LINES = [f"  step {number} is done" for number in range(1, 61)]
AT_WORK = "  esc to interrupt" + FOOTER


class Pane(ReaderPane):
    def __init__(self, shape="rules", above=()):
        super().__init__(r"step \d+|disk is full|\d+s\b|tokens", size=(WIDTH, HEIGHT), alternate=True)
        self.shape = shape
        self.show(above, seconds=3)
        self.hits.clear()

    def show(self, above, seconds=0.1, **more):
        self.feed(as_output(agent_rows(self.shape, above, **more)))
        self.wait(seconds)

    @property
    def state(self):
        return self.reader.status.state(printing=True)


@pytest.mark.parametrize("shape", ["rules", "frame", "gutter", "shade", "bare prompt"])
def test_each_line_fires_once_beside_a_timer_a_footer_and_a_draft(shape):
    pane = Pane(shape)
    for count in range(3, 61, 3):
        status = f"{'⠋⠙⠹'[count % 9 // 3]} Writing… ({count}s)"
        pane.show([*LINES[:count], "", status], draft="step 99", footer=f"  {count} tokens")
    pane.show(LINES, seconds=3)
    assert pane.hits == [f"step {number}" for number in range(1, 61)]
    assert pane.state == "idle"


def streamed(lines):
    pane = Pane()
    for count in (*range(5, len(lines), 10), len(lines)):
        pane.show(lines[:count], footer=AT_WORK)
    return pane


@pytest.mark.parametrize("footer", [FOOTER, AT_WORK], ids=["idle", "at work"])
@pytest.mark.parametrize("step", [2, 20])
def test_paging_fires_nothing_and_a_repeated_line_fires_again(step, footer):
    lines = [*LINES, "  disk is full"]
    pane = streamed(lines)
    ends = list(range(len(lines), 19, -step))
    for end in (*ends, *reversed(ends)):
        pane.show(lines[:end], footer=footer)
    pane.show([*lines, "  disk is full"], footer=AT_WORK)
    pane.show([*lines, "  disk is full"], seconds=3)
    assert pane.hits == [*(f"step {number}" for number in range(1, 61)), "disk is full", "disk is full"]


def test_text_from_before_we_came_does_not_fire_when_it_is_paged_to():
    pane = Pane(above=LINES)
    for end in (40, 20, 40, 60):
        pane.show(LINES[:end], seconds=1)
    assert pane.hits == []


def test_paging_with_the_caret_out_of_the_box_fires_nothing_and_misses_nothing():
    pane = streamed(LINES[:40])
    for end in (25, 40, 45):
        pane.feed(as_output(without_caret(agent_rows(above=LINES[:end], footer=AT_WORK))))
        pane.wait(2)
    assert pane.hits == [f"step {number}" for number in range(1, 46)]


def test_a_reply_that_fills_the_screen_at_once_fires():
    pane = Pane(above=["  hello"])
    pane.show(["  hello"], draft="go on")
    pane.show(["  hello", "> go on"], seconds=10)
    pane.show(LINES, seconds=3)
    assert pane.hits == [f"step {number}" for number in range(41, 61)]


def test_the_users_message_fires_nothing_and_a_reply_that_repeats_it_does():
    pane = Pane()
    pane.show([], draft="disk is full")
    pane.show(["> disk is full"], seconds=3)
    assert pane.hits == []
    pane.show(["> disk is full", "", "● disk is full"], seconds=3)
    assert pane.hits == ["disk is full"]


@pytest.mark.parametrize(
    "frames",
    [
        [{"above": [f"{glyph} Brewing"]} for glyph in "◴◷◶◵"],
        [{"above": [f"{glyph} Brewing"]} for glyph in "|/-\\"],
        [{"above": [f"Brewing for {seconds}s"]} for seconds in range(4)],
        [{"above": ["Brewing" + "." * dots]} for dots in range(4)],
        [{"above": [], "footer": f" {bar} wren{FOOTER}"} for bar in ("■··", "·■·", "··■", "·■·")],
        [{"above": LINES[:count]} for count in range(1, 5)],
    ],
)
def test_what_moves_is_work_until_it_stands_still(frames):
    pane = Pane()
    for frame in frames:
        pane.show(**frame, seconds=0.9)
    assert pane.state == "working"
    pane.wait(2)
    assert pane.state == "idle"


@pytest.mark.parametrize(
    "frames",
    [
        [{"above": [], "footer": f"{FOOTER} · 12:00:0{n} · up {n}s"} for n in range(4)],
        [{"above": [f"Retrying in {9 - n}s"]} for n in range(2)],
        [{"above": [], "draft": "hello"[:n]} for n in range(4)],
    ],
)
def test_a_clock_and_typing_are_no_work(frames):
    pane = Pane()
    for frame in frames:
        pane.show(**frame, seconds=0.9)
        assert pane.state == "idle"


def test_a_spinner_that_stands_still_is_only_text():
    pane = Pane()
    pane.show(["  It printed:", "  ⠹ Installing..."], seconds=5)
    assert pane.state == "working"
    pane.wait(11)
    assert pane.state == "idle"


def test_a_spinner_in_the_title_is_work():
    pane = Pane()
    for glyph in "⠋⠙⠹⠸":
        pane.feed(f"\x1b]0;{glyph} wren\a")
        pane.wait(0.2)
    assert pane.state == "working"
    pane.feed("\x1b]0;wren\a")
    pane.wait(2)
    assert pane.state == "idle"


@pytest.mark.parametrize(
    ("begin", "end", "state"),
    [
        ("9;4;3", "9;4;0", "working"),
        ("9;4;1;40", "9;4;0;0", "working"),
        ("7501;state=working:app=wren", "7501;state=done:app=wren", "working"),
        ("7501;state=blocked:app=wren", "7501;state=idle", "unknown"),
        ("7501;id=build:state=working", "7501;?", "idle"),
    ],
)
def test_a_report_to_the_terminal_counts_also_if_a_read_cuts_it(begin, end, state):
    pane = Pane()
    pane.feed(f"\x1b]{begin}\x1b\\")
    pane.wait(5)
    assert pane.state == state
    pane.feed(f"\x1b]{end[:3]}", f"{end[3:]}\a")
    pane.wait(1)
    assert pane.state == "idle"


def test_a_known_agent_with_an_unfamiliar_spinner_is_working():
    rows = recorded_text("claude-stream-120x40").split("\n")
    place = next(index for index, row in enumerate(rows) if row.startswith("❯\xa0")) - 3
    pane = ReaderPane(size=(120, 40), alternate=True)
    for glyph in "◴◷◶◵":
        pane.paint(*rows[:place], f"{glyph} Brewing", *rows[place + 1 :], seconds=0.2)
    assert (pane.reader.status.agent, pane.reader.status.state(printing=False)) == ("claude", "working")
    pane.wait(2)
    assert pane.reader.status.state(printing=False) == "idle"


class WithoutProfiles(ReaderPane):
    def read_screen(self, screen):
        return read_screen([], screen, self.reader.frame.screen_state)

    def hit(self, match, edge, line_number):
        self.hits.append(match.trigger.pattern)


@pytest.mark.parametrize("name", [name for name in sample("stream") if label(name).get("fires")])
def test_with_all_profiles_off_a_recording_gives_its_hits(name):
    pane = WithoutProfiles(*label(name)["fires"], size=cast(name)[0])
    play(name, pane)
    pane.wait(3)
    assert Counter(pane.hits) == +Counter(label(name)["fires"])
    assert pane.reader.status.state(printing=False) == label(name)["state"]
