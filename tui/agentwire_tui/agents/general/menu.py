"""Finds lists of options, one under the other: numbered or not, with a pointer or only a highlight."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice

from agentwire_tui.agents.dialog import DIFF_ROW, DialogOption, join_lines
from agentwire_tui.agents.general.drawn_options import POINTERS, DrawnOptions, Mark, submits_ticks
from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.general.highlight import fill_of, ground_above, highlighted
from agentwire_tui.agents.general.key_hints import is_hint, without_hint
from agentwire_tui.agents.general.panel import SIDES, Panel, is_rule, panels_around
from agentwire_tui.agents.general.wording import ends_as_request, has_mark
from agentwire_tui.agents.rows import ScreenRow, indent
from agentwire_tui.agents.word_wrap import is_full
from agentwire_tui.text.styles import Style, has_hue

_RADIO_ON, _RADIO_OFF = "●◉", "○◯"
POINTER = re.compile(rf"(?:^|[{SIDES}]) *(?P<sign>[{POINTERS}]|[{_RADIO_ON}](?= )) *(?=[^\s>])", re.MULTILINE)
_FIRST_NUMBER = re.compile(rf"(?:^|[{SIDES}]) *(?=(?:1[.)]|\[1\]) +\S)")
_NUMBER = re.compile(r"(?:\[\D\] )?(?:\[(\d{1,2})\]|(\d{1,2})[.) ]) +(?=\S)")  # perhaps after a tick box
_TICK = re.compile(r"(?:(?P<on>[◉●◼⬢☑☒✓✔]|\[[xX*✓✔•]\])|[◯○◻⬡☐•]|\[ \]) +")
_NO_OPTION = re.compile(r"[-─=]{3,}.*|- .*\(.*\)|.*\(disabled\)")
_SAYS_MORE = re.compile(r"(?i).*reveal more.*|\.\.\.|…|[▲▼↑↓](?: \(?\d+.*| more.*)?|\(\d+/\d+\)")
_FREE_TEXT = re.compile(
    r"(?i)(?:other\W+)?(?:type|write|enter) (?:something|(?:in )?(?:a|an|your)(?: own| custom)? "
    r"(?:answer|response|reply|value|own))\b.*"
)
_ASIDE = re.compile(r" {2,}| (?=[│┌╭])")
# The lists of inquirer and its relatives scroll from this length on, and not all of them say so.
_PAGE_LENGTH = 7
_MOST_WITHOUT_TICK = 2  # such as Submit
_MOST_TRIES, _MOST_ROWS_BETWEEN, _PADDING = 4, 6, 3


@dataclass
class _Item:
    """One option's first row, the column at which it begins, and the rows that hang under it."""

    row: int
    column: int
    rest: list[int] = field(default_factory=list)


