"""Finds the rules that a message, a thought or a tool call breaks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from time import thread_time

from agentwire_tui.features.rules.conversation_buffer import ConversationItem
from agentwire_tui.features.rules.rule import Rule, SlowGlob, path_spellings
from agentwire_tui.text.redact.lines import redact_lines
from agentwire_tui.text.redact.unfinished import secret_start
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.timed import TimedPattern

_LONGEST_QUOTE = 400
_MOST_SECONDS = 1.0  # of processor time, for all rules on one item


@dataclass(frozen=True)
class Violation:
    """A match of a rule in an item."""

    rule: Rule
    item: ConversationItem
    text: str  # the match
    line: str  # the line in which it starts


class RuleChecker:
    """Matches rules against items, within limits of time so that no rule can stall the engine."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        def compiled(name: str, condition: str) -> TimedPattern:
            def on_timeout(_: Trigger, message: str) -> None:
                warn(message)

            return TimedPattern(
                Trigger(name, condition), on_timeout, any_lookbehind=True, called="Stream rule"
            )

        self._warn = warn
        self._pattern = lru_cache(maxsize=4096)(compiled)

    def violations(
        self, rules: Iterable[Rule], item: ConversationItem, folders: Sequence[str]
    ) -> Iterator[Violation]:
        """Yields the first match of each rule that applies to the item and has not matched it before.

        `folders` are those from which a glob may start, the agent's own first.
        """
        paths = path_spellings(item.head.path, *folders)
        text, deadline = None, thread_time() + _MOST_SECONDS
        for rule in rules:
            if rule.name in item.matched_rules:
                continue
            if thread_time() > deadline:
                self._warn("Stream rules are too slow together, so some were not tried on an agent's output")
                return
            if not self._covers(rule, item, paths):
                continue
            text = _redacted(item) if text is None else text
            conditions = takewhile(lambda _: thread_time() <= deadline, rule.conditions)
            spans = (self._search(rule.name, pattern, text, item.is_open) for pattern in conditions)
            if span := next(filter(None, spans), None):
                start, end = span
                line = text[max(text.rfind("\n", 0, start) + 1, start - _LONGEST_QUOTE // 2) :]
                line = line.partition("\n")[0] or item.head.path
                yield Violation(rule, item, text[start:end][:_LONGEST_QUOTE], line[:_LONGEST_QUOTE])

    def _covers(self, rule: Rule, item: ConversationItem, paths: Sequence[str]) -> bool:
        try:
            return rule.covers(item.source, item.head.tool, paths)
        except SlowGlob:
            self._warn(f"Stream rule {rule.name} has a glob that is too slow, and matches no file")
            return False

    def _search(self, name: str, condition: str, text: str, is_open: bool) -> tuple[int, int] | None:
        """Returns the span of the first match, unless it is in a last line that may still grow past it."""
        pattern = self._pattern(name, condition)
        if not (found := pattern.run(text, first_only=True)[0]):
            return None
        start, end = found[0].span()
        # `\bany\b` must not take the first half of "anything".
        may_change = is_open and start > text.rfind("\n") and start >= pattern.settled_until(text)
        return None if may_change else (start, end)


def _redacted(item: ConversationItem) -> str:
    """Returns the item's new text without its secrets, and without one that is only half printed."""
    above, separator, last = item.text().rpartition("\n")
    return redact_lines(above + separator + last[: secret_start(last) if item.is_open else None])[0]
