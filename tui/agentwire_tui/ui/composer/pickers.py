"""Lets the user choose the panes that a message is for, or find an earlier message."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import cut_name, fit, plain, spread
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.search import SearchModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import Target
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.pane_marks import pane_state_mark
from agentwire_tui.ui.widgets.rows import ChoiceView, Rows

LONGEST_SEARCHED = 2_000
_LONGEST_FAR_NAME = 24

TargetGroup = list[Target]  # one pane, or all the idle agents


class TargetPicker(SearchModal[TargetGroup]):
    """The dialog that picks one or more panes."""

    HEADING: ClassVar[str] = "Send to"
    PLACEHOLDER: ClassVar[str] = "Type a pane, agent, branch or task"
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.PICKER
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.PICKER)

    def __init__(
        self, services: AppServices, chosen: TargetGroup, done: Callable[[TargetGroup], None]
    ) -> None:
        super().__init__(services)
        self._done = done
        self._ticked = [target for target in chosen if self.state.pane_for(target)]
        self._ticks_changed = False
        # The rows keep still, so that Enter never lands on a pane that has just moved under the cursor.
        self._targets = [self.state.target(pane) for pane in self.state.panes_in_order()]
        self._idle = [self.state.target(pane) for pane in self.state.panes_in_order() if self._is_idle(pane)]
        self._entries = self._titled()
        groups = [group for _, group in self._entries]
        self.view.cursor = next((i for i, g in enumerate(groups) if g is not self._idle and self._has(g)), 0)

    def _is_idle(self, pane: Pane) -> bool:
        is_free = not (self.state.needs_user(pane) or self.state.is_stale(pane))
        return bool(pane["agent"]) and pane["state"] == "idle" and is_free

    def _has(self, group: TargetGroup) -> bool:
        return all(target in self._ticked for target in group)

    def _titled(self) -> list[tuple[Content, TargetGroup]]:
        panes = self.state.panes
        width = min(max((cell_len(pane["name"]) for pane in panes.values()), default=0), 20)
        entries = [(Content.styled("All idle agents", "bold"), self._idle)] if self._idle else []
        for target in self._targets:
            pane = panes[target.pane]
            name = plain(
                cut_name(pane["name"], _LONGEST_FAR_NAME, self.state.hosts.name_of(target.pane)), "bold"
            )
            title = Content.assemble(
                fit(name, max(width, name.cell_length)),
                plain(f"  {pane['agent'] or pane['command']:6}", "$secondary" if pane["agent"] else MUTED),
                plain(f"  {pane['branch'] or ''}", "$accent 80%"),
                plain(f"  {pane['title']}" if pane["title"] else "", MUTED),
            )
            entries.append((title, [target]))
        return entries

    def entries(self) -> list[tuple[Content, TargetGroup]]:
        return self._entries

    def rows(self, title: Content, subject: TargetGroup, width: int) -> Rows:
        box = Content.styled(*(("[✓] ", "bold $success") if self._has(subject) else ("[ ] ", FAINT)))
        if subject is self._idle:
            state = Content.styled(counted(len(subject), "pane"), MUTED)
        elif pane := self.state.pane_for(subject[0]):
            glyph, word, style = pane_state_mark(self.state, pane)
            state = Content.styled(f"{word} {glyph}", style)
        else:
            state = Content.styled("closed ✗", "$error")
        return [spread(box + title, state, width)]

    def hints(self) -> list[Hint]:
        enter = f"use {len(self._ticked)} ticked" if self._ticks_changed else "only this"
        return [
            self.hint("confirm", enter),
            self.hint("tick"),
            self.hint("down", key="↑↓"),
            self.hint("back"),
        ]

    async def perform(self, action: KeyAction, key: str = "") -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if action.id == "tick":
            self._tick()
            self.field.select_all()  # so that the next name replaces this one
        else:
            await super().perform(action, key)

    def _tick(self) -> None:
        if group := self.current:
            others = [target for target in self._ticked if target not in group]
            self._ticked, self._ticks_changed = others if self._has(group) else others + group, True
            self.redraw()

    async def choose(self) -> None:
        chosen = self._ticked if self._ticks_changed else self.current
        if chosen is not None:
            self.close()
            self._done(chosen)

    async def clicked(self, message: ChoiceView.Clicked) -> None:
        self._ticks_changed = False
        await self.choose() if message.twice else self._tick()


class HistoryPicker(SearchModal[str]):
    """The dialog that finds a message that was sent before."""

    HEADING: ClassVar[str] = "History"
    PLACEHOLDER: ClassVar[str] = "Type a part of an earlier message"

    def __init__(self, services: AppServices, history: Sequence[str], done: Callable[[str], None]) -> None:
        super().__init__(services)
        self._entries = [(plain(text[:LONGEST_SEARCHED]), text) for text in reversed(history)]
        self._done = done

    def entries(self) -> list[tuple[Content, str]]:
        return self._entries

    def rows(self, title: Content, subject: str, width: int) -> Rows:
        return [fit(title, width)]

    def hints(self) -> list[Hint]:
        return [self.hint("down", key="↑↓"), self.hint("confirm", "use"), self.hint("back")]

    async def choose(self) -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if text := self.current:
            self.close()
            self._done(text)
