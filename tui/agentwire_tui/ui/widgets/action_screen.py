"""The base of every screen: keys and clicks on hints both become actions from the table."""

from collections.abc import Sequence
from typing import ClassVar

from textual.screen import Screen

from agentwire_tui.ui.actions import Action, find
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.editor import Editor
from agentwire_tui.ui.widgets.field import Field
from agentwire_tui.ui.widgets.key_bar import Hint, KeyBar


class ActionScreen(Screen[None]):
    AUTO_FOCUS: ClassVar[str | None] = ""
    ACTIONS: ClassVar[Sequence[Action]] = ()

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services = services
        self.board = services.board
        self.key_bar = KeyBar()

    @property
    def typing(self) -> bool:
        return isinstance(self.focused, Field | Editor)

    def hint(self, action_id: str, label: str = "", key: str = "", essential: bool = False) -> Hint:
        return Hint(find(self.ACTIONS, action_id), label, key, essential=essential)

    async def perform(self, action: Action, key: str = "") -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        """Show the board as it now is."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "perform" or not self.typing or find(self.ACTIONS, str(parameters[0])).while_typing

    async def action_perform(self, action_id: str, key: str) -> None:
        await self.perform(find(self.ACTIONS, action_id), key)

    def on_key_bar_clicked(self, message: KeyBar.Clicked) -> None:
        # In the app's queue, like a key: a screen cannot wait for its own removal.
        self.app.call_later(self.perform, message.action)
