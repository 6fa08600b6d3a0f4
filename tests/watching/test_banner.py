"""Claude Code plays one of several animations in the logo beside its banner, and may stop at any frame."""

import json

import pytest

from tests.agents.screens import said
from tests.support.claude_pane import ClaudePane, claude_with
from tests.support.replay import RECORDINGS

ANIMATIONS = [json.loads(line) for line in (RECORDINGS / "claude-logos.jsonl").read_text().splitlines()]
BANNER = ["Claude Code v2.1.358", "Opus 5.6 · API Usage Billing", "/…/demo/project"]


def test_every_frame_has_the_same_lines():
    for frame in {tuple(frame) for frames in ANIMATIONS for frame in frames}:
        assert said(claude_with(frame, 120)) == BANNER, frame
        # With no logo beside them, two rows that fill a narrow pane read as one wrapped line.
        assert " ".join(said(claude_with(frame, 48))) == " ".join(BANNER), frame


@pytest.mark.parametrize("width", [48, 120])
@pytest.mark.parametrize("seconds_a_frame", [0.05, 3])
def test_each_line_hits_once_whichever_frame_is_seen_first(width, seconds_a_frame):
    for frames in (whole[start:] for whole in ANIMATIONS for start in range(len(whole))):
        pane = ClaudePane("Claude Code|API Usage|/project", width=width)
        for frame in frames:
            pane.show(claude_with(frame, width), seconds_a_frame)
        pane.end()
        assert sorted(pane.hits) == ["/project", "API Usage", "Claude Code"], frames


@pytest.mark.parametrize("bar", ["███████  done", "▏▎▍▌▋▊▉  done", "███▌     done"])
def test_a_bar_in_a_reply_is_kept(bar):
    assert said(claude_with(["● Progress:", f"  {bar}"])) == ["Progress:", bar]
