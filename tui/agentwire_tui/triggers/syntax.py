"""Reads a pattern with `re`'s own parser, into a small tree whose flags are already applied."""

import importlib
import re
import warnings
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

MAX_PATTERN_LENGTH = 10_000
MAX_UNROLLED_SIZE = 20_000  # `regex` writes out the mandatory part of a counted repeat
MAX_NESTING = 40

# Private, and so without type stubs, but the only authority on what a pattern means.
_parser: Any = importlib.import_module("re._parser")
_CATEGORIES = {"DIGIT": "d", "NOT_DIGIT": "D", "SPACE": "s", "NOT_SPACE": "S", "WORD": "w", "NOT_WORD": "W"}
_REPEAT_MODIFIERS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


class BadPattern(ValueError):
    """A pattern is invalid or too large. `cause` is the message without the position of the mistake."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message


@dataclass(frozen=True)
class Chars:
    """One character out of a set."""

    ranges: tuple[tuple[int, int], ...] = ()
    categories: str = ""  # letters of \d \D \s \S \w \W
    negated: bool = False
    ascii_categories: bool = False

    def source(self) -> str:
        """Returns the set as a pattern for `re`."""
        members = [f"\\U{low:08x}-\\U{high:08x}" for low, high in self.ranges]
        members += [f"\\{letter}" for letter in self.categories]
        return f"{'(?a)' if self.ascii_categories else ''}[{'^' if self.negated else ''}{''.join(members)}]"


@dataclass(frozen=True)
class AnchorNode:
    """A test of the position, such as `^` or `\b`."""

    kind: Literal["start", "end", "end_or_last_newline", "line_start", "line_end", "boundary", "inside"]
    ascii_words: bool = False


@dataclass(frozen=True)
class Repeat:
    body: "Nodes"
    least: int
    most: int | None
    modifier: str  # "?" for lazy, "+" for possessive


@dataclass(frozen=True)
class Group:
    body: "Nodes"
    number: int | None  # None for an atomic group, which does not capture


@dataclass(frozen=True)
class Branch:
    choices: tuple["Nodes", ...]
    if_group: int | None = None  # a conditional: the first choice if this group took part, else the second


@dataclass(frozen=True)
class Look:
    """A lookahead or a lookbehind."""

    body: "Nodes"
    behind: bool
    negated: bool


@dataclass(frozen=True)
class Backreference:
    group: int
    flags: int


Node = Chars | AnchorNode | Repeat | Group | Branch | Look | Backreference
Nodes = tuple[Node, ...]
_NEWLINE = Chars(((10, 10),))


@dataclass(frozen=True)
class Syntax:
    """A parsed pattern."""

    nodes: Nodes
    group_count: int
    group_numbers: dict[str, int]


@lru_cache(maxsize=2048)
def parse(pattern: str, any_lookbehind: bool = False, multiline: bool = False) -> Syntax:
    """Raises BadPattern, with a cause fit for the user, unless the pattern is valid and within limits.

    `multiline` reads it as if it began with `(?m)`.
    """
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise BadPattern(f"it is longer than {MAX_PATTERN_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # such as "possible nested set"
            if not any_lookbehind:  # only the compiler insists on a fixed width
                re.compile(pattern)
            tree = _parser.parse(pattern, re.MULTILINE.value if multiline else 0)
    except RecursionError:
        raise BadPattern(f"it nests more than {MAX_NESTING} levels deep") from None
    except re.error as error:
        raise BadPattern(str(error), error.msg) from None
    except (OverflowError, ValueError) as error:
        raise BadPattern(str(error)) from None
    nodes = _convert(tree, tree.state.flags, 0)
    if _unrolled_size(nodes) > MAX_UNROLLED_SIZE:
        raise BadPattern(f"its counted repeats add up to more than {MAX_UNROLLED_SIZE:,} characters")
    return Syntax(nodes, tree.state.groups - 1, dict(tree.state.groupdict))


def children(node: Node) -> tuple[Nodes, ...]:
    if isinstance(node, Branch):
        return node.choices
    return (node.body,) if isinstance(node, Repeat | Group | Look) else ()


def mentions_newline(nodes: Nodes) -> bool:
    """Whether the pattern has a `\\n` of its own, which is more than a set that includes one."""
    return any(node == _NEWLINE or any(map(mentions_newline, children(node))) for node in nodes)


def needs_newline(nodes: Nodes) -> bool:
    """Whether it is plain that no single line can match."""
    return any(map(_needs_newline, nodes))


def _needs_newline(node: Node) -> bool:
    match node:
        case Repeat(least=0) | Look(negated=True):
            return False
        case Repeat() | Group() | Look() | Branch():
            return all(map(needs_newline, children(node)))
    return node == _NEWLINE


def ignores_other_lines(nodes: Nodes) -> bool:
    """Whether a match stays a match, whatever lines are added or removed around the ones it touches."""
    for node in nodes:
        match node:
            case Look() | Group(number=None) | Repeat(modifier="+"):
                return False
            case AnchorNode("start" | "end" | "end_or_last_newline" | "inside"):
                return False
        if not all(map(ignores_other_lines, children(node))):
            return False
    return True


def _unrolled_size(nodes: Nodes) -> int:
    return sum(
        max(1, sum(map(_unrolled_size, children(node))))
        * (max(1, node.least) if isinstance(node, Repeat) else 1)
        for node in nodes
    )


def _convert(tree: Any, flags: int, depth: int) -> Nodes:
    if depth > MAX_NESTING:
        raise BadPattern(f"it nests more than {MAX_NESTING} levels deep")
    nodes: list[Node] = []
    for operator, value in tree or ():
        if operator.name == "SUBPATTERN":
            number, added, removed, inner = value
            outer = flags & ~re.ASCII if added & re.UNICODE else flags
            body = _convert(inner, (outer | added) & ~removed, depth + 1)
            nodes += [Group(body, number)] if number else body
        else:
            nodes.append(
                _leaf(operator.name, value, flags) or _parent(operator.name, value, flags, depth + 1)
            )
    return tuple(nodes)


def _parent(operator: str, value: Any, flags: int, depth: int) -> Node:
    match operator:
        case "BRANCH":
            return Branch(tuple(_convert(choice, flags, depth) for choice in value[1]))
        case "GROUPREF_EXISTS":
            return Branch(tuple(_convert(choice, flags, depth) for choice in value[1:]), value[0])
        case "ASSERT" | "ASSERT_NOT":
            return Look(_convert(value[1], flags, depth), value[0] < 0, operator == "ASSERT_NOT")
        case "ATOMIC_GROUP":
            return Group(_convert(value, flags, depth), None)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            most = None if value[1] == _parser.MAXREPEAT else value[1]
            return Repeat(_convert(value[2], flags, depth), value[0], most, _REPEAT_MODIFIERS[operator])
    raise BadPattern(f"it uses {operator}, which is not supported")


def _leaf(operator: str, value: Any, flags: int) -> Node | None:
    match operator:
        case "LITERAL" | "NOT_LITERAL":
            return _chars(((value, value),), "", operator == "NOT_LITERAL", flags)
        case "ANY":
            return Chars(((0, 0x10FFFF),)) if flags & re.DOTALL else Chars(((10, 10),), negated=True)
        case "IN":
            ranges = [(v, v) for kind, v in value if kind.name == "LITERAL"]
            ranges += [v for kind, v in value if kind.name == "RANGE"]
            names = [v.name.removeprefix("CATEGORY_") for kind, v in value if kind.name == "CATEGORY"]
            categories = "".join(_CATEGORIES[name] for name in names)
            return _chars(tuple(ranges), categories, value[0][0].name == "NEGATE", flags)
        case "AT":
            return _anchor(value.name, flags)
        case "GROUPREF":
            return Backreference(value, flags)
        case "FAILURE":
            return Look((), behind=False, negated=True)
    return None


def _anchor(name: str, flags: int) -> AnchorNode:
    multiline = flags & re.MULTILINE
    return {
        "AT_BEGINNING": AnchorNode("line_start" if multiline else "start"),
        "AT_END": AnchorNode("line_end" if multiline else "end_or_last_newline"),
        "AT_BEGINNING_STRING": AnchorNode("start"),
        "AT_END_STRING": AnchorNode("end"),
        "AT_BOUNDARY": AnchorNode("boundary", bool(flags & re.ASCII)),
        "AT_NON_BOUNDARY": AnchorNode("inside", bool(flags & re.ASCII)),
    }[name]


@lru_cache(maxsize=4096)
def _chars(ranges: tuple[tuple[int, int], ...], categories: str, negated: bool, flags: int) -> Chars:
    """Builds a set of characters.

    With IGNORECASE, the other cases become members: each library folds case its own way, so ask `re`.
    """
    if ranges and flags & re.IGNORECASE:
        source, cased = Chars(ranges).source(), _cased_characters()
        others = set(re.findall(source, cased, flags & (re.IGNORECASE | re.ASCII)))
        others -= set(re.findall(source, cased))
        ranges += tuple((code, code) for code in sorted(map(ord, others)))
    return Chars(ranges, categories, negated, bool(flags & re.ASCII))


@cache
def _cased_characters() -> str:
    pages = ("".join(map(chr, range(start, start + 256))) for start in range(0, 0x20000, 256))
    return "".join(
        c for page in pages if page.lower() != page.upper() for c in page if c.lower() != c.upper()
    )
