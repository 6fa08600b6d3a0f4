"""The `sound` action: a named sound, else the dashboard's bell."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.actions.limits import DropWarning, SerialQueue
from agentwire_tui.config.settings import Settings
from agentwire_tui.desktop.chimes import CHIMES, chime_file
from agentwire_tui.desktop.programs import Command, Programs, filled, installed
from agentwire_tui.protocol.events import Event

PLAYERS = (("afplay",), ("pw-play",), ("paplay",), ("aplay",))
DEFAULT_SOUND = "notification"
TIMEOUT_SECONDS = 10.0
BELL_SECONDS = 0.2


def players(settings: Settings) -> list[Command]:
    return [settings.sound_command] if settings.sound_command else installed(PLAYERS)


class Sounds:
    def __init__(
        self, settings: Settings, folder: Path, emit: Callable[[Event], None], warn: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._emit = emit
        self._programs = Programs(warn)
        self._queue = SerialQueue(self._play, DropWarning("sounds", warn))

    def follow(self, settings: Settings) -> None:
        self._settings = settings
        self._programs.warn_afresh()

    def play(self, name: str | None) -> None:
        self._queue.put(name if name and name in CHIMES else DEFAULT_SOUND)

    async def close(self) -> None:
        await self._queue.close()

    async def _play(self, name: str) -> None:
        if not await self._play_file(name):
            self._emit({"type": "bell", "time": time.time()})
            await asyncio.sleep(BELL_SECONDS)

    async def _play_file(self, name: str) -> bool:
        if not (commands := players(self._settings)):
            return False
        try:
            file = await asyncio.to_thread(chime_file, name, self._folder)
        except OSError as error:
            self._programs.warn_once("", f"Sounds cannot be written to {self._folder}: {error.strerror}.")
            return False
        return await self._programs.run_first_that_works(
            [filled(command, {"file": str(file)}) for command in commands], TIMEOUT_SECONDS
        )
