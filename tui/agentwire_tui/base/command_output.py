"""Running a program for what it prints."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentwire_tui.base.programs import running

_MOST_BYTES = 1 << 20


class CommandFailed(Exception):
    """The text names the program and the cause."""


class CommandTimedOut(CommandFailed):
    pass


async def output_of(
    command: Sequence[str],
    seconds: float,
    stdin: str = "",
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    try:
        async with running(command, seconds, cwd=folder, env=environment, **pipes) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write(stdin.encode(errors="replace"))
            process.stdin.close()
            printed, complaint = await asyncio.gather(_text(process.stdout), _text(process.stderr))
            status = await process.wait()
    except TimeoutError:
        raise CommandTimedOut(f"{command[0]} was stopped after {seconds:g} seconds") from None
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise CommandFailed(f"{command[0]} could not be run: {why}") from None
    if status:
        cause = " ".join(complaint.split())[-200:]
        raise CommandFailed(
            f"{command[0]} failed with exit status {status}" + (f": {cause}" if cause else "")
        )
    return printed


async def _text(stream: asyncio.StreamReader) -> str:
    data = b""
    while chunk := await stream.read(_MOST_BYTES):
        data += chunk[: _MOST_BYTES - len(data)]
    return data.decode(errors="replace")
