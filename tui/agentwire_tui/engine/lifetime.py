"""Decides when the engine begins to watch panes, and when it exits."""

import asyncio
from collections.abc import Callable
from functools import partial

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.staying import Staying

# Lets a script's next command find the engine still there.
_LINGER_SECONDS = 0.5
_FIRST_CLIENT_SECONDS = 10.0


class Lifetime:
    """An engine that was started on demand exits once it has no client, no work and no wish that it stay."""

    def __init__(
        self, on_demand: bool, has_work: Callable[[bool], bool], has_clients: Callable[[], bool]
    ) -> None:
        """`has_work` is told whether work for hubs counts."""
        self._on_demand, self._has_clients = on_demand, has_clients
        self._has_work, self._has_own_work = partial(has_work, True), partial(has_work, False)
        self.staying = Staying()
        self.watching, self.stopping = asyncio.Event(), asyncio.Event()
        self.work_changed: Topic[[]] = Topic()
        self.exiting_idle: Topic[[]] = Topic()
        self._exit_timer: asyncio.TimerHandle | None = None

    @property
    def is_watching(self) -> bool:
        return self.watching.is_set()

    @property
    def was_asked_to_stay(self) -> bool:
        return not self._on_demand or self.staying.is_on

    @property
    def stays_without_clients(self) -> bool:
        return self.was_asked_to_stay or self._has_work()

    @property
    def stays_for_itself(self) -> bool:
        """Whether it would stay without clients even if it were no hub's host."""
        return self.was_asked_to_stay or self._has_own_work()

    @property
    def stays_unasked(self) -> bool:
        return self._on_demand and self.staying.is_on and not self.staying.is_confirmed

    def start(self) -> None:
        """Starts the wait for the first client. Call it once the socket listens."""
        self._exit_if_idle_after(_FIRST_CLIENT_SECONDS)
        if self.stays_without_clients:
            self.start_watching()

    def start_watching(self) -> None:
        """Lets the engine tap the panes. On demand it waits for this, so that its client misses nothing."""
        self.watching.set()

    def stop(self) -> None:
        self.stopping.set()

    def client_left(self) -> None:
        if self.is_watching:
            self._exit_if_idle_after(_LINGER_SECONDS)

    def recheck_idle_exit(self) -> None:
        """Decides anew whether the engine stays. Call it when work that keeps it has come or gone."""
        if self._has_work():
            self.start_watching()
        self.work_changed.publish()
        self._exit_if_idle_after(_LINGER_SECONDS)

    def _exit_if_idle_after(self, seconds: float) -> None:
        if self._exit_timer:
            self._exit_timer.cancel()
        if self._on_demand:
            self._exit_timer = asyncio.get_running_loop().call_later(seconds, self._exit_if_idle)

    def _exit_if_idle(self) -> None:
        if self.stays_without_clients or self._has_clients():
            self._exit_if_idle_after(_FIRST_CLIENT_SECONDS)
        else:
            self.exiting_idle.publish()
            self.stop()
