"""Says, as the user quits, that the engine keeps running, and offers to stop it."""

import contextlib
from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.control import Stay
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import paragraphs
from agentwire_tui.ui.key_tables import KeyAction, key_name
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_title


class QuitModal(Modal):
    """The dialog of the first quit. Once it is answered, no dashboard of this engine shows it again."""

    WIDTH: ClassVar[int] = 66
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.QUITTING
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.QUITTING)

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self._view = RowView()

    def compose_body(self) -> ComposeResult:
        yield self._view

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, "Quit")
        key = key_name("quit_and_stop")
        later = f"press {key} here, or run" if key else "run"
        why = "Triggers, notifications and the status line go on working between your visits."
        rows = paragraphs("The engine keeps watching until tmux ends.", width - 2, "bold")
        rows += paragraphs(why, width - 2)
        advice = paragraphs(f"To stop it later, {later}: agentwire-tui stop", width - 2, MUTED)
        rows += [Content(), *advice] if len(rows) + len(advice) < height else advice
        self._view.show([row.pad_left(1) for row in rows])
        self._view.styles.height = min(len(rows), height)
        self.key_bar.show(
            [self.hint("confirm", essential=True), self.hint("stop", essential=True), self.hint("back")]
        )

    async def perform(self, action: KeyAction, key: str = "") -> None:
        self.close()
        if action.id == "stop":
            self.services.quit("stop")
        elif action.id == "confirm":
            await self.run_before_next_key(self._confirm())
            self.services.quit()

    async def _confirm(self) -> None:
        with contextlib.suppress(Refused, EngineUnavailable):
            await self.services.engine.call(Stay())


def confirm_stop(services: AppServices) -> Confirmation:
    waiting = len(services.state.messages.unfinished)
    queue = f", and {counted(waiting, 'message')} will stay in the queue" if waiting else ""
    question = f"Stop the engine and quit?\nNo trigger will fire until it is started again{queue}."
    return Confirmation(services, "Stop", question, lambda: services.quit("stop"))
