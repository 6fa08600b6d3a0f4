"""Finds the rules that a passage breaks, and keeps one agent's count of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from time import thread_time

from agentwire_tui.config.rule_settings import RuleSettings
from agentwire_tui.features.rules.conversation_item import ConversationItem
from agentwire_tui.features.rules.rule import Rule, SlowGlob, path_spellings
from agentwire_tui.text.redact import redact_lines, secret_start
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.timed import TimedPattern

_LONGEST_QUOTE = 400
_MOST_SECONDS = 1.0  # of processor time, for all rules on one passage


@dataclass(frozen=True)
class Violation:
    rule: Rule
    item: ConversationItem
    text: str
    line: str


class RuleChecker:
    def __init__(self, warn: Callable[[str], None]) -> None:
        def compiled(name: str, condition: str) -> TimedPattern:
            def on_timeout(_: Trigger, message: str) -> None:
                warn(message.replace("Trigger", "Stream rule", 1))

            return TimedPattern(Trigger(name, condition), on_timeout, any_lookbehind=True)

        self._warn = warn
        self._pattern = lru_cache(maxsize=4096)(compiled)

    def violations(
        self, rules: Iterable[Rule], item: ConversationItem, folders: Sequence[str]
    ) -> Iterator[Violation]:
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
        pattern = self._pattern(name, condition)
        if not (found := pattern.run(text, first_only=True)[0]):
            return None
        start, end = found[0].span()
        # `\bany\b` must not take the first half of "anything".
        may_change = is_open and start > text.rfind("\n") and start >= pattern.settled_until(text)
        return None if may_change else (start, end)


def _redacted(item: ConversationItem) -> str:
    above, separator, last = item.text().rpartition("\n")
    return redact_lines(above + separator + last[: secret_start(last) if item.is_open else None])[0]


class CorrectionCounts:
    """What has been done about each rule in one agent's session."""

    def __init__(self) -> None:
        self.attempts: Counter[str] = Counter()
        self.injected_at: dict[str, int] = {}  # the count of messages at that time
        self.is_over = False

    def reason_to_skip(self, rule: Rule, settings: RuleSettings, message_count: int) -> str:
        """Why the rule may not fire again; empty if it may."""
        if rule.name in self.injected_at:
            if (rule.repeat_mode or settings.repeat_mode) == "once":
                return "the rule has been given once, and repeatMode is once"
            # A call that only its dialog shows is a message too.
            if (passed := max(message_count - self.injected_at[rule.name], 1)) < settings.repeat_gap:
                return f"only {passed} of the {settings.repeat_gap} messages of repeatGap have passed"
        if self.attempts[rule.name] >= settings.max_retries:
            return f"the retry limit of {settings.max_retries} is reached"
        return ""
