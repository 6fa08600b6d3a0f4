"""Finds the frames round a place on the screen, so that the text beside a dialog can be left out."""

import re
from dataclasses import dataclass

from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.rows import ScreenRow
from agentwire_tui.agents.word_wrap import SECRET_ROWS, continues_secret

SIDES = "│┃║▌▐█▊▎▕▏"
_TOP_CORNERS, _BOTTOM_CORNERS = "╭┌╔┏╮┐╗┓", "╰└╚┗╯┘╝┛╹"
_EDGES = SIDES + "├┤┣┫╟╢╠╣"
_SIDE = re.compile(f"[{SIDES}]")
_LINES = "─━═▔▁▀▄"
# A rule may have a title in it.
_RULE = re.compile(
    rf"[^\w{_LINES}]*[{_LINES}]{{8}}.*|.*[{_LINES}]{{8}}[^\w{_LINES}]*|\W*[{_LINES}]{{2}}.*[{_LINES}]{{2}}\W*"
)
_MOST_OFF_CENTRE, _LEAST_MARGIN, _MOST_FRAMES = 4, 2, 3


@dataclass(frozen=True)
class Panel:
    """The inside of a frame, the rows beside a bar at their left, or the whole screen."""

    grid: Grid
    rows: range
    columns: range
    is_closed: bool = False  # it has both sides

    @property
    def is_screen(self) -> bool:
        return self.columns.start == 0

    @property
    def floats(self) -> bool:
        """Whether it is a box in mid-screen, as a dialog that is drawn over other text."""
        left, right = self.columns.start - 1, self.grid.screen.width - self.columns.stop - 1
        return self.is_closed and left >= _LEAST_MARGIN and abs(left - right) <= _MOST_OFF_CENTRE

    def line(self, row: int) -> str:
        """Returns the panel's part of a row in its own columns, without a scroll bar at its edge."""
        if row not in self.rows:
            return ""
        start = self.columns.start
        text = (" " * start + self.grid.text(row)[start : self.columns.stop]).rstrip(" ")
        has_bar = len(text) >= self.columns.stop - 2 and text[-1:] in SIDES and text[-2:-1] == " "
        return text[:-1].rstrip(" ") if has_bar else text

    def continues_secret(self, row: int) -> bool:
        """Whether the row begins with the rest of a secret that is wrapped."""
        above = [each for each in map(self._screen_row, range(row - SECRET_ROWS, row)) if each.text]
        return bool(self.line(row - 1)) and continues_secret(above, self._screen_row(row))

    def scrolls(self, rows: range) -> bool:
        """Whether these rows have the thumb of a scroll bar inside the frame, so that text is out of view."""
        edges = (self.grid.text(row)[self.columns.stop - 2 : self.columns.stop] for row in rows)
        return self.is_closed and any(edge.strip(" ") in ("┃", "█") for edge in edges)

    def read(self, row: int, start: int = 0) -> str:
        """Returns the text of `line` from a column on."""
        return self.grid.read(row, max(start, self.columns.start), len(self.line(row)))

    def _screen_row(self, row: int) -> ScreenRow:
        return ScreenRow(row, self.line(row), self.columns.stop)


def is_rule(line: str) -> bool:
    """Whether the line is a solid rule, or the top or bottom of a frame."""
    return any(character in line for character in _LINES) and _RULE.fullmatch(line) is not None


def panels_around(grid: Grid, row: int, column: int) -> list[Panel]:
    """Returns the panels that hold this cell, from the innermost to the whole screen."""
    sides = [side.start() for side in _SIDE.finditer(grid.text(row), 0, column)]
    panels: list[Panel] = []
    for left in reversed(sides[-_MOST_FRAMES:]):
        beyond = panels[-1].columns.stop + 1 if panels and panels[-1].is_closed else column
        if panel := _panel_from(grid, row, left, beyond):
            panels.append(panel)
    return [*panels, Panel(grid, range(len(grid.screen.rows)), range(grid.screen.width))]


def _panel_from(grid: Grid, row: int, left: int, beyond: int) -> Panel | None:
    first = last = row
    while grid.at(first - 1, left) in _EDGES:
        first -= 1
    while grid.at(last + 1, left) in _EDGES:
        last += 1
    if first == last:
        return None
    for side in _SIDE.finditer(grid.text(row), beyond):
        right = side.start()
        # Terminals differ on the width of an emoji, which moves the side in its row.
        strays = sum(grid.at(each, right) not in _EDGES for each in range(first, last + 1))
        has_corner = grid.at(last + 1, right) in _BOTTOM_CORNERS or grid.at(first - 1, right) in _TOP_CORNERS
        if not strays or (has_corner and strays <= (last - first) // 3):
            # A frame of blocks has no corners, so its top and bottom are among these rows.
            first += grid.at(first, left + 1) in _LINES and grid.at(first - 1, left) not in _TOP_CORNERS
            last -= grid.at(last, left + 1) in _LINES and grid.at(last + 1, left) not in _BOTTOM_CORNERS
            return Panel(grid, range(first, last + 1), range(left + 1, right), is_closed=True)
    if grid.text(row)[:left].strip(" "):
        return None
    return Panel(grid, range(first, last + 1), range(left + 1, grid.screen.width))
