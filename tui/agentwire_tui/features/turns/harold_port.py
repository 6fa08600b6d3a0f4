"""Listens on Harold's gRPC port, and waits for it while another program has it."""

import asyncio
import importlib

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.turns.locator import TurnLocator
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.turns import NO_GRPC

_RETRY_SECONDS = 3.0


class HaroldPort:
    """Runs a `HaroldServer` at the configured address, and warns while it cannot."""

    def __init__(self, context: EngineContext, locator: TurnLocator) -> None:
        self._locator = locator
        self._events = context.events
        self.state = "off"  # else `listening`, or why not
        self._address: tuple[str, int] | None = None
        self._task: asyncio.Task[None] | None = None
        self.has_tried = asyncio.Event()

    def serve(self, address: tuple[str, int] | None) -> None:
        """Moves the server to this address, or stops it for None."""
        if address != self._address:
            self._address, before = address, self._task
            if before:
                before.cancel()
            self._task = asyncio.create_task(self._serve(address, before))

    async def close(self) -> None:
        self.serve(None)
        if self._task:
            await self._task

    async def _serve(self, address: tuple[str, int] | None, before: asyncio.Task[None] | None) -> None:
        if before:
            await asyncio.wait([before])
        self._set_state("off")
        if address is None:
            return
        try:
            await asyncio.to_thread(importlib.import_module, "agentwire_tui.features.turns.harold_server")
        except ImportError:
            self._set_state(NO_GRPC)
            return
        from agentwire_tui.features.turns.harold_server import HaroldServer

        while True:
            server = HaroldServer(self._turn_complete)
            try:
                if await server.listen(*address):
                    self._set_state("listening")
                    await asyncio.Event().wait()
            finally:
                await server.close()
            self._set_state(
                "Harold's port {}:{} cannot be opened: the engine of another tmux server or Harold itself "
                "may hold it. This engine takes over once it is free".format(*address)
            )
            await asyncio.sleep(_RETRY_SECONDS)

    def _set_state(self, state: str) -> None:
        if state != self.state:
            self._events.withdraw(self.state)
            self.state = state
            if state not in ("off", "listening"):
                self._events.warn(state, sticky=True)
        if state != "off":
            self.has_tried.set()

    async def _turn_complete(self, pane_id: str, label: str, prompt: str, answer: str, context: str) -> bool:
        return await self._locator.from_anywhere(
            TurnReport("grpc", pane_id, label, prompt, answer, context), ""
        )
