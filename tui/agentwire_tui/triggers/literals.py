"""Derives from a pattern its clues: RE2 patterns over UTF-8 bytes, each found wherever the pattern matches.

A pattern is cut at `.*` and the like, because in a Set each such gap can double the number of DFA states.
What RE2 lacks or reads differently (lookaround, backreferences, `\\b`, Unicode classes) is left out or
widened, so clues may find too much but never too little.
"""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.triggers.syntax import AnchorNode, Branch, Chars, Group, Look, Node, Nodes, Repeat, parse

# Letters that match ASCII ones when case is ignored. Replacing them in the text keeps clues pure ASCII.
ASCII_TWINS = {"İ": "i", "ı": "i", "ſ": "s", "\u212a": "k"}

_ALL_ASCII = "".join(map(chr, range(128)))
_MOST_COPIES = 8
_MOST_LISTED = 16
_MOST_PIECES = 48
_TELLING_BITS = 12  # a weaker clue is found nearly everywhere


class Clue(NamedTuple):
    """A small RE2 pattern that any match must hold, and how rare it is."""

    source: str
    bits: float  # roughly, how rare it is
    shortest: str | None = None  # a cheaper source that does as well at either end of a clue


class Clues(NamedTuple):
    """All that a match of one pattern must hold."""

    required: tuple[str, ...]  # the rarest first; none if the pattern could match anywhere
    locator: str  # found in every line that the pattern matches


class _Outline:
    """Runs of adjacent pieces in order, and the clues from lookaround, which have no place in that order."""

    def __init__(self, multiline: bool, cuts_at_newlines: bool = False) -> None:
        self.multiline, self._cuts_at_newlines = multiline, cuts_at_newlines
        self.runs: list[list[Clue]] = [[]]
        self.aside: list[Clue] = []

    def clues(self) -> list[Clue]:
        return [clue for run in self.runs if (clue := _trimmed(run)).source]

    def rarest(self) -> Clue:
        return max(self.clues() + self.aside, key=lambda clue: clue.bits, default=Clue("", 0))

    def whole(self) -> Clue | None:
        return _joined(self.runs[0]) if len(self.runs) == 1 else None

    def add(self, nodes: Nodes) -> "_Outline":
        for node in nodes:
            self._add(node)
        return self

    def _of(self, nodes: Nodes) -> "_Outline":
        return _Outline(self.multiline, self._cuts_at_newlines).add(nodes)

    def _gap(self, holding: Clue | None = None) -> None:
        self.runs += [[holding], []] if holding else [[]]

    def _add(self, node: Node) -> None:
        match node:
            case Chars():
                self._add_chars(node, 1, 1)
            case Repeat((Chars() as chars,), least, most):
                self._add_chars(chars, least, most)
            case Repeat():
                self._add_repeat(node)
            case Group(body):
                self.add(body)
            case Branch(choices):
                self._add_branch([self._of(choice) for choice in choices])
            case Look(body, negated=False):
                inner = self._of(body)
                self.aside += inner.clues() + inner.aside
            case AnchorNode("start" | "line_start"):
                self.runs[-1].append(Clue("(?m:^)", 4))
            case AnchorNode("end" | "line_end" | "end_or_last_newline"):
                self.runs[-1].append(Clue("(?m:$)", 4))
            case Look() | AnchorNode():
                pass
            case _:
                self._gap()

    def _add_chars(self, chars: Chars, least: int, most: int | None) -> None:
        if self._cuts_at_newlines and re.match(chars.source(), "\n"):
            self._gap()
        elif piece := _repeated_chars(chars, least, most, self.multiline):
            self.runs[-1].append(piece)
        else:
            self._gap()

    def _add_repeat(self, repeat: Repeat) -> None:
        if repeat.least:
            self.add(repeat.body)
            if repeat.most != 1:
                self._gap()
        elif repeat.most == 1 and (body := self._of(repeat.body).whole()):
            self.runs[-1].append(Clue(f"(?:{body.source})?", 0, ""))
        else:
            self._gap()

    def _add_branch(self, choices: list["_Outline"]) -> None:
        wholes = [whole for choice in choices if (whole := choice.whole())]
        if len(wholes) == len(choices):
            self.runs[-1].append(_either(wholes))
            return
        self._gap(_either([max(c.clues(), key=lambda clue: clue.bits, default=Clue("", 0)) for c in choices]))
        if any(choice.aside for choice in choices):
            self.aside.append(_either([choice.rarest() for choice in choices]))