def pointer_lists(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the lists in which one row has a pointer, from the bottom of the screen up."""
    found = ((row, each) for row in reversed(grid.visible) for each in POINTER.finditer(grid.text(row)))
    for row, pointer in islice(found, _MOST_TRIES):
        sign = pointer.start("sign")
        # What is typed in an option may begin with a space.
        columns = {pointer.end(), min(pointer.end(), sign + 2)}
        lists = (_List(grid, row, column, sign).read() for column in sorted(columns, reverse=True))
        if drawn := next(filter(None, lists), None):
            yield drawn


def numbered_lists(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the numbered lists that have no pointer."""
    found = ((row, each) for row in reversed(grid.visible) for each in _FIRST_NUMBER.finditer(grid.text(row)))
    for row, number in islice(found, _MOST_TRIES):
        if drawn := _List(grid, row, number.end()).read():
            yield drawn


def highlighted_lists(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the lists in which one row has a background of its own."""
    for row, column in islice(_highlights(grid), _MOST_TRIES):
        drawn = _List(grid, row, column).read()
        if drawn and drawn.marked is not None and drawn.marked_row == row:
            yield drawn


def _highlights(grid: Grid) -> Iterator[tuple[int, int]]:
    """Yields where a text begins whose background the rows above and below it do not have."""
    for row in reversed(grid.visible):
        if not (text := grid.text(row)) or not any(fill_of(span.style) for span in grid.screen.spans[row]):
            continue
        stop = 0
        for fill, cells in groupby(grid.styles(row), fill_of):
            start, stop = stop, stop + len(list(cells))
            column = start + indent(text[start:stop])
            is_alone = fill not in (fill_of(grid.style_at(row + step, column)) for step in (-1, 1))
            begins_line = text[:column].rstrip(" ")[-1:] in SIDES
            if fill and is_alone and begins_line and text[start:stop].strip(f" {SIDES}"):
                yield row, column


class _List:
    """Reads the list that has an option at this row and column, after a pointer in column `sign` if given."""

    def __init__(self, grid: Grid, row: int, column: int, sign: int | None = None) -> None:
        self._grid, self._row, self._column, self._sign = grid, row, column, sign
        self._panels = panels_around(grid, row, column if sign is None else sign)
        self._panel: Panel = self._panels[0]
        self._is_numbered = _NUMBER.match(grid.text(row), column) is not None
        self._is_radio = sign is not None and grid.at(row, sign) in _RADIO_ON

    def read(self) -> DrawnOptions | None:
        items = self._items()
        if len(items) < 2 or any(self._line(item.row)[item.column] == "/" for item in items[:2]):
            return None  # an agent's list of its commands completes what is being typed
        rows = range(items[0].row, max([items[-1].row, *items[-1].rest]) + 1)
        if any(DIFF_ROW.match(self._line(item.row)) for item in items) or self._has_other_pointer(rows):
            return None
        ticks = [self._tick(item) for item in items]
        multi = sum(map(bool, ticks)) >= max(2, len(items) - _MOST_WITHOUT_TICK)
        starts = [
            max(tick.end() if tick and multi else 0, self._label_column(item))
            for item, tick in zip(items, ticks, strict=True)
        ]
        options = tuple(
            self._option(number, item, start, checked=bool(multi and tick and tick["on"]))
            for number, (item, start, tick) in enumerate(zip(items, starts, ticks, strict=True), 1)
        )
        marked, mark = self._mark(items, starts)
        return DrawnOptions(
            "list",
            self._panels,
            rows,
            self._column,
            options,
            marked,
            self._row if marked is None else items[marked].row,
            mark,
            has_pointer=self._sign is not None,
            is_numbered=self._is_numbered,
            multi=multi,
            more=self._has_more(items, rows),
        )

    def _line(self, row: int) -> str:
        """Returns the panel's row, with a space in place of the pointer or of an empty radio button."""
        line, sign = self._panel.line(row), self._sign
        if sign is not None and (
            row == self._row or (self._is_radio and line[sign : sign + 1] in _RADIO_OFF)
        ):
            return f"{line[:sign]} {line[sign + 1 :]}".rstrip(" ")
        return line

    def _number(self, row: int) -> int | None:
        """Returns the number that the row begins with. A number of two digits may begin one column early."""
        line = self._line(row)
        found = _NUMBER.match(line, indent(line)) if abs(indent(line) - self._column) <= 1 else None
        return int(found[1] or found[2]) if found else None

    def _label_column(self, item: _Item) -> int:
        number = _NUMBER.match(self._line(item.row), item.column) if self._is_numbered else None
        return number.end() if number else item.column

    def _items(self) -> list[_Item]:
        items: list[_Item] = []
        for row in range(self._end(-1), self._end(1) + 1):
            line = self._line(row)
            if row == self._row or self._begins_option(row):
                items.append(_Item(row, self._column if row == self._row else indent(line)))
            elif items and (self._hangs(row) or (self._is_numbered and line and not is_rule(line))):
                items[-1].rest.append(row)
        return items

    def _end(self, step: int) -> int:
        """Returns the list's first row for a step of -1, and its last for 1."""
        end = row = self._row
        number, gap = self._number(row), 0
        while (row := row + step) in self._grid.visible and gap <= _MOST_ROWS_BETWEEN:
            text = self._line(row).strip(" ")
            if self._begins_option(row):
                if number is not None and (found := self._number(row)) is not None:
                    if found != number + step:
                        break
                    number = found
                elif step < 0 and (has_mark(text) or ends_as_request(without_hint(text))):
                    break
                end, gap = row, 0
            elif self._hangs(row):
                end = row if step > 0 and not gap else end
            elif self._is_numbered and not is_hint(text):
                gap += 1  # it is in the list if the next number follows
            elif not (indent(self._line(row)) and _NO_OPTION.fullmatch(text)):
                break
        return end

    def _begins_option(self, row: int) -> bool:
        line = self._line(row)
        text = line.strip(" ")
        if (
            not text
            or is_hint(text)
            or is_rule(text)
            or _NO_OPTION.fullmatch(text)
            or _SAYS_MORE.fullmatch(text)
        ):
            return False
        if self._is_numbered:
            is_submit = indent(line) >= self._column and submits_ticks(DialogOption(0, text))
            has_ticks = self._tick(_Item(self._row, self._column)) is not None
            return self._number(row) is not None or (is_submit and has_ticks)
        # A bullet of an agent's reply looks like a radio button, but has no empty ones beside it.
        has_button = not self._is_radio or self._grid.at(row, self._sign or 0) in _RADIO_OFF
        return indent(line) == self._column and has_button and not self._is_wrapped(row)

    def _tick(self, item: _Item) -> re.Match[str] | None:
        line = self._line(item.row)
        return _TICK.match(line, item.column) or _TICK.match(line, self._label_column(item))

    def _hangs(self, row: int) -> bool:
        """Whether the row goes on with the option above it, or describes it."""
        line = self._line(row)
        if not line or is_hint(line) or _SAYS_MORE.fullmatch(line.strip(" ")):
            return False
        return indent(line) > self._column or self._is_wrapped(row)

    def _is_wrapped(self, row: int) -> bool:
        """Whether the row above had no room for more. Some programs leave that to the terminal."""
        above, line = self._line(row - 1), self._line(row)
        if row != self._row and self._is_full(row - 1) and self._panel.continues_secret(row):
            return True
        if indent(line) < self._column:
            is_cut = len(above) == self._grid.screen.width and not is_rule(above)
            return is_cut and indent(line) < 2 and not (has_mark(line) or POINTER.match(line))
        is_in_list = indent(above) >= self._column and row != self._row
        has_same_style = self._style(row - 1, len(above) - 1) == self._style(row, indent(line))
        return is_in_list and self._is_full(row - 1) and has_same_style and not line.lstrip(" ")[:1].isupper()

    def _is_full(self, row: int) -> bool:
        above, below = (
            ScreenRow(each, self._line(each), self._panel.columns.stop) for each in (row, row + 1)
        )
        return is_full(above, below, _PADDING)

    def _style(self, row: int, column: int) -> Style:
        return self._grid.style_at(row, column)

    def _has_other_pointer(self, rows: range) -> bool:
        """Whether it is only a part of a list with a pointer, or a quotation with `>` before each row."""
        if self._sign is None:
            return any(POINTER.match(self._line(row)) for row in range(rows.start - 1, rows.stop + 1))
        sign, beside = self._grid.at(self._row, self._sign), (rows.start - 1, rows.stop)
        return any(self._line(row)[: self._sign + 1].strip(" ") == sign == ">" for row in beside)

    def _label_end(self, item: _Item, start: int) -> int:
        """Returns the column at which a description begins in the option's own row, or the row ends."""
        line = self._line(item.row)
        if self._is_numbered and (aside := _ASIDE.search(line, start)):
            return aside.start()
        # Some lists add a faint remark to the option that is marked.
        remark = line.find(" (", start)
        is_faint = remark > 0 and self._style(item.row, remark + 1).is_faint
        is_added = is_faint and self._is_radio and not self._is_numbered and item.row == self._row
        return remark if is_added else len(line)

    def _option(self, number: int, item: _Item, start: int, checked: bool) -> DialogOption:
        end, line = self._label_end(item, start), self._line(item.row)
        label, description = self._grid.read(item.row, start, end), self._grid.read(item.row, end, len(line))
        style = self._style(item.row, end - 1)
        for row in item.rest:
            text, column = self._panel.read(row).strip(" "), indent(self._line(row))
            is_greyer = self._style(row, column).is_faint and not style.is_faint
            is_in_secret = self._panel.continues_secret(row)
            is_cut = len(self._line(row - 1)) == self._grid.screen.width and not column
            if not description and (is_cut or is_in_secret):
                label += text
            elif not description and self._is_full(row - 1) and not is_greyer:
                label += f" {text}"
            else:
                description += text if is_in_secret else f" {text}"
        description = "" if re.search("[│┌╭]", description) else description
        description = re.sub(r"^ \((.*)\)$", r"\1", description)
        is_free = _FREE_TEXT.fullmatch(label) is not None
        return DialogOption(number, label.strip(" "), join_lines(description), is_free, checked)

    def _mark(self, items: list[_Item], starts: list[int]) -> tuple[int | None, Mark]:
        styles = [
            self._grid.style_of(item.row, start, self._label_end(item, start))
            for item, start in zip(items, starts, strict=True)
        ]
        if self._sign is None:
            outermost = self._panels[max(len(self._panels) - 2, 0)]
            marked = highlighted(styles, ground_above(outermost, items[0].row))
            return marked, "none" if marked is None else "style"
        marked = next(index for index, item in enumerate(items) if item.row == self._row)
        if styles.count(styles[marked]) == 1 or styles.count(styles[marked]) < len(styles) - 1:
            return marked, "style"
        pointer = self._style(self._row, self._sign)
        is_coloured = pointer != styles[marked] and (has_hue(pointer.foreground) or "bold" in pointer.flags)
        return marked, "coloured pointer" if is_coloured else "plain pointer"

    def _has_more(self, items: list[_Item], rows: range) -> bool:
        around = (self._line(row).strip(" ") for row in (rows.start - 1, rows.stop, rows.stop + 1))
        if any(map(_SAYS_MORE.fullmatch, around)) or (self._number(rows.start) or 1) > 1:
            return True
        return len(rows) >= _PAGE_LENGTH and len(items) > len(rows) // 2 and not self._is_numbered
