"""Finds which lines of a pane are new to its recording, when an engine starts to watch the pane again.

The place where the pane's oldest line lies in the bookmark says which old lines can still be there. Each of
those accounts for one equal line, from the top, so a line that was printed once more is new.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from agentwire_tui.bookmarks.bookmark import (
    PIECE_LETTERS,
    Bookmark,
    ScreenMark,
    ScreenText,
    checksum,
    fingerprint,
    fingerprints,
    redacted,
)
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen, squeeze

# So many equal lines in a row are no coincidence.
_SURE_RUN = 8
_SURE_AGENT_RUN = 3
# An agent rewrites its last lines: it folds a tool's output, for example.
_AGENT_REWRITES_LINES = 30
_LAST_PIECES = 4
# A narrower pane cuts the end off rows that tmux does not wrap anew, and a wider one shows it again.
_UNCUT_LETTERS = 2 * PIECE_LETTERS


class Resumed(NamedTuple):
    """What the recording has of one line that the pane shows."""

    is_new: bool
    number: int | None = None  # where its start is recorded, if it is the line that the cursor was on
    omitted: str = ""  # the key of its start, if that was forgotten


class _Place(NamedTuple):
    above: int  # so many of the pane's first lines are old
    start: int  # the old lines from this one on may be among the others


class Resumption:
    """Compares what a pane shows now with its bookmark and the end of its recording."""

    def __init__(self, bookmark: Bookmark | None = None, recorded: Sequence[str] = (), end: int = 0) -> None:
        """`recorded` are the recording's last lines, and `end` is the number after them."""
        # With no bookmark, the recording is all that is known, and the pane may hold older lines.
        self.bookmark = bookmark or Bookmark(ScreenMark(is_cut=True))
        self.next_line = max(end, self.bookmark.next_line)
        self.is_first = bookmark is None and not recorded
        self.texts: list[ScreenText] = []  # those that were compared
        self.is_complete = False  # whether they are all that the pane shows
        numbered = [pair for pair in enumerate(recorded, end - len(recorded)) if pair[1].strip()]
        self._last_number, self._last_text = numbered[-1] if numbered else (0, "")
        marked = {*self.bookmark.main.lines, *self.bookmark.alternate.lines}
        self._since = fingerprints(
            text
            for number, text in numbered
            if number >= self.bookmark.next_line
            or (number >= self.bookmark.revisable_from and fingerprint(text) not in marked)
        )

    @property
    def knew_an_agent(self) -> bool:
        return self.bookmark.main.agent or self.bookmark.alternate.agent

    def has_dialog(self, id: str, lines: Sequence[str]) -> bool:
        """Whether this prompt was open already, so that its lines were recorded or forgotten."""
        is_last_recorded = self._since.endswith(fingerprints(redacted(lines)))
        return self.bookmark.covers_all or id == self.bookmark.dialog or is_last_recorded

    def compare(self, text: ScreenText, screen: Screen) -> list[Resumed]:
        """Returns for each of the text's lines whether it is new."""
        self.texts.append(text)
        if self.bookmark.covers_all or self.is_first:
            return [Resumed(self.is_first)] * len(text.lines)
        mark, resized = (
            self._mark_for(text, screen.alternate),
            tuple(self.bookmark.size) != (screen.width, screen.height),
        )
        place = self._place(mark, text, resized)
        unmatched = Counter(mark.lines[place.start :])
        lines = [Resumed(False)] * place.above
        for line, short in zip(text.lines[place.above :], text.fingerprints[place.above :], strict=True):
            if unmatched[short]:
                unmatched[short] -= 1
                is_last = short == mark.lines[-1] and not unmatched[short]
                lines.append(self._last_line(mark, line, has_grown=False) if is_last else Resumed(False))
            elif unmatched[mark.lines[-1:]] and _continues(mark, line):
                unmatched[mark.lines[-1]] -= 1
                lines.append(self._last_line(mark, line, has_grown=True))
            else:
                lines.append(Resumed(True))
        has_lost_lines = place == (0, len(mark.lines)) or unmatched.total() > 0
        if mark.agent != text.agent or (resized and has_lost_lines):
            for index in _rewrapped(mark, text):
                lines[index] = lines[index]._replace(is_new=False)
        return lines

    def _mark_for(self, text: ScreenText, on_alternate: bool) -> ScreenMark:
        """The screen's mark, with what was recorded after it by an engine that left no newer one."""
        main, alternate = self.bookmark.main, self.bookmark.alternate
        mark = alternate if text.alternate else main
        if alternate.agent and not on_alternate:  # it may have printed its conversation as it left
            lines, pieces = main.lines + alternate.lines, alternate.pieces
            mark = replace(main, lines=lines, agent=True, open_letters=0, pieces=pieces)
        if self._since:
            mark = replace(mark, lines=mark.lines + self._since, open_letters=len(line_key(self._last_text)))
        return mark

    def _place(self, mark: ScreenMark, text: ScreenText, resized: bool) -> _Place:
        if text.agent and (place := _after_conversation(mark.lines, text.fingerprints, resized)):
            return place
        if text.alternate:
            return _Place(0, 0)
        # Otherwise a history that differs from the old one was cleared, and its lines were printed again.
        may_differ = resized or mark.agent or text.agent or text.may_have_shed or self.bookmark.forgot_at > 0
        if place := _in_history(mark, text, may_differ, end=len(mark.lines) - len(self._since)):
            return place
        # Painting erases no history, so a pane that has lost its history was cleared.
        is_repainted = (may_differ or not mark.history) and _is_repainted(mark, text)
        return _Place(0, mark.history if is_repainted else len(mark.lines))

    def _last_line(self, mark: ScreenMark, line: str, has_grown: bool) -> Resumed:
        if self._last_text and fingerprint(self._last_text) == mark.lines[-1]:
            return Resumed(False, self._last_number if mark.open_letters else None)
        if mark.lines[-1] in self.bookmark.forgotten:
            return Resumed(has_grown, omitted=line_key(line)[: mark.open_letters])
        return Resumed(has_grown)


