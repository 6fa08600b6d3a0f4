"""Keeps a Socket Mode connection to Slack open, and acknowledges what arrives on it at once."""

import asyncio
import contextlib
from collections.abc import Callable

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from agentwire_tui.features.chat.channels.client import ChannelContended, ChannelUnavailable
from agentwire_tui.protocol.wire import Json

_CONNECT_SECONDS = 15
_PING_SECONDS = 10
_CLOSE_SECONDS = 0.5
# Slack announces the end of a connection about 10 s before, and may use it until then.
_HAND_OVER_SECONDS = 15
_SHORTEST_CONNECTION_SECONDS = 1
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 2, 300


class _Socket(SocketModeClient):
    """One connection, with its frames in order. The SDK would reconnect with no backoff, and not tell."""

    def __init__(self, app_token: str, web: AsyncWebClient) -> None:
        self.frames: asyncio.Queue[Json] = asyncio.Queue()
        super().__init__(app_token, web_client=web, ping_interval=_PING_SECONDS)

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        self.frames.put_nowait(message)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        await self.enqueue_message('{"type": "closed"}')  # behind the frames that are still being parsed


class SocketModeListener:
    """Holds one connection at a time, and opens the next before Slack ends it."""

    def __init__(self, app_token: str, web: AsyncWebClient, on_frame: Callable[[Json], None]) -> None:
        """`on_frame` gets each envelope, and the `hello` of each new connection before its envelopes."""
        self._app_token, self._web, self._on_frame = app_token, web, on_frame
        self._ending: set[asyncio.Task[None]] = set()
        self._broken = 0  # connections of ours that broke, which Slack may go on counting
        self._retry_seconds = _FIRST_RETRY_SECONDS

    async def run(self) -> None:
        """Listens until it is cancelled, or until no connection can be had."""
        loop, replaced = asyncio.get_running_loop(), 0
        try:
            while True:
                socket, began = await self._open(replaced), loop.time()
                try:
                    if not await self._read(socket):
                        self._broken += 1
                        raise ChannelUnavailable("the connection to Slack was lost")
                except BaseException:
                    await _close(socket)
                    raise
                self._ending.add(task := asyncio.create_task(self._read_to_the_end(socket)))
                task.add_done_callback(self._ending.discard)
                replaced = len(self._ending)
                await asyncio.sleep(began + _SHORTEST_CONNECTION_SECONDS - loop.time())
        finally:
            for task in self._ending:
                task.cancel()
            await asyncio.gather(*self._ending, return_exceptions=True)

    async def _open(self, replaced: int) -> _Socket:
        """Opens a connection and reads its `hello`. `replaced` is how many of our own may still be open."""
        url = (await self._web.apps_connections_open(app_token=self._app_token))["url"]
        socket = _Socket(self._app_token, self._web)
        try:
            socket.wss_uri = url
            async with asyncio.timeout(_CONNECT_SECONDS):
                await socket.connect()  # type: ignore[no-untyped-call]
                first = await socket.frames.get()
            if first.get("type") != "hello":
                raise ChannelUnavailable(
                    f"Slack ended the connection at once ({first.get('reason', 'no reason')})"
                )
            self._refuse_other_listeners(first.get("num_connections", 1) - 1 - replaced)
        except BaseException:
            await _close(socket)
            raise
        self._on_frame(first)
        return socket

    def _refuse_other_listeners(self, others: int) -> None:
        """Raises `ChannelContended` if another program is connected to the app.

        Slack gives each press to one connection, so two listeners would each lose half of theirs.
        """
        self._broken = max(0, min(self._broken, others))
        if others <= self._broken:
            self._retry_seconds = _FIRST_RETRY_SECONDS
            return
        seconds, self._retry_seconds = (
            self._retry_seconds,
            min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS),
        )
        raise ChannelContended(
            "another program is connected to this Slack app, so replies are not read here", seconds
        )

    async def _read(self, socket: _Socket) -> bool:
        """Reads frames. Returns True when Slack asks for a new connection, and False when this one has
        closed.
        """
        while (frame := await socket.frames.get()).get("type") not in ("disconnect", "closed"):
            if "envelope_id" in frame:
                self._on_frame(frame)
                # Slack waits for 3 s only, which a slow disk or a long catch-up could take.
                with contextlib.suppress(OSError, aiohttp.ClientError):  # then `closed` follows
                    await socket.send_socket_mode_response({"envelope_id": frame["envelope_id"]})
        return bool(frame["type"] == "disconnect")

    async def _read_to_the_end(self, socket: _Socket) -> None:
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_HAND_OVER_SECONDS):
                    while await self._read(socket):
                        pass
        finally:
            await _close(socket)


async def _close(socket: _Socket) -> None:
    """Closes the connection, without waiting long: a dead server never answers the closing frame."""
    with contextlib.suppress(OSError, aiohttp.ClientError):
        async with asyncio.timeout(_CLOSE_SECONDS):
            await socket.disconnect()  # type: ignore[no-untyped-call]
    await socket.close()  # type: ignore[no-untyped-call]
