"""Scrolling views that draw only the rows in sight."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from agentwire_tui.ui.formatting import fit
from agentwire_tui.ui.theme import SELECTED, SELECTED_ELSEWHERE
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

Rows = Sequence[Content]
FAR = 1 << 30


class RowView(ScrollView, can_focus=False):
    """A scrolling list of rows.

    Keys reach it through the screen's actions, so only text fields ever hold Textual's focus.
    """

    ALLOW_SELECT: ClassVar[bool] = False
    DEFAULT_CSS = """
    RowView {
        overflow: hidden auto;
        text-wrap: nowrap;
        text-overflow: clip;
        background: transparent;
        scrollbar-gutter: stable;
        scrollbar-size-vertical: 1;
        scrollbar-color: $foreground 25%;
        scrollbar-color-hover: $primary 70%;
        scrollbar-color-active: $primary;
        scrollbar-background: transparent;
        scrollbar-background-hover: transparent;
        scrollbar-background-active: transparent;
    }
    """

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Rows = ()
        self._painted: object = None
        self._strips: LRUCache[object, Strip] = LRUCache(256)

    @property
    def row_width(self) -> int:
        return max(self.size.width - 1, 8)

    def row(self, index: int) -> Content:
        return self.rows[index] if index < len(self.rows) else Content()

    def show(self, rows: Rows) -> None:
        self.rows = rows
        self.paint(len(rows), (self._look(), [(row.plain, row.spans) for row in rows]))

    def paint(self, rows: int, look: object) -> None:
        """Repaints with this many rows, unless they and `look` are as they were, as in most redraws."""
        if (rows, self.size, look) != self._painted:
            self.set_row_count(rows)
            self._painted = (rows, self.size, look)

    def _look(self) -> object:
        """Returns what `row` depends on besides the rows."""
        return None

    def set_titles(self, title: Content, subtitle: Content) -> None:
        set_title(self, title)
        set_subtitle(self, subtitle)

    def set_row_count(self, rows: int) -> None:
        self._painted = None
        self.virtual_size = Size(0, rows)
        self.scroll_to_row(self.scroll_offset.y)
        self.refresh()

    def scroll_to_row(self, index: int) -> None:
        top = max(0, min(index, self.virtual_size.height - self.size.height))
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.vertical_scrollbar.position = top  # Textual skips this for a bar that is about to appear

    def bring_into_view(self, first: int, last: int) -> None:
        self.scroll_to_row(min(first, max(self.scroll_offset.y, last - self.size.height + 1)))

    def step(self, movement: str) -> int:
        """Returns how many rows a movement action covers."""
        page = max(1, self.size.height - 1)
        return {"up": -1, "down": 1, "page_up": -page, "page_down": page, "first": -FAR, "last": FAR}[
            movement
        ]

    def move(self, movement: str) -> None:
        self.scroll_to_row(self.scroll_offset.y + self.step(movement))

    def clicked_row(self, event: events.Click) -> int | None:
        offset = event.get_content_offset(self)
        return None if offset is None else offset.y + self.scroll_offset.y

    def render_line(self, y: int) -> Strip:
        width, style = self.size.width, self.visual_style
        row = self.row(y + self.scroll_offset.y)
        key = (width, style, row.plain, *row.spans)
        if (strip := self._strips.get(key)) is None:
            strips = Visual.to_strips(self, row, width, 1, style, apply_selection=False) if row else []
            strip = self._strips[key] = Strip.join(strips).adjust_cell_length(width, style.rich_style)
        return strip

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()


class ChoiceView(RowView):
    """Items of one or more rows each, and a cursor."""

    class Clicked(Message):
        def __init__(self, view: RowView, index: int, twice: bool) -> None:
            super().__init__()
            self.view, self.index, self.twice = view, index, twice

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.cursor = 0
        self.active = True
        self._extents: list[range] = []

    def show_items(self, items: Sequence[Rows], cursor: int, gap: int = 0) -> None:
        rows: list[Content] = []
        self._extents = []
        for item in items:
            rows += [Content()] * (gap if rows else 0)
            self._extents.append(range(len(rows), len(rows) + len(item)))
            rows += item
        self.cursor = max(0, min(cursor, len(items) - 1))
        self.show(rows)

    def show_cursor(self) -> None:
        if self._extents:
            extent = self._extents[self.cursor]
            self.bring_into_view(extent.start, extent.stop - 1)

    def items_out_of_view(self, among_first: int, height: int) -> int:
        top = self.scroll_offset.y
        return sum(not top <= extent.start < top + height for extent in self._extents[:among_first])

    def move(self, movement: str) -> None:
        step = self.step(movement)
        if movement.startswith("page") and self._extents:
            step = round(step * len(self._extents) / len(self.rows))
        self.cursor = max(0, min(self.cursor + step, len(self._extents) - 1))
        self.show_cursor()
        self.show(self.rows)

    def _look(self) -> object:
        return (self.cursor, self.active, self._extents)

    def row(self, index: int) -> Content:
        if not self._extents:
            return super().row(index)
        return marked(super().row(index), self.row_width, index in self._extents[self.cursor], self.active)

    def show_message(self, rows: Rows) -> None:
        self._extents = []
        self.show(rows)

    def on_click(self, event: events.Click) -> None:
        row = self.clicked_row(event)
        for index, extent in enumerate(self._extents):
            if row in extent:
                self.post_message(self.Clicked(self, index, twice=event.chain > 1))


def marked(row: Content, width: int, selected: bool, active: bool = True) -> Content:
    """Returns a row behind a one-cell margin. The bar in it shows the selection without colour, too."""
    if not selected:
        return row.pad_left(1)
    bar = Content.styled("▌", "$primary" if active else "$foreground 30%")
    return fit(bar + row, width).stylize_before(SELECTED if active else SELECTED_ELSEWHERE)
