"""Chooses a theme. The dashboard behind it takes on each one that the cursor passes."""

from typing import ClassVar

from textual.content import Content

from agentwire_tui.config.themes import ThemeColours
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.ui.formatting import fit, plain, spread, visible_line, wrapped
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED, swatch
from agentwire_tui.ui.widgets.rows import ChoiceView, Rows
from agentwire_tui.ui.widgets.titles import set_title

_NAME_WIDTH = 18


class ThemePicker(ListModal):
    """The dialog that lists the themes, and shows the selected one at once."""

    WIDTH: ClassVar[int] = 76
    DEFAULT_CSS = "ThemePicker.-preview { background: transparent; }"
    view: ChoiceView

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.add_class("-preview")
        self._appearance, self._before = services.appearance, services.appearance.palette
        self._choices = self._appearance.choices()
        self.view = ChoiceView()
        self.view.cursor = next(
            (i for i, (name, _) in enumerate(self._choices) if name == self._before.name), 0
        )

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, "Theme")
        self.view.show_items([self._rows(*choice, width - 3) for choice in self._choices], self.view.cursor)
        self.fit_view(height)
        self.call_after_refresh(self.view.show_cursor)
        self.key_bar.show([self.hint("down", "try", "↑↓"), self.hint("confirm", "keep"), self.hint("back")])

    async def perform(self, action: KeyAction, key: str = "") -> None:
        await super().perform(action, key)
        if action.id == "back":
            self._appearance.show(self._before)
        else:
            self._try()

    async def choose(self) -> None:
        if self._try():
            self.close()
            try:
                self._appearance.remember()
            except OSError as error:
                self.services.toasts.reply(f"The theme could not be remembered: {error}", "error")

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.view.cursor = message.index
        self.view.refresh()
        self.app.call_later(self.choose if message.twice else self._try)

    def _try(self) -> bool:
        palette = self._choices[self.view.cursor][1]
        if usable := isinstance(palette, ThemeColours):
            self._appearance.show(palette)
        return usable

    def _rows(self, name: str, palette: ThemeColours | Problem, width: int) -> Rows:
        mark = "✓ " if name == self._before.name else "  "
        title = fit(Content.styled(mark + visible_line(name), "bold"), _NAME_WIDTH)
        if isinstance(palette, Problem):
            cause = wrapped(plain(str(palette)).stylize("$error"), width - 4)
            return [title + Content.styled("✗ cannot be used", "$error"), *(row.pad_left(4) for row in cause)]
        return [spread(title + plain(palette.description).stylize(MUTED), swatch(palette), width)]
