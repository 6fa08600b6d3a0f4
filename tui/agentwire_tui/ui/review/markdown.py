"""Lays out an agent's Markdown as rows. HTML stays text, and a link shows where it leads."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
from textual.content import Content, Span

from agentwire_tui.ui.formatting import fit, folded, visible_line, visible_lines, wrapped
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.code_colours import coloured_code

_NARROWEST = 8
_MOST_NESTING = 100
_MOST_COLOURED_LINES = 400  # of one block
_INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline $primary"}
_CODE = "$accent"
_COLUMN_GAP = Content.styled(" │ ", FAINT)


def parse_markdown(text: str) -> SyntaxTreeNode:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _MOST_NESTING})
    # A link's definition would vanish from the text.
    tokens = parser.enable(["table", "strikethrough"]).disable("reference").parse(text)
    for token in tokens:  # `_inline` takes them flat, since emphasis can nest deeper than Python recurses
        token.meta["inline"], token.children = token.children or [], None
    return SyntaxTreeNode(tokens)


def markdown_rows(document: SyntaxTreeNode, width: int) -> list[Content]:
    return _blocks(document.children, width)


def _blocks(nodes: Sequence[SyntaxTreeNode], width: int, is_tight: bool = False) -> list[Content]:
    rows: list[Content] = []
    for node in nodes:
        if rows and not is_tight:
            rows.append(Content())
        rows += _block(node, max(width, _NARROWEST))
    return rows


def _block(node: SyntaxTreeNode, width: int) -> list[Content]:
    match node.type:
        case "heading":
            return _wrap(_inline(node).stylize_before("bold $primary"), width)
        case "fence" | "code_block":
            return _code(node.content, node.info, width)
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "blockquote":
            bar = Content.styled("▎ ", FAINT)
            return [bar + row.stylize_before(MUTED) for row in _blocks(node.children, width - 2)]
        case "table":
            return _table(node, width)
        case "hr":
            return [Content.styled("─" * width, FAINT)]
    return _wrap(_inline(node), width)


def _wrap(text: Content, width: int) -> list[Content]:
    return [row for line in text.split(allow_blank=True) for row in wrapped(line, width)]


def _inline(node: SyntaxTreeNode) -> Content:
    """Returns the text of a paragraph, heading or cell. Its line breaks stay, as agents show them."""
    tokens: list[Token] = node.children[0].meta["inline"] if node.children else []
    text, spans, opened = "", list[Span](), list[tuple[int, Token]]()
    for token in tokens:
        start = len(text)
        if token.nesting > 0:
            opened.append((start, token))
        elif token.nesting < 0 and opened:
            first, opening = opened.pop()
            spans.append(Span(first, start, _INLINE_STYLES.get(token.type.removesuffix("_close"), "")))
            if (
                (address := opening.attrGet("href"))
                and opening.markup != "autolink"
                and address != text[first:]
            ):
                text += visible_line(f" ({address})")
                spans.append(Span(start, len(text), FAINT))
        elif token.type in ("softbreak", "hardbreak"):
            text += "\n"
        elif token.type == "image":
            text += visible_line(f"{token.content} ({token.attrGet('src')})")
        else:
            text += visible_line(token.content)
            if token.type == "code_inline":
                spans.append(Span(start, len(text), _CODE))
    return Content(text, [span for span in spans if span.style and span.start < span.end])


def _code(code: str, language: str, width: int) -> list[Content]:
    lexer, rows = _lexer(language), []
    for number, line in enumerate(visible_lines(code.removesuffix("\n"))):
        coloured = coloured_code(line, lexer if number < _MOST_COLOURED_LINES else None)
        for index, part in enumerate(folded(coloured, width - 2)):
            row = Content.assemble(("↪" if index else " ", FAINT), part)
            rows.append(fit(row, width).stylize_before("on $background"))
    return rows


def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language.split()[0]) if language.strip() else None
    except ClassNotFound:
        return None


def _list(node: SyntaxTreeNode, width: int) -> list[Content]:
    first = int(node.attrs.get("start", 1))
    numbers = range(first, first + len(node.children))
    marks = [f"{number}. " if node.type == "ordered_list" else "• " for number in numbers]
    indent = len(marks[-1])
    is_tight = all(
        part.hidden for item in node.children for part in item.children if part.type == "paragraph"
    )
    rows: list[Content] = []
    for mark, item in zip(marks, node.children, strict=True):
        if rows and not is_tight:
            rows.append(Content())
        head, *rest = _blocks(item.children, width - indent, is_tight) or [Content()]
        rows.append(Content.styled(mark.rjust(indent), "$primary") + head)
        rows += [row.pad_left(indent) for row in rest]
    return rows


def _table(node: SyntaxTreeNode, width: int) -> list[Content]:
    header, *body = (
        [_inline(cell) for cell in row.children] for part in node.children for row in part.children
    )
    header = [cell.stylize_before("bold") for cell in header]
    wanted = [max(1, *(cell.cell_length for cell in column)) for column in zip(header, *body, strict=True)]
    room = width - _COLUMN_GAP.cell_length * (len(header) - 1)
    widest = next((most for most in range(room, 0, -1) if sum(min(each, most) for each in wanted) <= room), 0)
    if widest < min(2 * _NARROWEST, max(wanted)) and body:
        return list(_stacked_table(header, body, width))
    widths = [max(2, min(each, widest)) for each in wanted]
    rule = Content.styled("─┼─".join("─" * each for each in widths), FAINT)
    return [
        *_table_rows(header, widths),
        rule,
        *(row for cells in body for row in _table_rows(cells, widths)),
    ]


def _table_rows(cells: Sequence[Content], widths: Sequence[int]) -> Iterator[Content]:
    for parts in zip_longest(*map(_wrap, cells, widths), fillvalue=Content()):
        row = _COLUMN_GAP.join(map(fit, parts, widths))
        yield Content(row.plain, list(row.spans))  # `join` gives it a wrong cell length


def _stacked_table(
    header: Sequence[Content], body: Sequence[Sequence[Content]], width: int
) -> Iterator[Content]:
    """Gives each cell rows of its own, for a table whose columns do not fit side by side."""
    for index, cells in enumerate(body):
        if index:
            yield Content()
        for title, cell in zip(header, cells, strict=True):
            yield from _wrap(Content.assemble(title, ": " if title else "", cell), width)
