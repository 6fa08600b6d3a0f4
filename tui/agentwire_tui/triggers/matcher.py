"""Matches many triggers against output: RE2 names the candidates, and `regex` confirms them."""

from collections.abc import Callable, Sequence

from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.prefilter import Prefilter, searchable
from agentwire_tui.triggers.timed import Found, TimedPattern


class Matcher:
    """Finds the matches of many triggers in a text.

    It raises `syntax.BadPattern` for a pattern that the config loader would have refused.
    """

    def __init__(self, triggers: Sequence[Trigger], on_timeout: Callable[[Trigger, str], None]) -> None:
        self.triggers = triggers
        transient = [trigger for trigger in triggers if trigger.mode == "transient"]
        self._patterns = [TimedPattern(trigger, on_timeout) for trigger in transient]
        self._prefilter = Prefilter([trigger.pattern for trigger in transient], multiline=False)
        self.transient = frozenset((trigger.name, trigger.pattern) for trigger in transient)
        self.persistent = tuple(trigger for trigger in triggers if trigger.persistent)
        self.window_patterns = [TimedPattern(trigger, on_timeout) for trigger in self.persistent]
        self._by_source = {each.trigger.pattern: each for each in self._patterns + self.window_patterns}
        self.window_prefilter = Prefilter([trigger.pattern for trigger in self.persistent], multiline=True)
        blocks = [trigger for trigger in triggers if trigger.mode == "block"]
        self.block_patterns = [TimedPattern(trigger, on_timeout) for trigger in blocks]
        self.block_prefilter = Prefilter(
            [each.pattern for each in blocks], multiline=True, one_line_clue=True
        )

    def find(self, block: str) -> list[Match]:
        """Returns each transient trigger's non-empty matches in each line, ordered by line and then by
        trigger.
        """
        matches: list[Match] = []
        if not self._patterns:
            return matches
        if "\n" in block:
            for number, line, index in self._prefilter.candidate_lines(block):
                matches += _confirm(self._patterns[index], number, line)
        else:
            for index in self._prefilter.candidates(searchable(block)):
                matches += _confirm(self._patterns[index], 0, block)
        return matches

    def can_grow(self, match: Match) -> bool:
        """Whether more text at the end of its line could change this match, or undo it."""
        pattern = self._by_source.get(match.trigger.pattern)
        return pattern is None or match.start >= pattern.settled_until(match.line)


def to_match(pattern: TimedPattern, found: Found, line_index: int, line: str, offset: int = 0) -> Match:
    """Builds a `Match`. `offset` is where `line` starts in the text that was searched."""
    groups = found.groups()
    named = {name: groups[number - 1] for name, number in pattern.syntax.group_numbers.items()}
    start, end = found.span()
    return Match(pattern.trigger, line_index, line, start - offset, end - offset, found[0], groups, named)


def in_its_lines(pattern: TimedPattern, found: Found, line_index: int) -> Match:
    """Builds a `Match` whose `line` is all the lines that it touches. `line_index` is that of the first."""
    window, (start, end) = found.string, found.span()
    left = window.rfind("\n", 0, start) + 1
    # A match that ends with a newline does not touch the line after it.
    right = window.find("\n", max(start, end - 1))
    line = window[left:right] if right >= 0 else window[left:]
    match = to_match(pattern, found, line_index, line, left)
    return match._replace(end=min(match.end, len(line)))


def _confirm(pattern: TimedPattern, line_index: int, line: str) -> list[Match]:
    return [to_match(pattern, found, line_index, line) for found in pattern.run(line)[0] if found[0]]
