"""Decides how much detail the pane list has room for, and on which rows its panes and headings stand."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.live.host_headings import heading_of, heading_rows
from agentwire_tui.ui.live.pane_rows import Detail, row_count
from agentwire_tui.ui.state.dashboard_state import DashboardState

_MOST_REASON_ROWS = 8
_USUAL_REASON_ROWS = 2


class PaneGroup(NamedTuple):
    """The listed panes of one host. With no hosts there is one group, whose `host` is None."""

    host: str | None  # empty for the near panes
    panes: list[Pane]


class ListLayout:
    """The places of all rows, for one size of the list."""

    def __init__(self, state: DashboardState, groups: Sequence[PaneGroup], width: int, height: int) -> None:
        self._groups, self._width = groups, width
        self._said = [None if host is None else heading_of(state, host, panes) for host, panes in groups]
        self.extents: list[range] = []  # of each pane
        self.headings: dict[int, Content] = {}  # by row
        self.length = 0
        panes = [pane for group in groups for pane in group.panes]
        headings = self._fitting_headings((_USUAL_REASON_ROWS, 1), height - len(panes))
        self.detail, counts = _fitting(state, panes, height - _rows_in(headings))
        self.rows_needed = sum(counts) + _rows_in(headings)
        # Blank rows set off each host, and a pane that has several rows.
        parts_hosts = self.rows_needed + len(groups) - 1 <= height
        self._place(headings, counts, parts_hosts, parts_panes=self.detail >= Detail.TASK)
        if self.length > height:
            self._place(headings, counts, parts_hosts, parts_panes=False)
        if state.hosts and (spare := height - self.length) > 0:
            has_gaps = self.length > self.rows_needed + parts_hosts * (len(groups) - 1)
            longer = self._fitting_headings(range(_MOST_REASON_ROWS, 0, -1), _rows_in(headings) + spare)
            self._place(longer, counts, parts_hosts, has_gaps)

    def _fitting_headings(self, reason_rows: Sequence[int], room: int) -> list[list[Content]]:
        """Returns each group's heading, with the first of these numbers of rows for a reason that fits."""
        for most in (*reason_rows, 0):
            headings = [heading_rows(each, self._width, most) if each else [] for each in self._said]
            if _rows_in(headings) <= max(room, len(self._groups)):
                break
        return headings

    def _place(
        self, headings: list[list[Content]], counts: list[int], parts_hosts: bool, parts_panes: bool
    ) -> None:
        self.extents, self.headings, row = [], {}, 0
        for group, heading in zip(self._groups, headings, strict=True):
            row += 1 if row and parts_hosts else 0
            self.headings.update(enumerate(heading, row))
            row += len(heading)
            for index in range(len(group.panes)):
                count = counts[len(self.extents)]
                row += 1 if parts_panes and index and max(count, len(self.extents[-1])) > 1 else 0
                self.extents.append(range(row, row + count))
                row += count
        self.length = row


def _rows_in(headings: list[list[Content]]) -> int:
    return sum(map(len, headings))


def _fitting(state: DashboardState, panes: list[Pane], height: int) -> tuple[Detail, list[int]]:
    """Returns the most detail that fits, and each pane's number of rows.

    Those who ask are on top, so their questions show even in a list that has to scroll.
    """
    for detail in (Detail.FACTS, Detail.TASK) if len(panes) < height else ():
        if sum(counts := [row_count(state, pane, detail) for pane in panes]) <= height:
            return detail, counts
    counts = [row_count(state, pane, Detail.QUESTION) for pane in panes]
    if sum(counts) <= height or (len(panes) > height >= 4 * len(state.prompts)):
        return Detail.QUESTION, counts
    return Detail.HEADLINE, [1] * len(panes)
