"""Finds out which program has a pane, whenever the pane's reader is in doubt."""

import asyncio
from collections.abc import Awaitable, Callable

from agentwire_tui.watching.frame_reader import Program


class ProgramFinder:
    """Asks until it has an answer that is newer than the last doubt."""

    def __init__(self, ask: Callable[[], Awaitable[Program]], on_found: Callable[[Program], None]) -> None:
        self._ask, self._on_found = ask, on_found
        self._task: asyncio.Task[None] | None = None
        self._is_in_doubt = False

    def doubt(self) -> None:
        self._is_in_doubt = True
        self._task = self._task or asyncio.create_task(self._find())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _find(self) -> None:
        program = Program()
        try:
            while self._is_in_doubt:
                self._is_in_doubt = False
                program = await self._ask()
        finally:  # the pane's output waits for an answer, so it gets one even after a fault
            self._task = None
            self._on_found(program)
