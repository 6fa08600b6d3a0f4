"""Finds the secrets in a line, by running only the rules whose clues it has."""

from functools import cache
from typing import Any

import re2

from agentwire_tui.text.redact import blocks, commands, labels, tokens, web
from agentwire_tui.text.redact.literals import Source, Span
from agentwire_tui.text.redact.rule import WORD_START_CLUE
from agentwire_tui.text.scan import LineFinder, byte_options, encode

_RULES = (*tokens.RULES, *labels.RULES, *web.RULES, *commands.RULES, *blocks.RULES)
# RE2 takes this only as its automaton grows, and slows down many times over once it is used up.
_MEMORY = 32 << 20


@cache
def suspect_lines() -> LineFinder:
    """Finds the lines of a block that have any rule's clue."""
    clues = [rule.clue for rule in _RULES]
    # With their common start written once, each state of the automaton is far cheaper to build.
    words = [clue.removeprefix(WORD_START_CLUE) for clue in clues if clue.startswith(WORD_START_CLUE)]
    others = [clue for clue in clues if not clue.startswith(WORD_START_CLUE)]
    return LineFinder("|".join([f"{WORD_START_CLUE}(?:{'|'.join(words)})", *others]), _MEMORY)


@cache
def _clues() -> Any:
    clues = re2.Set.SearchSet(byte_options(_MEMORY))
    for rule in _RULES:
        clues.Add(rule.clue.encode())
    clues.Compile()
    return clues


def find_secrets(source: Source) -> list[Span]:
    """The parts of the line to mask, in order and apart."""
    data = encode(source.line)
    if suspect_lines().first(data) < 0:
        return []
    # A set that runs out of memory reports nothing.
    found = _clues().Match(data) or range(len(_RULES))
    return merged([span for index in found for span in _RULES[index].find(source)])


def merged(spans: list[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result
