"""The command palette: every action and every pane, by a few letters of its name."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.content import Content

from agentwire_tui.ui import views
from agentwire_tui.ui.actions import Action, Situation
from agentwire_tui.ui.dialogs.search import SearchDialog
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.theme import FAINT, KEY, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import Rows
from agentwire_tui.ui.wording import fit, plain, spread

Subject = Action | str  # an action, or a pane's id


class Palette(SearchDialog[Subject]):
    HEADING: ClassVar[str] = "Commands"
    PLACEHOLDER: ClassVar[str] = "Type a command or a pane's name"

    def __init__(
        self,
        services: Services,
        situation: Callable[[], Situation],
        perform: Callable[[Action], Awaitable[None]],
        select_pane: Callable[[str], None],
    ) -> None:
        super().__init__(services)
        self._situation, self._perform, self._select_pane = situation, perform, select_pane

    def entries(self) -> list[tuple[Content, Subject]]:
        table = (*views.KINDS[self._situation().view].table, *views.SHARED)
        panes = sorted(self.board.panes.values(), key=lambda pane: pane["label"])
        return [
            *((Content(action.summary), action) for action in table if action.in_palette),
            *((plain(f"Select {pane['label']}"), pane["pane"]) for pane in panes),
        ]

    def rows(self, title: Content, subject: Subject, width: int) -> Rows:
        if not isinstance(subject, Action):
            return [fit(title, width)]
        key, obstacle = subject.key_names[0], subject.why_not(self._situation())
        if not obstacle:
            return [spread(title, Content.styled(key, KEY), width)]
        title, reason = title.stylize_before(MUTED), Content.styled(f"  {obstacle}", f"italic {FAINT}")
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
        if isinstance(subject, Action):
            await self._perform(subject)
        else:
            self._select_pane(subject)
