"""Takes apart the list of choices at the bottom of a dialog, by place and form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.dialog_reading.columns import description_column, split_at_column
from agentwire_tui.agents.pattern import RegexMatch, group
from agentwire_tui.agents.profile import DialogSpec, MenuSpec, Profile
from agentwire_tui.agents.rows import ScreenRow, indent, is_border, style_at
from agentwire_tui.agents.word_wrap import is_full, join_rows
from agentwire_tui.text.screen import Screen

SUBMIT = 1000  # stands for the Submit row's number, which sorts after every option
_NUMBERED = re.compile(r" *(?:[^\w\s] *)?(?:\[(?P<early>.)\] )?(?P<number>\d\d?)\.(?: ?\[(?P<tick>.)\])? *")
_FOOTER_ROWS = 4
_FOOTER_SLACK = 10
# Dialogs are padded, by an amount that differs from part to part.
WRAP_SLACK = 4
WRAP_MARGIN = 2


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
    """The choices that one screen shows, and the signs that there are more."""

    entries: list[MenuEntry] = field(default_factory=list)
    submit: MenuEntry | None = None
    start: int = 0  # where the list starts among the rows
    footer: str = ""
    marks: list[str] = field(default_factory=list)  # rows which say that something is out of view
    has_top_mark: bool = False
    more_below: bool = False
    sideways: bool = False  # its choices are buttons in one row
    notes: str | None = None  # the text of a field under the choices, while that has the keys


def parse_menu(spec: MenuSpec, rows: Sequence[ScreenRow]) -> MenuOnScreen | None:
    """Reads the menu with which `rows` end, or returns None if something foreign is among its choices."""
    stop = _footer_start(spec, rows)
    menu = MenuOnScreen(start=stop, footer=" ".join(row.text.strip() for row in rows[stop:]))
    if spec.notes.search(menu.footer):
        stop, menu.notes = _split_off_notes(spec, rows[:stop])
    entries_by_row = _find_entries(spec, rows[:stop])
    if not entries_by_row:
        return menu
    menu.start = min(entries_by_row)
    if menu.start and spec.scroll_mark.search(rows[menu.start - 1].text):
        menu.start -= 1
        menu.has_top_mark = True
    multi = any(entry.tick for entry in entries_by_row.values())
    current: MenuEntry | None = None
    for position in range(menu.start, stop):
        row = rows[position]
        menu.more_below |= bool(spec.more_below.search(row.text))
        if position in entries_by_row:
            current = entries_by_row[position]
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
    menu.more_below |= _count_hidden_options(spec, menu.marks) > menu.entries[0].number - 1
    return menu


def _split_off_notes(spec: MenuSpec, rows: Sequence[ScreenRow]) -> tuple[int, str]:
    """Returns where the field for notes begins, and its text."""
    first = next((at for at in reversed(range(len(rows))) if _has_cursor(spec, rows[at])), len(rows))
    return first, " ".join(row.text.strip() for row in rows[first:]).removeprefix(spec.cursor).strip()


def _count_hidden_options(spec: MenuSpec, marks: Sequence[str]) -> int:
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


def _find_entries(spec: MenuSpec, rows: Sequence[ScreenRow]) -> dict[int, MenuEntry]:
    """Finds the first row of each choice: numbers in one column that count down, going up."""
    column = _number_column(spec, rows)
    entries_by_row: dict[int, MenuEntry] = {}
    below: MenuEntry | None = None
    for position in range(len(rows) - 1, -1, -1):
        row = rows[position]
        match = _NUMBERED.match(row.text) if spec.numbered else None
        if match and abs(match.end("number") - column) <= 1 and _is_entry_above(match, below):
            text = " " * match.end() + spec.aside.blank(row.text)[match.end() :]
            below = MenuEntry(int(match["number"]), [row._replace(text=text)], _has_cursor(spec, row))
            below.tick = _tick(match)
            entries_by_row[position] = below
            if below.number <= 1:
                break
        elif below is None and len(entries_by_row) > 1 and not row.text:
            break  # the top of an unnumbered list
        elif below is None and (plain := _plain_option(spec, rows, position)):
            label = group(plain, "label").rjust(len(row.text))
            entries_by_row[position] = MenuEntry(
                0,
                [row._replace(text=label)],
                _has_cursor(spec, row),
                numbered=False,
                tick=" " if group(plain, "unticked") else group(plain, "tick") or None,
            )
        elif (spec.top.search(row.text) and position + 1 not in entries_by_row) or (
            entries_by_row and not (spec.numbered or row.text)
        ):
            break
    return entries_by_row


def _tick(match: re.Match[str]) -> str | None:
    return match["early"] or match["tick"]


def _plain_option(spec: MenuSpec, rows: Sequence[ScreenRow], position: int) -> RegexMatch | None:
    """Matches an unnumbered option, unless the row may be the wrapped rest of a numbered one."""
    row, above = rows[position], rows[max(position - 1, 0)]
    found = spec.plain_option.search(row.text)
    if not found or _has_cursor(spec, row):
        return found
    block = takewhile(lambda each: each.text and not is_border(each.text), reversed(rows[:position]))
    is_rest = any(_NUMBERED.match(each.text) for each in block) and is_full(above, row, 1)
    return None if is_rest else found


def _is_entry_above(match: re.Match[str], below: MenuEntry | None) -> bool:
    if below is None:
        return True
    return int(match["number"]) == below.number - 1 and bool(_tick(match) or not below.tick)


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
    return row.text.lstrip(" ").startswith(tuple(spec.cursor.split()) or "")


def read_options(
    profile: Profile, shape: DialogSpec, menu: MenuOnScreen, screen: Screen
) -> tuple[tuple[DialogOption, ...], str, int | None]:
    """Returns the options in view, any text typed into one, and their total if the list's end shows."""
    column = description_column([entry.rows for entry in menu.entries]) if shape.columns else None
    options = [_read_option(profile, shape, entry, screen, column) for entry in menu.entries]
    if not options:
        return (), "", None
    at_end = _shows_last_option(shape, menu, options[-1])
    own = [option.number for option in options if not profile.menus.no_digit.search(option.label)]
    typed = ""
    for position, (entry, option) in enumerate(zip(menu.entries, options, strict=True)):
        is_last = at_end and [option.number] == own[-1:] and (shape.free_text_last or bool(menu.submit))
        if not option.free_text and (is_last or _has_text_cursor(entry, screen)):
            typed = shape.free_text_hint.blank(option.label + option.description).lstrip(" ")
            label = shape.free_text_label or option.label
            options[position] = replace(option, label=label, description="", free_text=True)
        elif option.free_text and shape.free_text_opens:
            typed = shape.free_text_hint.blank(option.description)
            options[position] = replace(option, description="")
        elif option.free_text and profile.menus.text_in_box:
            options[position] = replace(option, label=shape.free_text_label or option.label, description="")
    if menu.notes is not None:
        typed = shape.free_text_hint.blank(menu.notes)
    return tuple(options), typed, options[-1].number if at_end else None


