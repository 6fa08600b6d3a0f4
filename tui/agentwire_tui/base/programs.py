"""Starting another program so that nothing of it is left when we give up on it."""

import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator, Sequence
from typing import Any


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str], seconds: float, **options: Any
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Raises `TimeoutError` after `seconds`. A stream that `options` does not name is /dev/null."""
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.DEVNULL)
    process = await asyncio.create_subprocess_exec(*command, start_new_session=True, **(streams | options))
    try:
        async with asyncio.timeout(seconds):
            yield process
    finally:
        if process.returncode is None:
            # The whole group, or a wrapper script's player would talk over the next voice.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with contextlib.suppress(TimeoutError):  # a child that left the group may hold the pipes
                await asyncio.wait_for(process.wait(), 1)
