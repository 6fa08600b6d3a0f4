"""Takes late hits no faster than their scripts and webhooks run, which would otherwise be dropped."""

import asyncio
import time
from collections.abc import Callable

_POLL_SECONDS = 0.02
# Live reports wait behind the late ones, so a script that hangs or a slow server is given up on.
LONGEST_WAIT_SECONDS, LONGEST_CATCH_UP_SECONDS = 15.0, 120.0


class ActionPace:
    """The pace of one stream. The hits that wait stay on their host, where they also outlast this engine."""

    def __init__(self, is_crowded: Callable[[], bool]) -> None:
        self._is_crowded = is_crowded
        self._patience = LONGEST_CATCH_UP_SECONDS

    @property
    def must_wait(self) -> bool:
        return self._patience > 0 and self._is_crowded()

    def caught_up(self) -> None:
        self._patience = LONGEST_CATCH_UP_SECONDS

    async def wait(self) -> None:
        began = time.monotonic()
        while self._is_crowded():
            if time.monotonic() - began > min(LONGEST_WAIT_SECONDS, self._patience):
                self._patience = 0
                return
            await asyncio.sleep(_POLL_SECONDS)
        self._patience -= time.monotonic() - began