def _read_option(
    profile: Profile, shape: DialogSpec, entry: MenuEntry, screen: Screen, column: int | None
) -> DialogOption:
    free_text = bool(shape.free_text.search(entry.rows[0].text.strip()))
    size = (
        1 if free_text else _count_label_rows(entry.rows, screen) if shape.descriptions else len(entry.rows)
    )
    parts = split_at_column(entry.rows, column) if column else (entry.rows[:size], entry.rows[size:])
    label, description = (join_rows(rows, profile.transcript.breaks_after, WRAP_MARGIN) for rows in parts)
    chosen = profile.menus.chosen.search(label)
    checked = bool((entry.tick or "").strip() or chosen)
    if free_text and shape.free_text_hint.search(label):
        label = shape.free_text_label
    return DialogOption(
        entry.number, label[: chosen.start()] if chosen else label, description, free_text, checked
    )


def _count_label_rows(rows: list[ScreenRow], screen: Screen) -> int:
    """Returns how many rows the label takes.

    A wrapped label can be indented just like its description, so that only colour parts them.
    """
    if len(rows) == 1:
        return 1
    styles = [style_at(screen.spans[row.number], indent(row.text)) for row in rows]
    colours = [(style.foreground, "dim" in style.flags) for style in styles]
    if len(set(colours)) > 1:
        return next(position for position, colour in enumerate(colours) if colour != colours[0])
    size = 1
    while size < len(rows) and is_full(rows[size - 1], rows[size], WRAP_SLACK):
        size += 1
    return size


def _shows_last_option(shape: DialogSpec, menu: MenuOnScreen, last: DialogOption) -> bool:
    if shape.last_option:
        return bool(shape.last_option.search(last.label))
    if last.free_text or (menu.submit and not shape.free_text_last):
        return True
    return not menu.more_below


def _has_text_cursor(entry: MenuEntry, screen: Screen) -> bool:
    """Whether the option holds a text cursor, which agents draw as one cell in reverse video."""
    return entry.focused and any(
        len(text) == 1 and "reverse" in style.flags
        for row in entry.rows
        for text, style in screen.spans[row.number]
    )
