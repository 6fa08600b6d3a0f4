"""Counts a transient trigger's matches in many lines with RE2, without a visit to each in Python.

It counts only where the matcher's parse tree and the text prove that RE2 finds the same, and gives only
numbers and lines: every match that is shown comes from the matcher.
"""

import contextlib
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2

from agentwire_tui.features.lab.document import Chunk
from agentwire_tui.features.lab.pattern_analysis import can_be_empty, has_nested_repeat
from agentwire_tui.triggers.syntax import AnchorNode, Branch, Chars, Group, Node, Nodes, Repeat

# A call into RE2 costs as much as reading a kilobyte, so where matches are close, one call takes several.
# Padding that counts as matches lets the last step succeed, and where that ends tells how many were real.
# RE2's automaton grows steeply with the step, unless a line can hold only one match.
_STEP, _ANCHORED_STEP = 8, 64
_PADDING = b"\n" + b"\0" * _ANCHORED_STEP
_CLOSE_BYTES = 2048
_MEMORY = 32 << 20
_SEPARATORS = {0, ord("\n")}
_SURROGATES = range(0xD800, 0xE000)
_UNICODE_PROPERTIES = {"d": r"\p{Nd}", "w": r"\p{L}\p{N}"}

# Between short calls, threads would spend longer on handing each other the interpreter's lock than in RE2.
_short_steps = threading.Lock()
_SHORT_STEP_BYTES = 1024

Ranges = list[tuple[int, int]]


class _NotTranslatable(Exception):
    """RE2 lacks a part of the pattern, or might read it differently from the matcher."""


def _ends_of_matches(search: Any, data: bytes) -> Iterator[int]:
    position = 0
    while (position := search(re2._re2.RE2.Anchor.UNANCHORED, data, position, len(data))[0][1]) >= 0:
        yield position


class Re2Counter:
    """Counts the matches of one pattern in chunks. It is used by several threads at once."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        # These go to the matcher, because the lab must show it if the matcher would time out on them.
        self._usable = not (can_be_empty(nodes) or has_nested_repeat(nodes))
        self._step = (
            _ANCHORED_STEP if nodes[:1] in ((AnchorNode("start"),), (AnchorNode("line_start"),)) else _STEP
        )
        self._compiled: dict[tuple[bool, int], Any] = {}

    def count(self, chunk: Chunk) -> int | None:
        """Returns the number of matches, or None if only the matcher can tell."""
        if (ends := self._ends(chunk)) is None:
            return None
        count = 0
        for count, end in enumerate(ends, 1):
            are_close = count > 2 + end // _CLOSE_BYTES and len(chunk.data) > _CLOSE_BYTES
            if are_close and (step := self._searcher(chunk.kind == "unicode", self._step)):
                return count + self._count_in_steps(step, chunk.data, end)
        return count

    def matching_parts(self, chunk: Chunk) -> Iterable[Chunk]:
        """Returns the lines that have a match, or the whole chunk if only the matcher can tell."""
        ends = self._ends(chunk)
        return [chunk] if ends is None else chunk.lines_at(end - 1 for end in ends)

    def _ends(self, chunk: Chunk) -> Iterator[int] | None:
        """Returns the offset at which each match ends, or None if RE2 cannot be used."""
        if (
            self._usable
            and chunk.kind != "irregular"
            and (search := self._searcher(chunk.kind == "unicode", 1))
        ):
            return _ends_of_matches(search, chunk.data)
        return None

    def _count_in_steps(self, step: Any, data: bytes, start: int) -> int:
        """Counts the matches from `start` on, several in each call into RE2."""
        here, padded = re2._re2.RE2.Anchor.ANCHOR_START, data + _PADDING
        position: int = step(here, padded, start, len(padded))[0][1]
        count = self._step
        with _short_steps if position - start < _SHORT_STEP_BYTES else contextlib.nullcontext():
            while position <= len(data):
                position = step(here, padded, position, len(padded))[0][1]
                count += self._step
        return count - (position - len(data) - 1)

    def _searcher(self, unicode_words: bool, step: int) -> Any:
        """Returns RE2's search function for `step` matches at a time, or None if there is none."""
        if (unicode_words, step) not in self._compiled:
            self._compiled[unicode_words, step] = self._compile(unicode_words, step)
        return self._compiled[unicode_words, step]

    def _compile(self, unicode_words: bool, step: int) -> Any:
        try:
            source = _Re2Translator(unicode_words).sequence(self._nodes)
        except _NotTranslatable:
            return None
        options = re2.Options()
        options.max_mem, options.never_capture, options.log_errors = _MEMORY, True, False
        source = source if step == 1 else rf"(?:(?s:.)*?(?:{source}|\x00)){{{step}}}"
        # It uses the binding directly, because the wrapper's match objects cost more than a short search.
        compiled = re2._re2.RE2(source.encode(), options)
        return compiled.Match if compiled.ok() else None


