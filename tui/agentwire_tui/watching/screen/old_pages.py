"""Knows a page of old text by its lines, for an agent that draws no sign of having been paged back."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.screen.alignment import equal_lines
from agentwire_tui.watching.screen.paging import may_be_a_page
from agentwire_tui.watching.screen.transcript import Anchor, Transcript, TranscriptView

_ACTIVE_SECONDS = 2.0
_LAST_LINES, _MOST_TITLE_LINES = 3, 2
_MOST_PAGED_LETTERS = 200_000
_PASSAGE_LETTERS = 80


class OldPages:
    """Follows the views of one full-screen agent.

    A view that leaves the end of the transcript is old if its lines are known. It is also old if the agent
    has had no reason to write, since the text from before we came is not known.
    """

    def __init__(self) -> None:
        self._is_paging = self._has_no_sign = self._asks = self._is_idle = self._has_taken_page = False
        self._paged = ""  # the keys of lines that were only ever seen on old pages
        self._active_until = -inf
        self._draft = ""

    def observe(self, screen: Screen, screen_state: ScreenState, now: float) -> None:
        """Notes whether the agent may write: it works, has asked something, or has been sent a message."""
        profile = screen_state.profile_or_general
        self._has_no_sign = screen.alternate and profile is not None and not profile.transcript.scrolled
        self._asks = screen_state.dialog is not None  # a dialog may hide the end of the transcript
        is_sent = self._draft and screen_state.box and not screen_state.draft
        if is_sent or screen_state.state in ("working", "blocked"):
            is_awaited = self._is_paging or screen_state.state == "idle"
            self._active_until = inf if is_awaited else now + _ACTIVE_SECONDS
        self._is_idle = screen_state.state == "idle" and self._active_until < inf
        self._draft = screen_state.draft if screen_state.box else self._draft

    def note_output(self, now: float) -> None:
        self._active_until = now + _ACTIVE_SECONDS

    def new_part(
        self, transcript: Transcript, view: TranscriptView, anchors: Sequence[Anchor], now: float
    ) -> TranscriptView | None:
        """Returns the view with what is old in it marked, or None if all of it is old."""
        was_paging, self._is_paging = self._is_paging, False
        if not (self._has_no_sign and may_be_a_page(transcript, view, anchors)):
            # Once a page has been taken for its unseen lines, the next one down looks like new output.
            self._is_paging = was_paging and self._has_taken_page and self._is_idle
            self._has_taken_page = self._is_paging
            return replace(view, reprint=transcript.all_text()) if self._is_paging else view
        keys, showing = [line_key(shown.text) for shown in view.lines], transcript.showing
        end = "".join(line.key for line in showing[-_LAST_LINES:])
        # A page fills the screen, and a new conversation does not.
        is_short = 3 * len(keys) < len(showing) and not (self._asks or view.reshaped)
        if is_short or "".join(keys).endswith(end):
            return view
        # A title that stays on the top rows belongs to no page.
        pinned = equal_lines(keys[:_MOST_TITLE_LINES], [line.key for line in showing])
        keys, anchors = keys[pinned:], [(old, new - pinned) for old, new in anchors if new >= pinned]
        known = self._paged + transcript.all_text()
        unknown = [index for index, key in enumerate(keys) if key not in known]
        first_showing = [transcript.window.index(line) for line in showing[pinned : pinned + _LAST_LINES]]
        ends_at_the_top = bool(anchors) and anchors[-1][1] == len(keys) - 1 and anchors[0][0] in first_showing
        is_old = all(index == 0 for index in unknown) or (ends_at_the_top and unknown[-1] < anchors[0][1])
        if is_old or now >= self._active_until:
            self._is_paging = True
            self._paged = ("".join(keys[index] for index in unknown) + self._paged)[:_MOST_PAGED_LETTERS]
            return None
        # An agent may draw the last of a reply after it has stopped, but not among lines from further up.
        if was_paging or (self._is_idle and end not in "".join(keys) and _has_passage(keys, known)):
            self._is_paging = self._has_taken_page = True
            return replace(view, reprint=known)
        # Old text can lead into lines that had rushed by unseen.
        start = "".join(keys[: unknown[0]])
        self._is_paging = self._has_taken_page = (
            unknown[0] >= _LAST_LINES and "".join(keys[:_LAST_LINES]) in known and end not in start
        )
        return replace(view, reprint=start) if self._is_paging else view


def _has_passage(keys: Sequence[str], known: str) -> bool:
    """Whether several lines in a row are in the known text, and are too long to be there by chance."""
    runs = ("".join(keys[start : start + _LAST_LINES]) for start in range(len(keys) - _LAST_LINES + 1))
    return any(len(run) >= _PASSAGE_LETTERS and run in known for run in runs)
