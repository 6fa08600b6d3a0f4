"""Speaks, plays and notifies. Call it on the event loop; nothing here waits for a program."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.config.settings import Settings
from agentwire_tui.desktop.notify import Notifications
from agentwire_tui.desktop.sound import Sounds
from agentwire_tui.desktop.tts import Speech
from agentwire_tui.protocol.events import Event
from agentwire_tui.tmux.server import Tmux
from agentwire_tui.triggers.preview import Step


class Desktop:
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

    def apply_settings(self, settings: Settings) -> None:
        for each in (self.speech, self._sounds, self._notifications):
            each.apply_settings(settings)

    def run(self, step: Step) -> None:
        action = step.action
        if action.kind == "tts":
            self.speak(step.text)
        elif action.kind == "notify":
            self._notifications.notify(action.title, step.text)
        if action.kind == "sound" or (action.kind == "notify" and action.sound):
            self._sounds.play(action.sound)

    def speak(self, text: str) -> None:
        self.speech.speak(text)

    def notify_outside(self, title: str, body: str) -> None:
        """A desktop notification, else a tmux message. No toast."""
        self._notifications.notify_outside(title, body)

    async def close(self) -> None:
        """Stop the programs that run, and drop what waits."""
        await asyncio.gather(self.speech.close(), self._sounds.close(), self._notifications.close())
