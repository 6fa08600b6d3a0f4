"""Aligns each view of a painted pane with what the pane has shown before, to find what is new."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import ShownLine
from agentwire_tui.watching.lines.line import BACKLOG_SECONDS, REPAINT_SECONDS, LiveLine
from agentwire_tui.watching.screen.alignment import at_the_end, by_longest_runs, equal_lines
from agentwire_tui.watching.screen.past import Past

# Until an agent repaints, a narrower pane cuts the end off each row, also within a wrapped line.
_UNCUT_LETTERS = 24
_MOST_GONE_LINES = 300
# Of a longer line, only the end can still be on the screen.
_LONGEST_PAST_LINE = 4000


@dataclass(frozen=True)
class TranscriptView:
    """The lines of one screen that can hold something new, and what is known of how they came there."""

    lines: Sequence[ShownLine]
    agent: bool = False  # new output only ever extends an agent's transcript
    same_top: bool = False  # it starts where the last view started, so nothing old can have come into view
    reshaped: bool = False  # old text may be broken into other lines
    reprint: str = ""  # the keys of lines that are old wherever they show
    may_repeat_unfinished: bool = False  # at a resize an agent may erase too few rows, and draw them again


class TranscriptEdit(NamedTuple):
    """A new or changed line, with the vanished lines whose place it has taken."""

    line: LiveLine
    replaced: Sequence[LiveLine]
    above: LiveLine | None
    added: bool


Anchor = tuple[int, int]  # a line's index in the window, and in the view


class Transcript:
    """What a screen has shown. `window` is its last view, with the lines that vanished in their places."""

    def __init__(self) -> None:
        self.window: list[LiveLine] = []
        self.in_view: list[LiveLine] = []  # one for each line of the last view
        self._past = Past()

    @property
    def showing(self) -> list[LiveLine]:
        return [line for line in self.window if line.gone_since is None]

    def remember(self, lines: Iterable[str], recorded_at: int | None = None) -> None:
        """Adds lines that were printed after the window, and need no identity."""
        self.retire(len(self.window))
        self._past.extend(
            (text[-_LONGEST_PAST_LINE:], False, () if recorded_at is None else (recorded_at + index,))
            for index, text in enumerate(lines)
            if text.strip()
        )

    def retire(self, count: int) -> None:
        """Moves the window's first lines into the past."""
        self._past.extend((line.text, line.echo, tuple(line.places)) for line in self.window[:count])
        del self.window[:count]

    def recall(self, count: int) -> None:
        """Brings past lines back into the window, for a view whose top is not known."""
        recalled = [LiveLine.old(*self._past.pop()) for _ in range(min(count, len(self._past)))]
        self.window[:0] = reversed(recalled)

    def known_keys(self) -> set[str]:
        return {line_key(text) for text, _, _ in self._past} | {line.key for line in self.window}

    def all_text(self) -> str:
        return "".join([*(line_key(text) for text, _, _ in self._past), *(line.key for line in self.window)])

    def align(self, view: TranscriptView) -> list[Anchor]:
        """Returns which lines of the view are lines of the window."""
        places = [index for index, line in enumerate(self.window) if line.gone_since is None]
        before = [self.window[index].key for index in places]
        after = [line_key(shown.text) for shown in view.lines]
        kept = equal_lines(before, after)
        if kept > 1 and (
            kept == len(before) or kept + 1 == len(before) == len(after)
        ):  # only its end has changed
            return list(zip(places[:kept], range(kept), strict=True))
        blocks = by_longest_runs(before, after, view.same_top)
        blocks = at_the_end(before, after, blocks) if view.agent else blocks
        anchors = [(places[a + step], b + step) for a, b, size in blocks for step in range(size)]
        return anchors if view.agent else self._without_false_end(anchors, after)

    def _without_false_end(self, anchors: list[Anchor], keys: Sequence[str]) -> list[Anchor]:
        """Drops the anchor of a half-written line that has grown in place, and that a later one resembles."""
        if len(anchors) < 2:
            return anchors
        (_, above), (last, place) = anchors[-2:]
        line = self.window[last]
        has_grown = line.being_written and place > above + 1 and keys[above + 1].startswith(line.key)
        return anchors[:-1] if has_grown else anchors

    def looks_torn(self, view: TranscriptView, anchors: Sequence[Anchor]) -> bool:
        """Whether the view seems half drawn, so that it shows lines twice or mixes two in one row."""
        if not anchors:
            return False
        anchored = {v for _, v in anchors}
        inserted = [view.lines[v] for v in range(anchors[0][1], anchors[-1][1]) if v not in anchored]
        scrolled = any(line.gone_since is None for line in self.window[: anchors[0][0]])
        keys = {self.window[w].key for w, _ in anchors}
        return any(scrolled or line_key(shown.text) in keys for shown in inserted)

    def continues_in(self, lines: Sequence[ShownLine]) -> bool:
        """Whether a view of somewhere in the conversation surely holds the transcript's end."""
        keys = [line_key(text) for text, _, _ in self._past] + [line.key for line in self.showing]
        end = "\n".join(["", *keys[-4:-1], ""])
        in_view = "\n".join(["", *(line_key(shown.text) for shown in lines), ""])
        return "\n".join(["", *keys, ""]).count(end) == 1 and in_view.count(end + "".join(keys[-1:])) == 1

    def apply(self, view: TranscriptView, anchors: Sequence[Anchor], now: float) -> list[TranscriptEdit]:
        """Makes `view` the window. Returns its new and changed lines, from the top."""
        merge = _Merge(self, view, anchors, now)
        self.window, self.in_view = merge.window, merge.in_view
        self._drop_gone_lines(view, now)
        in_history = sum(shown.in_history for shown in view.lines)
        showing = (index for index, line in enumerate(self.window) if line.gone_since is None)
        self.retire(next(islice(showing, in_history, None), len(self.window)) if in_history else 0)
        return merge.edits

    def absorb(self, view: TranscriptView, anchors: Sequence[Anchor], now: float) -> None:
        """Makes `view` the window, and counts all its text as old."""
        for edit in self.apply(view, anchors, now):
            edit.line.old_text, edit.line.credits = edit.line.text, []

    def _drop_gone_lines(self, view: TranscriptView, now: float) -> None:
        """Drops the lines that have long vanished. An agent's stay, as it may unfold them later."""
        self.retire(len(list(takewhile(lambda line: _has_lapsed(line, now), self.window))))
        gone = [line for line in self.window if line.gone_since is not None]
        dropped = set(gone[:-_MOST_GONE_LINES])
        dropped.update(line for line in gone if not view.agent and _has_lapsed(line, now))
        if dropped:
            self.window = [line for line in self.window if line not in dropped]


