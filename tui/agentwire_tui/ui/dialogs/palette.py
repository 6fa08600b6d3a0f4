"""The command palette: every action and every pane, by a few letters of its name."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content
from textual.fuzzy import FuzzySearch

from agentwire_tui.ui import actions
from agentwire_tui.ui.actions import Action, Situation
from agentwire_tui.ui.dialogs.dialog import ListDialog
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.theme import FAINT, KEY, MATCH, MUTED
from agentwire_tui.ui.widgets.field import Field
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.wording import fit, plain, spread

MOST_ROWS = 18


class Entry(NamedTuple):
    title: Content
    subject: Action | str  # an action, or a pane's id
    obstacle: str | None = None


class Palette(ListDialog):
    DEFAULT_CSS = "Palette Field { margin: 0 1 1 1; } Palette.-short Field { margin-bottom: 0; }"
    view: ChoiceView

    def __init__(
        self,
        services: Services,
        situation: Callable[[], Situation],
        perform: Callable[[Action], Awaitable[None]],
        select_pane: Callable[[str], None],
    ) -> None:
        super().__init__(services)
        self._situation, self._perform, self._select_pane = situation, perform, select_pane
        self.view = ChoiceView()
        self._field = Field("Type a command or a pane's name")
        self._search = FuzzySearch()
        self._query = ""
        self._entries: list[Entry] = []

    def compose_body(self) -> ComposeResult:
        yield self._field
        yield self.view

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def on_input_changed(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> None:
        self.frame.border_title = "Commands"
        query = self._field.value.strip()
        if query != self._query:
            self._query, self.view.cursor = query, 0
            self.view.scroll_to_row(0)
        self._entries = self._matching(query)
        if self._entries:
            self.view.show_items([_rows(entry, width - 3) for entry in self._entries], self.view.cursor)
        else:
            self.view.show_message([Content.styled(" Nothing matches.", MUTED)])
        # A fixed height, so that the field stays put while the list shrinks.
        self.view.styles.height = max(1, min(MOST_ROWS, height - (1 if self.short else 2)))
        self.key_bar.show([self.hint("down", key="↑↓"), self.hint("confirm", "run"), self.hint("back")])

    def _matching(self, query: str) -> list[Entry]:
        situation = self._situation()
        entries = [
            Entry(Content(action.summary), action, action.why_not(situation))
            for action in actions.DASHBOARD
            if action.in_palette
        ]
        panes = sorted(self.board.panes.values(), key=lambda pane: pane["label"])
        entries += [Entry(plain(f"Select {pane['label']}"), pane["pane"]) for pane in panes]
        if not query:
            return entries
        scored = []
        for entry in entries:
            title = entry.title
            start = title.plain.lower().find(query.lower())
            score, offsets = (
                self._search.match(query, title.plain)
                if start < 0
                else (1e6 - start, range(start, start + len(query)))
            )
            for offset in offsets:
                title = title.stylize(MATCH, offset, offset + 1)
            if score:
                scored.append((score, entry._replace(title=title)))
        return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]

    async def choose(self) -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if not self._entries:
            return
        subject = self._entries[self.view.cursor].subject
        self.close()
        if isinstance(subject, Action):
            await self._perform(subject)
        else:
            self._select_pane(subject)

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.view.cursor = message.index
        self.app.call_later(self.choose)


def _rows(entry: Entry, width: int) -> list[Content]:
    key = entry.subject.key_names[0] if isinstance(entry.subject, Action) else ""
    if not entry.obstacle:
        return [spread(entry.title, Content.styled(key, KEY), width)]
    title, reason = (
        entry.title.stylize_before(MUTED),
        Content.styled(f"  {entry.obstacle}", f"italic {FAINT}"),
    )
    if title.cell_length + reason.cell_length + len(key) < width:
        return [spread(title + reason, Content.styled(key, FAINT), width)]
    return [spread(title, Content.styled(key, FAINT), width), fit(reason, width)]
