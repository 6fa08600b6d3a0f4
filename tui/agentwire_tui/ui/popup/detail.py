"""Shows the command, diff or plan of a prompt, in colour and in full."""

import re
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound
from textual.content import Content

from agentwire_tui.ui.formatting import fit, folded, visible_lines, wrapped
from agentwire_tui.ui.theme import FAINT
from agentwire_tui.ui.widgets.code_colours import LONGEST_COLOURED, coloured_code

_NUMBERED = re.compile(r"(?P<gutter> *\d+(?: (?P<sign>[+-])| |$))")
_UNIFIED = re.compile(r"(?P<gutter>(?P<sign>[+-])| )")
_FILE_NAME = re.compile(r"[\w-]+\.[A-Za-z]\w*")
_SIGNS = {"+": "$success", "-": "$error"}


@lru_cache(maxsize=4)
def detail_rows(kind: str, subject: str, detail: str, width: int) -> list[Content]:
    """Returns the detail's rows. `subject` is the prompt's header and question, which may name the file."""
    lines = visible_lines(detail.strip("\n"))
    gutter = _gutter_pattern(lines, subject) if kind == "permission" else None
    lexer = _lexer(kind, subject, lines, is_listing=gutter is not None)
    return _rows(kind, lines, gutter, lexer, width)


@lru_cache(maxsize=4)
def command_rows(command: str, width: int) -> list[Content]:
    return _rows("permission", visible_lines(command), None, get_lexer_by_name("bash"), width)


def _rows(
    kind: str, lines: list[str], gutter: re.Pattern[str] | None, lexer: Lexer | None, width: int
) -> list[Content]:
    rows = []
    for line in lines:
        found = gutter.match(line) if gutter else None
        margin, sign = (found["gutter"], found["sign"]) if found else ("", None)
        code = coloured_code(line[len(margin) :], lexer if found or not gutter else None)
        room = max(4, width - len(margin) - 2)
        parts = folded(code, room) if kind == "permission" else wrapped(code, room)
        for index, part in enumerate(parts):
            # A row that only continues the one above must not pass for a line of its own.
            edge = ("↪" if index and kind == "permission" else " ", FAINT)
            number = (" " * len(margin) if index else margin, _SIGNS[sign] if sign else FAINT)
            row = fit(Content.assemble(edge, number, part), width)
            rows.append(row.stylize_before(f"on {_SIGNS[sign]} 14%" if sign else "on $background"))
    return rows


def _gutter_pattern(lines: list[str], subject: str) -> re.Pattern[str] | None:
    if any(line.startswith("@@") for line in lines):
        return _UNIFIED
    is_command = re.search(r"(?i)\b(command|shell|bash)\b(?![\w-]*\.\w)", subject)
    return _NUMBERED if not is_command and any(map(_NUMBERED.match, lines)) else None


def _lexer(kind: str, subject: str, lines: list[str], is_listing: bool) -> Lexer | None:
    if kind == "plan":
        return get_lexer_by_name("markdown")
    if kind != "permission":
        return None
    if not is_listing:
        return get_lexer_by_name("bash")
    for name in _FILE_NAME.findall(" ".join([subject, *lines[:3]])[:LONGEST_COLOURED]):
        try:
            return get_lexer_for_filename(name)
        except ClassNotFound:
            continue
    return None
