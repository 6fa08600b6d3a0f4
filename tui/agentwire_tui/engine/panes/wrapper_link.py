"""Connects the engine to one PTY wrapper, through which it reads the agent's screen and types."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal, cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.screen_check import ExpectedScreen, NotTyped, ScreenChanged
from agentwire_tui.protocol.async_client import AsyncClient
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.protocol.wrapped import (
    DescribeWrapper,
    GetWrapperModes,
    GetWrapperScreen,
    LockTyping,
    PasteText,
    PressKey,
    UnlockTyping,
    WrapperDescription,
    screen_from_json,
)
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.server import TIMEOUT_SECONDS, TmuxError


class WrapperError(TmuxError):
    """A call to the wrapper has failed. Callers treat it like a failed call to tmux."""


class WrapperRefused(WrapperError, NotTyped):
    """The wrapper has refused, and has typed nothing."""


class WrapperLink:
    """The connection to one wrapper."""

    description: WrapperDescription

    def __init__(self, client: AsyncClient, on_event: Callable[[Json], None]) -> None:
        self._client, self._on_event = client, on_event
        self._suspended = False
        self._lock_refusal: str | None = None
        self._tasks = TaskSet()
        self.listening = asyncio.create_task(client.listen(self._receive))

    async def load_description(self) -> None:
        """Asks the wrapper what it runs. It waits for as long as the wrapper is stopped."""
        self._describe((await self._client.call(DescribeWrapper()))["description"])

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        """Sends a request and returns its reply, or raises `WrapperError`."""
        if self._suspended:
            raise WrapperRefused(f"{self.description['name']} is suspended")
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await self._client.call(request)
        except Refused as refusal:
            raise WrapperRefused(str(refusal)) from None
        except EngineUnavailable:
            raise WrapperError(f"{self.description['name']} has gone") from None
        except TimeoutError:
            raise WrapperError(f"the wrapper of {self.description['name']} does not answer") from None

    async def screen(self, history: int) -> Screen:
        if self._lock_refusal:
            raise WrapperRefused(self._lock_refusal)
        return screen_from_json((await self.call(GetWrapperScreen(history=history)))["screen"])

    async def lock_typing(self) -> None:
        """Takes the wrapper's typing lock. If that fails, the next `screen` is refused and says why."""
        try:
            await self.call(LockTyping())
        except WrapperError as error:
            self._lock_refusal = str(error)

    def unlock_typing(self) -> None:
        self._lock_refusal = None
        self._tasks.spawn(self._send_unlock())

    async def _send_unlock(self) -> None:
        with contextlib.suppress(EngineUnavailable, Refused):
            await self._client.call(UnlockTyping())

    def _describe(self, description: WrapperDescription) -> None:
        self.description, self._suspended = description, description["suspended"]

    def _receive(self, received: Event) -> None:
        event = cast(Json, received)
        if event["type"] == "described":
            self._describe(event["description"])
        self._on_event(event)


class WrapperTerminal:
    """The `TerminalIO` of a wrapped program."""

    def __init__(self, link: WrapperLink, history: int, for_secret: bool = False) -> None:
        self._link, self._history, self._for_secret = link, history, for_secret
        self._expected: Json | None = None

    async def capture(self) -> Screen:
        return await self._link.screen(self._history)

    async def modes(self) -> TerminalModes:
        return TerminalModes(**(await self._link.call(GetWrapperModes()))["modes"])

    def expect(self, expected: ExpectedScreen) -> None:
        self._expected = asdict(expected)

    async def press(self, key: str) -> None:
        await self._type(PressKey(key=key, expected=self._expected, expires=time.time() + TIMEOUT_SECONDS))

    async def paste(self, text: str) -> None:
        expires = time.time() + TIMEOUT_SECONDS
        await self._type(
            PasteText(text=text, expected=self._expected, expires=expires, secret=self._for_secret)
        )

    async def _type(self, request: PressKey | PasteText) -> None:
        self._expected = None
        if (await self._link.call(request)).get("screen_changed"):
            raise ScreenChanged


class TypingLock(asyncio.Lock):
    """Lets one task at a time type into a pane. Under `wrap` it also keeps out the wrapper's queue and the
    user.
    """

    def __init__(self, link: Callable[[], WrapperLink | None]) -> None:
        super().__init__()
        self._link = link
        self._locked_link: WrapperLink | None = None

    async def acquire(self) -> Literal[True]:
        await super().acquire()
        self._locked_link = self._link()
        try:
            if self._locked_link:
                await self._locked_link.lock_typing()
        except BaseException:
            self.release()
            raise
        return True

    def release(self) -> None:
        if self._locked_link:
            self._locked_link.unlock_typing()
        super().release()
