"""Wires the wrapper's parts together, and puts the terminal back however it ends."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import time
from pathlib import Path

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import profiles_folder
from agentwire_tui.protocol.wire import Json
from agentwire_tui.wrap.agent_input import AgentInput
from agentwire_tui.wrap.child import ENDING_SIGNALS, ChildProcess
from agentwire_tui.wrap.console import STDERR, STDOUT, Console, mode_resets
from agentwire_tui.wrap.engine_endpoint import EngineEndpoint
from agentwire_tui.wrap.idle_detector import IdleDetector
from agentwire_tui.wrap.job_control import JobControl
from agentwire_tui.wrap.non_blocking_writer import NonBlockingWriter, write_blocking
from agentwire_tui.wrap.options import WrapOptions, default_socket
from agentwire_tui.wrap.output_follower import OutputFollower
from agentwire_tui.wrap.relay_commands import RelayCommands
from agentwire_tui.wrap.relay_outbox import RelayOutbox
from agentwire_tui.wrap.relay_requests import RelayRequests
from agentwire_tui.wrap.relay_socket import BoundSocket
from agentwire_tui.wrap.stderr_log import StderrLog
from agentwire_tui.wrap.terminal import PtyTerminal

_PERIODIC_SECONDS = 0.5
_MOST_UNWRITTEN_LOG = 32 << 20
_FLUSH_SECONDS = 2.0
# How long the passthrough's threads can be kept from running.
_SWITCH_SECONDS = 0.0005

log = logging.getLogger(__name__)


def wrap(paths: EnginePaths, options: WrapOptions) -> None:
    """Raises OSError if the agent cannot be started."""
    _fill_closed_descriptors()
    console = Console(options.cols, options.rows)
    if options.outbox:
        options.outbox.mkdir(mode=0o700, parents=True, exist_ok=True)
    log_file = _open_log(options.log_file) if options.log_file else None
    signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    bound = BoundSocket(options.socket or default_socket(options.name))
    sys.setswitchinterval(_SWITCH_SECONDS)

    async def run(child: ChildProcess) -> None:
        await _Wrapper(paths, options, console, child, log_file).run(bound)

    try:
        child = ChildProcess(options.program, console, [bound.socket.fileno()])
        asyncio.run(run(child))
        child.close()
    finally:
        console.restore()
        bound.remove()


class _Wrapper:
    def __init__(
        self,
        paths: EnginePaths,
        options: WrapOptions,
        console: Console,
        child: ChildProcess,
        log_file: int | None,
    ) -> None:
        self._options, self._console = options, console
        self._stderr = StderrLog(console, options.log_level, options.json_output)
        self._log_file = None if log_file is None else NonBlockingWriter(log_file, _MOST_UNWRITTEN_LOG)
        self._outbox = RelayOutbox(options.outbox, options.name) if options.outbox else None
        profiles, problems = load_profiles(profiles_folder(paths.config))
        idle_detector = IdleDetector(options.prompt_pattern, options.idle_timeout / 1000)
        for problem in filter(None, [*problems, idle_detector.problem]):
            log.error("%s", problem)
        commands = RelayCommands(options.name, self._outbox, self._on_command)
        self._follower = OutputFollower(child, profiles, idle_detector, commands, self._log_file)
        self._agent_input = AgentInput(child.master, idle_detector)
        if not console.is_interactive:
            # No terminal will, and some agents do not start without an answer.
            self._follower.emulator.answer_queries(self._agent_input.answer_query)
        terminal = PtyTerminal(child, self._agent_input, self._follower)
        self._endpoint = EngineEndpoint(paths, options.name, console, terminal, self._follower)
        self._job_control = JobControl(console, terminal, self._follower, self._endpoint.describe)
        self._relay = RelayRequests(terminal, self._follower, options, self._job_control.end)

    async def run(self, bound: BoundSocket) -> None:
        self._console.make_raw()
        self._job_control.resize()
        self._follower.passthrough.start()
        self._agent_input.start()
        await self._endpoint.maintain()
        await self._relay.socket.serve(bound)
        log.info("%s listens on %s", self._options.name, bound.path)
        tasks = [asyncio.create_task(work) for work in (self._relay.queue.run(), self._do_periodic_work())]
        await self._job_control.agent_ended.wait()
        bound.remove()
        await self._restore_terminal()
        for task in tasks:
            task.cancel()
        self._relay.queue.fail_all("the agent has ended")
        await asyncio.gather(self._relay.socket.close(), self._endpoint.close())
        for writer in filter(None, [self._log_file, self._stderr.writer]):
            writer.flush(_FLUSH_SECONDS)

    def _on_command(self, command: Json) -> None:
        self._stderr.print_object(command)
        if self._options.route:
            self._endpoint.route(command)

    async def _do_periodic_work(self) -> None:
        cleaned_at, loss_reason = time.monotonic(), None
        while True:
            await asyncio.sleep(_PERIODIC_SECONDS)
            await self._endpoint.maintain()
            if time.monotonic() - cleaned_at >= self._options.cleanup_interval:
                cleaned_at = time.monotonic()
                self._relay.queue.forget_old_ids()
            if self._outbox and self._options.stale_outbox_timeout:
                for stale in self._outbox.newly_stale(self._options.stale_outbox_timeout):
                    log.warning("the outbox file %s was never announced", stale["file"])
                    self._stderr.print_object(stale)
            if self._log_file and self._log_file.loss_reason != loss_reason:
                loss_reason = self._log_file.loss_reason
                log.error("output is missing from %s: %s", self._options.log_file, loss_reason)

    async def _restore_terminal(self) -> None:
        passthrough, emulator = self._follower.passthrough, self._follower.emulator
        passthrough.finish()
        seconds_left = _FLUSH_SECONDS
        # A slow reader gets all of the output, unless we have been told to end.
        while not passthrough.finished and seconds_left > 0:
            await asyncio.sleep(0.005)
            if self._job_control.ending:
                seconds_left -= 0.005
        self._follower.finish()
        if self._console.device and passthrough.finished:
            with contextlib.suppress(OSError):
                write_blocking(
                    STDOUT, mode_resets(emulator.mode, emulator.alternate, emulator.has_extended_keys)
                )
        self._console.restore()


def _open_log(path: Path) -> int:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)


def _fill_closed_descriptors() -> None:
    """Opens /dev/null on any closed standard descriptor, or the PTY or a socket would be taken for one."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= STDERR:
        pass
    os.close(descriptor)
