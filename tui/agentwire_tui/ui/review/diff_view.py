"""Shows a list of changed files, and then the diff of each. Only the lines in sight are coloured."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound
from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.review import ChangedFile, ChangesReply
from agentwire_tui.ui.formatting import fit, folded, paragraphs, plain, spread, visible_line
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.change_summary import line_counts
from agentwire_tui.ui.widgets.code_colours import coloured_code
from agentwire_tui.ui.widgets.rows import RowView

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_SIGNS = {"+": "$success", "-": "$error"}
_KINDS = {"new": ("A", "$success"), "modified": ("M", "$warning"), "deleted": ("D", "$error")}
_KINDS["renamed"] = ("R", "$accent")
_ROOM_FOR_NUMBERS = 50
_NUMBER_CELLS = 5


class _CodeRow(NamedTuple):
    """One row of a line of a diff, which may need several."""

    path: str
    sign: str
    number: int  # in the new file, or in the old one for a removed line
    code: str  # the whole line
    start: int
    end: int


class DiffView(RowView):
    """All changes in one scrolling list."""

    def __init__(self) -> None:
        super().__init__()
        self._files: list[ChangedFile] = []
        self._layout: list[Content | _CodeRow] = []
        self._starts: list[int] = []  # the first row of each file
        self._width = 0

    @property
    def row_count(self) -> int:
        return len(self._layout)

    @property
    def file_index(self) -> int:
        """The file at the top of the view, or -1 while the list of files is there."""
        return bisect_right(self._starts, self.scroll_offset.y) - 1

    @property
    def file(self) -> ChangedFile | None:
        return self._files[self.file_index] if self.file_index >= 0 else None

    def show_changes(self, changes: ChangesReply, width: int, height: int) -> None:
        if (changes["files"] is not self._files) or width != self._width:
            self._files, self._width = changes["files"], width
            self._lay_out(changes["count"])
        # If it scrolls at all, the last file can also come to the top.
        rows = self._starts[-1] + height if self.row_count > height else 0
        self.paint(max(self.row_count, rows), (width, id(self._files)))

    def go_to_file(self, step: int) -> None:
        top = self.scroll_offset.y
        if step > 0:
            self.scroll_to_row(next((start for start in self._starts if start > top), top))
        else:
            self.scroll_to_row(max((start for start in self._starts if start < top), default=0))

    def move(self, movement: str) -> None:
        last_page = max(self.scroll_offset.y, self.row_count - self.size.height)
        self.scroll_to_row(min(self.scroll_offset.y + self.step(movement), last_page))

    def row(self, index: int) -> Content:
        row = self._layout[index] if index < len(self._layout) else Content()
        if isinstance(row, Content):
            return row
        colour = _SIGNS.get(row.sign)
        number = "" if row.start else str(row.number)
        margin = f"{number[-_NUMBER_CELLS:]:>{_NUMBER_CELLS}} " if self._has_numbers else ""
        sign = ("↪", FAINT) if row.start else (row.sign, colour or "")
        code = _coloured(row.path, row.code)[row.start : row.end]
        drawn = fit(Content.assemble((margin, FAINT), sign, code), self._width)
        return drawn.stylize_before(f"on {colour} 14%") if colour else drawn

    @property
    def _has_numbers(self) -> bool:
        return self._width >= _ROOM_FOR_NUMBERS

    def _lay_out(self, count: int) -> None:
        rows: list[Content | _CodeRow] = [self._title(file) for file in self._files if count > 1]
        if unlisted := count - len(self._files):
            rows.append(Content.styled(f" and {counted(unlisted, 'more file')}", MUTED))
        self._starts = []
        for file in self._files:
            rows += [Content()] if rows else []
            self._starts.append(len(rows))
            rows.append(self._title(file).stylize_before("bold on $foreground 10%"))
            if file["old_path"]:
                rows += self._remark(f"Renamed from {file['old_path']}")
            rows += self._diff_rows(file)
            if file["note"] or not (file["diff"] or file["old_path"]):
                rows += self._remark(file["note"] or "It is empty.")
        self._layout = rows

    def _title(self, file: ChangedFile) -> Content:
        counts = line_counts([file]) + " "
        name = path_end(file["path"], self._width - counts.cell_length - 4)
        return spread(Content.assemble(" ", _KINDS[file["kind"]], " ", name), counts, self._width)

    def _remark(self, text: str) -> list[Content]:
        return [row.pad_left(1) for row in paragraphs(text, self._width - 1, f"italic {MUTED}")]

    def _diff_rows(self, file: ChangedFile) -> list[Content | _CodeRow]:
        rows: list[Content | _CodeRow] = []
        room = max(4, self._width - 1 - (_NUMBER_CELLS + 1 if self._has_numbers else 0))
        old = new = 0
        for line in file["diff"]:
            sign, code = line[:1] or " ", visible_line(line[1:].expandtabs(4))
            if sign not in "+- ":
                if hunk := _HUNK.match(line):
                    old, new = int(hunk[1]), int(hunk[2])
                rows.append(fit(plain(f" {line}", "$accent 80%" if hunk else FAINT), self._width))
                continue
            start = 0
            for part in folded(Content(code), room) if cell_len(code) > room else [code]:
                rows.append(
                    _CodeRow(file["path"], sign, old if sign == "-" else new, code, start, start + len(part))
                )
                start += len(part)
            old, new = old + (sign != "+"), new + (sign != "-")
        return rows


def path_end(path: str, width: int) -> Content:
    """Returns as much of a path's end as fits."""
    name = plain(path)
    return name if name.cell_length <= width else Content("…") + name[len(name) - max(1, width - 1) :]


@lru_cache(maxsize=512)
def _coloured(path: str, code: str) -> Content:
    return coloured_code(code, _lexer(path))


@lru_cache(maxsize=64)
def _lexer(path: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(path)
    except ClassNotFound:
        return None
