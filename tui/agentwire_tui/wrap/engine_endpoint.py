"""Serves the engine on a socket in the runtime folder, where any engine that starts finds it."""

import base64
import contextlib
import logging
import math
import secrets
import time
from dataclasses import asdict

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.delivery.screen_check import ExpectedScreen, NotTyped, ScreenChanged
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import MOST_UNREAD, Peer, Server
from agentwire_tui.protocol.wire import Json
from agentwire_tui.protocol.wrapped import (
    RELAY_PREFIX,
    DescribeWrapper,
    DescriptionReply,
    GetLastKey,
    GetWrapperModes,
    GetWrapperScreen,
    LastKeyReply,
    LockTyping,
    ModesReply,
    PasteText,
    PressKey,
    ScreenReply,
    TypedReply,
    UnlockTyping,
    WatchWrapper,
    WrapperDescription,
    screen_to_json,
)
from agentwire_tui.wrap.console import Console
from agentwire_tui.wrap.output_follower import KEPT_HISTORY_ROWS, OutputFollower
from agentwire_tui.wrap.relay_syntax import recipient
from agentwire_tui.wrap.terminal import PtyTerminal

# Between two messages from a person. Two agents that answer each other run out of these.
MOST_ROUTED = 10
_TURN_WAIT_SECONDS = 2.0
# An engine that hangs in its turn must not hold up the socket's queue for ever.
_LONGEST_IDLE_TURN_SECONDS = 30.0
_MOST_UNREAD_OUTPUT = (32 << 20) * 4 // 3  # as base64

log = logging.getLogger(__name__)


