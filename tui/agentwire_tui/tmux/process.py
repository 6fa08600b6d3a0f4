"""Runs a short command for the event loop. asyncio's subprocesses cost a millisecond more for each."""

import asyncio
import contextlib
import os
import socket
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_READ_BYTES = 1 << 16
_EXIT_POLL_SECONDS = 0.001
_EXIT_POLLS_AT_ONCE = 20


class Finished(NamedTuple):
    """The outcome of one call to tmux."""

    status: int
    output: bytes
    errors: bytes


async def run(
    command: Sequence[str], stdin: bytes | None = None, environment: Mapping[str, str] | None = None
) -> Finished:
    """Runs the command to its end. If the task is cancelled, the process is killed."""
    with contextlib.ExitStack() as undo:
        theirs = None
        if stdin is not None:
            ours, theirs = map(undo.enter_context, socket.socketpair())
        process = subprocess.Popen(
            command,
            0,
            stdin=theirs.fileno() if theirs else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
        )
        assert process.stdout and process.stderr
        undo.callback(process.kill)
        output = _collect(undo.enter_context(process.stdout).fileno(), undo)
        errors = _collect(undo.enter_context(process.stderr).fileno(), undo)
        if stdin is not None and theirs:
            theirs.close()
            ours.setblocking(False)
            with ours, contextlib.suppress(ConnectionError):  # it has failed, and says why
                await asyncio.get_running_loop().sock_sendall(ours, stdin)
        printed = await output, await errors
        # A process closes its pipes a moment before it has ended.
        polls = 0
        while (status := process.poll()) is None:
            polls += 1
            await asyncio.sleep(_EXIT_POLL_SECONDS if polls > _EXIT_POLLS_AT_ONCE else 0)
        return Finished(status, *printed)


def _collect(pipe: int, undo: contextlib.ExitStack) -> asyncio.Future[bytes]:
    loop = asyncio.get_running_loop()
    everything: asyncio.Future[bytes] = loop.create_future()
    pieces: list[bytes] = []

    def read() -> None:
        pieces.append(os.read(pipe, _READ_BYTES))
        if not pieces[-1]:
            loop.remove_reader(pipe)
            if not everything.done():
                everything.set_result(b"".join(pieces))

    loop.add_reader(pipe, read)
    undo.callback(loop.remove_reader, pipe)
    return everything
