"""A dialog that finds one of many things by a few letters of its name."""

from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.content import Content
from textual.fuzzy import FuzzySearch

from agentwire_tui.ui.formatting import plain
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MATCH, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import ChoiceView, Rows
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_title

ItemT = TypeVar("ItemT")

MOST_ROWS = 18
# In a longer title, any few letters would be found somewhere.
LONGEST_FUZZY = 80


class SearchModal(ListModal, Generic[ItemT]):
    """A text field over a list that it filters. A subclass gives the entries and their rows."""

    HEADING: ClassVar[str]
    PLACEHOLDER: ClassVar[str]
    LEAST_ROWS: ClassVar[int] = 1
    DEFAULT_CSS = (
        "SearchModal TextField { margin: 0 1 1 1; } SearchModal.-short TextField { margin-bottom: 0; }"
    )
    view: ChoiceView

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.heading = self.HEADING
        self.view = ChoiceView()
        self.field = TextField(self.PLACEHOLDER)
        self._search = FuzzySearch()
        self._query = ""
        self.found: list[tuple[Content, ItemT]] = []

    def entries(self) -> Sequence[tuple[Content, ItemT]]:
        """Returns everything that can be found, each with its title."""
        raise NotImplementedError

    def rows(self, title: Content, subject: ItemT, width: int) -> Rows:
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        raise NotImplementedError

    @property
    def current(self) -> ItemT | None:
        return self.found[self.view.cursor][1] if self.found else None

    def compose_body(self) -> ComposeResult:
        yield self.field
        yield self.view

    def on_mount(self) -> None:
        self.set_focus(self.field)

    def on_input_changed(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, plain(self.heading))
        query = self.field.value.strip()
        if query != self._query:
            self._query, self.view.cursor = query, 0
            self.view.scroll_to_row(0)
        entries = self.entries()
        self.found = self._matching(query, entries) if query else list(entries)
        if self.found:
            self.view.show_items([self.rows(*entry, width - 3) for entry in self.found], self.view.cursor)
        else:
            self.view.show_message([Content.styled(" Nothing matches.", MUTED)])
        # A height that the query does not change, so that the field stays put while the list shrinks.
        self.view.styles.height = max(
            1, min(MOST_ROWS, max(len(entries), self.LEAST_ROWS), height - (1 if self.short else 2))
        )
        self.key_bar.show(self.hints())

    def _matching(self, query: str, entries: Sequence[tuple[Content, ItemT]]) -> list[tuple[Content, ItemT]]:
        scored = []
        for title, subject in entries:
            start = title.plain.lower().find(query.lower())
            score, offsets = (
                self._search.match(query, title.plain[:LONGEST_FUZZY])
                if start < 0
                else (1e6 - start + (1 if len(title) == len(query) else 0), range(start, start + len(query)))
            )
            for offset in offsets:
                title = title.stylize(MATCH, offset, offset + 1)
            if score:
                scored.append((score, title, subject))
        return [(title, subject) for _, title, subject in sorted(scored, key=lambda each: -each[0])]

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.view.cursor = message.index
        self.app.call_later(self.clicked, message)

    async def clicked(self, message: ChoiceView.Clicked) -> None:
        await self.choose()
