"""The command palette: every action and every pane, by a few letters of its name."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui import views
from agentwire_tui.ui.formatting import cut_name, fit, plain, spread
from agentwire_tui.ui.key_tables import KeyAction, ViewSelection
from agentwire_tui.ui.modals.search import SearchModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, KEY, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import Rows

PaletteItem = KeyAction | str  # an action, or a pane's id


class PaletteModal(SearchModal[PaletteItem]):
    """The dialog that finds an action or a pane."""

    HEADING: ClassVar[str] = "Commands"
    PLACEHOLDER: ClassVar[str] = "Type a command or a pane's name"

    def __init__(
        self,
        services: AppServices,
        selection: Callable[[], ViewSelection],
        perform: Callable[[KeyAction], Awaitable[None]],
        select_pane: Callable[[str], None],
    ) -> None:
        super().__init__(services)
        self._selection, self._perform, self._select_pane = selection, perform, select_pane

    def entries(self) -> list[tuple[Content, PaletteItem]]:
        table = (*views.KINDS[self._selection().view].table, *views.SHARED)
        panes = sorted(self.state.panes.values(), key=lambda pane: pane["label"])
        return [
            *((Content(action.summary), action) for action in table if action.in_palette),
            *((self._pane_title(pane), pane["pane"]) for pane in panes),
        ]

    def _pane_title(self, pane: Pane) -> Content:
        name, host = self.state.mention_in(pane), self.state.hosts.name_of(pane["pane"])
        about = filter(None, (pane["title"], None if name == pane["label"] else pane["label"]))
        return plain(f"Select {cut_name(name, self.app.size.width - 13, host)}") + plain(
            "".join(f"  {each}" for each in about), MUTED
        )

    def rows(self, title: Content, subject: PaletteItem, width: int) -> Rows:
        if not isinstance(subject, KeyAction):
            return [fit(title, width)]
        key, refusal = subject.key_names[0], subject.disabled_reason(self._selection())
        if not refusal:
            return [spread(title, Content.styled(key, KEY), width)]
        title, reason = title.stylize_before(MUTED), Content.styled(f"  {refusal}", f"italic {FAINT}")
        if title.cell_length + reason.cell_length + len(key) < width:
            return [spread(title + reason, Content.styled(key, FAINT), width)]
        return [spread(title, Content.styled(key, FAINT), width), fit(reason, width)]

    def hints(self) -> list[Hint]:
        return [self.move_hint(), self.hint("confirm", "run"), self.hint("back")]

    async def choose(self) -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if (subject := self.current) is None:
            return
        self.close()
        if isinstance(subject, KeyAction):
            await self._perform(subject)
        else:
            self._select_pane(subject)
