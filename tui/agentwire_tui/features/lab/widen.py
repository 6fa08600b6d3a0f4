"""Proposes one pattern for several lines: what they share as it is, and where they differ a group."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from agentwire_tui.features.lab.propose import Piece, ValueKind, pattern_of, pieces_of, shown_line
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.triggers.timed import TimedPattern

_TOKEN = re.compile(r"\w+|\s+|.")
_FEWEST_SHARED_LETTERS = 3
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")
_WORD, _NO_SPACE = ValueKind("word", "", r"\w+"), ValueKind("word", "", r"\S+")
_TEXT, _TEXT_OR_NOTHING = ValueKind("text", "", ".+?"), ValueKind("text", "", ".*?")


class _Token(NamedTuple):
    """A word, a space, a sign or a value, with the text that each line has there."""

    kind: ValueKind | None  # None if it is fixed
    texts: tuple[str, ...]

    @property
    def key(self) -> str | ValueKind:
        return self.kind or (" " if self.texts[0].isspace() else self.texts[0])


def widened(lines: Sequence[str], never: Sequence[str] = ()) -> str:
    """Returns a pattern that matches all the lines.

    It lists them as alternatives if they share no word, or if what they share is in a line of `never`.
    It raises `BadPattern` if that is too long.
    """
    different: list[str] = []
    pattern = ""
    for line in map(shown_line, lines):
        if not (pattern and _matches(pattern, line)):
            different.append(line)
            pattern = _shared(different, never) or _alternatives(different)
    parse(pattern)
    return pattern


def _shared(lines: Sequence[str], never: Sequence[str]) -> str | None:
    if len(lines) == 1:
        return pattern_of(pieces_of(lines[0]))
    tokens = _tokens(lines[0])
    for count, line in enumerate(lines[1:], 1):
        tokens = _merged(tokens, _tokens(line), count)
    fixed = "".join(token.texts[0] for token in tokens if not token.kind)
    if sum(map(str.isalpha, fixed)) < _FEWEST_SHARED_LETTERS:
        return None
    pattern = pattern_of(_as_pieces(tokens))
    fits = all(_matches(pattern, line) for line in lines) and not any(
        _matches(pattern, line) for line in never
    )
    return pattern if fits else None


def _matches(pattern: str, line: str) -> bool:
    """Tries the pattern with the engine's time limit, since several lazy groups can take long to fail."""
    return bool(TimedPattern(Trigger("", pattern), lambda *_: None).run(line, first_only=True)[0])


def _alternatives(lines: Sequence[str]) -> str:
    return "|".join(_NAMED_GROUP.sub("(?:", pattern_of(pieces_of(line))) for line in lines)


def _tokens(line: str) -> list[_Token]:
    return [
        _Token(kind, (part,))
        for text, kind in pieces_of(line)
        for part in ([text] if kind else _TOKEN.findall(text))
    ]


def _merged(old: list[_Token], new: list[_Token], count: int) -> list[_Token]:
    """Aligns a further line with the tokens of `count` lines."""
    matcher = SequenceMatcher(None, [each.key for each in old], [each.key for each in new], autojunk=False)
    tokens: list[_Token] = []
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        these, those = old[start:end], new[new_start:new_end]
        if tag == "equal":
            tokens += (_Token(a.kind, a.texts + b.texts) for a, b in zip(these, those, strict=True))
        else:
            tokens.append(_gap(_joined(these, count) + _joined(those, 1)))
    return _with_gaps_joined(tokens, count + 1)


def _with_gaps_joined(tokens: list[_Token], count: int) -> list[_Token]:
    """Makes one gap of two that only a space divides, as a shared space is no likeness."""
    joined: list[_Token] = []
    for token in tokens:
        joined.append(token)
        if len(joined) > 2 and joined[-2].key == " " and _is_gap(token) and _is_gap(joined[-3]):
            joined[-3:] = [_gap(_joined(joined[-3:], count))]
    return joined


def _joined(tokens: Sequence[_Token], count: int) -> tuple[str, ...]:
    return tuple("".join(token.texts[index] for token in tokens) for index in range(count))


def _gap(texts: tuple[str, ...]) -> _Token:
    kinds = (_WORD, _NO_SPACE, _TEXT, _TEXT_OR_NOTHING)
    return _Token(next(k for k in kinds if all(re.fullmatch(k.written, text) for text in texts)), texts)


def _is_gap(token: _Token) -> bool:
    return token.kind is not None and not token.kind.found_by


def _as_pieces(tokens: list[_Token]) -> list[Piece]:
    if tokens[0].kind in (_TEXT, _TEXT_OR_NOTHING):  # a search begins anywhere, and is faster without it
        tokens = tokens[2:] if tokens[1].key == " " else tokens[1:]
    if (kind := tokens[-1].kind) and kind in (_TEXT, _TEXT_OR_NOTHING):
        tokens = [*tokens[:-1], tokens[-1]._replace(kind=kind._replace(written=kind.written.rstrip("?")))]
    pieces: list[Piece] = []
    for is_fixed, run in groupby(tokens, lambda token: token.kind is None):
        if is_fixed:
            # Two spaces are written as any run of spaces.
            pieces.append(("".join(t.texts[0] if len(set(t.texts)) == 1 else "  " for t in run), None))
        else:
            pieces += (("", token.kind) for token in run)
    return pieces
