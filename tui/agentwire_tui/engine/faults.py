"""Keeps the engine running after a bug in one of its jobs, and tells the user of it."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from agentwire_tui.base.topic import FaultHandler
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.protocol.descriptors import lack_of_descriptors

log = logging.getLogger(__name__)


class FaultGuard:
    """Catches what no code expected. It logs the traceback and warns the user, so no bug stays hidden."""

    def __init__(self, events: EventBus, log_file: Path, is_watching: Callable[[], bool]) -> None:
        self._events, self._log_file, self._is_watching = events, log_file, is_watching
        events.listener_failed.subscribe(self.handler_for("handling an event"))

    @contextlib.contextmanager
    def guard(self, doing: str) -> Iterator[None]:
        """Reports an exception in the block, and lets the code after the block run."""
        try:
            yield
        except Exception as error:
            self.report(doing, error)

    def handler_for(self, doing: str) -> FaultHandler:
        """Returns what a `Topic` calls with the exception of one of its subscribers."""
        return partial(self.report, doing)

    def report(self, doing: str, error: Exception) -> None:
        message = lack_of_descriptors(error)
        if not message:
            log.error("%s failed", doing, exc_info=error)
            message = f"the engine met a fault in {doing} and carries on; see {self._log_file}"
        # Before watching begins there is no client yet, so the warning is kept for the first one.
        self._events.warn(message, sticky=not self._is_watching())

    def on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Reports an exception that no task awaited.

        A lack of descriptors is one warning, where asyncio would log a hundred tracebacks a second.
        """
        error = context.get("exception")
        if isinstance(error, BrokenPipeError) and type(context.get("future")) is asyncio.Future:
            # A child, such as a link's ssh, has died as it was written to, and its owner sees that. Early
            # releases of Python 3.11 also leave the error in a future of their own, which nobody awaits.
            return
        if "socket" in context and isinstance(error, OSError):
            self._events.warn(f"a new client has to wait: {error.strerror}")
        elif isinstance(error, Exception):
            self.report("a background job", error)
        else:
            loop.default_exception_handler(context)
