"""Answers questions about a pattern from its parse tree alone."""

import re
import warnings

from agentwire_tui.triggers.syntax import Branch, Chars, Group, Node, Nodes, Repeat, children

_ANY_BUT_NEWLINE = Chars(((10, 10),), negated=True)


def can_be_empty(nodes: Nodes) -> bool:
    """Returns whether the pattern may match the empty string."""
    return all(map(_can_be_empty, nodes))


def _can_be_empty(node: Node) -> bool:
    match node:
        case Chars():
            return False
        case Repeat(body, least):
            return least == 0 or can_be_empty(body)
        case Group(body):
            return can_be_empty(body)
        case Branch(choices):
            return any(map(can_be_empty, choices))
    return True


def starts_with_anything(nodes: Nodes) -> bool:
    """Finds a leading `.*` with more after it, which is tried from every character of a line."""
    flat = _without_groups(nodes)
    return len(flat) > 1 and _is_endless(flat[0]) and children(flat[0]) == ((_ANY_BUT_NEWLINE,),)


def has_nested_repeat(nodes: Nodes) -> bool:
    """Finds repeats such as `(a+)+`, where two repeats can share one text in countless ways."""
    for node in nodes:
        if isinstance(node, Repeat) and _is_endless(node):
            body = _without_groups(node.body)
            if any(
                _is_endless(part) and can_be_empty(body[:i] + body[i + 1 :]) for i, part in enumerate(body)
            ):
                return True
        if any(map(has_nested_repeat, children(node))):
            return True
    return False


def error_column(pattern: str) -> int | None:
    """Returns the column at which `re` rejects the pattern, or None if it names none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except re.error as error:
        return error.pos
    except (RecursionError, OverflowError, ValueError):
        pass
    return None


def _is_endless(node: Node) -> bool:
    return isinstance(node, Repeat) and node.most is None and node.modifier != "+"


def _without_groups(nodes: Nodes) -> Nodes:
    return tuple(
        inner
        for node in nodes
        for inner in (_without_groups(node.body) if isinstance(node, Group) and node.number else (node,))
    )
