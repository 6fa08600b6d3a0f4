"""Types at one program's prompt in a closed loop: look, send one key, see its effect."""

import asyncio
import time
from collections.abc import Callable

from agentwire_tui.agents.driver import EFFECT_SECONDS, AnswerError
from agentwire_tui.agents.terminal import POLL_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.delivery.screen_check import ChecksScreen, NotTyped, expected_from
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.program_prompts.recognition import find_program_prompt

# A program that repaints or wakes for a timer is not reading at that very moment.
_RETURNS_SECONDS = 0.5


class PromptKeyboard:
    """Sends a key only while the screen is as it was at the last look, which is `snapshot`."""

    snapshot: TerminalSnapshot

    def __init__(self, terminal: TerminalIO, read: ReadScreen, prompt: ProgramPrompt) -> None:
        self._terminal, self._read, self.prompt = terminal, read, prompt
        self.progress = "nothing was sent"  # in words for an error
        self.may_be_taken = False

    def failure(self, cause: str) -> AnswerError:
        return AnswerError(f"{cause}; {self.progress}", self.may_be_taken)

    async def look(self) -> TerminalSnapshot:
        self.snapshot = await take_snapshot(self._terminal, self._read)
        return self.snapshot

    async def wait(self, condition: Callable[[], object], seconds: float = EFFECT_SECONDS) -> bool:
        """Looks until the condition holds. Returns False if it did not in time."""
        deadline = time.monotonic() + seconds
        while True:
            await self.look()
            if condition():
                return True
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)

    async def require_prompt(self) -> ProgramPrompt:
        """Returns the prompt as it shows now. Raises unless its program still waits at it."""
        await self.wait(lambda: find_program_prompt(self.snapshot), _RETURNS_SECONDS)
        if (shown := find_program_prompt(self.snapshot)) is None:
            raise self.failure("the prompt has gone")
        if not self.prompt.is_same(shown):
            raise self.failure("the pane shows another prompt now")
        if self.snapshot.screen.in_mode:
            raise self.failure("the pane is in copy mode")
        return shown

    @property
    def has_same_job(self) -> bool:
        return self.snapshot.modes.group == self.prompt.group and not self.snapshot.screen.dead

    async def press(self, key: str) -> None:
        await self._send(key, is_key=True)

    async def paste(self, text: str) -> None:
        await self._send(text, is_key=False)

    async def type_word(self, word: str) -> None:
        """Presses a key for each character. Only the first can expect the screen of the last look."""
        first, *others = ("Space" if character.isspace() else character for character in word)
        await self.press(first)
        for key in others:
            await self._send(key, is_key=True, is_checked=False)

    async def submit(self) -> None:
        """Presses Enter, once."""
        await self.press("Enter")
        self.note_submitted()

    def note_submitted(self) -> None:
        self.progress, self.may_be_taken = "the answer was sent, but may not have been taken", True

    async def _send(self, keys: str, is_key: bool, is_checked: bool = True) -> None:
        if is_checked and isinstance(self._terminal, ChecksScreen):
            self._terminal.expect(expected_from(self.snapshot))
        try:
            await (self._terminal.press if is_key else self._terminal.paste)(keys)
        except NotTyped as error:
            raise self.failure(str(error)) from error
        self.progress = "keys were sent, but no answer was submitted"