@lru_cache(maxsize=2048)
def clues_of(pattern: str, multiline: bool) -> Clues:
    outline = _Outline(multiline).add(_with_edges_consumed(parse(pattern).nodes))
    ordered, rarest = outline.clues(), outline.rarest()
    if rarest.bits <= 0:
        return Clues((), "")
    by_rarity = sorted(ordered + outline.aside, key=lambda clue: -clue.bits)
    required = [rarest.source] + [clue.source for clue in by_rarity[:4] if clue.bits >= _TELLING_BITS]
    in_order = sum(clue.bits for clue in ordered) >= rarest.bits and not multiline
    locator = ".*".join(clue.source for clue in ordered) if in_order else rarest.source
    return Clues(tuple(dict.fromkeys(required)), locator)


@lru_cache(maxsize=256)
def one_line_clue_of(pattern: str) -> Clues:
    """Returns a clue that lies within one line of each match, so only new lines need searching."""
    rarest = _Outline(multiline=True, cuts_at_newlines=True).add(parse(pattern).nodes).rarest()
    return Clues((rarest.source,), rarest.source) if rarest.bits > 0 else Clues((), "")


def _with_edges_consumed(nodes: Nodes) -> Nodes:
    """Turns a leading lookbehind and a trailing lookahead into the text that lies beside the match."""
    if nodes and isinstance(first := nodes[0], Look) and first.behind and not first.negated:
        nodes = first.body + nodes[1:]
    if nodes and isinstance(last := nodes[-1], Look) and not last.behind and not last.negated:
        nodes = nodes[:-1] + last.body
    return nodes


def _joined(pieces: list[Clue]) -> Clue:
    return Clue("".join(piece.source for piece in pieces), sum(piece.bits for piece in pieces))


def _either(choices: list[Clue]) -> Clue:
    source = f"(?:{'|'.join(choice.source for choice in choices)})"
    return Clue(
        source, min(choice.bits for choice in choices), None if all(c.source for c in choices) else ""
    )


def _trimmed(run: list[Clue]) -> Clue:
    needed = [index for index, piece in enumerate(run) if piece.shortest != ""]
    pieces = run[needed[0] : needed[-1] + 1][:_MOST_PIECES] if needed else []
    for end in (0, -1) if pieces else ():
        if (shortest := pieces[end].shortest) is not None:
            pieces[end] = Clue(shortest, pieces[end].bits)
    return _joined(pieces)


@lru_cache(maxsize=4096)
def _repeated_chars(chars: Chars, least: int, most: int | None, multiline: bool) -> Clue | None:
    """Returns the clue for a repeated set, or None for a set as wide as `.`, which is a gap."""
    narrow, others = _members(chars)
    if not multiline:
        narrow -= {"\n"}
    if " " in narrow and len(narrow) > 40:
        return None
    one = _one_of(narrow, others)
    copies = min(least, _MOST_COPIES)
    if least == most == copies:
        rest = ""
    elif most == copies + 1:
        rest = f"(?:{one})?"
    else:
        rest = _byte_class(narrow, r"\x80-\xff" if others != [] else "") + "*"
    variety = len({member.lower() for member in narrow}) + len(others or ())
    common = 3 if " " in narrow else 0
    bits = max(0.25, 5 - common - math.log2(max(1, variety)) * 0.8)
    return Clue(one * copies + rest, bits * copies, one * copies)


def _members(chars: Chars) -> tuple[set[str], list[str] | None]:
    """Returns the ASCII members, and the others if they are few."""
    matches = re.compile(chars.source()).findall
    narrow = set(matches(_ALL_ASCII)) | {ASCII_TWINS[twin] for twin in matches("".join(ASCII_TWINS))}
    beyond = [range(max(low, 128), high + 1) for low, high in chars.ranges]
    if chars.negated or chars.categories or sum(map(len, beyond)) > _MOST_LISTED:
        return narrow, None
    return narrow, [chr(code) for codes in beyond for code in codes if chr(code) not in ASCII_TWINS]


def _one_of(narrow: set[str], others: list[str] | None) -> str:
    if others is None:
        return _byte_class(narrow, r"\xc0-\xff") + r"[\x80-\xbf]*"
    encoded = ["".join(f"\\x{byte:02x}" for byte in other.encode(errors="surrogatepass")) for other in others]
    choices = ([_byte_class(narrow, "")] if narrow or not others else []) + encoded
    return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"


def _byte_class(narrow: set[str], more: str) -> str:
    members = "".join(c if c.isalnum() else f"\\x{ord(c):02x}" for c in sorted(narrow)) + more
    return f"[{members}]" if members else r"[^\x00-\xff]"
