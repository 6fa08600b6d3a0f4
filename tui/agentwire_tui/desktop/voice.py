"""Speech as a WAV file, for a listener who is elsewhere."""

import tempfile
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.desktop.programs import Programs, filled, installed
from agentwire_tui.desktop.tts import TIMEOUT_SECONDS, without_commands

RECORDERS = (
    ("say", "--data-format=LEI16@22050", "-o", "{file}", "{text}"),
    ("espeak-ng", "-w", "{file}", "{text}"),
)


async def record(text: str, programs: Programs) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="agentwire-tui-") as folder:
        file = Path(folder, "speech.wav")
        values = {"file": str(file), "text": without_commands(text)}
        commands = [filled(command, values) for command in installed(RECORDERS)]
        is_made = await programs.run_first_that_works(commands, TIMEOUT_SECONDS)
        return read_regular(file) if is_made and file.is_file() else None