class _Re2Translator:
    """Writes a parse tree in RE2's syntax, so that no match spans two lines.

    Without `unicode_words`, the result is right only for text whose letters and digits are all ASCII.
    """

    def __init__(self, unicode_words: bool) -> None:
        self._unicode_words = unicode_words

    def sequence(self, nodes: Nodes) -> str:
        return "".join(map(self._write, nodes))

    def _write(self, node: Node) -> str:
        match node:
            case Chars():
                return self._chars(node)
            case AnchorNode("start" | "line_start"):
                return "(?m:^)"
            case AnchorNode("end" | "line_end" | "end_or_last_newline"):
                return "(?m:$)"
            case AnchorNode("boundary", ascii_words) if ascii_words or not self._unicode_words:
                return r"\b"
            # Libraries differ on when a repeat of something empty ends.
            case Repeat(body, least, most, "" | "?" as lazy) if not can_be_empty(body):
                return f"(?:{self.sequence(body)}){{{least},{'' if most is None else most}}}{lazy}"
            case Group(body, int()):
                return self.sequence(body)
            case Branch(choices, None):
                return f"(?:{'|'.join(map(self.sequence, choices))})"
        raise _NotTranslatable

    def _chars(self, chars: Chars) -> str:
        ranges, properties = list(chars.ranges), ""
        for letter in chars.categories:
            members = _members(letter.lower(), chars.ascii_categories)
            if self._unicode_words and not chars.ascii_categories and letter.lower() in _UNICODE_PROPERTIES:
                if letter.isupper() and len(chars.categories) + len(chars.ranges) > 1:
                    raise _NotTranslatable
                if letter.isupper():
                    return self._chars(Chars((), letter.lower(), not chars.negated))
                properties += _UNICODE_PROPERTIES[letter]
            ranges += _complement(members) if letter.isupper() else members
        if any(code in _SURROGATES for ends in chars.ranges for code in ends):
            raise _NotTranslatable
        separators = [(code, code) for code in _SEPARATORS]
        ranges = ranges + separators if chars.negated else _complement(_complement(ranges) + separators)
        written = "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in ranges) + properties
        if not written:
            return r"[^\x00-\x{10ffff}]"  # matches nothing
        return f"[^{written}]" if chars.negated else f"[{written}]"


@cache
def _members(letter: str, ascii_only: bool) -> Ranges:
    """Returns the ranges of a category: all of them for spaces, the ASCII ones for digits and letters."""
    last = 0x3000 if letter == "s" and not ascii_only else 127
    found = re.findall(f"\\{letter}", "".join(map(chr, range(last + 1))), re.ASCII if ascii_only else 0)
    return _complement(_complement([(ord(member), ord(member)) for member in found]))


def _complement(ranges: Ranges) -> Ranges:
    gaps, start = [], 0
    for low, high in [*sorted(ranges), (sys.maxunicode + 1, 0)]:
        if start < low:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return gaps