class EngineEndpoint:
    """Gives the engine the wrapped program's output and screen, and types for it."""

    def __init__(
        self, paths: EnginePaths, name: str, console: Console, terminal: PtyTerminal, follower: OutputFollower
    ) -> None:
        self._paths, self._name, self._console = paths, name, console
        self._terminal, self._follower = terminal, follower
        self._path = paths.runtime / f"w{secrets.token_hex(3)}.sock"
        self._server = Server(self._handle, self._on_left, log.warning)
        self._watchers: dict[Peer, bool] = {}  # with whether output is being skipped for it
        self._described: WrapperDescription | None = None
        self._last_request_at = 0.0
        self._routed = self._user_lines = 0
        self._has_warned = False
        self._router = router = Router(
            unknown=lambda name: f"this wrapper has no request {name!r}; restart it"
        )
        router.add(DescribeWrapper, self._describe)
        router.add_with_peer(WatchWrapper, self._watch)
        router.add(GetWrapperScreen, self._get_screen)
        router.add(GetWrapperModes, self._get_modes)
        router.add(GetLastKey, self._get_last_key)
        router.add_with_peer(LockTyping, self._lock_typing)
        router.add_with_peer(UnlockTyping, self._unlock_typing)
        router.add_with_peer(PressKey, self._type)
        router.add_with_peer(PasteText, self._type)
        follower.output_read.subscribe(self._pass_output)

    async def maintain(self) -> None:
        """Frees a lock that an engine has left, and listens again if a cleaner of temporary files took the
        socket.
        """
        if isinstance(peer := self._terminal.lock_owner, Peer) and (
            time.monotonic() - self._last_request_at > _LONGEST_IDLE_TURN_SECONDS
        ):
            self._terminal.unlock_typing(peer)
        self.describe()
        try:
            if not self._path.exists():
                self._paths.create_runtime()
                await self._server.listen(self._path)
        except OSError as error:
            if not self._has_warned:
                log.warning("the dashboard cannot find this agent: %s", error)
            self._has_warned = True

    def describe(self) -> None:
        """Sends the description if it has changed, and at once, as the wrapper may be about to stop."""
        if self._server.peers and (description := self._description()) != self._described:
            self._described = description
            for peer in self._server.peers:
                peer.send({"type": "described", "description": description})
                peer.flush()

    def route(self, command: Json) -> None:
        """Asks the engine to queue a `->relay:` message for another agent, unless that looks like a loop."""
        if command.get("kind") != "message":
            return
        if self._user_lines != self._terminal.agent_input.user_lines:
            self._routed, self._user_lines = 0, self._terminal.agent_input.user_lines
        to, peer = recipient(command), next(iter(self._server.peers), None)
        if peer is None:
            log.error("the message to %s was not routed, as no engine runs (agentwire-tui start)", to)
        elif self._routed >= MOST_ROUTED:
            problem = (
                f"has sent {MOST_ROUTED} messages with no word from you, which may be a loop; "
                f"the one to {to} was not routed. Write to it to let it go on"
            )
            peer.send({"type": "problem", "message": problem})
        else:
            self._routed += 1
            peer.send({"type": "relay", "to": to, "body": command["body"]})

    async def close(self) -> None:
        self._server.stop_listening()
        with contextlib.suppress(OSError):
            self._path.unlink()
        await self._server.close()

    def _description(self) -> WrapperDescription:
        width, height = self._follower.size
        return WrapperDescription(
            name=self._name,
            command=self._terminal.child.command,
            folder=self._terminal.child.folder,
            width=width,
            height=height,
            device=self._console.device,
            pane=own_pane(self._paths),
            suspended=self._terminal.suspended,
            child_device=self._terminal.child.device,
            child_pid=self._terminal.child.pid,
        )

    def _pass_output(self, data: memoryview, after_gap: bool) -> None:
        """Sends output to each engine that keeps up. A gap is told at its start too, as no output may follow
        it.
        """
        for peer, was_skipping in self._watchers.items():
            skipping = self._watchers[peer] = peer.unread > _MOST_UNREAD_OUTPUT // (2 if was_skipping else 1)
            if not (skipping and was_skipping):
                encoded = "" if skipping else base64.b64encode(data).decode()
                peer.send(
                    {"type": "output", "data": encoded, "after_gap": after_gap or skipping or was_skipping}
                )

    def _on_left(self, peer: Peer) -> None:
        self._watchers.pop(peer, None)
        self._terminal.unlock_typing(peer)

    async def _handle(self, peer: Peer, request: Json) -> Json:
        self._last_request_at = time.monotonic()
        try:
            return await self._router.handle(peer, request)
        except NotTyped as refusal:
            raise Refused(str(refusal)) from None

    async def _describe(self, request: DescribeWrapper) -> DescriptionReply:
        return {"description": self._description()}

    async def _watch(self, request: WatchWrapper, peer: Peer) -> None:
        # An event, so that the engine has it before the output that follows it.
        screen = self._follower.current_screen(KEPT_HISTORY_ROWS)
        peer.send({"type": "first_look", "screen": screen_to_json(screen)})
        self._watchers[peer] = False
        peer.most_unread = MOST_UNREAD + _MOST_UNREAD_OUTPUT

    async def _get_last_key(self, request: GetLastKey) -> LastKeyReply:
        seconds = time.monotonic() - self._terminal.agent_input.user_typed_at
        return {"seconds_ago": seconds if math.isfinite(seconds) else None}

    async def _get_screen(self, request: GetWrapperScreen) -> ScreenReply:
        return {"screen": screen_to_json(self._follower.current_screen(request.history))}

    async def _get_modes(self, request: GetWrapperModes) -> ModesReply:
        return {"modes": asdict(await self._terminal.modes())}

    async def _lock_typing(self, request: LockTyping, peer: Peer) -> None:
        await self._terminal.lock_typing(peer, _TURN_WAIT_SECONDS)

    async def _unlock_typing(self, request: UnlockTyping, peer: Peer) -> None:
        self._terminal.unlock_typing(peer)

    async def _type(self, request: PressKey | PasteText, peer: Peer) -> TypedReply:
        if self._terminal.lock_owner is not peer or time.time() > request.expires:
            raise NotTyped("the engine's turn to type is over")
        if request.expected:
            self._terminal.expect(ExpectedScreen(**request.expected))
        try:
            if isinstance(request, PressKey):
                await self._terminal.press(request.key)
            else:
                await self._terminal.paste(request.text, request.secret)
                if not request.text.startswith(RELAY_PREFIX):
                    self._routed = 0
        except ScreenChanged:
            return {"screen_changed": True}
        return {}
