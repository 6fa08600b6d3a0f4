"""Masks the secrets of a text, line by line."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.text.redact import blocks
from agentwire_tui.text.redact.finding import find_secrets, merged_spans, suspect_lines
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.unfinished import secret_start
from agentwire_tui.text.redact.wrapped import (
    LineEnd,
    continued,
    cut_off,
    marks_a_cut,
    starts_with_a_key,
    tail_of,
)
from agentwire_tui.text.scan import decode, line_end, to_utf8

REDACTED = "[REDACTED]"


class Carry(NamedTuple):
    """What a line hands to the next one, in which a secret may go on."""

    block: blocks.SecretBlock | None = None
    hid_a_line: bool = False  # of that block, just now
    tail: LineEnd = LineEnd()


NOTHING = Carry()


def redact(text: str) -> str:
    """Masks a whole text, such as a command or a message. Its quotes may span lines."""
    return _redact_each(text, is_whole=True, may_be_cut=False)


def redact_rows(rows: str, may_be_cut: bool) -> str:
    """Masks rows of a screen, where a secret may be wrapped at any character."""
    return _redact_each(rows, is_whole=False, may_be_cut=may_be_cut)


def redact_line(line: str, carry: Carry, may_grow: bool, may_be_cut: bool) -> tuple[str, Carry, bool]:
    """Masks one line, and says whether its end was masked as the start of a secret.

    `may_be_cut` is for an agent's lines, which it scrolls and crops without regard to words.
    """
    spans, _, carry = _follow(
        line, find_secrets(ScannedText(line, line)), carry, before_end=False, may_be_cut=may_be_cut
    )
    start = secret_start(line) if may_grow else None
    if start is not None:
        spans = merged_spans([*spans, (start, len(line))])
    return _masked(line, spans), carry, start is not None


def redact_lines(block: str, carry: Carry = NOTHING) -> tuple[str, Carry]:
    """Masks finished lines of output. For speed, it visits only those with a clue, and the one after."""
    data = to_utf8(block)
    suspects = suspect_lines(data)
    ahead = sorted(suspects, reverse=True)
    parts: list[bytes] = []
    copied = start = 0
    while start <= len(data) and (ahead or carry is not NOTHING):
        start = ahead[-1] if carry is NOTHING else start
        has_clue = start in suspects and suspects[ahead.pop()]
        end = line_end(data, start)
        line = decode(data[start:end])
        if carry is not NOTHING and carry.block is None and not starts_with_a_key(line):
            carry = NOTHING
            if start not in suspects:
                continue
        before_end = bool(carry.block) and blocks.KEY_END.encode() in data[end : line_end(data, end + 1)]
        spans, _, carry = _follow(line, find_secrets(ScannedText(line, line), has_clue), carry, before_end)
        if spans:
            parts += data[copied:start], to_utf8(_masked(line, spans))
            copied = end
        elif not has_clue:
            carry = Carry(carry.block) if carry.block else NOTHING
        start = end + 1
    return decode(b"".join([*parts, data[copied:]])) if parts else block, carry


def secret_spans(rows: str, may_be_cut: bool) -> list[list[Span]]:
    """Returns, for each row, what `redact_rows` would mask."""
    return _spans_of_each(rows, is_whole=False, may_be_cut=may_be_cut)


def repeated_secret_spans(lines: Sequence[str]) -> list[list[Span]]:
    """Like `secret_spans` with `may_be_cut`, but quick for the lines that the last calls have had too."""
    found: list[list[Span]] = []
    carry = NOTHING
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        spans, above, carry = _follow_row(line, carry, blocks.KEY_END in below)
        _extend_upwards(lines, found, above)
        found.append(spans)
    return found


@lru_cache(maxsize=2048)
def _follow_row(line: str, carry: Carry, before_end: bool) -> tuple[list[Span], int, Carry]:
    return _follow(line, find_secrets(ScannedText(line, line)), carry, before_end, may_be_cut=True)


def _redact_each(text: str, is_whole: bool, may_be_cut: bool) -> str:
    return "\n".join(map(_masked, text.split("\n"), _spans_of_each(text, is_whole, may_be_cut)))


def _spans_of_each(text: str, is_whole: bool, may_be_cut: bool) -> list[list[Span]]:
    lines, carry = text.split("\n"), NOTHING
    found: list[list[Span]] = []
    offset = 0
    for index, line in enumerate(lines):
        before_end = blocks.KEY_END in "".join(lines[index + 1 : index + 2])
        source = ScannedText(line, text, offset) if is_whole else ScannedText(line, line)
        is_cut = may_be_cut or (index > 0 and marks_a_cut(lines[index - 1]))
        spans, above, carry = _follow(line, find_secrets(source), carry, before_end, is_cut)
        _extend_upwards(lines, found, above)
        found.append(spans)
        offset += len(line) + 1
    return found


def _extend_upwards(lines: Sequence[str], found: list[list[Span]], above: int) -> None:
    """Adds to the spans found so far the last `above` characters before the next line."""
    for earlier in range(len(found) - 1, max(len(found) - 3, -1), -1):
        if above > 0:
            start, end = _last_characters(lines[earlier], above)
            found[earlier] = merged_spans([*found[earlier], (start, end)])
            above = 0 if lines[earlier][:start].strip(" │┃") else above - (end - start)


def _follow(
    line: str, spans: list[Span], carry: Carry, before_end: bool, may_be_cut: bool = False
) -> tuple[list[Span], int, Carry]:
    """Adds what goes on from the lines above to a line's own secrets.

    Also returns how many more characters to mask at the end of the lines above, and the next line's carry.
    """
    inside = carry.block and blocks.secrets_in(carry.block, line, before_end or carry.hid_a_line)
    block = blocks.opened_by(line) or (None if inside is None else carry.block)
    rest = continued(carry.tail, line) if carry.tail.text else None
    if may_be_cut and not rest:
        rest = cut_off(line)
    if inside or rest:
        spans = merged_spans([*spans, *(inside or ()), *(rest.spans if rest else ())])
    return spans, rest.above if rest else 0, Carry(block, bool(inside), rest.tail if rest else tail_of(line))


def _last_characters(line: str, count: int) -> Span:
    """Returns the span of the line's last `count` characters, within its last word."""
    end = tail_of(line).width
    return max(end - count, line.rfind(" ", 0, end) + 1), end


def _masked(line: str, spans: list[Span]) -> str:
    parts: list[str] = []
    copied = 0
    for start, end in spans:
        parts += line[copied:start], REDACTED
        copied = end
    return "".join([*parts, line[copied:]])
