"""Starts a trigger's actions. Call it on the event loop; nothing here waits for a program."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.actions.notify import Notifications
from agentwire_tui.actions.sound import Sounds
from agentwire_tui.actions.tts import Speech
from agentwire_tui.config.settings import Settings
from agentwire_tui.protocol.events import Event
from agentwire_tui.tmux.server import Tmux
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import render


class Actions:
    def __init__(
        self,
        settings: Settings,
        tmux: Tmux,
        sounds_folder: Path,
        emit: Callable[[Event], None],
        warn: Callable[[str], None],
    ) -> None:
        self._speech = Speech(settings, warn)
        self._sounds = Sounds(settings, sounds_folder, emit, warn)
        self._notifications = Notifications(settings, tmux, emit, warn)

    def run(self, match: Match) -> None:
        """The engine does the rest: it lists every hit, opens prompts and queues `send_keys`."""
        for action in match.trigger.actions:
            if action.kind == "tts":
                self.speak(render(action.template, match))
            elif action.kind == "sound":
                self._sounds.play(action.sound)
            elif action.kind == "notify":
                self._notifications.notify(action.title, render(action.body, match))
                if action.sound:
                    self._sounds.play(action.sound)

    def speak(self, text: str) -> None:
        self._speech.speak(text)

    def notify_outside(self, title: str, body: str) -> None:
        """A desktop notification, else a tmux message. No toast."""
        self._notifications.notify_outside(title, body)

    async def close(self) -> None:
        """Stop the programs that run, and drop what waits."""
        await asyncio.gather(self._speech.close(), self._sounds.close(), self._notifications.close())