class _Merge:
    """Builds the next window, gap by gap between the anchors."""

    def __init__(
        self, transcript: Transcript, view: TranscriptView, anchors: Sequence[Anchor], now: float
    ) -> None:
        self._placed: list[tuple[LiveLine, bool]] = []  # with whether this is a place that it vanished from
        self.edits: list[TranscriptEdit] = []
        self.in_view: list[LiveLine] = []
        self._view, self._now = view, now
        self._old = old = transcript.window
        self._known_text = cache(transcript.all_text)
        showing = [index for index, line in enumerate(old) if line.gone_since is None]
        anchored = {w for w, _ in anchors}
        self._end = old[showing[-1]] if showing else None
        self._above: LiveLine | None = None
        self._passed_end = False
        self._holds_an_edge = not anchored.isdisjoint(showing[:2] + showing[-2:])
        self._is_anchored = bool(anchors)
        self._taken: set[LiveLine] = set()
        self._moved = self._find_moved(showing, anchors)
        for index in showing:
            if index not in anchored:
                old[index].gone_since = now
        # Codex shows its newest line early, takes it back, and draws it again among the lines before it.
        unfinished = [
            line for line in old if view.agent and line.being_written and line.gone_since is not None
        ]
        self._early = [line for line in unfinished if not _has_lapsed(line, now)]
        # When it is many lines behind, that takes longer than a repaint.
        self._overdue = [line for line in unfinished if _is_overdue(line, now)]
        self._stale = [line for line in old if view.may_repeat_unfinished and line.being_written]
        last_w = last_v = 0
        for w, v in anchors:
            if last_w < w or last_v < v:
                self._fill_gap(old[last_w:w], view.lines[last_v:v], above=last_w == 0, below=False)
            self._keep(old[w], view.lines[v], ())
            last_w, last_v = w + 1, v + 1
        self._fill_gap(old[last_w:], view.lines[last_v:], above=False, below=True)
        self._placed += ((line, True) for line in self._early)
        for line in self._taken:
            line.gone_since = None
        self.window = [
            line for line, left_behind in self._placed if not (left_behind and line in self._taken)
        ]

    def _find_moved(self, showing: Sequence[int], anchors: Sequence[Anchor]) -> dict[str, LiveLine]:
        """Returns the lines that left their place just now, other than by scrolling off the top."""
        anchored = {w for w, _ in anchors}
        scrolled_off = anchors[0][0] if anchors and not self._view.same_top else 0
        return {self._old[w].key: self._old[w] for w in showing if w >= scrolled_off and w not in anchored}

    def _fill_gap(
        self, gone: list[LiveLine], shown_lines: Sequence[ShownLine], above: bool, below: bool
    ) -> None:
        """Decides for each line between two anchors whether it is an earlier line, old text or new."""
        self._placed += ((line, True) for line in gone if line not in self._early)
        recent = [line for line in gone if not (_has_lapsed(line, self._now) or line in self._early)]
        recent += self._early
        may_return = gone + recent if self._view.agent and (not below or self._view.reshaped) else recent
        for shown in shown_lines:
            key = line_key(shown.text)
            if earlier := self._find_earlier(key, may_return, recent, above):
                self._taken.add(earlier)
                others = [line for line in recent if line is not earlier]
                if key.startswith(earlier.key):  # it keeps all its matches, and has none to hand on
                    recent = others
                self._keep(earlier, shown, others)
            elif shown.echo or self._is_old(shown, key, may_return, above, below):
                line = LiveLine.old(shown.text, shown.echo)
                line.being_written = shown.being_written
                line.lay_out(shown, self._above)
                self._place(line)
            else:
                line = LiveLine(shown.text, key, finished=shown.finished, being_written=shown.being_written)
                line.lay_out(shown, self._above)
                if stale := next(
                    (old for old in self._stale if old.gone_since is None and key.startswith(old.key)), None
                ):
                    line.old_text, line.repeats = stale.text, set(stale.places)
                self.edits.append(TranscriptEdit(line, recent, self._above, added=True))
                self._place(line)

    def _find_earlier(
        self, key: str, may_return: Sequence[LiveLine], recent: Sequence[LiveLine], above: bool
    ) -> LiveLine | None:
        """Returns the line that this one is again, or has grown from."""
        same = [line for line in may_return if line.key == key]
        moved = [self._moved[key]] if key in self._moved else []
        shorter = [
            line for line in reversed(recent) if line.key and key.startswith(line.key) and not line.finished
        ]
        # Codex takes a wrapped line back and then draws it a row at a time. Less than a row may be the start
        # of the next line instead.
        may_be_a_row = self._view.agent and len(key) >= _UNCUT_LETTERS
        longer = [line for line in recent if may_be_a_row and line.being_written and line.key.startswith(key)]
        # The first letters of the next line, shown early, may be those of this one too.
        alike = sorted(shorter + longer, key=lambda line: -min(len(line.key), _UNCUT_LETTERS))
        overdue = [line for line in self._overdue if key != line.key and key.startswith(line.key)]
        if overdue and above and key in self._known_text():
            overdue = []  # this is an old line that has scrolled back into view
        return next((line for line in same + moved + alike + overdue if line not in self._taken), None)

    def _is_old(self, shown: ShownLine, key: str, gone: Sequence[LiveLine], above: bool, below: bool) -> bool:
        """Whether a line with no earlier identity is old text that has come into view or been rewrapped."""
        view = self._view
        if key in view.reprint:
            return True
        if above and not view.same_top:
            if shown.in_history or ((view.agent or view.reshaped) and self._holds_an_edge):
                return True
            if view.agent:
                return key in self._known_text()
        # A smaller pane has pushed the top rows into the history, and the agent paints them again.
        if above and view.agent and not gone and key in self._known_text():
            return True
        key = key[:_UNCUT_LETTERS] if view.agent and view.reshaped else key
        if view.reshaped and not (self._passed_end or (below and self._is_anchored)):
            return key in self._known_text()
        may_be_rewrapped = not self._passed_end if view.reshaped else view.agent and not below
        return may_be_rewrapped and key in "".join(line.key for line in gone)

    def _keep(self, line: LiveLine, shown: ShownLine, replaced: Sequence[LiveLine]) -> None:
        changed = shown.text != line.text or (shown.finished and not line.finished)
        if changed:
            line.rewrite(shown.text)
        line.finished, line.being_written = shown.finished, shown.being_written
        line.echo = line.echo or shown.echo
        if changed and not line.echo:
            self.edits.append(TranscriptEdit(line, replaced, self._above, added=False))
        self._place(line)

    def _place(self, line: LiveLine) -> None:
        self._placed.append((line, False))
        self.in_view.append(line)
        self._above = line
        self._passed_end |= line is self._end


def _is_overdue(line: LiveLine, now: float) -> bool:
    """Whether the line was taken back half written, and may still return."""
    return bool(line.key) and _has_lapsed(line, now) and now - (line.gone_since or 0) < BACKLOG_SECONDS


def _has_lapsed(line: LiveLine, now: float) -> bool:
    return line.gone_since is not None and now - line.gone_since > REPAINT_SECONDS
