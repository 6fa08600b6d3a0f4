"""The engine's connection to one PTY wrapper, through which it looks at the agent and types."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal, cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.screen_check import ExpectedScreen, NotTyped, ScreenChanged
from agentwire_tui.protocol.async_client import AsyncClient
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.protocol.wrapped import WrapperDescription, screen_from_json
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.server import TIMEOUT_SECONDS, TmuxError


class WrapperError(TmuxError):
    """Callers treat it like a fault of the other transport."""


class WrapperRefused(WrapperError, NotTyped):
    pass


class WrapperLink:
    description: WrapperDescription

    def __init__(self, client: AsyncClient, on_event: Callable[[Json], None]) -> None:
        self._client, self._on_event = client, on_event
        self._suspended = False
        self._no_turn: str | None = None
        self._notices: set[asyncio.Task[None]] = set()
        self.listening = asyncio.create_task(client.listen(self._receive))

    async def introduce(self) -> None:
        """Waits for as long as the wrapper is stopped."""
        self._describe((await self._client.request("describe"))["description"])

    async def request(self, name: str, **fields: object) -> Json:
        if self._suspended:
            raise WrapperRefused(f"{self.description['name']} is suspended")
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await self._client.request(name, expires=time.time() + TIMEOUT_SECONDS, **fields)
        except Refused as refusal:
            raise WrapperRefused(str(refusal)) from None
        except EngineUnavailable:
            raise WrapperError(f"{self.description['name']} has gone") from None
        except TimeoutError:
            raise WrapperError(f"the wrapper of {self.description['name']} does not answer") from None

    async def screen(self, history: int) -> Screen:
        if self._no_turn:
            raise WrapperRefused(self._no_turn)
        return screen_from_json((await self.request("look", history=history))["screen"])

    async def take_turn(self) -> None:
        """Without the turn, the next look is refused and says why."""
        try:
            await self.request("take_turn")
        except WrapperError as error:
            self._no_turn = str(error)

    def end_turn(self) -> None:
        self._no_turn = None
        notice = asyncio.create_task(self._end_turn())
        self._notices.add(notice)
        notice.add_done_callback(self._notices.discard)

    async def _end_turn(self) -> None:
        with contextlib.suppress(EngineUnavailable, Refused):
            await self._client.request("end_turn")

    def _describe(self, description: WrapperDescription) -> None:
        self.description, self._suspended = description, description["suspended"]

    def _receive(self, received: Event) -> None:
        event = cast(Json, received)
        if event["type"] == "described":
            self._describe(event["description"])
        self._on_event(event)


class WrapperTerminal:
    def __init__(self, link: WrapperLink, history: int) -> None:
        self._link, self._history = link, history
        self._expected: Json | None = None

    async def capture(self) -> Screen:
        return await self._link.screen(self._history)

    async def modes(self) -> TerminalModes:
        return TerminalModes(**(await self._link.request("modes"))["modes"])

    def expect(self, expected: ExpectedScreen) -> None:
        self._expected = asdict(expected)

    async def press(self, key: str) -> None:
        await self._type("press", key=key)

    async def paste(self, text: str) -> None:
        await self._type("paste", text=text)

    async def _type(self, request: str, **fields: str) -> None:
        expected, self._expected = self._expected, None
        if (await self._link.request(request, expected=expected, **fields)).get("screen_changed"):
            raise ScreenChanged


class TypingLock(asyncio.Lock):
    """For a wrapped agent it also keeps out the wrapper's own queue and the user's keys."""

    def __init__(self, link: Callable[[], WrapperLink | None]) -> None:
        super().__init__()
        self._link = link
        self._turn_at: WrapperLink | None = None

    async def acquire(self) -> Literal[True]:
        await super().acquire()
        self._turn_at = self._link()
        try:
            if self._turn_at:
                await self._turn_at.take_turn()
        except BaseException:
            self.release()
            raise
        return True

    def release(self) -> None:
        if self._turn_at:
            self._turn_at.end_turn()
        super().release()
