"""Follows the persistent triggers of one pane, and reports when their matches appear and disappear."""

from collections.abc import Iterator

from agentwire_tui.text.scan import LineFinder
from agentwire_tui.triggers.matcher import Matcher, in_its_lines
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.triggers.prefilter import searchable
from agentwire_tui.triggers.syntax import ignores_other_lines
from agentwire_tui.triggers.templates import popup_parts
from agentwire_tui.triggers.timed import Found, TimedPattern

WINDOW_LINES = 100

MatchChange = tuple[Edge, Match]


class PersistentWatch:
    """The persistent triggers' matches in one pane, and when each appears and disappears."""

    def __init__(self) -> None:
        self.present: dict[str, Match] = {}  # by trigger name, each as it appeared

    def update(self, matcher: Matcher, window: str) -> list[MatchChange]:
        """Returns the edges between the last window and this one."""
        changes = self._drop_removed_triggers(matcher)
        if not matcher.persistent:
            return changes
        for index in self._to_search(matcher, searchable(window)):
            pattern = matcher.window_patterns[index]
            found, finished = pattern.run(window, first_only=True)
            if finished:
                changes += self._see(pattern, found, 0)
        return changes

    def advance(self, matcher: Matcher, before: str, block: str) -> list[MatchChange]:
        """Returns the edges that `update` would give as the window slides over the block, a line at a time.

        An empty `before` has no lines, while an empty `block` is one blank line. Line numbers count from the
        block's first line.
        """
        return [change for _, change in self.timeline(matcher, before, block)]

    def timeline(self, matcher: Matcher, before: str, block: str) -> list[tuple[int, MatchChange]]:
        """Returns the edges of `advance`, each with the line of the block at which it happens."""
        changes = [(0, change) for change in self._drop_removed_triggers(matcher)]
        if not matcher.persistent:
            return changes
        text = f"{before}\n{block}" if before else block
        data = searchable(text)
        indexes = self._to_search(matcher, data)
        if not indexes:
            return changes
        lines = text.split("\n")
        first_new = before.count("\n") + 1 if before else 0
        timeline: list[tuple[int, MatchChange]] = []
        for index in indexes:
            clues = _ClueCursor(matcher.window_prefilter.finder(index), data)
            timeline += self._slide(matcher.window_patterns[index], clues, lines, first_new)
        timeline.sort(key=lambda entry: entry[0])
        return changes + [(last - first_new, change) for last, change in timeline]

    def _drop_removed_triggers(self, matcher: Matcher) -> list[MatchChange]:
        """Ends the matches of triggers that this matcher does not have."""
        if not self.present:
            return []
        known = {trigger.name: trigger.pattern for trigger in matcher.persistent}
        gone = [name for name, match in self.present.items() if known.get(name) != match.trigger.pattern]
        return [("disappear", self.present.pop(name)) for name in gone]

    def _to_search(self, matcher: Matcher, data: bytes) -> list[int]:
        candidates = matcher.window_prefilter.candidates(data)
        if not self.present:
            return candidates
        showing = (index for index, trigger in enumerate(matcher.persistent) if trigger.name in self.present)
        return sorted({*candidates, *showing})

    def _slide(
        self, pattern: TimedPattern, clues: "_ClueCursor", lines: list[str], first_new: int
    ) -> Iterator[tuple[int, MatchChange]]:
        """Yields each change with the last line of its window. Windows whose outcome is known are skipped."""
        lasts_while_in_view = ignores_other_lines(pattern.syntax.nodes) and not pattern.trigger.pops_up
        last = first_new
        while last < len(lines) and not pattern.paused:
            top = max(0, last + 1 - WINDOW_LINES)
            if pattern.trigger.name not in self.present:
                next_clue = clues.first_line_from(top)
                if next_clue is None:
                    return
                if next_clue > last:
                    last = next_clue
                    continue
            window = "\n".join(lines[top : last + 1])
            found, finished = pattern.run(window, first_only=True)
            if finished:
                yield from ((last, change) for change in self._see(pattern, found, top - first_new))
            if found and lasts_while_in_view:
                last = top + window.count("\n", 0, found[0].start()) + WINDOW_LINES
            else:
                last += 1

    def _see(self, pattern: TimedPattern, found: list[Found], top: int) -> list[MatchChange]:
        name = pattern.trigger.name
        if not found:
            return [("disappear", self.present.pop(name))] if name in self.present else []
        old = self.present.get(name)
        if old and not pattern.trigger.pops_up:
            return []
        new = in_its_lines(pattern, found[0], top + found[0].string.count("\n", 0, found[0].start()))
        if old and popup_parts(old)[:2] == popup_parts(new)[:2]:
            return []
        self.present[name] = new
        return [("disappear", old), ("appear", new)] if old else [("appear", new)]


class _ClueCursor:
    """Walks forward through a text, to the lines where a pattern's clue begins."""

    def __init__(self, finder: LineFinder, data: bytes) -> None:
        self._spans = finder.lines(data)
        self._data = data
        self._offset = 0
        self._line = 0
        self._started = False

    def first_line_from(self, top: int) -> int | None:
        while not self._started or self._line < top:
            span = next(self._spans, None)
            if span is None:
                return None
            self._line += self._data.count(b"\n", self._offset, span[0])
            self._offset, self._started = span[0], True
        return self._line
