"""Asks a question of a language model, through a program that the user has configured."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from agentwire_tui.base.programs import CommandFailed, output_of
from agentwire_tui.config.away import AwaySettings
from agentwire_tui.protocol.turns import NO_HOOK
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.redact.lines import redact

SECONDS = 20.0
_THINKING = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)
# An agent that is asked must not report this as a turn of its own, nor take itself for a nested one.
_UNSET = ("CLAUDECODE", "TMUX", "TMUX_PANE")
_CLI_OPTIONS = (
    *("--model", "sonnet"),
    *("--max-turns", "1"),
    *("--settings", '{"disableAllHooks": true}'),
    *("--tools", ""),
)


class ModelRunner:
    """Runs the programs. Each method returns the answer with its secrets masked, or None after a failure."""

    def __init__(self, settings: AwaySettings, folder: Path, warn: Callable[[str], None]) -> None:
        self.settings = settings
        self._folder = folder
        self._warn = warn

    async def ask_ai_cli(self, question: str) -> str | None:
        """Asks the Claude CLI that Harold's config names, if it names one."""
        if not (cli := self.settings.ai_cli):
            return None
        return await self.run((str(cli), "-p", question, *_CLI_OPTIONS))

    async def run(
        self, command: Sequence[str], stdin: str = "", folder: Path | None = None, **variables: str
    ) -> str | None:
        environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
        environment |= {NO_HOOK: "1", **variables}
        try:
            answer = await output_of(command, SECONDS, stdin, folder or self._folder, environment)
        except CommandFailed as error:
            self._warn(f"{redact(str(error))}; doing without it")
            return None
        return redact(without_controls(_THINKING.sub("", answer))).strip() or None
