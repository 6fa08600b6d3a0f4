"""Compares a pane's mirror with tmux's screen now and then, and reseeds the mirror if they differ."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from math import inf

from agentwire_tui.mirror.mirror import HISTORY_ROWS
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.tmux.server import TmuxError, TmuxTimeout
from agentwire_tui.watching.reader import PaneReader

_QUIET_SECONDS, _INTERVAL_SECONDS = 0.5, 10.0
# A capture can show output that is still on its way to us. Seeded with it, the mirror would draw it twice.
_OUTPUT_ARRIVES_SECONDS = 0.5

log = logging.getLogger(__name__)


class MirrorCheck:
    """Checks a pane that has painted since the last check, once it has fallen quiet.

    Only then are a capture and the output known to be at the same point, as the pipe has no marks.
    """

    def __init__(
        self,
        pane: str,
        reader: PaneReader,
        capture: Callable[[int], Awaitable[Seed | None]],
        printed_at: Callable[[], float],
        warn: Callable[[str], None],
    ) -> None:
        """`printed_at` returns when output last came, or the present while some may be held up."""
        self._pane, self._reader, self._capture, self._printed_at = pane, reader, capture, printed_at
        self._warn = warn
        self._checked_at, self._is_wanted = -inf, False
        self._task: asyncio.Task[None] | None = None

    def want(self) -> None:
        """Asks for a check at the next pause, since tmux may have changed the screen without any output."""
        self._is_wanted = True

    def start_if_due(self, now: float) -> None:
        is_due = self._reader.painted_at > self._checked_at and now - self._checked_at > _INTERVAL_SECONDS
        is_free = self._reader.has_output and (self._task is None or self._task.done())
        if (is_due or self._is_wanted) and is_free and now - self._printed_at() > _QUIET_SECONDS:
            self._checked_at, self._is_wanted = now, False
            self._task = asyncio.create_task(self._check(now))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _check(self, began: float) -> None:
        reader, seed = self._reader, None
        try:
            seed = await self._capture(HISTORY_ROWS)
        except TmuxTimeout as error:
            self._warn(str(error))
        except TmuxError:
            pass  # the next listing says what has become of the server
        if not (seed and self._printed_at() < began and reader.mirror.differs_from(seed.screen)):
            return
        await asyncio.sleep(_OUTPUT_ARRIVES_SECONDS)
        if reader.has_output and self._printed_at() < began and reader.mirror.differs_from(seed.screen):
            log.debug("the mirror of %s differed from tmux, and is reseeded", self._pane)
            reader.reseed(seed, asyncio.get_running_loop().time())
            reader.doubt_program()
        else:
            self.want()
