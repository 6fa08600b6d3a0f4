"""Offers the starter pack: ready-made triggers to switch on, or to try in the lab first."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import AddStarter, EnableTrigger, ListStarters, Starter
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import fit, paragraphs, plain, spread
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets import trigger_words
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title


class StartersDialog(ListModal):
    """The dialog that lists the ready-made triggers, and switches them on or off."""

    WIDTH: ClassVar[int] = 104
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.PICKER
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.PICKER)
    view: ChoiceView

    def __init__(self, services: AppServices, room: str | None, try_out: Callable[[Starter], None]) -> None:
        super().__init__(services)
        self._room, self._try_out = room, try_out
        self.view = ChoiceView()
        self._starters: list[Starter] = []
        self._failure = ""

    async def load(self) -> None:
        try:
            self._starters = (await self.services.engine.call(ListStarters(room=self._room)))["starters"]
        except (Refused, EngineUnavailable) as error:
            self._failure = str(error)
        self.redraw()

    def draw(self, width: int, height: int) -> None:
        starters, width = self._starters, width - 3
        set_title(self.frame, plain("Starter pack" + (f" for {self._room}" if self._room else "")))
        set_subtitle(
            self.frame,
            plain(f"✗ {self._failure}", "$error")
            if self._failure
            else Content("none speaks; only Answers press keys"),
        )
        name_width = max((len(starter["name"]) for starter in starters), default=0) + 2
        items = []
        for index, starter in enumerate(starters):
            box = ("[✓] ", "bold $success") if starter["enabled"] else ("[ ] ", FAINT)
            start = Content.assemble(box, fit(plain(starter["name"], "bold"), name_width))
            starts_group = index == 0 or starter["group"] != starters[index - 1]["group"]
            group = plain(starter["group"] if starts_group and width > 80 else "", "$secondary")
            rows = [spread(start + plain(starter["description"] if width > 50 else "", MUTED), group, width)]
            if index == self.view.cursor and height > 4:
                if width <= 50:
                    rows += [row.pad_left(4) for row in paragraphs(starter["description"], width - 4, MUTED)]
                rows.append(fit(trigger_words.cause_text(starter["fields"]).pad_left(4), width))
            items.append(rows)
        self.view.show_items(items, self.view.cursor)
        self.fit_view(height)
        self.view.show_cursor()
        on = bool(starters) and starters[self.view.cursor]["enabled"]
        switch = self.hint("confirm", "switch off" if on else "switch on")
        self.key_bar.show([switch, self.hint("tick", "try in lab"), self.hint("back")])

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action.id != "tick":
            await super().perform(action, key)
            self.redraw()
        elif self._starters:
            self.close()
            self._try_out(self._starters[self.view.cursor])

    async def choose(self) -> None:
        if self._starters:
            await self.run_before_next_key(self._switch(self._starters[self.view.cursor]))

    async def _switch(self, starter: Starter) -> None:
        name, room = starter["name"], self._room
        request = (
            EnableTrigger(name=name, room=room, enabled=False)
            if starter["enabled"]
            else AddStarter(name=name, room=room)
        )
        try:
            await self.services.engine.call(request)
            self._failure = ""
        except (Refused, EngineUnavailable) as error:
            self._failure = str(error)
        await self.load()

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.view.cursor = message.index
        self.redraw()
        if message.twice:
            self.app.call_later(self.choose)
