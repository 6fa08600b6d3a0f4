"""Colours a pattern, its matches and its templates. A group has the same colour in all three."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, default
from pygments.token import Comment, Keyword, Name, Operator, Punctuation, String, Text
from textual.content import Content, Span

from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.ui.formatting import fit, visible_line
from agentwire_tui.ui.theme import FAINT, MATCH, MUTED

_GROUP_COLOURS = ("$accent", "$secondary", "$success", "$primary", "$error")
_FIELD = re.compile(r"\{\{|\{(@?[\w-]+)(?::[^{}]*)?\}")
_STYLES = {
    String.Escape: "$primary",
    Name.Builtin: "$primary",
    Operator: "bold $warning",
    Keyword: "$secondary",
    Comment: f"italic {FAINT}",
}


class PatternLexer(RegexLexer):
    """Splits a pattern of Python's `re` into tokens, even while it is half typed."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\\[AbBZ]|[\^$|]", Keyword),
            (r"\\(?:[dDsSwWnrtfv]|x\w\w|u\w{4}|N\{[^}]*\}|\d+)|\.", String.Escape),
            (r"\\[\s\S]", Text),
            (r"\(\?#[^)]*\)", Comment),
            (r"\(\?(?:[aiLmsux]+|P=\w+)\)", Keyword),
            (r"\(\?P<\w*>?|\((?!\?)", Punctuation.Capture),
            (r"\(\?(?:<?[=!]|>|\(\w+\)|[aiLmsux-]*:)?", Punctuation.Open),
            (r"\)", Punctuation.Close),
            (r"\[\^?\]?", Name.Builtin, "set"),
            (r"[*+?]|\{\d*,?\d*\}", Operator),
            (r"[\s\S]", Text),
        ],
        "set": [(r"\]", Name.Builtin, "#pop"), (r"\\[\s\S]|[^\]]", Name.Builtin), default("#pop")],
    }


def group_colour(index: int) -> str:
    return _GROUP_COLOURS[index % len(_GROUP_COLOURS)]


def group_style(index: int) -> str:
    return f"bold underline {group_colour(index)} on {group_colour(index)} 16%"


@lru_cache(maxsize=512)
def highlighted(pattern: str) -> Content:
    """Colours a pattern. It keeps one character for one, so a column of the pattern stays valid."""
    spans: list[Span] = []
    groups = 0
    opened: list[tuple[int, int | None]] = []
    for start, token, text in PatternLexer().get_tokens_unprocessed(pattern):
        style = _STYLES.get(token, "")
        if token is Punctuation.Capture:
            opened.append((start, groups))
            style, groups = f"bold {group_colour(groups)}", groups + 1
        elif token is Punctuation.Open:
            opened.append((start, None))
            style = MUTED
        elif token is Punctuation.Close and opened:
            first, group = opened.pop()
            style = MUTED if group is None else f"bold {group_colour(group)}"
            if group is not None:
                spans.insert(0, Span(first, start + 1, f"on {group_colour(group)} 14%"))
        if style:
            spans.append(Span(start, start + len(text), style))
    return Content(visible_line(pattern), spans)


def match_spans(match: LabMatch, shift: int = 0) -> list[Span]:
    """Returns the styles of a match and its groups. An inner group comes later, so it shows on top."""
    spans = [Span(match["start"] + shift, match["end"] + shift, MATCH)]
    for index, span in enumerate(match["spans"]):
        if span:
            spans.append(Span(span[0] + shift, span[1] + shift, group_style(index)))
    return spans


def excerpt(line: str, spans: Sequence[Span], width: int, style: str = "") -> Content:
    """Returns `width` cells of a line of any length, chosen so that the first span shows."""
    start, end = (max(0, spans[0].start), min(spans[0].end, len(line))) if spans else (0, 0)
    cut = max(0, start - width)
    text = line[cut : cut + 3 * width]
    inside = [Span(max(0, span.start - cut), min(len(text), span.end - cut), span.style) for span in spans]
    content = Content(visible_line(text), [span for span in inside if span.start < span.end])
    skipped, wanted = 0, min(end - cut, start - cut + width * 3 // 4)
    while skipped < start - cut and Content(text[skipped:wanted]).cell_length > width - 2:
        skipped = min(start - cut, skipped + 4)
    if cut or skipped:
        content = Content.styled("…", FAINT) + content[skipped:]
    return fit(content.stylize_before(style) if style else content, width)


def highlighted_template(text: str, group_names: Sequence[str | None]) -> Content:
    """Colours each field of a template like the group that fills it."""
    groups = {name: index for index, given in enumerate(group_names) for name in (given, str(index))}
    spans = [
        Span(*field.span(), f"bold {group_colour(groups[field[1]])}" if field[1] in groups else "$warning")
        for field in _FIELD.finditer(text)
        if field[1]
    ]
    return Content(visible_line(text), spans)


def group_names(pattern: str) -> list[str | None]:
    """Returns the name of each group of a pattern, or None for a group without one."""
    tokens = PatternLexer().get_tokens_unprocessed(pattern)
    return [text[4:-1] or None for _, token, text in tokens if token is Punctuation.Capture]
