"""Plays recordings into real panes beside the real engine, on a clock that skips every pause.

The clock stands still while tmux or the engine works, so the machine's load has no effect on the result.
"""

import asyncio
import contextlib
import json
import os
import selectors
import subprocess
import threading
import time
from collections import Counter
from unittest.mock import patch

import pytest

from agentwire_tui.cli.serve import build_engine
from agentwire_tui.config.load import load_config
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.tmux import process
from tests.support.replay import RECORDINGS
from tests.support.waiting import wait_for

# Like an agent, it reads keys in raw mode.
_PROGRAM = "stty raw -echo; exec cat >/dev/null"
_SETTLE_SECONDS = 3
_real_time, _run_process, _on_output = time.monotonic, process.run, WatchedPane.on_output


class _Clock(selectors.DefaultSelector):
    """The event loop's selector. While `virtual` is set, it moves the clock instead of waiting."""

    virtual, offset, thread = None, 0.0, None

    def now(self):
        if threading.current_thread() is not self.thread:
            return _real_time()
        return _real_time() + self.offset if self.virtual is None else self.virtual

    def select(self, timeout=None):
        if self.virtual is None or not timeout:
            return super().select(timeout)
        if not (ready := super().select(0)):
            self.virtual += timeout
        return ready

    @contextlib.contextmanager
    def skipping_pauses(self):
        self.virtual = self.now()
        try:
            yield
        finally:
            self.offset, self.virtual = self.virtual - _real_time(), None


class Recording:
    """A pane that will show the recording of that name."""

    def __init__(self, tmux, name, session=None):
        self.name = name
        header, *self.events = (
            json.loads(line) for line in (RECORDINGS / f"{name}.cast").read_text().split("\n") if line
        )
        self.pane = tmux.new_session(session or name, _PROGRAM, (header["width"], header["height"]))
        wait_for(lambda: tmux.show(self.pane, "#{pane_current_command}") == "cat")
        self.tty = tmux.show(self.pane, "#{pane_tty}")


class VirtualEngine:
    """The engine in a thread of this process. Commands reach it over its socket, as any other."""

    def __init__(self, product):
        self._product, self._clock, self._received = product, _Clock(), Counter()
        self._loop = asyncio.SelectorEventLoop(self._clock)
        self._clock.thread = threading.Thread(target=self._serve, daemon=True)

    @contextlib.contextmanager
    def running(self):
        def count_output(pane, data):
            self._received[pane.id] += len(data)
            _on_output(pane, data)

        with (
            patch.object(time, "monotonic", self._clock.now),
            patch.object(process, "run", self._run_process),
            patch.object(WatchedPane, "on_output", count_output),
        ):
            self._clock.thread.start()
            wait_for(self._product.is_listening)
            try:
                yield self
            finally:
                self._loop.call_soon_threadsafe(self._engine.context.lifetime.stop)
                self._clock.thread.join()

    def play(self, *recordings):
        """Play them side by side with their own timing, and let the engine settle."""
        asyncio.run_coroutine_threadsafe(self._play(recordings), self._loop).result()
        for recording in recordings:
            last_screen = (RECORDINGS / f"{recording.name}.screen.txt").read_text()
            assert self._product.tmux.screen(recording.pane) == last_screen

    def _serve(self):
        async def serve():
            paths = self._product.paths
            paths.create()
            lock = EngineLock(paths)
            assert lock.take()
            self._engine = build_engine(paths, load_config(paths.config), on_demand=False, lock=lock)
            await self._engine.run()
            lock.release()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    async def _play(self, recordings):
        timeline = [(moment, each, text) for each in recordings for moment, _, text in each.events]
        with self._clock.skipping_pauses():
            start = self._loop.time()
            for moment, recording, text in sorted(timeline, key=lambda event: event[0]):
                await asyncio.sleep(start + moment - self._loop.time())
                self._print(recording, text.encode())
            await asyncio.sleep(_SETTLE_SECONDS)

    def _print(self, recording, data):
        """Return once the bytes have come through tmux and the tap."""
        expected, deadline = self._received[recording.pane] + len(data), _real_time() + 30
        with os.fdopen(os.open(recording.tty, os.O_WRONLY | os.O_NOCTTY), "wb") as tty:
            tty.write(data)
        while self._received[recording.pane] < expected:
            assert _real_time() < deadline, f"the output of {recording.name} did not reach the engine"
            time.sleep(0.0005)
            self._engine.context.panes.by_id[recording.pane].tap.drain()

    async def _run_process(self, command, stdin=None, environment=None):
        """During a recording it blocks the loop, so that tmux takes no time on the clock."""
        if self._clock.virtual is None:
            return await _run_process(command, stdin, environment)
        done = subprocess.run(command, input=stdin or b"", capture_output=True, env=environment, timeout=30)
        return process.Finished(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def start_virtual_engine(product, caplog):
    """Call it once the config is written."""
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(VirtualEngine(product).running())
    assert not [record for record in caplog.get_records("call") if record.exc_info]
