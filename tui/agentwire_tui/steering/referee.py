"""Finds the rules that a passage breaks, and keeps one agent's count of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentwire_tui.steering.passage import Passage
from agentwire_tui.steering.rule import Rule, spellings
from agentwire_tui.steering.settings import RuleSettings
from agentwire_tui.text.redact import redact_lines, secret_start
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.timed import TimedPattern

_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Offence:
    rule: Rule
    passage: Passage
    text: str
    line: str


class Referee:
    def __init__(self, warn: Callable[[str], None]) -> None:
        def compiled(name: str, condition: str) -> TimedPattern:
            def on_timeout(_: Trigger, message: str) -> None:
                warn(message.replace("Trigger", "Stream rule", 1))

            return TimedPattern(Trigger(name, condition), on_timeout, any_lookbehind=True)

        self._pattern = lru_cache(maxsize=4096)(compiled)

    def offences(self, rules: Iterable[Rule], passage: Passage, folders: Sequence[str]) -> Iterator[Offence]:
        paths = spellings(passage.head.path, *folders)
        due = [
            rule
            for rule in rules
            if rule.name not in passage.judged and rule.covers(passage.source, passage.head.tool, paths)
        ]
        text = _redacted(passage) if due else ""
        for rule in due:
            spans = (self._search(rule.name, pattern, text, passage.is_open) for pattern in rule.conditions)
            if span := next(filter(None, spans), None):
                start, end = span
                line = text[max(text.rfind("\n", 0, start) + 1, start - _LONGEST_QUOTE // 2) :]
                line = line.partition("\n")[0] or passage.head.path
                yield Offence(rule, passage, text[start:end][:_LONGEST_QUOTE], line[:_LONGEST_QUOTE])

    def _search(self, name: str, condition: str, text: str, is_open: bool) -> tuple[int, int] | None:
        pattern = self._pattern(name, condition)
        if not (found := pattern.run(text, first_only=True)[0]):
            return None
        start, end = found[0].span()
        # `\bany\b` must not take the first half of "anything".
        may_change = is_open and start > text.rfind("\n") and start >= pattern.settled_until(text)
        return None if may_change else (start, end)


def _redacted(passage: Passage) -> str:
    above, joint, last = passage.text().rpartition("\n")
    return redact_lines(above + joint + last[: secret_start(last) if passage.is_open else None], False)[0]


class Record:
    """What has been done about each rule in one agent's session."""

    def __init__(self) -> None:
        self.attempts: Counter[str] = Counter()
        self.injected_at: dict[str, int] = {}  # the count of messages at that time

    def objection(self, rule: Rule, settings: RuleSettings, messages: int) -> str:
        """Why the rule may not fire again; empty if it may."""
        if rule.name in self.injected_at:
            if (rule.repeat_mode or settings.repeat_mode) == "once":
                return "the rule has been given once, and repeatMode is once"
            # A call that only its dialog shows is a message too.
            if (passed := max(messages - self.injected_at[rule.name], 1)) < settings.repeat_gap:
                return f"only {passed} of the {settings.repeat_gap} messages of repeatGap have passed"
        if self.attempts[rule.name] >= settings.max_retries:
            return f"the retry limit of {settings.max_retries} is reached"
        return ""
