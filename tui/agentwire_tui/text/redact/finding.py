"""Finds the secrets in a line, by running only the rules whose clues it has."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from agentwire_tui.text.redact import blocks, commands, labels, tokens, web
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.rule import WORD_START_CLUE
from agentwire_tui.text.scan import LargeLineFinder, byte_options, line_end, to_utf8

_RULES = (*tokens.RULES, *labels.RULES, *web.RULES, *commands.RULES, *blocks.RULES)
# RE2 takes these only as an automaton grows, and starts it anew when it is full. A search can use a third.
_SEARCH_MEMORY = 32 << 20
_SET_MEMORY = 4 << 20

# Long hex is found without RE2, whose count of digits would multiply the states of every other clue.
_HEX_DIGITS = 64
_LONG_HEX = re.compile(f"[0-9a-f]{{{_HEX_DIGITS},}}")
_HEX_AS_ZEROS = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_SAMPLE_STEP = 4
_ZEROS = b"0" * _HEX_DIGITS
_SAMPLED_ZEROS = _ZEROS[::_SAMPLE_STEP]


@cache
def _any_clue() -> LargeLineFinder:
    clues = dict.fromkeys(rule.clue for rule in _RULES)
    words = [clue.removeprefix(WORD_START_CLUE) for clue in clues if clue.startswith(WORD_START_CLUE)]
    others = [clue for clue in clues if not clue.startswith(WORD_START_CLUE)]
    return LargeLineFinder(f"{WORD_START_CLUE}(?:{'|'.join(words)})|{'|'.join(others)}", _SEARCH_MEMORY)


@cache
def _each_clue() -> Any:
    clues = re2.Set.SearchSet(byte_options(_SET_MEMORY))
    for rule in _RULES:
        clues.Add(rule.clue.encode())
    clues.Compile()
    return clues


def suspect_lines(data: bytes) -> dict[int, bool]:
    """Returns where the lines start that may hold a secret, and whether each has a clue or only long hex."""
    lines = dict.fromkeys(_lines_with_long_hex(data), False)
    for start in _any_clue().line_starts(data):
        lines[start] = True
    return lines


def _lines_with_long_hex(data: bytes) -> Iterator[int]:
    """Reads every fourth byte, and the rest of a line only where those could belong to long hex."""
    sample, position = data[::_SAMPLE_STEP].translate(_HEX_AS_ZEROS), 0
    while (found := sample.find(_SAMPLED_ZEROS, position)) >= 0:
        start, end = data.rfind(b"\n", 0, found * _SAMPLE_STEP) + 1, line_end(data, found * _SAMPLE_STEP)
        if _has_long_hex(data[start:end]):
            yield start
        position = end // _SAMPLE_STEP + 1


def _has_long_hex(line: bytes) -> bool:
    return len(line) >= _HEX_DIGITS and _ZEROS in line.translate(_HEX_AS_ZEROS)


def find_secrets(source: ScannedText, has_clue: bool | None = None) -> list[Span]:
    """Returns the parts of the line to mask, in order and apart.

    Pass `has_clue` if `suspect_lines` has told.
    """
    data = to_utf8(source.line)
    spans: list[Span] = []
    if has_clue or (has_clue is None and _any_clue().is_in(data)):
        # A set that runs out of memory reports nothing.
        for index in _each_clue().Match(data) or range(len(_RULES)):
            spans += _RULES[index].find(source)
    if _has_long_hex(data):
        spans += (run.span() for run in _LONG_HEX.finditer(source.line))
    return merged_spans(spans) if spans else spans


def merged_spans(spans: list[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result
