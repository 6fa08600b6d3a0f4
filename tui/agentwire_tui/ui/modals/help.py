"""Lists every key, and what the marks mean."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.content import Content

from agentwire_tui.ui import key_tables, views
from agentwire_tui.ui.formatting import fit, wrapped
from agentwire_tui.ui.key_tables import KeyAction, ViewSelection
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, KEY
from agentwire_tui.ui.widgets import message_marks, trigger_words
from agentwire_tui.ui.widgets.pane_marks import HOST_LEGEND, LEGEND
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_title

TWO_COLUMNS = 100
_ACTIONS = [action for table in views.SECTIONS.values() for action in table]


class HelpModal(ListModal):
    """The dialog that `?` opens."""

    WIDTH: ClassVar[int] = 112
    FREEZES_VIEW: ClassVar[bool] = True

    def __init__(
        self, services: AppServices, selection: ViewSelection, first: Sequence[KeyAction] = ()
    ) -> None:
        super().__init__(services)
        self._selection, self._first = selection, first or views.KINDS[selection.view].table
        self.view = RowView()
        self._drawn: object = None

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, "Help")
        # Laying out every key is slow, and little can change it.
        keys = [(each.current_keys, each.disabled_reason(self._selection)) for each in _ACTIONS]
        if (width, keys) != self._drawn:
            self._drawn = (width, keys)
            self.view.show([row.pad_left(1) for row in self._rows(width)])
        self.fit_view(height)
        scroll = [self.move_hint("scroll")] if len(self.view.rows) > height else []
        self.key_bar.show([*scroll, self.hint("back")])

    def _rows(self, width: int) -> list[Content]:
        column = (width - 2) // 2 - 1 if width >= TWO_COLUMNS else width - 2
        tables = sorted(views.SECTIONS.items(), key=lambda section: section[1] is not self._first)
        sections = [self._keys(title, table, column) for title, table in tables]
        sections += [_section("Panes", LEGEND, column), _section("Messages", message_marks.LEGEND, column)]
        sections.append(_section("Triggers", trigger_words.LEGEND, column))
        sections += [_section("Hosts", HOST_LEGEND, column)] if self.state.hosts else []
        rows = _stacked(sections)
        if width >= TWO_COLUMNS:
            half = min(
                range(len(sections)), key=lambda cut: abs(2 * len(_stacked(sections[:cut])) - len(rows))
            )
            pairs = zip_longest(_stacked(sections[:half]), _stacked(sections[half:]), fillvalue=Content())
            rows = [fit(left, column + 2) + right for left, right in pairs]
        return rows

    def _keys(self, title: str, table: Sequence[KeyAction], width: int) -> list[Content]:
        entries = []
        elsewhere = views.owner(table[0]) not in (None, self._selection.view) or self._first is key_tables.LAB
        for action in table:
            summary = Content(action.summary)
            if reason := None if elsewhere else action.disabled_reason(self._selection):
                summary = Content.assemble(summary, "\n", (reason, f"italic {FAINT}"))
            entries.append((Content.styled(" ".join(action.key_names), FAINT if reason else KEY), summary))
        return _section(title, entries, width)


def _stacked(sections: Sequence[list[Content]]) -> list[Content]:
    return [row for section in sections for row in (Content(), *section)][1:]


def _section(title: str, entries: Sequence[tuple[Content, Content]], width: int) -> list[Content]:
    key_width = 15 if width > 45 else 10
    rows = [Content.assemble((title, "bold"), " ", ("─" * (width - len(title) - 1), "$foreground 18%"))]
    for keys, summary in entries:
        lines = [row for line in summary.split() for row in wrapped(line, width - key_width)]
        pairs = zip_longest(wrapped(keys, key_width - 1), lines, fillvalue=Content())
        rows += [fit(left, key_width) + right for left, right in pairs]
    return rows
