"""Claude Code plays one of several animations in the logo beside its banner, and may stop at any frame."""

import json

import pytest

from agentwire_tui.agents.reading import Reading
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.lanes import FirstLook, Lanes
from agentwire_tui.watching.scanner import Scanner
from tests.agents.screens import read, said, screen_of
from tests.support.replay import RECORDINGS

ANIMATIONS = [json.loads(line) for line in (RECORDINGS / "claude-logos.jsonl").read_text().splitlines()]
BANNER = ["Claude Code v2.1.358", "Opus 5.6 · API Usage Billing", "/…/demo/project"]
MATCHER = Matcher([Trigger("banner", r"Claude Code|API Usage|/project")], print)


class Sink(list):
    def hit(self, match, edge, line_number):
        self.append(match.text)

    def record(self, first_line, block):
        pass

    revise = record


def claude_with(rows, width):
    return screen_of(
        "\n".join(["", *rows, "", "", "─" * width, "❯\xa0", "─" * width]), (width, 20), alternate=True
    )


def test_every_frame_has_the_same_lines():
    for frame in {tuple(frame) for frames in ANIMATIONS for frame in frames}:
        assert said(claude_with(frame, 120)) == BANNER, frame
        # With no logo beside them, two rows that fill a narrow pane read as one wrapped line.
        assert " ".join(said(claude_with(frame, 48))) == " ".join(BANNER), frame


@pytest.mark.parametrize("width", [48, 120])
@pytest.mark.parametrize("seconds_a_frame", [0.05, 3])
def test_each_line_hits_once_whichever_frame_is_seen_first(width, seconds_a_frame):
    for frames in (whole[start:] for whole in ANIMATIONS for start in range(len(whole))):
        hits, now = Sink(), 100.0
        lanes = Lanes(Scanner(MATCHER, hits))
        lanes.begin(FirstLook(Screen([""] * 20, width, 20, alternate=True), Reading()), now, fire=True)
        for frame in frames:
            screen = claude_with(frame, width)
            lanes.feed(b"\x1b[H" + b"\n" * 20, now)
            lanes.capture_started()
            lanes.show(screen, read(screen), now, ignored=False)
            now += seconds_a_frame
            lanes.tick(now)
        lanes.end(now)
        assert sorted(hits) == ["/project", "API Usage", "Claude Code"], frames


@pytest.mark.parametrize("bar", ["███████  done", "▏▎▍▌▋▊▉  done", "███▌     done"])
def test_a_bar_in_a_reply_is_kept(bar):
    assert said(claude_with(["● Progress:", f"  {bar}"], 80)) == ["Progress:", bar]
