"""Gives every host this engine's typing mode, and lists what triggers have typed there."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.queues.typing_gate import MOST_KEYSTROKES
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.identity import engine_id, hub_name, server_key
from agentwire_tui.protocol.automation import (
    Keystroke,
    KeystrokesReply,
    ListKeystrokes,
    SetTyping,
    TypingMode,
    TypingReply,
)
from agentwire_tui.protocol.link_triggers import HoldTyping
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.store.stored_log import StoredLog

_PATIENCE_SECONDS = 3.0  # for a host, before a request is answered without it
_TOLD_KEY = "typing.hosts"


class PauseSender(Feature):
    """Every engine does this, whether it leads or not: a pause in any dashboard must reach the hosts."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts, self._gate = hosts, context.delivery.typing
        self._told: dict[str, TypingMode] = {}  # by host, unless it is `on`; stored
        self._there: dict[Host, TypingMode] = {}  # the mode that each has answered with
        self._mode: TypingMode = "on"
        self._was_asked = False
        self._telling: set[asyncio.Task[None]] = set()
        hosts.preparations.insert(0, self._tell)
        hosts.farewells.insert(0, self._release)
        hosts.removed.subscribe(self._on_removed)
        self._gate.mode_changed.subscribe(self._follow_mode)

    @property
    def keeps_engine(self) -> bool:
        """An engine that was started only to pause typing stays until the pause has reached every host."""
        return self._was_asked and self._mode != "on" and bool(self._gate.unreached)

    def holds_back(self, host: Host) -> bool:
        return host.name in self._told and self._gate.own_mode != "on"

    def add_requests(self, router: Router) -> None:
        router.wrap(SetTyping, self._set_typing)
        router.wrap(ListKeystrokes, self._list_keystrokes)

    async def start(self) -> None:
        self._mode = self._gate.own_mode
        if self.config.settings.hosts:
            stored = await StoredLog(self.context.store).kept(_TOLD_KEY)
            self._told = stored or {}
            self._note_unreached()

    def config_changed(self, before: Config) -> None:
        self._follow_mode()
        self._note_unreached()

    def _on_removed(self, host: Host) -> None:
        self._there.pop(host, None)
        self._note_unreached()

    def _follow_mode(self) -> None:
        if self._gate.own_mode != self._mode:
            self._mode = self._gate.own_mode
            self._tell_all()

    def _tell_all(self) -> None:
        for host in self._hosts:
            if host.link and host.capabilities:
                self._telling.add(task := self.context.tasks.spawn(self._try_to_tell(host)))
                task.add_done_callback(self._telling.discard)
        self._note_unreached()

    async def _try_to_tell(self, host: Host) -> None:
        with contextlib.suppress(Refused):  # it stays unreached until its next link
            await self._tell(host)

    async def _tell(self, host: Host, mode: TypingMode | None = None) -> None:
        mode = mode or self._gate.own_mode
        if mode == "on" and HoldTyping.wire_name not in host.capabilities:
            return  # its lack is worth a warning only when there is a pause to miss
        engine = engine_id(self.context)
        self._there[host] = (await host.call(HoldTyping(engine=engine, name=hub_name(), mode=mode)))["mode"]
        if mode != self._told.get(host.name, "on"):
            self._told = {name: m for name, m in (self._told | {host.name: mode}).items() if m != "on"}
            self.context.store.keep_soon(_TOLD_KEY, self._told or None)
        self._note_unreached()

    async def _release(self, host: Host) -> None:
        """Takes the pause off a host that has left the config, as nothing here could end it later."""
        wanted = map(server_key, self.config.settings.hosts.values())
        if host.is_removed and host.name in self._told and server_key(host.settings) not in wanted:
            await self._tell(host, "on")

    def _note_unreached(self) -> None:
        mode = self._gate.own_mode
        unreached = [name for name in self._hosts.by_name if self._told.get(name, "on") != mode]
        if unreached != self._gate.unreached:
            self._gate.unreached = unreached
            self.context.events.emit(self._gate.event())
            if self._was_asked:
                self.context.lifetime.recheck_idle_exit()

    async def _set_typing(
        self, request: SetTyping, peer: Peer, near: Callable[[SetTyping], Awaitable[TypingReply]]
    ) -> TypingReply:
        reply = await near(request)
        if not self._hosts.by_name:
            return reply
        if request.mode is not None:
            self._mode, self._was_asked = self._gate.own_mode, True
            self._tell_all()
            self.context.lifetime.recheck_idle_exit()
            await self._hosts.wait_until_tried(peer, _PATIENCE_SECONDS)
            if self._telling:
                await asyncio.wait(self._telling, timeout=_PATIENCE_SECONDS)
            reply["mode"] = self._gate.mode
            off = [host.name for host in self._hosts if host.is_up and self._there.get(host, "on") != "on"]
            if reply["mode"] == "on" and (off := [name for name in off if name not in self._gate.unreached]):
                reply["off_on_hosts"] = off
        if self._gate.unreached:
            reply["unreached"] = self._gate.unreached
        return reply

    async def _list_keystrokes(
        self,
        request: ListKeystrokes,
        peer: Peer,
        near: Callable[[ListKeystrokes], Awaitable[KeystrokesReply]],
    ) -> KeystrokesReply:
        if not self._hosts.by_name:
            return await near(request)
        await self._hosts.wait_until_tried(peer, _PATIENCE_SECONDS)
        theirs = await asyncio.gather(*(self._keystrokes_on(host, request) for host in self._hosts))
        keystrokes = [*(await near(request))["keystrokes"], *(each for found in theirs for each in found)]
        keystrokes.sort(key=lambda keystroke: keystroke["time"])
        limit = min(request.limit, MOST_KEYSTROKES)
        return {"keystrokes": keystrokes[-limit:] if limit > 0 else []}

    async def _keystrokes_on(self, host: Host, request: ListKeystrokes) -> list[Keystroke]:
        with contextlib.suppress(Refused, TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return (await host.forward(request))["keystrokes"]
        return []
