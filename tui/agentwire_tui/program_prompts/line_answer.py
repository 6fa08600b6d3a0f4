"""Types an answer at a program's cursor, and presses Enter once the line holds exactly that answer."""

import asyncio
from collections.abc import Callable

from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.text.screen import squeeze

# How long a program gets to show what it makes of a key. Behind `ssh`, that includes the way there and back.
_REACTION_SECONDS, _RELAYED_REACTION_SECONDS = 0.25, 1.0
_READ_SECONDS = 2.0
_PROBE = "x"
_SHOWS_PASSWORD = "the program would show the password, so type it in the pane"


class LineAnswer:
    """One answer to a prompt that is answered by typing."""

    def __init__(self, keyboard: PromptKeyboard, discard_input: Callable[[], None]) -> None:
        """`keyboard` has just seen the prompt. `discard_input` drops what the terminal holds unread."""
        self._keyboard, self._discard_input = keyboard, discard_input
        self._asked = keyboard.snapshot
        self._reaction_seconds = _RELAYED_REACTION_SECONDS if self._asked.modes.relays else _REACTION_SECONDS

    @property
    def _now(self) -> TerminalSnapshot:
        return self._keyboard.snapshot

    async def type_text(self, text: str, *, is_choice: bool = False) -> None:
        """Gives a text that may show. For a choice, it is enough if the program takes its first letter."""
        keyboard, rest = self._keyboard, text
        if text and not self._asked.modes.cooked:
            # The program may read one key, and would leave the others and the Enter to the next reader.
            if await self._is_taken_as_key(text[0]):
                if len(text) > 1 and not is_choice:
                    raise AnswerError("the program took the first character for the whole answer", True)
                return
            rest = text[1:]
        elif self._asked.modes.hides_typing:
            await keyboard.press("C-u")
        if rest:
            await keyboard.paste(rest)
        while text:
            if not await keyboard.wait(lambda: self._holds(text) or not self._is_at_line):
                raise keyboard.failure("the line does not hold the answer alone")
            if await self._has_left_line() or self._holds(text):
                break
        await self._submit()

    async def type_secret(self, secret: str) -> None:
        """Gives a password, and only while nothing would show it."""
        keyboard = self._keyboard
        if self._asked.modes.echo:
            raise keyboard.failure(_SHOWS_PASSWORD)
        if self._asked.modes.cooked:
            await keyboard.press("C-u")  # nothing shows of what somebody may have begun to type
        else:
            await self._require_no_echo_by_program()
        await keyboard.look()
        if await self._has_left_line() or self._now.modes.echo:
            raise keyboard.failure("the prompt has gone")
        try:
            if secret:
                await keyboard.paste(secret)
                await asyncio.sleep(SETTLE_SECONDS)
                await keyboard.look()
            await self._submit()
        except BaseException:
            self._discard_input()  # or the next reader, such as the shell, would get it and show it
            raise

    async def _require_no_echo_by_program(self) -> None:
        """Tries a letter that is no part of the password. In raw mode, echo is up to the program."""
        keyboard = self._keyboard
        await keyboard.press(_PROBE)
        await keyboard.wait(lambda: self._now.differs_from(self._asked), self._reaction_seconds)
        if await self._has_left_line():
            raise keyboard.failure("the prompt has gone")
        is_shown = self._now.cursor_line.count(_PROBE) > self._asked.cursor_line.count(_PROBE)
        probed = self._now
        await keyboard.press("BSpace")
        if probed.differs_from(self._asked):
            await keyboard.wait(lambda: self._now.differs_from(probed), self._reaction_seconds)
        if is_shown:
            raise AnswerError(f"{_SHOWS_PASSWORD}; none of it was sent")

    async def _is_taken_as_key(self, character: str) -> bool:
        """Types the character, and returns whether the program has gone on without waiting for Enter."""
        keyboard = self._keyboard
        await (keyboard.press if character.isascii() and character.isalnum() else keyboard.paste)(character)
        keyboard.may_be_taken = True
        await keyboard.wait(lambda: self._now.differs_from(self._asked) or not self._is_at_line)
        await keyboard.wait(lambda: not self._is_at_line, self._reaction_seconds)
        if await self._has_left_line():
            return True
        keyboard.may_be_taken = False
        if not (self._holds(character) or character.isspace()):
            raise keyboard.failure("the line does not hold the answer alone")
        return False

    async def _submit(self) -> None:
        keyboard = self._keyboard
        if await self._has_left_line():
            self._discard_input()
            raise keyboard.failure("the prompt went while the answer was being typed")
        before = self._now
        await keyboard.submit()

        def is_taken() -> bool:
            has_reacted = self._now.differs_from(before) or not self._is_at_line or not self._shows_typing
            return has_reacted and not self._now.modes.unread

        await asyncio.sleep(SETTLE_SECONDS)
        if await keyboard.wait(lambda: not self._now.modes.unread, _READ_SECONDS):
            if not await keyboard.wait(is_taken):
                raise keyboard.failure("the same prompt is still showing")
            return
        self._discard_input()  # or the shell would run it
        raise AnswerError("the program did not read the answer, so it was taken back")

    async def _has_left_line(self) -> bool:
        """Whether the program has gone on. Some leave raw mode for a moment after each key."""
        return not (
            self._is_at_line or await self._keyboard.wait(lambda: self._is_at_line, _REACTION_SECONDS)
        )

    @property
    def _shows_typing(self) -> bool:
        return not self._asked.modes.hides_typing and self._keyboard.prompt.dialog.kind != "secret"

    @property
    def _is_at_line(self) -> bool:
        """Whether the same program still takes input in the same way, on the line at which it asked."""
        now, asked = self._now, self._asked
        modes = now.modes.cooked, now.modes.echo
        if not self._keyboard.has_same_job or modes != (asked.modes.cooked, asked.modes.echo):
            return False
        if now.modes.cooked and now.modes.busy:
            return False
        return self._typed() is not None

    def _typed(self) -> str | None:
        """Returns what stands between the prompt and the cursor, or None if the prompt is not there."""
        now, asked = self._now, self._asked
        first = asked.history_row_of(asked.line_row) - now.history_row_of(0)
        if now.screen.history_is_full:  # rows may have been shed, so their numbers say nothing
            first = now.line_row
        if not 0 <= first <= now.cursor_row or self._has_ended_line(first):
            return None
        shown = squeeze("".join(now.screen.rows[first : now.cursor_row]) + now.row_before_cursor)
        prompt = squeeze(asked.before_cursor)
        # Some programs take their default or their hint away at the first key.
        for start in (prompt, prompt[: max(prompt.rfind("("), prompt.rfind("["))] if prompt else ""):
            if shown.startswith(start):
                return shown[len(start) :]
        return None

    def _has_ended_line(self, first: int) -> bool:
        """Whether a row above the cursor's stops short of the edge, as a wrapped one would not."""
        screen = self._now.screen
        return any(
            row not in screen.wrapped and len(screen.rows[row]) < screen.width - 2
            for row in range(first, self._now.cursor_row)
        )

    def _holds(self, text: str) -> bool:
        typed = self._typed()
        if typed is None:
            return False
        is_masked = len(typed) == len(text) and set(typed) <= set("*•●")
        return comparable(typed) == comparable(text) or is_masked or not (typed or self._shows_typing)
