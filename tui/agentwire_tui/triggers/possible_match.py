"""Tells whether a pattern could have given a match that another machine reports.

The text around the match is not at hand, so anchors and lookarounds count as holding. Each group must still
be of the shape that the pattern gives it, which is what a user relies on in typing `(\\d+)` into a shell.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from agentwire_tui.triggers.dialect import for_regex
from agentwire_tui.triggers.syntax import Backreference, Branch, Chars, Group, Look, Nodes, Repeat, parse

_TIMEOUT_SECONDS = 1.0
_ANY_TEXT = Repeat((Chars(((0, 0x10FFFF),)),), 0, None, "")


def could_match(pattern: str, text: str, groups: Sequence[str | None]) -> bool:
    """Whether the whole match and each group that took part fit their parts of the pattern."""
    try:
        return all(
            value is None or number not in _shapes(pattern) or _fits(_shapes(pattern)[number], value)
            for number, value in enumerate((text, *groups))
        )
    except (TimeoutError, MemoryError):
        return False


def _fits(shape: regex.Pattern[str], value: str) -> bool:
    return shape.fullmatch(value, concurrent=False, timeout=_TIMEOUT_SECONDS) is not None


@lru_cache(maxsize=256)
def _shapes(pattern: str) -> dict[int, regex.Pattern[str]]:
    """Returns a pattern for each group by its number, and for the whole match as 0."""
    whole = Group(parse(pattern).nodes, 0)
    return {
        group.number: regex.compile(for_regex(_loosened(group.body)), regex.VERSION0)
        for group in _groups_in((whole,))
        if group.number is not None
    }


def _groups_in(nodes: Nodes) -> Iterator[Group]:
    for node in nodes:
        if isinstance(node, Group):
            yield node
        if isinstance(node, Group | Repeat | Look):
            yield from _groups_in(node.body)
        elif isinstance(node, Branch):
            for choice in node.choices:
                yield from _groups_in(choice)


def _loosened(nodes: Nodes) -> Nodes:
    """Leaves out all that depends on other text."""
    loose: Nodes = ()
    for node in nodes:
        match node:
            case Chars():
                loose += (node,)
            case Group():
                loose += _loosened(node.body)
            case Repeat() if body := _loosened(node.body):
                loose += (Repeat(body, node.least, node.most, node.modifier.strip("+")),)
            case Branch():
                loose += (Branch(tuple(map(_loosened, node.choices))),)
            case Backreference():
                loose += (_ANY_TEXT,)
    return loose
