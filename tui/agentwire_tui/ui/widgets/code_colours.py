"""Colours a line of source code in the theme's colours."""

from pygments import token
from pygments.lexer import Lexer
from textual.content import Content, Span

from agentwire_tui.ui.theme import FAINT

LONGEST_COLOURED = 1_000
_TOKENS = {
    token.Comment: f"italic {FAINT}",
    token.Keyword: "$secondary",
    token.Operator: "$accent",
    token.Punctuation: "$foreground 75%",
    token.String: "$success",
    token.Number: "$warning",
    token.Name.Builtin: "$primary",
    token.Name.Function: "$primary",
    token.Name.Class: "$primary",
    token.Name.Tag: "$primary",
    token.Name.Variable: "$accent",
    token.Generic.Heading: "bold $primary",
    token.Generic.Subheading: "bold $primary",
    token.Generic.Strong: "bold",
    token.Generic.Emph: "italic",
}


def coloured_code(line: str, lexer: Lexer | None) -> Content:
    """Colours one line.

    Line by line, as a diff starts anywhere. Only offsets come from the lexer, never text.
    """
    if lexer is None or len(line) > LONGEST_COLOURED:
        return Content(line)
    spans = []
    for start, kind, text in lexer.get_tokens_unprocessed(line + "\n"):
        style = next((_TOKENS[parent] for parent in reversed(kind.split()) if parent in _TOKENS), None)
        if style and start < len(line):
            spans.append(Span(start, min(start + len(text), len(line)), style))
    return Content(line, spans)
