"""Wires the parts together, and decides how long the engine lives."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Awaitable, Coroutine, Iterator
from typing import Any

from agentwire_tui.actions.runner import Actions
from agentwire_tui.config.load import Config
from agentwire_tui.engine.audience import Audience, Subscriber
from agentwire_tui.engine.authoring.editing import Editing
from agentwire_tui.engine.authoring.lab_requests import Lab
from agentwire_tui.engine.automating.automation import Automation
from agentwire_tui.engine.automating.portal import Portal
from agentwire_tui.engine.away.part import Away
from agentwire_tui.engine.chat.part import Chat
from agentwire_tui.engine.hits import Hits
from agentwire_tui.engine.panes.captures import Captures
from agentwire_tui.engine.panes.fleet import Fleet
from agentwire_tui.engine.panes.prompt_events import redacted
from agentwire_tui.engine.part import Part
from agentwire_tui.engine.queues.post import Post
from agentwire_tui.engine.queues.relaying import Relaying
from agentwire_tui.engine.requests import Requests
from agentwire_tui.engine.rules import Rules
from agentwire_tui.engine.services import Services
from agentwire_tui.engine.steering.plans import Plans
from agentwire_tui.engine.steering.stream_rules import StreamRules
from agentwire_tui.paths import Places
from agentwire_tui.protocol.descriptors import lack_of_descriptors
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.events import Activity, Bell, Overview, Prompt, Stopping, TriggerSummary
from agentwire_tui.protocol.server import Peer, Server
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import Tmux

LIST_SECONDS = 1.0
PART_SECONDS = 10.0  # to start, or to close
_LISTINGS_PER_BRANCH_CHECK = 3
# Lets a script's next command find the engine still there.
_LINGER_SECONDS = 0.5
_FIRST_CLIENT_SECONDS = 10.0

log = logging.getLogger(__name__)


class Engine:
    def __init__(self, places: Places, config: Config, on_demand: bool, lock: EngineLock) -> None:
        self.places, self._on_demand, self._lock = places, on_demand, lock
        self._loop = asyncio.get_running_loop()
        self._stopping, self._watching, self._list_now = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._leave_timer: asyncio.TimerHandle | None = None
        self._socket_file: os.stat_result | None = None
        audience, tmux, settings = Audience(), Tmux(places.tmux_socket), config.settings
        rules = Rules(config, lambda trigger, message: audience.warn(message, trigger=trigger.name))
        store = Store(
            places.store,
            max_recording_bytes=settings.recording_max_bytes,
            max_hits=settings.max_hits,
            warn=self._warn_from_thread,
        )
        hits = Hits(
            audience, store, Actions(settings, tmux, places.state / "sounds", audience.emit, audience.warn)
        )
        captures = Captures(tmux, audience.warn)
        self.services = Services(
            tmux, rules, audience, store, hits, captures, self._list_now.set, self._call_for_attention
        )
        self.fleet = Fleet(self.services, places, self.publish_overview)
        self.post = Post(self.services, self.fleet, self.review_stay)
        self._relaying = Relaying(self.post, self.fleet)
        self.fleet.wrappers.on_relay = self._relaying.route
        self.lab = Lab(self)
        self.editing = Editing(self)
        self.automation = Automation(self)
        self.send_keys = self.automation.dispatch.send_keys
        self.portal = Portal(self)
        self.stream_rules = StreamRules(self)
        self.plans = Plans(self)
        self.away = Away(self)
        self.chat = Chat(self)
        self.parts: list[Part] = [
            self.lab,
            self.editing,
            self.automation,
            self.portal,
            self.stream_rules,
            self.plans,
            self.away,
            self.chat,
        ]
        self.requests = Requests(self)
        self._server = Server(self.requests.handle, self._on_left, audience.warn)

    async def run(self) -> None:
        self._loop.set_exception_handler(self._on_loop_error)
        try:
            await self.services.hits.load()
            await self.post.load()
            for part in self.parts:
                await self._within_bounds(f"starting {type(part).__name__}", part.start())
            await self._listen()
            if self._on_demand:
                self._leave_after(_FIRST_CLIENT_SECONDS)
            if self._has_work or not self._on_demand:
                self.start_watching()
            self.spawn(self._follow_panes())
            await self._stopping.wait()
        finally:
            await self._shut_down()

    @property
    def _has_work(self) -> bool:
        return self.post.waiting > 0 or any(part.keeps_engine for part in self.parts)

    @property
    def is_watching(self) -> bool:
        return self._watching.is_set()

    def start_watching(self) -> None:
        """An engine started on demand waits for its client, which then misses nothing."""
        self._watching.set()

    def stop(self) -> None:
        self._stopping.set()

    def overview(self) -> Overview:
        config, mutes = self.services.rules.config, self.services.hits.mutes
        triggers = [
            TriggerSummary(
                name=trigger.name,
                pattern=trigger.pattern,
                mode="persistent" if trigger.persistent else "transient",
                actions=[action.kind for action in trigger.actions],
                enabled=trigger.enabled,
                muted=("trigger", trigger.name) in mutes,
            )
            for trigger in config.all_triggers
        ]
        return Overview(
            type="overview",
            time=time.time(),
            tmux_running=self.fleet.listing.server is not None,
            tmux_socket=str(self.places.tmux_socket),
            tmux_server=self.fleet.listing.server,
            config=str(self.places.config),
            auto_popup=config.settings.auto_popup,
            stays=not self._on_demand or self._has_work or len(self.services.audience.subscribers) > 1,
            triggers=triggers,
            aliases=dict(config.settings.shorthand.aliases),
            variables=self.automation.variables,
        )

    def publish_overview(self) -> None:
        if self.services.audience.dashboards:
            self.services.audience.emit(self.overview())

    async def _follow_panes(self) -> None:
        await self._watching.wait()
        listings = 0
        while True:
            self._list_now.clear()
            with self.guarded("following the panes"):
                await self._keep_runtime_folder()
                await self.fleet.refresh(glance=True)
                self.post.panes_known.set()
                self.spawn(self.post.tidy())
                if (listings := listings + 1) % _LISTINGS_PER_BRANCH_CHECK == 0:
                    self.spawn(self.fleet.read_branches())
                self._publish_activity()
                for message in self.services.rules.new_profile_timeouts():
                    self.services.audience.warn(message, standing=True)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LIST_SECONDS):
                    await self._list_now.wait()

    async def _keep_runtime_folder(self) -> None:
        """Listens again if something has removed the socket, as a cleaner of temporary files may."""
        if self._stopping.is_set() or self._socket_is_ours():
            return
        try:
            if not self._lock.take_runtime_folder():
                log.warning("another engine has taken this tmux server over, so this one leaves")
                self.stop()
                return
            self.places.create()
        except OSError as error:
            self.services.audience.warn(f"new commands cannot reach the engine: {error}")
            return
        self.fleet.close_nameless_taps()
        await self._listen()

    async def _listen(self) -> None:
        await self._server.listen(self.places.socket)
        self._socket_file = self.places.socket.stat()

    def _socket_is_ours(self) -> bool:
        try:
            return bool(self._socket_file and os.path.samestat(self._socket_file, self.places.socket.stat()))
        except OSError:
            return False

    def _publish_activity(self) -> None:
        printed = {pane.id: pane.take_printed() for pane in self.fleet.panes.values() if pane.printed}
        if printed:
            self.services.audience.emit(Activity(type="activity", time=time.time(), panes=printed))

    def _call_for_attention(self, prompt: Prompt) -> None:
        if self.services.audience.dashboards:
            self.spawn(self._ring_if_out_of_sight(redacted(prompt)))

    async def _ring_if_out_of_sight(self, prompt: Prompt) -> None:
        await self.fleet.refresh()
        if not any(map(self._is_in_sight, self.services.audience.dashboards)):
            self.services.audience.emit(Bell(type="bell", time=time.time()))
            self.services.hits.actions.notify_outside(f"{prompt['label']} needs you", prompt["question"])

    def _is_in_sight(self, dashboard: Subscriber) -> bool:
        listed = self.fleet.listing.panes.get(dashboard.pane or "")
        # In tmux it also loses the focus to the pane beside it, where it is still in sight.
        return (listed.visible and (dashboard.focused or not listed.in_use)) if listed else dashboard.focused

    def _on_left(self, peer: Peer) -> None:
        self.lab.client_left(peer)
        self.post.hold_for_edit(peer, None)
        if self.services.audience.subscribers.pop(peer, None):
            self._list_now.set()
            self.publish_overview()
        if self._on_demand and self._watching.is_set():
            self._leave_after(_LINGER_SECONDS)

    def review_stay(self) -> None:
        if self._has_work:
            self.start_watching()
        self.publish_overview()
        if self._on_demand:
            self._leave_after(_LINGER_SECONDS)

    def _leave_after(self, seconds: float) -> None:
        if self._leave_timer:
            self._leave_timer.cancel()
        self._leave_timer = self._loop.call_later(seconds, self._leave_if_alone)

    def _leave_if_alone(self) -> None:
        if self._has_work or self._server.peers:
            self._leave_after(_FIRST_CLIENT_SECONDS)
        else:
            self._server.stop_listening()
            self.stop()

    def _warn_from_thread(self, message: str) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._on_store_trouble, message, not self._watching.is_set())

    def _on_store_trouble(self, message: str, standing: bool) -> None:
        self.services.audience.warn(message, standing=standing)
        # A damaged store has been replaced by an empty one, which must learn what only memory holds now.
        self.services.hits.save_mutes_again()
        self.post.ledger.save_all_again()
        self.spawn(self.post.typing.save_again())

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Without descriptors, asyncio would log a hundred tracebacks a second until it can accept again."""
        if "socket" in context and isinstance(error := context.get("exception"), OSError):
            self.services.audience.warn(f"a new client has to wait: {error.strerror}")
        elif cause := lack_of_descriptors(context.get("exception")):
            self.services.audience.warn(cause)
        else:
            loop.default_exception_handler(context)

    @contextlib.contextmanager
    def guarded(self, doing: str) -> Iterator[None]:
        """A fault is logged and told, and what follows still runs."""
        try:
            yield
        except Exception as error:
            if not (message := lack_of_descriptors(error)):
                log.exception("%s failed", doing)
                message = f"the engine met a fault in {doing} and carries on; see {self.places.log}"
            self.services.audience.warn(message, standing=not self._watching.is_set())

    async def _within_bounds(self, doing: str, work: Awaitable[None]) -> None:
        with self.guarded(doing):
            await asyncio.wait_for(work, PART_SECONDS)

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _shut_down(self) -> None:
        self.stop()
        if self._socket_is_ours():
            self.places.socket.unlink(missing_ok=True)
        self._server.stop_listening()
        for part in self.parts:
            await self._within_bounds(f"closing {type(part).__name__}", part.close())
        for closing in (self._relaying, self.post, self.send_keys, self.fleet):
            with self.guarded(f"closing {type(closing).__name__}"):
                await closing.close()
        for task in self._tasks:
            task.cancel()
        await self.services.captures.close()
        await self.services.hits.actions.close()
        self.services.store.close()
        self.services.audience.emit(Stopping(type="stopping", time=time.time()))
        await self._server.close()
