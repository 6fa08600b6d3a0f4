"""Fires a pane's block triggers, from the lines and the notes of its recording.

The scanner gives it those as it writes them, and the lab as it reads them back, so both get the same hits.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from math import inf

from agentwire_tui.triggers.block_search import Block, BlockSearch
from agentwire_tui.triggers.block_text import MOST_LINES, BlockText
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.prefilter import searchable
from agentwire_tui.triggers.text_origin import TextOrigin
from agentwire_tui.watching.lines.block_twins import BlockTwins
from agentwire_tui.watching.lines.notes import MARGIN, OLD, ORDER, REPEAT, TURN, RecordingNote

# What an agent draws in place of the lines that it folds away. The lines around it are no neighbours.
_FOLD = re.compile(r"\[?(?:…|\.\.\.) ?\[?(?:\+|first |last )?\d+ (?:more )?(?:lines?|hidden|characters)\b")


class _SearchedText:
    """A text, and each trigger's search of it."""

    def __init__(self) -> None:
        self.text = BlockText()
        self.searches: dict[tuple[str, str], BlockSearch] = {}  # by the trigger's name and pattern
        self.repeats: dict[int, frozenset[int]] = {}

    def update(self, matcher: Matcher, deadline: float) -> Iterator[Block]:
        text = self.text
        if text.changed_row is None:
            return
        woken = matcher.block_prefilter.located(searchable("\n".join(text.changed_text)))
        for index, pattern in enumerate(matcher.block_patterns):
            key = pattern.trigger.name, pattern.trigger.pattern
            search = self.searches.get(key) or self.searches.setdefault(key, BlockSearch())
            if index in woken or search.is_awake or search.has_match_from(text.changed_row):
                clue = matcher.block_prefilter.finder(index)
                yield from search.update(pattern, clue, text, self.repeats, deadline)
        text.mark_searched()

    def settle(self, now: float = inf) -> Iterator[Block]:
        for search in self.searches.values():
            if search.deadline <= now:
                yield from search.settle(self.repeats)

    def copy(self) -> "_SearchedText":
        other = _SearchedText()
        other.text, other.repeats = self.text.copy(), dict(self.repeats)
        other.searches = {key: search.copy() for key, search in self.searches.items()}
        return other


class BlockWatch:
    """Keeps the screen's text and the session file's apart, and fires a block that is in both once.

    Call `search` after each batch of lines and notes. It does nothing while there is no block trigger.
    """

    def __init__(self, matcher: Matcher, fire: Callable[[Block], None]) -> None:
        self._matcher, self._fire = matcher, fire
        self._screen, self._session = _SearchedText(), _SearchedText()
        self._margins: dict[int, Sequence[int]] = {}  # by line number: blank lines above, and indent
        self._twins = BlockTwins()

    @property
    def is_needed(self) -> bool:
        return bool(self._matcher.block_patterns)

    @property
    def deadline(self) -> float:
        searches = self._screen.searches
        return min(search.deadline for search in searches.values()) if searches else inf

    def adopt(self, matcher: Matcher, next_number: int) -> None:
        """Follows a change of triggers. A new or edited one fires only on matches that end in later lines."""
        self._matcher, screen = matcher, self._screen
        keys = [(each.trigger.name, each.trigger.pattern) for each in matcher.block_patterns]
        screen.searches = {key: screen.searches.get(key) or _woken(next_number) for key in keys}
        if not keys:
            self.forget()

    def forget(self) -> None:
        """Drops all the text that it holds."""
        self._screen, self._session, self._twins = _SearchedText(), _SearchedText(), BlockTwins()

    def add_lines(self, first: int, block: str, origin: TextOrigin | None) -> None:
        """Takes new lines of the screen. Those with no `origin` are no output, and only end a match."""
        if not self.is_needed:
            return
        if origin and (origin.from_agent or max(self._margins, default=-1) >= first):
            for number, line in enumerate(block.split("\n"), first):
                self.add_line(number, line, origin)
        else:
            self._screen.text.add(block, first, origin)

    def add_line(self, number: int, line: str, origin: TextOrigin | None, is_open: bool = False) -> None:
        if not self.is_needed:
            return
        blanks_above, indent = self._margins.get(number, (0, 0))
        self._screen.text.add(" " * indent + line, number, _unless_fold(line, origin), blanks_above)
        self._screen.text.set_open(number, is_open)

    def revise(self, number: int, line: str, origin: TextOrigin | None, is_open: bool) -> None:
        if not self.is_needed:
            return
        _, indent = self._margins.get(number, (0, 0))
        self._screen.text.revise(number, " " * indent + line, _unless_fold(line, origin))
        self._screen.text.set_open(number, is_open)

    def add_break(self) -> None:
        """Notes that lines are missing here."""
        self._screen.text.add_break()

    def add_session_text(
        self, lines: Sequence[str], numbers: Sequence[int], origin: TextOrigin, goes_on: bool
    ) -> None:
        """Searches a text of the session file, or a piece of one."""
        if not self.is_needed:
            return
        self._session.text.add_lines(lines, numbers, origin)
        self._fire_all(self._session.update(self._matcher, 0))
        if not goes_on:
            self._fire_all(self._session.settle())
            self._session = _SearchedText()

    def take_note(self, note: RecordingNote) -> None:
        """Takes any note. One on a line's margin must come before that line."""
        if not self.is_needed:
            return
        number, kind, others = note
        if kind == MARGIN:
            self._margins[number] = others
        elif kind == REPEAT:
            self._screen.repeats[number] = self._screen.repeats.get(number, frozenset()).union(others)
        elif kind == ORDER:
            self._screen.text.arrange(others)
        elif kind == TURN:
            self._twins.drop(range(number))
        elif kind == OLD:
            self._twins.drop(range(number, number + 1 + len(others)))

    def search(self, deadline: float = 0) -> None:
        """Fires the screen's new matches. One that can still grow waits until `deadline`."""
        if self.is_needed:
            self._fire_all(self._screen.update(self._matcher, deadline))
            for by_number in (self._margins, self._screen.repeats):
                if len(by_number) > 2 * MOST_LINES:
                    for number in sorted(by_number)[:-MOST_LINES]:
                        del by_number[number]

    def settle(self, now: float = inf) -> None:
        """Fires the matches that have waited until now, or all that wait."""
        self._fire_all(self._screen.settle(now))

    def copy(self, fire: Callable[[Block], None]) -> "BlockWatch":
        other = copy(self)
        other._fire, other._margins, other._twins = fire, dict(self._margins), self._twins.copy()
        other._screen, other._session = self._screen.copy(), self._session.copy()
        return other

    def _fire_all(self, blocks: Iterator[Block]) -> None:
        for block in list(blocks):
            if not self._twins.is_repeat(block):
                self._fire(block)


def _woken(first_new: int) -> BlockSearch:
    """Returns a search that also looks at the last lines, in which a match may have begun."""
    search = BlockSearch(first_new)
    search.is_awake = True
    return search


def _unless_fold(line: str, origin: TextOrigin | None) -> TextOrigin | None:
    return None if origin and origin.from_agent and _FOLD.match(line) else origin