def _in_history(mark: ScreenMark, text: ScreenText, may_differ: bool, end: int) -> _Place | None:
    """Where the pane's first lines are among the old ones. `end` is where the marked screen ends."""
    old, now = mark.lines, text.fingerprints
    found: list[tuple[int, _Place]] = []
    # The first line of a full history may be only the end of a wrapped one.
    for skipped in (0, 1) if text.may_have_shed else (0,):
        for first in {0, mark.history}:
            start, run = _longest_start(now[skipped:], old, first)
            if start >= mark.history:  # the history was cleared, or has scrolled past its old end
                is_top_of_screen = start == mark.history and (may_differ or not mark.history)
                fits = is_top_of_screen or start + run >= end - 1 or text.may_have_shed
            else:
                agrees = start + run >= mark.history or (may_differ and run >= _SURE_RUN)
                fits = agrees and (start == 0 or text.may_have_shed)
            if run and fits:
                found.append((run, _Place(skipped, start)))
    if mark.is_cut:  # this look may reach further back than the last one
        for skipped in (0, 1):
            above, run = _longest_start(old[skipped:], now, 0)
            if run >= max(1, min(_SURE_RUN, len(old) - skipped - 1)):
                found.append((run, _Place(above, skipped)))
    return min(found, key=lambda pair: (-pair[0], pair[1]))[1] if found else None


def _is_repainted(mark: ScreenMark, text: ScreenText) -> bool:
    """Whether a screen whose first line has changed is still the old screen."""
    old, now = mark.lines[mark.history :], text.fingerprints
    if text.may_have_shed or not now:
        return False
    in_common = (Counter(old) & Counter(now)).total()
    return (
        any(before == after for before, after in zip(old, now, strict=False))
        or in_common > max(1, min(len(old), len(now)) / 2)
        or _continues(mark, text.lines[0])
    )


def _after_conversation(old: str, now: str, resized: bool) -> _Place | None:
    """Returns where the old conversation ends. An agent only extends it, so all above is old."""
    for end in range(len(old), max(0, len(old) - _AGENT_REWRITES_LINES), -1):
        run = _longest_end(old[:end], now)
        # After a resize the history holds the conversation twice. A short run may be a repeated reply.
        find = now.rfind if resized or run >= _SURE_RUN else now.find
        start = find(old[end - run : end])
        if run and (run >= _SURE_AGENT_RUN or run == end or start <= 1):
            return _Place(start + run - 1, end - 1)
    return None


def _rewrapped(mark: ScreenMark, text: ScreenText) -> Sequence[int]:
    """The indexes of the lines that hold the old screen's letters, broken into other lines."""
    keys = [line_key(line) for line in text.lines]
    ends = list(accumulate(map(len, keys)))
    letters, pieces, last_pieces = "".join(keys), Counter(mark.pieces), mark.pieces[-_LAST_PIECES:]
    is_old, old_end = bytearray(len(letters)), 0
    for start in range(len(letters) - PIECE_LETTERS + 1) if pieces else ():
        if pieces.get(piece := checksum(letters[start : start + PIECE_LETTERS])):
            if not mark.agent:  # whose history may hold its conversation many times
                pieces[piece] -= 1
            is_old[start : start + PIECE_LETTERS] = b"\1" * PIECE_LETTERS
            old_end = start + PIECE_LETTERS if piece in last_pieces else old_end
    # An agent wraps the lines of its history too, and those have no pieces.
    above = bisect_right(ends, old_end) if mark.agent or text.agent else 0
    return [
        index
        for index, (key, end) in enumerate(zip(keys, ends, strict=True))
        if index < above or _is_mostly_old(is_old[end - len(key) : end])
    ]


def _is_mostly_old(letters: bytearray) -> bool:
    begins_old = len(letters) > _UNCUT_LETTERS and all(letters[:_UNCUT_LETTERS])
    return begins_old or 3 * letters.count(1) >= 2 * len(letters)


def _continues(mark: ScreenMark, line: str) -> bool:
    """Whether this is the line that the cursor was on, with more printed on it."""
    # A line with no letters, such as the prompt `$`, has its other characters as its key.
    starts = (key[: mark.open_letters] for key in (line_key(line), squeeze(line)))
    return mark.open_letters > 0 and mark.lines[-1] in map(fingerprint, starts)


def _longest_start(lines: str, within: str, first: int) -> tuple[int, int]:
    """The first place from `first` on where most of the start of `lines` is, and how many lines that is."""
    run = _longest(len(lines), lambda count: within.find(lines[:count], first) >= 0)
    return within.find(lines[:run], first), run


def _longest_end(lines: str, within: str) -> int:
    return _longest(len(lines), lambda count: lines[-count:] in within)


def _longest(most: int, holds: Callable[[int], bool]) -> int:
    """The largest count that holds, where all smaller ones do too."""
    return bisect_left(range(1, most + 1), True, key=lambda count: not holds(count))
