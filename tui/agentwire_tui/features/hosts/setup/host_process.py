"""Runs one command on a host for `hosts add` or `doctor`, and reads its lines with a time limit."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from subprocess import PIPE
from typing import Self

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.ssh.command import HostCommand
from agentwire_tui.features.hosts.ssh.failure import Failure, explain_exit, explain_not_started

_LONGEST_LINE = 1 << 16
_KEPT_ERROR_LINES = 60
_WAITING_LINES = 64
_EXIT_SECONDS = 5.0


class HostFailed(Refused):
    """A host could not be reached, or its command has failed."""

    def __init__(self, name: str, failure: Failure) -> None:
        super().__init__(f"{name}: {failure}")
        self.failure = failure


class HostProcess:
    """A running command. Leaving its `with` block ends it."""

    def __init__(
        self,
        name: str,
        host: HostSettings,
        command: HostCommand,
        show_error: Callable[[str], None] | None = None,
    ) -> None:
        """With `show_error`, it keeps our terminal to ask on, and each line of its stderr is passed there."""
        self._name, self._host, self._show_error = name, host, show_error
        try:
            self._process = subprocess.Popen(
                command.arguments,
                executable=command.program,
                env=command.environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=show_error is None,
            )
        except (OSError, ValueError) as error:
            raise HostFailed(name, explain_not_started(host, error)) from None
        self._lines: queue.Queue[bytes] = queue.Queue(_WAITING_LINES)
        self._errors: deque[str] = deque(maxlen=_KEPT_ERROR_LINES)
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._read_output, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.poll() is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if self._show_error:
                    self._process.terminate()  # so that it can switch the terminal's echo on again
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._process.wait(_EXIT_SECONDS)
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def send(self, data: bytes) -> None:
        """Writes to its input without waiting. If it does not read, `lines` says why."""

        def write() -> None:
            assert self._process.stdin
            rest = memoryview(data)
            with contextlib.suppress(OSError):
                while rest:
                    rest = rest[os.write(self._process.stdin.fileno(), rest) :]

        threading.Thread(target=write, daemon=True).start()

    def lines(self, seconds: float) -> Iterator[str]:
        """Yields its lines. Raises `HostFailed` when they end, or once this long has passed in all."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(queue.Empty):
            while (left := deadline - time.monotonic()) > 0:
                if not (line := self._lines.get(timeout=left)):
                    raise HostFailed(self._name, self._cause_of_end())
                yield line.decode(errors="replace").rstrip("\r\n")
        problem = f"it has not answered within {seconds:g} s"
        raise HostFailed(self._name, Failure("unreachable", problem, "check that it is on and not stuck"))

    def _cause_of_end(self) -> Failure:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        self._error_reader.join(_EXIT_SECONDS)
        return explain_exit(self._name, self._host, self._process.returncode, "\n".join(list(self._errors)))

    def _read_output(self) -> None:
        assert self._process.stdout
        while line := self._process.stdout.readline(_LONGEST_LINE):
            self._lines.put(line)
        self._lines.put(b"")

    def _read_errors(self) -> None:
        assert self._process.stderr
        while line := self._process.stderr.readline(_LONGEST_LINE):
            self._errors.append(line.decode(errors="replace").rstrip("\r\n"))
            if self._show_error:
                self._show_error(self._errors[-1])
