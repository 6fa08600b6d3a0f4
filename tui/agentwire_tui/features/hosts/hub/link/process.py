"""Runs the `ssh` or `bridge` process of one link, and sees to it that it never outlives the engine."""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process, SubprocessStreamProtocol

from agentwire_tui.features.hosts.ssh.command import HostCommand

CHUNK_BYTES = 1 << 16
_KEPT_ERROR_BYTES = 8192
_ERROR_REST_SECONDS = 0.02
_EXIT_SECONDS = 2.0
# Its input ends when the engine does. An ssh that hangs would not notice that its own has.
_GUARD = 'read -r _; kill -s KILL -- "-$0"'


class LinkProcess:
    """It has a session of its own, so that neither it nor a jump host's ssh has a terminal to ask on."""

    def __init__(self, transport: asyncio.SubprocessTransport, protocol: SubprocessStreamProtocol) -> None:
        assert protocol.stdin and protocol.stdout and protocol.stderr
        self._transport, self._input, self.output = transport, protocol.stdin, protocol.stdout
        self._process = Process(transport, protocol, asyncio.get_running_loop())
        self._guard: Process | None = None
        self._errors = b""
        self._reading_errors = asyncio.create_task(self._read_errors(protocol.stderr))

    @classmethod
    async def start(cls, command: HostCommand) -> "LinkProcess":
        """Raises `OSError` or `ValueError`."""
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.subprocess_exec(
            lambda: SubprocessStreamProtocol(CHUNK_BYTES, loop),
            *command.arguments,
            executable=command.program,
            env=command.environment,
            start_new_session=True,
        )
        process = cls(transport, protocol)
        try:
            process._guard = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _GUARD, str(transport.get_pid())),
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                start_new_session=True,
            )
        except BaseException:
            await process.end()
            raise
        return process

    @property
    def takes_input(self) -> bool:
        return not self._input.is_closing()

    @property
    def unsent(self) -> int:
        return self._input.transport.get_write_buffer_size()

    def write(self, line: bytes) -> None:
        self._input.write(line)

    async def outcome(self, seconds: float = _EXIT_SECONDS) -> tuple[int | None, str]:
        """Returns its exit status, or None if it goes on, and the end of its stderr."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await asyncio.wait([self._reading_errors])
                await self._process.wait()
        return self._process.returncode, self._errors.decode(errors="replace")

    async def end(self) -> None:
        """Kills it with its children, so that nothing which they still hold is passed on later."""
        processes = [process for process in (self._process, self._guard) if process]
        for process in processes:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        self._reading_errors.cancel()
        # The master of a shared connection may hold the other ends of the pipes for ever.
        if self.takes_input:
            self._input.transport.abort()
        for descriptor in (1, 2):
            if pipe := self._transport.get_pipe_transport(descriptor):
                pipe.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                for process in processes:
                    await process.wait()

    async def _read_errors(self, errors: asyncio.StreamReader) -> None:
        while chunk := await errors.read(CHUNK_BYTES):
            self._errors = (self._errors + chunk)[-_KEPT_ERROR_BYTES:]
            await asyncio.sleep(_ERROR_REST_SECONDS)
