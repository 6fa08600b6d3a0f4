"""Plays the named sounds, or rings the dashboard's bell if no player works."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.schema import Command
from agentwire_tui.desktop.chimes import chime_file
from agentwire_tui.desktop.commands import FallbackRunner, fill_command, installed
from agentwire_tui.desktop.queue import SerialQueue
from agentwire_tui.protocol.events import Event

PLAYERS = (("afplay",), ("pw-play",), ("paplay",), ("aplay",))
TIMEOUT_SECONDS = 10.0
BELL_SECONDS = 0.2


def players(settings: Settings) -> list[Command]:
    """Returns the commands to try for playing a WAV file, in order."""
    return [settings.sound_command] if settings.sound_command else installed(PLAYERS)


class Sounds:
    """Plays sounds one at a time. It writes their files into `folder` when they are first needed."""

    def __init__(
        self, settings: Settings, folder: Path, emit: Callable[[Event], None], warn: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._emit = emit
        self._runner = FallbackRunner(warn)
        self._queue = SerialQueue(self._play, "sounds", warn)

    def apply_settings(self, settings: Settings) -> None:
        self._settings = settings
        self._runner.reset_warnings()

    def play(self, name: str) -> None:
        self._queue.put(name)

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
            self._runner.warn_once("", f"Sounds cannot be written to {self._folder}: {error.strerror}.")
            return False
        return await self._runner.run_first_that_works(
            [fill_command(command, {"file": str(file)}) for command in commands], TIMEOUT_SECONDS
        )
