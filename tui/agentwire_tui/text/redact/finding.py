"""Finds the secrets in a line, by running only the rules whose clues it has."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import re2

from agentwire_tui.text.redact import blocks, commands, labels, tokens, web
from agentwire_tui.text.redact.literals import Source, Span
from agentwire_tui.text.redact.rule import WORD_START_CLUE, Rule
from agentwire_tui.text.scan import LineFinder, byte_options, encode

# RE2 takes this only as an automaton grows, and slows down many times over once it is used up.
_MEMORY = 16 << 20

# Long hex is found without RE2, whose count of digits would multiply the states of every other clue.
_LONG_HEX = re.compile(r"[0-9a-f]{64,}")
_HEX_AS_ZEROS = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_ZEROS = b"0" * 64


class RuleGroup:
    """Rules whose clues are searched for in one pass. `start` is what all those clues begin with."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        self._rules = rules
        clues = "|".join(rule.clue.removeprefix(start) for rule in rules)
        self.finder = LineFinder(f"{start}(?:{clues})", _MEMORY)

    def secrets(self, source: Source, data: bytes) -> list[Span]:
        """For a line that has one of the clues. `data` is that line in UTF-8."""
        # A set that runs out of memory reports nothing.
        found = self._clues.Match(data) or range(len(self._rules))
        return [span for index in found for span in self._rules[index].find(source)]

    @cached_property
    def _clues(self) -> Any:
        clues = re2.Set.SearchSet(byte_options(_MEMORY))
        for rule in self._rules:
            clues.Add(rule.clue.encode())
        clues.Compile()
        return clues


@cache
def _groups() -> tuple[RuleGroup, RuleGroup]:
    """Two passes cost less than one: in a single automaton, the states of prefixes and labels multiply."""
    rules = (*tokens.RULES, *labels.RULES, *web.RULES, *commands.RULES, *blocks.RULES)
    return (
        RuleGroup([rule for rule in rules if rule.clue.startswith(WORD_START_CLUE)], WORD_START_CLUE),
        RuleGroup([rule for rule in rules if not rule.clue.startswith(WORD_START_CLUE)], ""),
    )


def suspect_lines(data: bytes) -> dict[int, list[RuleGroup]]:
    """Where the lines start that have a clue, and whose clues they have. Long hex is no group's."""
    lines: dict[int, list[RuleGroup]] = {start: [] for start in _lines_with_long_hex(data)}
    for group in _groups():
        for start, _ in group.finder.lines(data):
            lines.setdefault(start, []).append(group)
    return lines


def _lines_with_long_hex(data: bytes) -> Iterator[int]:
    zeros, end = data.translate(_HEX_AS_ZEROS), 0
    while end >= 0 and (found := zeros.find(_ZEROS, end)) >= 0:
        yield data.rfind(b"\n", 0, found) + 1
        end = data.find(b"\n", found)


def find_secrets(source: Source, groups: Sequence[RuleGroup] | None = None) -> list[Span]:
    """The parts of the line to mask, in order and apart. Pass `groups` if `suspect_lines` has named them."""
    data = encode(source.line)
    if groups is None:
        groups = [group for group in _groups() if group.finder.first(data) >= 0]
    spans = [span for group in groups for span in group.secrets(source, data)]
    if _ZEROS in data.translate(_HEX_AS_ZEROS):
        spans += (run.span() for run in _LONG_HEX.finditer(source.line))
    return merged(spans)


def merged(spans: list[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result
