"""Signals and job control: the wrapper stops, goes on and ends together with its agent."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from functools import partial

from agentwire_tui.wrap.child import ENDING_SIGNALS, KILL_SECONDS, STOPPED
from agentwire_tui.wrap.console import Console
from agentwire_tui.wrap.output_follower import OutputFollower
from agentwire_tui.wrap.terminal import PtyTerminal

_RESUME_SECONDS = 0.05

log = logging.getLogger(__name__)


class JobControl:
    """Passes signals on to the agent, and suspends and resumes the wrapper along with it."""

    def __init__(
        self, console: Console, terminal: PtyTerminal, follower: OutputFollower, on_change: Callable[[], None]
    ) -> None:
        self._console, self._terminal, self._follower = console, terminal, follower
        self._child, self._on_change = terminal.child, on_change
        self._loop = asyncio.get_running_loop()
        self.agent_ended = asyncio.Event()
        self.ending = False
        self._resuming: asyncio.TimerHandle | None = None
        self._loop.add_reader(self._child.reports, self._read_report)
        handlers: dict[int, Callable[[], None]] = {
            signal.SIGWINCH: self.resize,
            signal.SIGCONT: self._resume_soon,
            signal.SIGTERM: self.end,
            signal.SIGHUP: partial(self.end, signal.SIGHUP),
        }
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGUSR1, signal.SIGUSR2):
            handlers[number] = partial(self._child.signal, number, foreground=True)
        if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # under nohup
            del handlers[signal.SIGHUP]
        for handled, handler in handlers.items():
            self._loop.add_signal_handler(handled, handler)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)

    def end(self, number: int = signal.SIGTERM) -> None:
        self.ending = True
        self._signal_agent(number)
        self._signal_agent(signal.SIGCONT)
        self._loop.call_later(KILL_SECONDS, self._signal_agent, signal.SIGKILL)

    def resize(self) -> None:
        if (size := self._console.size) != self._follower.size:
            self._follower.resize(*size)
            self._child.resize(size, self._console.pixels)
            self._on_change()

    def _signal_agent(self, number: int) -> None:
        if not self.agent_ended.is_set():
            self._child.signal(number)

    def _read_report(self) -> None:
        report = os.read(self._child.reports, 4096)[-1:]
        if not report:
            self._loop.remove_reader(self._child.reports)
            self.agent_ended.set()
            return
        self._terminal.suspended = report == STOPPED
        self._on_change()
        if report == STOPPED and self._console.settings and not self.ending:
            self._suspend_wrapper()

    def _suspend_wrapper(self) -> None:
        """Stops the wrapper's own process group.

        With no shell to resume us, the kernel discards the signal, and the agent goes on at once.
        """
        log.debug("the agent was suspended")
        self._follower.passthrough.flush()
        self._console.restore()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        self._resume_soon()

    def _resume_soon(self) -> None:
        """Resumes after a moment, because `kill %1` sends SIGTERM too, which must be seen before we stop
        again.
        """
        if self._resuming:
            self._resuming.cancel()
        self._resuming = self._loop.call_later(_RESUME_SECONDS, self._resume)

    def _resume(self) -> None:
        if self.ending or self.agent_ended.is_set():
            return
        if self._console.is_in_background:
            self._console.is_raw = False  # the shell has set its own modes
            os.killpg(0, signal.SIGTTOU)
            self._resume_soon()
        else:
            self._console.make_raw()
            self.resize()
            self._signal_agent(signal.SIGCONT)
