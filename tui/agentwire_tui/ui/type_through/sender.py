"""Sends the keys for one pane to the engine, in order."""

import asyncio
import contextlib
from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.type_through import StartTypeThrough, StopTypeThrough, TypeThrough
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.type_through.keys import Input


class KeySender:
    """Has one request under way at a time. After a lost key it sends no more, as the rest could do harm."""

    def __init__(
        self, engine: EngineClient, pane: str, server: str | None, changed: Callable[[], None]
    ) -> None:
        self._engine, self._pane, self._server, self._changed = engine, pane, server, changed
        self.failure = ""
        self.finished = asyncio.Event()
        self._waiting: list[Input] = []
        self._has_work = asyncio.Event()
        self._is_ending = False

    def add(self, typed: Input) -> None:
        if self._is_ending:
            return
        if self._waiting and typed[0] == self._waiting[-1][0] == "text":
            typed = "text", self._waiting.pop()[1] + typed[1]
        self._waiting.append(typed)
        self._has_work.set()

    def end(self) -> None:
        """Stops once the keys that wait have been sent."""
        self._is_ending = True
        self._has_work.set()

    def fail(self, reason: str) -> None:
        """Stops at once."""
        self._waiting.clear()
        self.end()
        if not self.failure:
            self.failure = reason
            self._changed()

    async def run(self) -> None:
        try:
            await self._engine.call(StartTypeThrough(target=self._pane, server=self._server))
            while self._waiting or not self._is_ending:
                await self._has_work.wait()
                self._has_work.clear()
                inputs, self._waiting = self._waiting, []
                if inputs:
                    await self._engine.call(TypeThrough(pane=self._pane, inputs=inputs))
        except (Refused, EngineUnavailable) as error:
            self.fail(str(error))
        with contextlib.suppress(Refused, EngineUnavailable):
            await self._engine.call(StopTypeThrough(pane=self._pane))
        self.finished.set()
