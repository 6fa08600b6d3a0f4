"""Speaks texts aloud, one at a time."""

import re
from collections.abc import Callable

from agentwire_tui.actions.kinds.tts import LONGEST_SPEECH
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.schema import Command
from agentwire_tui.desktop.commands import FallbackRunner, fill_command, installed
from agentwire_tui.desktop.queue import SerialQueue
from agentwire_tui.text.controls import one_line

SPEAKERS = (("say",), ("espeak-ng",), ("spd-say", "--wait"))
TIMEOUT_SECONDS = 20.0
SECONDS_PER_CHARACTER = 0.1
NO_SPEAKER = "Install espeak-ng, or set tui.tts_command."

# say reads `[[…]]` as a command, and espeak-ng as phonemes. A configured command may well call either.
_BRACKET_RUN = re.compile(r"\[(?=\[)")


def speakers(settings: Settings) -> list[Command]:
    """Returns the speech commands to try, in order."""
    return [settings.tts_command] if settings.tts_command else installed(SPEAKERS)


def without_commands(text: str) -> str:
    """Breaks up each `[[`, so that a speech program reads the text as words."""
    return _BRACKET_RUN.sub("[ ", text)


class Speech:
    """Queues texts for the speech program, so that two voices never overlap."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._runner = FallbackRunner(warn)
        self._queue = SerialQueue(self._speak, "spoken messages", warn)

    def apply_settings(self, settings: Settings) -> None:
        self._settings = settings
        self._runner.reset_warnings()

    def speak(self, text: str, command: Command | None = None) -> None:
        """Queues the text. `command` replaces the configured speech program for this text."""
        if text := one_line(text, LONGEST_SPEECH):
            self._queue.put((text, command))

    async def wait_until_silent(self) -> None:
        await self._queue.wait_until_empty()

    async def close(self) -> None:
        await self._queue.close()

    async def _speak(self, utterance: tuple[str, Command | None]) -> None:
        text, voice = utterance
        values = {"text": without_commands(text)}
        commands = [
            fill_command(command, values) for command in ([voice] if voice else speakers(self._settings))
        ]
        if not commands:
            self._runner.warn_once("", f"Nothing is spoken: no speech program was found. {NO_SPEAKER}")
        await self._runner.run_first_that_works(commands, TIMEOUT_SECONDS + SECONDS_PER_CHARACTER * len(text))
