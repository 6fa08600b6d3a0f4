"""Keeps one host linked: connects, greets, sends heartbeats, and tries again with backoff."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, NamedTuple, NoReturn

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.base.topic import FaultHandler
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link.process import LinkProcess
from agentwire_tui.features.hosts.hub.link.requests import Link, LinkEnded, LinkFailed, NotSent
from agentwire_tui.features.hosts.ssh.agent import agent_environment
from agentwire_tui.features.hosts.ssh.command import bridge_command, master_check_command
from agentwire_tui.features.hosts.ssh.failure import (
    Failure,
    explain_exit,
    explain_greeting,
    explain_not_started,
)
from agentwire_tui.features.hosts.ticker import Ticker
from agentwire_tui.protocol.launch import START_SECONDS
from agentwire_tui.protocol.link import ConfirmReceipt, FollowHost, OpenLink, Ping
from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.controls import one_line
from agentwire_tui.tmux.server import Tmux

_OPENING_SECONDS = 300.0  # beyond the timeout, for a host that keeps talking and never gets to `ready`
_AFTER_SLEEP_SECONDS = 5.0
_MASTER_CHECK_SECONDS = 10.0
_LONGEST_VERSION, _MOST_CAPABILITIES = 40, 1000
_OLD_ENGINE = Failure(
    "old product",
    "the engine that runs there is older than its agentwire-tui",
    "run `agentwire-tui stop` there, which keeps its hits and queued messages",
)
_ENDED = Failure("other", "the connection has ended")
_NEW_SETTINGS = Failure("other", "its settings have changed")


class HubSide(NamedTuple):
    """What a connection needs of the engine that it works for."""

    id: str
    event_types: Sequence[str]
    prepare: Callable[[Host], Awaitable[None]]
    on_message: Callable[[Host, Json], None]
    on_unlinked: Callable[[Host], None]
    on_fault: FaultHandler
    unread_by_clients: Callable[[float], int]
    tmux: Tmux


class HostConnection:
    """Opens one link after another, for as long as `run` runs."""

    def __init__(self, host: Host, hub: HubSide) -> None:
        self._host, self._hub = host, hub

    async def run(self) -> NoReturn:
        host = self._host
        while True:
            attempt = _Attempt(host, self._hub, is_shared=False)
            failure = await attempt.run()
            if failure.cause == "key" and await _has_shared_connection(attempt.settings):
                # The user may have logged in with a second factor, and left that connection open to share.
                shared = _Attempt(host, self._hub, is_shared=True)
                its_failure = await shared.run()
                if shared.was_greeted:
                    attempt, failure = shared, its_failure
            if attempt.settings == host.settings:
                _show(host, failure)
                await host.backoff.wait(host.backoff.next_pause(failure.needs_user, attempt.has_hung))


class _Attempt:
    """One link, from the start of its process to its end."""

    def __init__(self, host: Host, hub: HubSide, is_shared: bool) -> None:
        self._host, self._hub, self._is_shared = host, hub, is_shared
        self.settings = host.settings
        self.was_greeted = self.has_hung = False
        self._is_open = False  # the host has agreed to `link`
        # Not a TaskGroup, which loses a cancellation that comes as one of its tasks fails.
        self._tasks = TaskSet()
        self._first_error: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def run(self) -> Failure:
        """Returns why the link has ended. No bug ends more than this one link."""
        try:
            return await self._start_and_serve()
        except Exception as error:
            self._hub.on_fault(error)
            return Failure("other", "this engine has met a fault")

    async def _start_and_serve(self) -> Failure:
        host = self._host
        command = bridge_command(self.settings, shared=self._is_shared)
        if self.settings.ssh:
            command.environment.update(await agent_environment(self._hub.tmux))
        try:
            process = await LinkProcess.start(command)
        except (OSError, ValueError) as error:
            return explain_not_started(self.settings, error)
        link = Link(host.name, process, host.refuse, self._hub.unread_by_clients)
        failure = None
        try:
            failure = await self._serve(link)
        finally:
            if host.link is link:
                self._unlink(link, failure)
            await link.close()
        return failure

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs one of the link's jobs. The first that raises ends the link."""

        def on_done(task: asyncio.Task[None]) -> None:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, Exception) and not self._first_error.done():
                self._first_error.set_result(error)

        self._tasks.spawn(work).add_done_callback(on_done)

    async def _listen(self, link: Link) -> NoReturn:
        greeting = await link.await_greeting()
        self.was_greeted = True
        if "error" in greeting:
            texts = {name: text for name, text in greeting.items() if isinstance(text, str)}
            raise LinkFailed(explain_greeting(texts))
        self._host.link, self._host.capabilities = link, frozenset()
        self._start(self._open(link))
        await link.listen(lambda message: self._on_message(link, message))

    async def _serve(self, link: Link) -> Failure:
        self._start(self._supervise(link))
        self._start(self._listen(link))
        try:
            error = await self._first_error
        finally:
            await self._tasks.close()
        if not isinstance(error, LinkFailed | LinkEnded | Refused):
            raise error
        if isinstance(error, LinkFailed):
            return error.failure
        if isinstance(error, Refused) and not isinstance(error, NotSent):
            return Failure("other", str(error).removeprefix(f"{self._host.name}: "))
        status, errors_text = await link.process.outcome()
        failure = explain_exit(self._host.name, self.settings, status, errors_text)
        # Once `bridge` has run, a refused key on stderr is one that ssh tried before the right one.
        return _ENDED if self.was_greeted and failure.needs_user else failure

    def _unlink(self, link: Link, failure: Failure | None) -> None:
        """`failure` is None if the hub has closed the link on purpose."""
        host = self._host
        host.link = None
        if host.is_up:
            host.last_heard = link.input.last_heard
            host.backoff.link_was_up(time.monotonic() - host.up_since)
            if failure is _NEW_SETTINGS:
                host.start_afresh()
            elif failure:
                _show(host, failure)
        self._hub.on_unlinked(host)
        host.clients.clear()

    async def _open(self, link: Link) -> None:
        host, hub, asked_at = self._host, self._hub, time.time()
        request = OpenLink(hub=hub.id, host=host.name, events=hub.event_types, timeout=self.settings.timeout)
        try:
            opened = await host.call(request)
        except Refused as refusal:
            if f"has no request {OpenLink.wire_name!r}" in str(refusal):
                raise LinkFailed(_OLD_ENGINE) from None
            raise
        self._is_open = True
        host.clock.compare(asked_at, opened["clock"])
        host.version = one_line(opened["version"], _LONGEST_VERSION)
        host.capabilities = frozenset(opened["capabilities"][:_MOST_CAPABILITIES])
        await hub.prepare(host)
        await host.call(FollowHost())

    def _on_message(self, link: Link, message: Json) -> None:
        if not self._is_open:
            self._host.refuse("an event before the link was open")
            return
        if message.get("confirm") is True:
            link.tell(ConfirmReceipt().to_wire())
        self._hub.on_message(self._host, message)

    async def _supervise(self, link: Link) -> NoReturn:
        """Sends the heartbeats, and raises `LinkFailed` once the host is silent or takes too long to open."""
        host, timeout = self._host, self.settings.timeout
        ticker, heard_at, pinged_at = Ticker(timeout), 0.0, 0.0
        silent = Failure("other", f"it has not answered for {timeout:g} s")
        while True:
            await ticker.tick()
            if self.settings != host.settings:
                raise LinkFailed(_NEW_SETTINGS)
            if link.input.take_sign_of_life() or not self.was_greeted:
                heard_at = ticker.now
            if ticker.has_slept:  # the connection has most likely not survived that
                heard_at = min(heard_at, ticker.now - timeout + _AFTER_SLEEP_SECONDS)
            if self._is_open and (ticker.has_slept or ticker.now - pinged_at >= timeout / 2):
                pinged_at = ticker.now
                self._start(self._ping(link))
            if ticker.now - heard_at >= timeout:
                raise LinkFailed(silent)
            if not host.is_up and ticker.now >= timeout:
                if host.state == "connecting":
                    _show(host, silent)  # the attempt goes on, but nothing waits for it any longer
                if ticker.now >= timeout + (_OPENING_SECONDS if self.was_greeted else START_SECONDS):
                    self.has_hung = not self.was_greeted
                    raise LinkFailed(silent)

    async def _ping(self, link: Link) -> None:
        """Reads the host's clock. The reply need not be in time, since any data shows that the host lives."""
        host, ping, asked_at = self._host, Ping(), time.time()
        with contextlib.suppress(Refused):
            pong = host.read_reply(ping, await link.exchange(ping.to_wire(), is_heartbeat=True))
            host.clock.compare(asked_at, pong["clock"])


async def _has_shared_connection(settings: HostSettings) -> bool:
    """Asks the user's ControlMaster, if there is one. Trying to use a missing one would be a second login."""
    try:
        process = await LinkProcess.start(master_check_command(settings))
    except (OSError, ValueError):
        return False
    try:
        return (await process.outcome(_MASTER_CHECK_SECONDS))[0] == 0
    finally:
        await process.end()


def _show(host: Host, failure: Failure) -> None:
    host.set_state("attention" if failure.needs_user else "down", str(failure))
