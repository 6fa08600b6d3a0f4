"""Starts the lab's worker process, and exchanges messages with it."""

import asyncio
import contextlib
import itertools
import logging
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from agentwire_tui.features.lab.worker_protocol import HEADER, WorkerReply, WorkerRequest, framed

_EXIT_SECONDS = 1.0

log = logging.getLogger(__name__)


class SearchProcess:
    """The engine's end of the worker. Requests that are sent while it starts wait in order."""

    def __init__(
        self, paths: Sequence[Path], on_results: Callable[[WorkerReply], None], on_death: Callable[[], None]
    ) -> None:
        self._on_results = on_results
        self._unsent: list[bytes] = []
        self._process: asyncio.subprocess.Process | None = None
        self._refs = itertools.count()
        self._polled_descriptors: dict[int, asyncio.Future[Any]] = {}
        self._closing = False
        self._started = asyncio.Event()
        self._task = asyncio.create_task(self._run(paths, on_death))

    def send(self, request: WorkerRequest) -> None:
        if self._process is None:
            self._unsent.append(framed(request))
        elif self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(framed(request))

    async def ask(self, request: WorkerRequest) -> Any:
        """Sends a request and returns its reply's body, or None if the search is over."""
        ref = next(self._refs)
        self._polled_descriptors[ref] = asyncio.get_running_loop().create_future()
        self.send(request._replace(ref=ref))
        return await self._polled_descriptors[ref]

    async def close(self) -> None:
        self._closing = True
        await self._started.wait()
        if self._process and self._process.stdin:
            self._process.stdin.close()
            await asyncio.wait([self._task], timeout=_EXIT_SECONDS)
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
        await self._task

    async def _run(self, paths: Sequence[Path], on_death: Callable[[], None]) -> None:
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "agentwire_tui.features.lab.worker", *map(str, paths)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=1 << 20,
            )
            assert process.stdin and process.stdout
            self._process = process
            process.stdin.write(b"".join(self._unsent))
            self._started.set()
            with contextlib.suppress(asyncio.IncompleteReadError):
                await self._read_replies(process.stdout)
            await process.wait()
        except OSError:
            log.exception("running the lab's worker failed")
            self._started.set()
        for future in self._polled_descriptors.values():
            if not future.done():
                future.set_result(None)
        if not self._closing:
            on_death()

    async def _read_replies(self, stdout: asyncio.StreamReader) -> None:
        while True:
            (size,) = HEADER.unpack(await stdout.readexactly(HEADER.size))
            reply: WorkerReply = pickle.loads(await stdout.readexactly(size))
            if self._closing:
                continue
            if reply.ref is None:
                self._on_results(reply)
            elif not (future := self._polled_descriptors.pop(reply.ref)).done():
                future.set_result(reply.body)
