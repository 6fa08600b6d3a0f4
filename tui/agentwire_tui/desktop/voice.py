"""Turns a text into spoken audio, for a listener on another machine."""

import tempfile
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.desktop.commands import FallbackRunner, fill_command, installed
from agentwire_tui.desktop.tts import TIMEOUT_SECONDS, without_commands

RECORDERS = (
    ("say", "--data-format=LEI16@22050", "-o", "{file}", "{text}"),
    ("espeak-ng", "-w", "{file}", "{text}"),
)


async def record(text: str, runner: FallbackRunner) -> bytes | None:
    """Returns the text as a WAV file, or None if no speech program could write one."""
    with tempfile.TemporaryDirectory(prefix="agentwire-tui-") as folder:
        file = Path(folder, "speech.wav")
        values = {"file": str(file), "text": without_commands(text)}
        commands = [fill_command(command, values) for command in installed(RECORDERS)]
        is_made = await runner.run_first_that_works(commands, TIMEOUT_SECONDS)
        return read_regular(file) if is_made and file.is_file() else None
