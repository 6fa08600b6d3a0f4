"""Runs the agent's process, in a PTY of its own.

A keeper process leads the PTY's session, as a shell would. Without one the agent's process group would be
orphaned, and the kernel would discard its Ctrl-Z. The keeper also tidies up after a wrapper that was killed.
"""

import contextlib
import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NoReturn

from agentwire_tui.base.script_names import is_interpreter, script_behind
from agentwire_tui.wrap.console import Console

# What the keeper reports, a byte each. The end of the pipe means that the agent has ended.
STOPPED, CONTINUED = b"s", b"c"
KILL_SECONDS = 2.0
# Blocked in the wrapper from before its socket exists until it can handle them.
ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


class ChildProcess:
    """The wrapped program. Create it before any thread, since it forks."""

    def __init__(self, command: Sequence[str], console: Console, not_inherited: Sequence[int]) -> None:
        self._program = Path(command[0]).name
        self._script = (0, ""), ""
        self.master, slave = os.openpty()
        self.device = os.ttyname(slave)
        if console.settings:
            termios.tcsetattr(slave, termios.TCSANOW, console.settings)
        self.resize(console.size, console.pixels)
        self.reports, report = os.pipe()
        wrapper_alive, self._wrapper_alive = os.pipe()
        self._leader = os.fork()
        if not self._leader:
            for descriptor in (self.master, self.reports, self._wrapper_alive, *not_inherited):
                os.close(descriptor)
            _run_session_leader(command, slave, report, wrapper_alive, console)
        for descriptor in (slave, report, wrapper_alive):
            os.close(descriptor)
        first = b"".join(iter(lambda: os.read(self.reports, 1).strip(b"\n"), b"")).decode()
        if not first.isdigit():
            os.waitpid(self._leader, 0)
            raise OSError(f"cannot run {command[0]}: {first or 'no PTY could be set up'}")
        self.pid = int(first)

    def resize(self, size: tuple[int, int], pixels: tuple[int, int]) -> None:
        self.size = size
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", *reversed(size), *pixels))

    def signal(self, number: int, foreground: bool = False) -> None:
        """Sends a signal to the agent's process group, or to the one that a key would signal."""
        with contextlib.suppress(OSError):
            os.killpg(self._foreground if foreground else self.pid, number)

    def close(self) -> None:
        """Tells the keeper that the wrapper ends in good order."""
        with contextlib.suppress(OSError):
            os.write(self._wrapper_alive, b".")
        os.close(self.master)
        os.waitpid(self._leader, 0)

    @property
    def runs_job(self) -> bool:
        """Whether it is a shell that has handed the terminal to a command."""
        return self._foreground != self.pid

    @property
    def command(self) -> str:
        """The name of the program in the foreground, as tmux would give it."""
        if sys.platform != "linux":
            return _name_from_ps(self._foreground) or self._program
        with contextlib.suppress(OSError):
            words = Path(f"/proc/{self._foreground}/cmdline").read_bytes().replace(b"\0", b" ").split()
            if words:
                return Path(words[0].decode(errors="replace")).name.lstrip("-")
        return self._program

    def script_under(self, command: str) -> str:
        """Returns what the program in the foreground runs, if its `command` is only `node` or the like."""
        job = self._foreground, command  # a script starts as `env`, with the same id
        if job != self._script[0]:
            self._script = job, script_behind(job[:1]) if is_interpreter(command) else ""
        return self._script[1]

    @property
    def folder(self) -> str:
        with contextlib.suppress(OSError):
            return str(Path(f"/proc/{self._foreground}/cwd").readlink())
        return os.environ.get("PWD", "")

    @property
    def _foreground(self) -> int:
        with contextlib.suppress(OSError):
            if (group := os.tcgetpgrp(self.master)) > 1:
                return group
        return self.pid


@lru_cache(maxsize=1)
def _name_from_ps(pid: int) -> str:
    with contextlib.suppress(OSError):
        listed = subprocess.run(["ps", "-o", "comm=", "-p", str(pid)], capture_output=True, text=True)
        return Path(listed.stdout.strip()).name.lstrip("-")
    return ""


def _run_session_leader(
    command: Sequence[str], slave: int, report: int, wrapper_alive: int, console: Console
) -> NoReturn:
    try:
        os.setsid()
        fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
        # Handled rather than ignored, which the agent would inherit.
        for number in ENDING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
        try:
            agent = subprocess.Popen(
                command, stdin=slave, stdout=slave, stderr=slave, preexec_fn=_take_terminal
            )
        except OSError as error:
            os.write(report, f"{error.strerror}\n".encode())
            os._exit(1)
        os.write(report, b"%d\n" % agent.pid)
        threading.Thread(target=_report_until_it_ends, args=(agent.pid, report), daemon=True).start()
        if not os.read(wrapper_alive, 1):
            console.restore_after_kill()
            _hang_up(agent.pid)
    finally:
        os._exit(0)


def _take_terminal() -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpid())
    # tmux and some shells ignore these in what they start.
    for number in (signal.SIGTTOU, signal.SIGTTIN, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def _report_until_it_ends(agent: int, report: int) -> None:
    while True:
        _, status = os.waitpid(agent, os.WUNTRACED | os.WCONTINUED)
        if not (os.WIFSTOPPED(status) or os.WIFCONTINUED(status)):
            os.close(report)
            return
        with contextlib.suppress(OSError):
            os.write(report, STOPPED if os.WIFSTOPPED(status) else CONTINUED)


def _hang_up(agent: int) -> None:
    with contextlib.suppress(OSError):  # raised once the group is empty
        os.killpg(agent, signal.SIGHUP)
        deadline = time.monotonic() + KILL_SECONDS
        while time.monotonic() < deadline:
            os.killpg(agent, signal.SIGCONT)
            time.sleep(0.05)
        os.killpg(agent, signal.SIGKILL)
