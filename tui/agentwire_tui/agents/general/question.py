"""Reads what a dialog asks from the text above its options."""

import re
from typing import NamedTuple

from agentwire_tui.agents.dialog import cut_note
from agentwire_tui.agents.general.drawn_options import DrawnOptions
from agentwire_tui.agents.general.key_hints import is_hint, without_hint
from agentwire_tui.agents.general.panel import SIDES, Panel, is_rule
from agentwire_tui.agents.general.spinner_glyphs import TURNING_OR_BLANK
from agentwire_tui.agents.general.wording import begins_as_request, ends_as_request, has_mark, without_mark
from agentwire_tui.agents.rows import ScreenRow, indent
from agentwire_tui.agents.shell_prompt import starts_with_prompt
from agentwire_tui.agents.word_wrap import is_full

# How a message, a tool call, a spinner or an answered question begins in a conversation.
_ENTRY = re.compile(r" {0,2}(?:[❯›>●⏺•*✦✓✔✗×◇✻✽✶✳✢·\u2800-\u28ff]|\[\?\]) ")
_ECHO = re.compile(r" *[❯›>◇]")
_SPINNER = re.compile(rf" *[{TURNING_OR_BLANK}](?: |$)")
_DECORATION = re.compile(r"[\s─━═▔▁▀▄╌┄╭╮╰╯┌┐└┘├┤│┃▊▎▲▼]*")
_TITLE_TRIM = re.compile(r"^[\s△⚠⚡❗☐\ufe0f]+|\s*[╱/─━═]{3,}\s*$")
_FRAME_TITLE = re.compile(r"[─━═┤] ?(\w[^─━═├]*?) ?[─━═├]")
_ASKS = re.compile(r"[?？](?:\s|$)")
_SENTENCE = re.compile(r"[A-Z][a-z]* ")
_MOST_ROWS_TO_RULE, _MOST_LINES_OF_NOTICE = 5, 6
_MOST_ROWS, _MOST_LINES_AFTER_QUESTION, _MOST_QUESTION_ROWS, _PADDING = 60, 12, 3, 3


class Question(NamedTuple):
    """The words of a dialog."""

    header: str | None
    question: str
    detail: str
    whole: str  # all three, in the order drawn
    row: int  # at which the dialog's text begins
    question_row: int
    asks: bool  # the question is worded as one, and is not only the dialog's first line
    is_marked: bool  # it begins with the `?` of inquirer and its relatives
    is_adjacent: bool  # the options follow it at once
    is_bounded: bool  # something shows where the dialog's text begins


class _Line(NamedTuple):
    row: int
    last_row: int
    text: str


def read_question(drawn: DrawnOptions) -> Question | None:
    """Returns the text of the innermost panel that has any above the options, or None."""
    stop = drawn.rows.stop if drawn.layout == "line" else drawn.rows.start
    floats = any(panel.floats for panel in drawn.panels)
    for panel in drawn.panels[:-1] if floats else drawn.panels:
        start, is_bounded = _text_start(panel, drawn.rows.stop, stop)
        rows = [row for row in range(start, stop) if not _DECORATION.fullmatch(panel.line(row))]
        lines = _unwrapped(panel, rows, stop)
        if any(map(_has_words, lines)):
            lacks_top = panel.is_closed and start == panel.grid.visible.start
            is_cut = lacks_top or start == stop - _MOST_ROWS
            return _question_in(panel, lines, stop, is_bounded and not is_cut, is_cut)
    return None


def _text_start(panel: Panel, options_end: int, stop: int) -> tuple[int, bool]:
    """Returns the row at which the dialog's text begins, and whether that is certain."""
    if not panel.is_screen:
        return max(panel.rows.start, stop - _MOST_ROWS), True
    above = range(stop - 1, max(stop - _MOST_ROWS, 0) - 1, -1)
    # Between two rules, a command may have any line, and all of it must be shown.
    if any(is_rule(panel.line(row)) for row in range(options_end, options_end + _MOST_ROWS_TO_RULE)) and (
        top := next((row + 1 for row in above if is_rule(panel.line(row))), None)
    ):
        return top, True
    has_question, is_marked, blanks = False, False, 0
    for row in above:
        line = panel.line(row)
        blanks = 0 if line else blanks + 1
        if has_question and has_mark(line):
            return row + 1 if is_marked else row, True  # an earlier question, or the title of this one
        # A bare `$` may as well be an agent's, before the command that it asks about.
        is_command = starts_with_prompt(line) and not line.startswith("$")
        if line.startswith("$ ") and has_question and not panel.grid.screen.alternate:
            return row, True
        if is_command or (blanks > 1 and has_question) or is_rule(line):
            return row + 1, True
        if _ENTRY.match(line) and not has_mark(line):
            if has_question and not _ECHO.match(line):
                # With nothing to set the dialog apart, it asks about this entry. A spinner's words change.
                return row + 1 if _SPINNER.match(line) else row, True
            after = (each for each in range(row + 1, stop) if indent(panel.line(each)) < 2)
            return next(after, row + 1), True
        is_marked = is_marked or has_mark(line)
        has_question = has_question or is_marked or _ASKS.search(line) is not None
    return max(stop - _MOST_ROWS, 0), False


def _has_words(line: _Line) -> bool:
    return not (_SPINNER.match(line.text) or is_hint(line.text))


