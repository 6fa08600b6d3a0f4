"""Writes a parsed pattern for the `regex` library, which has timeouts, so that it means what it does in `re`.

Given the user's own text, `regex` would read `a{e}` as fuzzy and `[[:alpha:]]` as a POSIX class, and would
apply other rules to `\\w`, `\\s`, `\\b` and letter case.
"""

import re
from collections.abc import Callable

from agentwire_tui.triggers.syntax import (
    AnchorNode,
    Backreference,
    Branch,
    Chars,
    Group,
    Look,
    Node,
    Nodes,
    Repeat,
)

_UNICODE = {"d": r"\p{Nd}", "s": r"\s\x1c-\x1f", "w": r"\p{L}\p{N}_"}
_ASCII = {"d": "0-9", "s": r"\t-\r\x20", "w": "0-9A-Za-z_"}
_ANY = r"(?s:.)"
_ALWAYS = rf"(?={_ANY}|\Z)"
_LONGEST_RUN = 200


def for_regex(nodes: Nodes) -> str:
    return _in_runs(list(map(_write, nodes)))


def interruptible(nodes: Nodes) -> str:
    """Writes a slower form for long texts, on which a timeout would otherwise come seconds late.

    `regex` reads its clock once in so many steps, and backtracking through all of `.*` is a single step. A
    lookahead that always holds, after each repeat, makes every character a step.
    """
    return _in_runs(
        [
            (write_container(node, interruptible) or _write(node))
            + (_ALWAYS if isinstance(node, Repeat) else "")
            for node in nodes
        ]
    )


def _in_runs(pieces: list[str]) -> str:
    """Joins the pieces in short runs.

    `regex` prepares a literal in up to cubic time, and heeds no timeout meanwhile.
    """
    return _ALWAYS.join("".join(pieces[at : at + _LONGEST_RUN]) for at in range(0, len(pieces), _LONGEST_RUN))


def write_container(node: Node, inner: Callable[[Nodes], str]) -> str:
    """Writes a repeat, group or branch around what `inner` writes for its parts. Empty for any other node."""
    match node:
        case Repeat(body, least, most, modifier):
            return f"(?:{inner(body)}){{{least},{'' if most is None else most}}}{modifier}"
        case Group(body, number):
            return f"(?P<g{number}>{inner(body)})" if number else f"(?>{inner(body)})"
        case Branch(choices, if_group):
            return f"(?{f'(g{if_group})' if if_group else ':'}{'|'.join(map(inner, choices))})"
    return ""


def _write(node: Node) -> str:
    match node:
        case Chars():
            return _chars(node)
        case AnchorNode():
            return _anchor(node)
        case Look(body, behind, negated):
            return f"(?{'<' if behind else ''}{'!' if negated else '='}{for_regex(body)})"
        case Backreference(group, flags):
            letters = ("ia" if flags & re.ASCII else "i") if flags & re.IGNORECASE else ""
            return f"(?{letters}:\\g<g{group}>)"
    return write_container(node, for_regex)


def _chars(chars: Chars) -> str:
    table = _ASCII if chars.ascii_categories else _UNICODE
    members = "".join(
        _code(low) if low == high else f"{_code(low)}-{_code(high)}" for low, high in chars.ranges
    )
    members += "".join(table[letter] for letter in chars.categories if letter.islower())
    excluded = [table[letter.lower()] for letter in chars.categories if letter.isupper()]
    if not excluded:
        # The empty property keeps this a set: `regex` merges `[^a]|[^b]` into `[^ab]`.
        return f"[^{members}\\p{{^Any}}]" if chars.negated else f"[{members}]"
    choices = "|".join(([f"[{members}]"] if members else []) + [f"[^{others}]" for others in excluded])
    if chars.negated:
        return f"(?:(?!{choices}){_ANY})"
    # Atomic, as the choices may overlap and a set offers nothing to backtrack into.
    return f"(?>{choices})" if members or len(excluded) > 1 else choices


def _code(code: int) -> str:
    return chr(code) if code < 128 and chr(code).isalnum() else f"\\U{code:08x}"


def _anchor(anchor: AnchorNode) -> str:
    word = f"[{(_ASCII if anchor.ascii_words else _UNICODE)['w']}]"
    return {
        "start": r"\A",
        "end": r"\Z",
        "end_or_last_newline": "$",
        "line_start": "(?m:^)",
        "line_end": "(?m:$)",
        "boundary": f"(?:(?<!{word})(?={word})|(?<={word})(?!{word}))",
        "inside": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}){_inside_of_nothing()})",
    }[anchor.kind]


def _inside_of_nothing() -> str:
    r"""Returns what makes `\B` act as it does in `re`. Before Python 3.14, `\B` fails on an empty text."""
    return "" if re.match(r"\B", "") else r"(?!\A\Z)"
