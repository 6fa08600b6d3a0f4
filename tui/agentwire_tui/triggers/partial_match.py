"""Writes a probe: a pattern that matches like the original until it needs a character past the text's end.

From there on everything succeeds, and the group `END` is set. The partial matching of `regex` is meant for
this, but overlooks repeated groups: to it, `(ab)+` on "ab" is final.
"""

from agentwire_tui.triggers.dialect import for_regex, write_container
from agentwire_tui.triggers.syntax import AnchorNode, Backreference, Look, Node, Nodes, children

END = "end"

_AT_END = rf"\Z(?P<{END}>)"
_SKIP_TO_END = f"(?s:.)*+(?P<{END}>)"


def probe(nodes: Nodes) -> str:
    return f"(?:{_AT_END}|{_sequence(nodes)})"


def _sequence(nodes: Nodes) -> str:
    return "".join(map(_write, nodes))


def _write(node: Node) -> str:
    plain = for_regex((node,))
    match node:
        case Look(body, behind=True) if _looks_ahead(body):
            return _SKIP_TO_END
        case Look(behind=True) | AnchorNode("start" | "line_start"):
            return f"(?({END})|{plain})"
        case Look(body, negated=False):
            return f"(?={_sequence(body)})(?({END}){_SKIP_TO_END})"
        case Look(body, negated=True):
            return f"(?:(?={_sequence(body)})(?({END}){_SKIP_TO_END}|(*FAIL))|{plain})"
        case Backreference():
            return f"(?:{plain}|{_SKIP_TO_END})"
    return write_container(node, _sequence) or f"(?:{_AT_END}|{plain})"


def _looks_ahead(nodes: Nodes) -> bool:
    return any(
        (isinstance(node, Look) and not node.behind)
        or (isinstance(node, AnchorNode) and node.kind not in ("start", "line_start"))
        or any(map(_looks_ahead, children(node)))
        for node in nodes
    )