def _unwrapped(panel: Panel, rows: list[int], stop: int) -> list[_Line]:
    """Returns each row, or the rows of a wrapped question as one. Other wraps cannot be told for certain."""
    lines = _with_whole_secrets(panel, rows)
    asking = _question_index(lines, stop)
    if asking is None:
        return lines
    first = last = asking
    while first and not has_mark(lines[first].text) and _wraps(panel, lines[first - 1], lines[first]):
        first -= 1
    while last + 1 < len(lines) and _goes_on(panel, lines[first], lines[last], lines[last + 1]):
        last += 1
    text = lines[first].text
    for line in lines[first + 1 : last + 1]:
        is_cut = len(panel.line(line.row - 1)) == panel.grid.screen.width and not indent(line.text)
        text += line.text if is_cut else f" {line.text.strip(' ')}"
    return [*lines[:first], _Line(lines[first].row, lines[last].last_row, text), *lines[last + 1 :]]


def _with_whole_secrets(panel: Panel, rows: list[int]) -> list[_Line]:
    """Returns a line for each row, but one for the rows of a secret. Its parts would escape masking."""
    lines: list[_Line] = []
    for row in rows:
        text = _unframed(panel.read(row))
        if lines and lines[-1].last_row == row - 1 and panel.continues_secret(row):
            lines[-1] = _Line(lines[-1].row, row, lines[-1].text + text.lstrip(" "))
        else:
            lines.append(_Line(row, row, text))
    return lines


def _unframed(text: str) -> str:
    """Leaves out the sides of a box within the dialog, and a bar beside its text."""
    return re.sub(rf"^( *)[{SIDES}]", r"\1 ", text).rstrip(f" {SIDES}")


def _wraps(panel: Panel, above: _Line, below: _Line) -> bool:
    # A sentence does not begin with a small letter, so that needs less evidence.
    edge = panel.columns.stop * (3 if below.text.lstrip(" ")[:1].islower() else 4) // 4
    one, two = (ScreenRow(row, panel.line(row), edge) for row in (above.last_row, below.row))
    is_next = below.row == above.last_row + 1
    return is_next and not above.text.endswith((".", ":")) and is_full(one, two, _PADDING)


def _goes_on(panel: Panel, first: _Line, last: _Line, following: _Line) -> bool:
    is_short = following.row - first.row < _MOST_QUESTION_ROWS
    return has_mark(first.text) and is_short and _wraps(panel, last, following)


def _question_index(lines: list[_Line], stop: int) -> int | None:
    """Returns the line that asks: the last with a mark, else with a question mark, else with a request."""
    near = range(len(lines) - 1, max(len(lines) - _MOST_LINES_AFTER_QUESTION, 0) - 1, -1)
    texts = {index: without_hint(lines[index].text.strip(" ")) for index in (*near, *range(len(lines))[:2])}
    signs = (
        lambda index, text: has_mark(text) and stop - lines[index].row <= _MOST_QUESTION_ROWS,
        lambda _, text: text[:1].isalpha() and text.endswith(("?", "？")),
        lambda _, text: text[:1].isupper() and _ASKS.search(text),
        lambda _, text: text[:1].isalpha() and begins_as_request(text) and not is_hint(text),
        lambda index, text: index == len(lines) - 1 and ends_as_request(text),
    )
    return next((index for sign in signs for index, text in texts.items() if sign(index, text)), None)


def _question_in(panel: Panel, lines: list[_Line], stop: int, is_bounded: bool, is_cut: bool) -> Question:
    asking, has_title = _question_index(lines, stop), is_bounded or len(lines) <= _MOST_LINES_OF_NOTICE
    worded = [index for index, line in enumerate(lines) if _has_words(line)]
    index = asking if asking is not None else worded[0 if has_title else -1]
    asked, others = lines[index], [*lines[:index], *lines[index + 1 :]]
    header, is_marked = _frame_title(panel), has_mark(asked.text) and asking is not None
    question = _as_title(without_mark(without_hint(asked.text)))
    if (end := _ASKS.search(question)) and _SENTENCE.match(question, end.end()) and not is_marked:
        others.insert(index, asked._replace(text=" " * indent(asked.text) + question[end.end() :]))
        question = question[: end.end()].rstrip(" ")
    if not header and index and has_title and not is_marked and _is_title(others[0].text):
        header, others = _as_title(others[0].text), others[1:]
    is_adjacent = asked.last_row >= stop - 1
    above, below = (
        cut_note() if holds else "" for holds in (is_cut, panel.scrolls(range(lines[0].row, stop)))
    )
    return Question(
        header,
        question,
        "\n".join(filter(None, (above, _detail(others), below))),
        "\n".join(question if line is asked and is_marked else line.text for line in lines),
        lines[0].row,
        asked.row,
        asking is not None,
        is_marked,
        is_adjacent,
        is_bounded,
    )


def _frame_title(panel: Panel) -> str | None:
    top = panel.grid.read(panel.rows.start - 1, panel.columns.start, panel.columns.stop)
    title = _FRAME_TITLE.search(top) if panel.is_closed else None
    return title[1] if title else None


def _is_title(text: str) -> bool:
    title = _as_title(text)
    return title[:1].isupper() and len(title) <= 60 and not title.endswith((".", ":")) and "  " not in title


def _as_title(text: str) -> str:
    return _TITLE_TRIM.sub("", text).strip(" ")


def _detail(lines: list[_Line]) -> str:
    """Returns the lines as they are drawn, with one blank line for each gap."""
    margin = min((indent(line.text) for line in lines), default=0)
    parts: list[str] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above and line.row > above.last_row + 1:
            parts.append("")
        parts.append(line.text[margin:])
    return "\n".join(parts)
