"""Operates one dialog in a closed loop: look, send one key, see its effect."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.dialog_reading.tracking import may_be_same_dialog, merge_dialogs
from agentwire_tui.agents.keymaps.key_names import Keys
from agentwire_tui.agents.keymaps.keymap import AgentAction, NoKey
from agentwire_tui.agents.keymaps.lookup import find_keymap, foreground_group, place_of_keys
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import POLL_SECONDS, SETTLE_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.text.screen import Screen

EFFECT_SECONDS = 5.0
_REDRAW_SECONDS = 1.0


class AnswerError(Exception):
    """A prompt could not be answered. The message is for the user, and says whether anything was sent."""

    def __init__(self, message: str, may_be_taken: bool = False) -> None:
        super().__init__(message)
        self.may_be_taken = may_be_taken


class DialogDriver:
    """Presses keys in one dialog, and fails as soon as another takes its place.

    `screen` and `screen_state` are from the last capture; `dialog` and `on_screen` from the last that showed
    it.
    """

    screen: Screen
    screen_state: ScreenState
    on_screen: DialogOnScreen

    def __init__(self, terminal: TerminalIO, read: ReadScreen, dialog: Dialog) -> None:
        self._terminal, self._read = terminal, read
        self.dialog = dialog
        self.progress: str | None = None  # what has been done to the pane so far, in words for an error
        self.may_be_taken = False
        self.is_showing = False
        self._has_typed = False
        self._total: int | None = None
        self._group: int | None = None  # the agent's processes, which lead to its key bindings

    def failure(self, cause: str) -> AnswerError:
        return AnswerError(f"{cause}; {self.progress or 'nothing was sent'}", self.may_be_taken)

    async def refresh(self) -> None:
        self._group = self._group or await foreground_group(self._terminal)
        screen = await self._terminal.capture()
        self.screen_state = self._read(screen)
        self.screen = self.screen_state.as_read(screen)
        seen = self.screen_state.dialog
        self.is_showing = seen is not None and self._is_same_dialog(seen)
        if seen and self.is_showing:
            self.on_screen = self.screen_state.on_screen or DialogOnScreen(seen, total=len(seen.options))
            self._total = self.on_screen.total or self._total
            # The reading may remember ticks that are out of view; those in view come last.
            self.dialog = merge_dialogs(
                merge_dialogs(self.dialog, seen, self._total), self.on_screen.dialog, self._total
            )

    def _is_same_dialog(self, seen: Dialog) -> bool:
        if seen.id == self.dialog.id:
            return True
        # Scrolling gives another id to a reader that has not followed the dialog.
        # Once we are at work in it, typed text can also push a part of it out of view.
        return (seen.more or self._has_typed) and may_be_same_dialog(self.dialog, seen, self._has_typed)

    async def wait(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (seconds or EFFECT_SECONDS)
        while True:
            await self.refresh()
            if condition():
                return True
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)

    async def require_showing(self) -> None:
        """Raises unless the dialog is on the screen now. A frame may be half drawn, so it gets a moment."""
        if not await self.wait(lambda: self.is_showing, _REDRAW_SECONDS):
            raise self._not_showing_error()
        if self.screen.in_mode:
            raise self.failure("the pane is in copy mode")

    def keys_for(self, key: str, action: AgentAction | None = None) -> Keys:
        """Returns the user's keys for what `key` does by default. `action` names that, if `key` does not."""
        keymap = find_keymap(self._group, self.screen, self.screen_state)
        try:
            return keymap.keys(place_of_keys(self.screen_state), key, action)
        except NoKey as error:
            raise self.failure(str(error)) from None

    def has_key(self, key: str) -> bool:
        try:
            return bool(self.keys_for(key))
        except AnswerError:
            return False

    async def press(
        self, key: str, allowed: Callable[[], object] = lambda: True, action: AgentAction | None = None
    ) -> None:
        """Presses a key if the dialog still shows and `allowed` holds, which tests what the key's meaning
        depends on.
        """
        await self.require_showing()
        if not allowed():
            raise self.failure("the prompt was changed in the pane meanwhile")
        await self.press_unchecked(key, action)

    async def press_unchecked(self, key: str, action: AgentAction | None = None) -> None:
        for bound in self.keys_for(key, action):
            await self._terminal.press(bound)
            self._note_keys_sent()

    async def paste(self, text: str, allowed: Callable[[], object]) -> None:
        await self.require_showing()
        if not allowed():
            raise self.failure("the prompt was changed in the pane meanwhile")
        await self._terminal.paste(text)
        self._has_typed = True
        self._note_keys_sent()

    async def await_effect(self, effect: Callable[[], object], cause: str) -> None:
        """Waits for an effect within the dialog."""
        if not await self.wait(lambda: self.is_showing and effect()):
            raise self.failure(cause) if self.is_showing else self._not_showing_error()
        await asyncio.sleep(SETTLE_SECONDS)
        await self.require_showing()

    def switch_to(self, dialog: Dialog) -> None:
        """Goes on with the dialog that has taken this one's place."""
        self.dialog, self._total, self._has_typed = dialog, None, False

    def whole_dialog(self) -> Dialog:
        return replace(self.dialog, more=False)

    def _note_keys_sent(self) -> None:
        if self.progress is None:
            self.progress = "keys were sent, but no answer was submitted"

    def _not_showing_error(self) -> AnswerError:
        return self.failure(
            "the pane shows another prompt now" if self.screen_state.dialog else "the prompt has gone"
        )
