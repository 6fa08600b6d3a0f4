"""The agent's PTY as a `Terminal`, at which the wrapper's own queue and the engine take turns."""

import asyncio
import time

from agentwire_tui.delivery.guard import Expected, NotTyped, ScreenChanged
from agentwire_tui.delivery.message import without_controls
from agentwire_tui.delivery.modes import ModeMemory, Modes, read_modes_async
from agentwire_tui.text.screen import Screen
from agentwire_tui.wrap.child import Child
from agentwire_tui.wrap.emulator import APPLICATION_CURSOR_KEYS, BRACKETED_PASTE
from agentwire_tui.wrap.keyboard import Keyboard
from agentwire_tui.wrap.keys import key_bytes
from agentwire_tui.wrap.observer import Observer

_POLL_SECONDS = 0.02


class PtyTerminal:
    def __init__(self, child: Child, keyboard: Keyboard, observer: Observer) -> None:
        self.child, self.keyboard, self._observer = child, keyboard, observer
        self.typist: object | None = None
        self.suspended = False
        self._memory = ModeMemory()
        self._typed_at = float("-inf")
        self._expected: Expected | None = None

    async def take_turn(self, typist: object, seconds: float) -> None:
        """Raises `NotTyped` if the turn does not come in time."""
        deadline = time.monotonic() + seconds
        while self.suspended or self.typist or not self.keyboard.begin_turn():
            if self.suspended:
                raise NotTyped("the agent is suspended")
            if time.monotonic() >= deadline:
                raise NotTyped("another message is being typed" if self.typist else "the user is typing")
            await asyncio.sleep(_POLL_SECONDS)
        self.typist = typist

    def end_turn(self, typist: object) -> None:
        if self.typist is typist:
            self.typist = None
            self.keyboard.end_turn()

    def still_for(self) -> float:
        """Seconds since anything was printed or typed."""
        passthrough = self._observer.passthrough
        last = max(passthrough.printed_at, self._typed_at, self.keyboard.user_typed_at)
        return 0.0 if passthrough.behind else time.monotonic() - last

    async def look(self) -> Screen:
        return self._observer.look()

    async def modes(self) -> Modes:
        bracketed = self._observer.emulator.mode(BRACKETED_PASTE)
        return self._memory.complete(await read_modes_async(self.child.device, self.child.pid, bracketed))

    def expect(self, expected: Expected) -> None:
        self._expected = expected

    async def press(self, key: str) -> None:
        self._type(key_bytes(key, self._observer.emulator.mode(APPLICATION_CURSOR_KEYS)))

    async def paste(self, text: str) -> None:
        text = without_controls(text)
        data = text.replace("\n", "\r").encode()
        self._type(b"\x1b[200~%s\x1b[201~" % data if self._observer.emulator.mode(BRACKETED_PASTE) else data)
        self._memory.pasted(text)
        if not self._observer.reading.agent:
            self._observer.commands.expect_echo(text)

    def _type(self, data: bytes) -> None:
        expected, self._expected = self._expected, None
        if expected and not expected.is_met(self._observer.look()):
            raise ScreenChanged
        if self.suspended:
            raise NotTyped("the agent is suspended")
        if self.keyboard.is_stuck:
            raise NotTyped("the agent is not reading its input")
        if not self.keyboard.type(data):
            raise NotTyped("the user is typing")
        self._typed_at = time.monotonic()
