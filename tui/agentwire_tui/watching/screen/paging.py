"""Tells a burst of new text from a page of old text that the user has scrolled back to.

Claude Code draws such a page one frame before the sign that says it has paged back.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.screen.alignment import LINES_STILL_CHANGING
from agentwire_tui.watching.screen.transcript import Anchor, Transcript, TranscriptView

# The sign takes about 15 ms on an idle machine.
_SIGN_SECONDS = 1.0


class HeldFrame(NamedTuple):
    """A frame that is either a burst of new text or an old page. The next frame tells which."""

    screen: Screen
    screen_state: ScreenState
    output: Sequence[OutputLine]
    view: TranscriptView
    captured_at: float

    @property
    def until(self) -> float:
        return self.captured_at + _SIGN_SECONDS


def sign_may_be_late(screen: Screen, screen_state: ScreenState, previous: ScreenState) -> bool:
    """Whether this could be an old page. Paging changes neither the agent's state nor its draft."""
    return (
        screen_state.profile is not None
        and screen_state.profile.transcript.late_sign
        and screen.alternate
        and not screen_state.scrolled
        and (screen_state.state, screen_state.draft) == (previous.state, previous.draft)
    )


def may_be_a_page(transcript: Transcript, view: TranscriptView, anchors: Sequence[Anchor]) -> bool:
    """Whether the view stops short of the transcript's end, or has little to do with the view before."""
    last_old, last_new = anchors[-1] if anchors else (-1, -1)
    lost = [line.key for line in transcript.window[last_old + 1 :] if line.gone_since is None]
    old_end, new_end = "".join(lost), "".join(line_key(shown.text) for shown in view.lines[last_new + 1 :])
    has_grown, stops_short = new_end.startswith(old_end), old_end.startswith(new_end)
    if old_end and (has_grown or stops_short):
        return not has_grown
    has_scrolled_on = bool(anchors) and anchors[0][1] <= 1 and len(lost) <= LINES_STILL_CHANGING
    return not (has_scrolled_on or _keeps_half(transcript, anchors))


def is_back_at_the_end(transcript: Transcript, view: TranscriptView) -> bool:
    anchors = transcript.align(view)
    return _keeps_half(transcript, anchors) and not may_be_a_page(transcript, view, anchors)


def _keeps_half(transcript: Transcript, anchors: Sequence[Anchor]) -> bool:
    return 2 * len(anchors) >= len(transcript.showing)
