"""Sends the keys for one pane to the engine, in order."""

import asyncio
import contextlib
from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.type_through import StartTypeThrough, StopTypeThrough, TypeThrough
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import Target
from agentwire_tui.ui.type_through.keys import Input


class KeySender:
    """Has one request under way at a time. After a lost key it sends no more, as the rest could do harm."""

    def __init__(self, services: AppServices, target: Target, changed: Callable[[], None]) -> None:
        self._services, self._changed = services, changed
        self._pane, self._server = target.pane, target.server
        self.failure = ""
        self.finished = asyncio.Event()
        self._waiting: list[Input] = []
        self._has_started = self._is_sending = self._is_ending = False

    def start(self) -> None:
        self._wake()

    def add(self, typed: Input) -> None:
        if self._is_ending:
            return
        if self._waiting and typed[0] == self._waiting[-1][0] == "text":
            typed = "text", self._waiting.pop()[1] + typed[1]
        self._waiting.append(typed)
        self._wake()

    def end(self) -> None:
        """Stops once the keys that wait have been sent."""
        self._is_ending = True
        self._wake()

    def fail(self, reason: str) -> None:
        """Stops at once."""
        self._waiting.clear()
        self.end()
        if not self.failure:
            self.failure = reason
            self._changed()

    def _wake(self) -> None:
        if not (self._is_sending or self.finished.is_set()):
            self._is_sending = True
            self._services.spawn(self._send)

    async def _send(self) -> None:
        engine, ended = self._services.engine, self._services.typing_ended
        try:
            if not self._has_started:
                earlier, ended[self._pane], self._has_started = ended.get(self._pane), self.finished, True
                if earlier:  # a slow host may still be taking its keys
                    await earlier.wait()
                await engine.call(StartTypeThrough(target=self._pane, server=self._server))
            while self._waiting:
                inputs, self._waiting = self._waiting, []
                await engine.call(TypeThrough(pane=self._pane, inputs=inputs))
        except (Refused, EngineUnavailable) as error:
            self.fail(str(error))
        if self._is_ending:
            with contextlib.suppress(Refused, EngineUnavailable):
                await engine.call(StopTypeThrough(pane=self._pane))
            self.finished.set()
            if ended.get(self._pane) is self.finished:
                del ended[self._pane]
        self._is_sending = False
