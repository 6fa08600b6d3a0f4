"""Speaks, plays and notifies. Call it on the event loop; nothing here waits for a program."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.config.settings import Settings
from agentwire_tui.desktop.notify import Notifications
from agentwire_tui.desktop.sound import Sounds
from agentwire_tui.desktop.tts import Speech
from agentwire_tui.protocol.events import Event, Prompt
from agentwire_tui.tmux.server import Tmux


class Desktop:
    """The engine's voice, sounds and notifications."""

    def __init__(
        self,
        settings: Settings,
        tmux: Tmux,
        sounds_folder: Path,
        emit: Callable[[Event], None],
        warn: Callable[[str], None],
    ) -> None:
        self.speech = Speech(settings, warn)
        self._sounds = Sounds(settings, sounds_folder, emit, warn)
        self._notifications = Notifications(settings, tmux, emit, warn)
        # Each is offered a prompt first, with the trigger that would read it aloud. It returns True if
        # another engine will call the user to it.
        self.delegates: list[Callable[[Prompt, str | None], bool]] = []

    def apply_settings(self, settings: Settings) -> None:
        for each in (self.speech, self._sounds, self._notifications):
            each.apply_settings(settings)

    def notify(self, title: str, body: str) -> None:
        """Shows a toast in each dashboard, and a notification outside."""
        self._notifications.notify(title, body)

    def play(self, sound: str) -> None:
        self._sounds.play(sound)

    def speak(self, text: str) -> None:
        self.speech.speak(text)

    def notify_outside(self, title: str, body: str) -> None:
        """Shows a desktop notification, or else a tmux message, and no toast."""
        self._notifications.notify_outside(title, body)

    async def close(self) -> None:
        """Stops the programs that run, and drops what waits."""
        await asyncio.gather(self.speech.close(), self._sounds.close(), self._notifications.close())
