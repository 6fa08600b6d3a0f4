"""The list of choices at the bottom of a dialog, taken apart by place and form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agentwire_tui.agents.pattern import group
from agentwire_tui.agents.profile import MenuSpec
from agentwire_tui.agents.rows import ScreenRow, indent, is_border
from agentwire_tui.agents.word_wrap import is_full

SUBMIT = 1000  # stands for the Submit row's number, which sorts after every option
_NUMBERED = re.compile(r" *(?:[^\w\s] *)?(?P<number>\d\d?)\.(?: ?\[(?P<tick>.)\])? *")
_FOOTER_ROWS = 4
_FOOTER_SLACK = 10


@dataclass
class MenuEntry:
    """One choice, as drawn. Its first row has spaces in place of the cursor, number and tick."""

    number: int
    rows: list[ScreenRow]
    focused: bool
    numbered: bool = True
    tick: str | None = None


@dataclass
class MenuOnScreen:
    entries: list[MenuEntry] = field(default_factory=list)
    submit: MenuEntry | None = None
    start: int = 0  # where the list starts among the rows
    footer: str = ""
    marks: list[str] = field(default_factory=list)  # rows which say that something is out of view
    has_top_mark: bool = False
    more_below: bool = False


def parse_menu(spec: MenuSpec, rows: Sequence[ScreenRow]) -> MenuOnScreen | None:
    """`rows` end where the dialog ends. None if something foreign is among its choices."""
    stop = _footer_start(spec, rows)
    menu = MenuOnScreen(start=stop, footer=" ".join(row.text.strip() for row in rows[stop:]))
    heads = _find_heads(spec, rows[:stop])
    if not heads:
        return menu
    menu.start = min(heads)
    if menu.start and spec.scroll_mark.search(rows[menu.start - 1].text):
        menu.start -= 1
        menu.has_top_mark = True
    multi = any(head.tick for head in heads.values())
    current: MenuEntry | None = None
    for position in range(menu.start, stop):
        row = rows[position]
        menu.more_below |= bool(spec.more_below.search(row.text))
        if position in heads:
            current = heads[position]
            current.number = current.number or (menu.entries[-1].number + 1 if menu.entries else 1)
            menu.entries.append(current)
        elif spec.scroll_mark.search(row.text):
            menu.marks.append(row.text)
        elif multi and spec.submit.search(row.text):
            current = menu.submit = MenuEntry(SUBMIT, [row], _has_cursor(spec, row), numbered=False)
        elif row.text and not is_border(row.text):
            if current is None or not indent(row.text):
                return None
            if text := spec.aside.blank(row.text):
                current.rows.append(row._replace(text=text))
    menu.more_below |= _hidden_options(spec, menu.marks) > menu.entries[0].number - 1
    return menu


def _hidden_options(spec: MenuSpec, marks: Sequence[str]) -> int:
    counts = (group(match, "count") for match in map(spec.hidden_options.search, marks) if match)
    return sum(int(count) for count in counts if count.isdecimal())


def _footer_start(spec: MenuSpec, rows: Sequence[ScreenRow]) -> int:
    start = len(rows)
    for position in range(len(rows) - 1, max(len(rows) - 1 - _FOOTER_ROWS, -1), -1):
        text = rows[position].text
        if not text or _NUMBERED.match(text) or spec.scroll_mark.search(text):
            break
        if spec.footer.search(text):
            start = position
    # Whatever else follows the hints was printed after the agent had gone.
    for above, row in pairwise(rows[start:]):
        is_wrapped = abs(indent(row.text) - indent(above.text)) <= 1 and is_full(above, row, _FOOTER_SLACK)
        if not is_wrapped and not spec.footer.search(row.text):
            return len(rows)
    return start


def _find_heads(spec: MenuSpec, rows: Sequence[ScreenRow]) -> dict[int, MenuEntry]:
    """The first row of each choice: numbers in one column that count down, going up."""
    column = _number_column(spec, rows)
    heads: dict[int, MenuEntry] = {}
    below: MenuEntry | None = None
    for position in range(len(rows) - 1, -1, -1):
        row = rows[position]
        match = _NUMBERED.match(row.text)
        if match and abs(match.end("number") - column) <= 1 and _precedes(match, below):
            text = " " * match.end() + spec.aside.blank(row.text)[match.end() :]
            below = MenuEntry(int(match["number"]), [row._replace(text=text)], _has_cursor(spec, row))
            below.tick = match["tick"]
            heads[position] = below
            if below.number <= 1:
                break
        elif below is None and (plain := spec.plain_option.search(row.text)):
            label = group(plain, "label").rjust(len(row.text))
            heads[position] = MenuEntry(0, [row._replace(text=label)], _has_cursor(spec, row), numbered=False)
        elif spec.top.search(row.text) and position + 1 not in heads:
            break
    return heads


def _precedes(match: re.Match[str], below: MenuEntry | None) -> bool:
    if below is None:
        return True
    return int(match["number"]) == below.number - 1 and bool(match["tick"] or not below.tick)


def _number_column(spec: MenuSpec, rows: Sequence[ScreenRow]) -> int:
    """Descriptions may hold numbered lists too, but further right."""
    columns: list[int] = []
    for row in reversed(rows):
        if match := _NUMBERED.match(row.text):
            if _has_cursor(spec, row):
                return match.end("number")
            columns.append(match.end("number"))
        elif columns and (not row.text or is_border(row.text)):
            break
    return min(columns, default=0)


def _has_cursor(spec: MenuSpec, row: ScreenRow) -> bool:
    return row.text.lstrip(" ").startswith(spec.cursor)
