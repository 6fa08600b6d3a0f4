"""Running a program for what it prints."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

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
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CommandFailed(f"{command[0]} could not be run: {cause}") from None
    assert process.stdin and process.stdout and process.stderr
    try:
        async with asyncio.timeout(seconds):
            process.stdin.write(stdin.encode(errors="replace"))
            process.stdin.close()
            printed, complaint = await asyncio.gather(_text(process.stdout), _text(process.stderr))
            status = await process.wait()
    except TimeoutError:
        raise CommandTimedOut(f"{command[0]} was stopped after {seconds:g} seconds") from None
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with contextlib.suppress(TimeoutError):  # a child that left the group may hold the pipes
                await asyncio.wait_for(process.wait(), 1)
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
