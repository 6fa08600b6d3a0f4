"""Reads the classic `☐ header / question / options` shape, from a program that has no profile."""

import re
from collections.abc import Sequence

from agentwire_tui.agents.dialog import CLASSIC_OPTION, dialog_from_groups
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.rows import is_border, last_filled
from agentwire_tui.text.screen import Screen

_HEADER = re.compile(r"\s*☐\s+(?P<header>\S.*)|\s*←.*?☐\s+(?P<header_word>\S+).*")
_INPUT_PROMPT = re.compile(r"\s*(?:[^@$#%]{0,40}[:?\])]|[\w ]{0,20}>)")
_KEY_HINT = re.compile(r"\s*(?:press )?(?:enter|esc|↑/↓) to \w.*", re.IGNORECASE)
_MOST_ROWS = 200
_MOST_QUESTION_LINES = 8


def find_classic_dialog(screen: Screen) -> DialogOnScreen | None:
    stop = last_filled(screen.rows) + 1
    if not any("1. " in row for row in screen.rows[max(stop - _MOST_ROWS, 0) : stop]):
        return None
    numbered = screen.lines(max(stop - _MOST_ROWS, 0), stop)
    lines = [text.replace("\xa0", " ") for _, text in numbered]
    end = _options_end(lines, on_last_line=screen.top + screen.cursor[1] == stop - 1)
    first = _first_option(lines, end)
    if first is None or first < 2 or lines[first - 1]:
        return None
    last = last_filled(lines, first)
    start = last
    while start > 0 and lines[start - 1] and last - start < _MOST_QUESTION_LINES:
        start -= 1
    block = "\n".join(lines[first:end])
    title_at = last_filled(lines, max(start, 0))
    if title_at >= 0 and (title := _HEADER.fullmatch(lines[title_at])):
        header = title["header"] or title["header_word"]
        dialog, start = dialog_from_groups(header, " ".join(lines[start : last + 1]), block), title_at
    elif lines[last].endswith("?"):
        dialog, start = dialog_from_groups(lines[last].split()[0], lines[last], block), last
        # With no header, only a cursor or a free-text row tells a menu from a list.
        if "❯" not in block and not any(option.free_text for option in dialog.options):
            return None
    else:
        return None
    return DialogOnScreen(dialog, range(numbered[start][0], stop), total=len(dialog.options))


def _options_end(lines: Sequence[str], on_last_line: bool) -> int:
    """Returns the line at which the options end.

    Only an input prompt and a line of key hints may follow the options.
    """
    end = len(lines)
    if on_last_line and _INPUT_PROMPT.fullmatch(lines[-1]) and not CLASSIC_OPTION.match(lines[-1]):
        end = last_filled(lines, end - 1) + 1
    if end and _KEY_HINT.fullmatch(lines[end - 1]):
        end = last_filled(lines, end - 1) + 1
    return end


def _first_option(lines: Sequence[str], end: int) -> int | None:
    for index in range(end - 1, -1, -1):
        line = lines[index]
        option = CLASSIC_OPTION.match(line) if line[:1] in (" ", "❯") else None
        if option and option["number"] == "1" and not (index and lines[index - 1]):
            return index
        follows_option = index > 0 and bool(lines[index - 1])
        if not (option or (line.startswith("   ") and follows_option) or not line or is_border(line)):
            return None
    return None
