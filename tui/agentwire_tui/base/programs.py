"""Runs another program with a time limit, and kills it with its children when we stop waiting for it."""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any

_MOST_OUTPUT_BYTES = 1 << 20
_QUOTED_ERROR_CHARACTERS = 200


class CommandFailed(Exception):
    """A program did not start, or did not end with status 0. The text names the program and the cause."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # negative for a signal; None if it did not start, or did not end by itself


class CommandTimedOut(CommandFailed):
    """A program was killed because its time was up."""


async def run_program(
    command: Sequence[str],
    seconds: float,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stderr: int = DEVNULL,
) -> None:
    """Runs a program and discards its output. Raises `CommandFailed`.

    It does not wait for children that the program leaves in the background.
    """
    streams = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": stderr}
    async with _started(command, seconds, cwd=folder, env=environment, **streams) as process:
        status = await process.wait()
    _check_status(command, status)


async def output_of(
    command: Sequence[str],
    seconds: float,
    stdin: str = "",
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Runs a program and returns what it prints. Raises `CommandFailed`, quoting the end of its stderr."""
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    async with _started(command, seconds, cwd=folder, env=environment, **streams) as process:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write(stdin.encode(errors="replace"))
        process.stdin.close()
        output, errors = await asyncio.gather(_read_text(process.stdout), _read_text(process.stderr))
        status = await process.wait()
    _check_status(command, status, errors)
    return output


@contextlib.asynccontextmanager
async def _started(command: Sequence[str], seconds: float, **options: Any) -> AsyncIterator[Process]:
    """Starts the program, and kills it if it still runs when the block ends or the time is up."""
    try:
        process = await asyncio.create_subprocess_exec(*command, start_new_session=True, **options)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CommandFailed(f"{command[0]} could not be run: {cause}") from None
    try:
        async with asyncio.timeout(seconds):
            yield process
    except TimeoutError:
        raise CommandTimedOut(f"{command[0]} was stopped after {seconds:g} seconds") from None
    finally:
        if process.returncode is None:
            await _kill_group(process)


async def _kill_group(process: Process) -> None:
    """Kills the whole process group, so that a wrapper script's player cannot talk over the next voice."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(TimeoutError):  # a child that left the group may hold the pipes
        await asyncio.wait_for(process.wait(), 1)


def _check_status(command: Sequence[str], status: int, errors: str = "") -> None:
    if status == 0:
        return
    message = f"{command[0]} failed with exit status {status}"
    if cause := " ".join(errors.split())[-_QUOTED_ERROR_CHARACTERS:]:
        message += f": {cause}"
    raise CommandFailed(message, status)


async def _read_text(stream: asyncio.StreamReader) -> str:
    """Reads the stream to its end, so that the program never blocks, but keeps only the start."""
    data = b""
    while chunk := await stream.read(_MOST_OUTPUT_BYTES):
        data += chunk[: _MOST_OUTPUT_BYTES - len(data)]
    return data.decode(errors="replace")
