"""Serves a WebSocket for each room, and two HTTP routes. It is slow to import."""

import asyncio
import contextlib
import json
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Protocol

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.config.portal import PortalSettings
from agentwire_tui.features.portal.access import has_token, why_forbidden
from agentwire_tui.protocol.wire import Json, encode

MOST_CLIENTS = 64
MOST_UNSENT_BYTES = 8 << 20
LONGEST_REQUEST = 64 << 10
_HEARTBEAT_SECONDS = 30.0
_CLOSE_SECONDS = 1.0

# aiohttp's own messages quote a request's first line, and with it the token.
_SILENT = logging.Logger("portal", logging.CRITICAL + 1)
log = logging.getLogger(__name__)


class PortalClient:
    """One WebSocket. Sending to it never waits, and a client that lets too much pile up is cut off."""

    def __init__(self, socket: web.WebSocketResponse, request: web.Request) -> None:
        self.socket, self._request = socket, request
        self.fell_behind = False
        self._unsent: deque[bytes] = deque()
        self._unsent_bytes = 0
        self._writing: asyncio.Task[None] | None = None

    def send(self, message: Json) -> None:
        if self.fell_behind:
            return
        self._unsent.append(encode(message).rstrip())
        self._unsent_bytes += len(self._unsent[-1])
        if self._unsent_bytes > MOST_UNSENT_BYTES:
            self.fell_behind = True
            self.cut_off()
        elif self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write())

    def cut_off(self) -> None:
        self._unsent.clear()
        if transport := self._request.transport:
            transport.abort()

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                if self._writing:
                    await self._writing
                await self.socket.close(code=WSCloseCode.GOING_AWAY)
        self.cut_off()

    async def _write(self) -> None:
        with contextlib.suppress(ConnectionError):
            while self._unsent:
                data = self._unsent.popleft()
                await self.socket.send_frame(data, WSMsgType.TEXT)
                self._unsent_bytes -= len(data)


class Rooms(Protocol):
    """What the server needs of the engine."""

    async def join(self, room: str, client: PortalClient) -> None: ...
    def on_client_message(self, room: str, client: PortalClient, kind: object) -> None: ...
    def leave(self, room: str, client: PortalClient) -> None: ...
    async def say(self, room: str, body: Json) -> None: ...
    async def answer(self, room: str, body: Json) -> None: ...


class PortalServer:
    """Checks each request's Host, Origin and token, and hands it to the rooms."""

    def __init__(self, settings: PortalSettings, token: str, rooms: Rooms) -> None:
        self._settings, self._token, self._rooms = settings, token, rooms
        self._clients: set[PortalClient] = set()
        app = web.Application(middlewares=[self._guard], client_max_size=LONGEST_REQUEST)
        app.router.add_get("/ws/{room:.+}", self._socket, allow_head=False)
        app.router.add_post("/api/say/{room:.+}", _route(rooms.say))
        app.router.add_post("/api/answer/{room:.+}", _route(rooms.answer))
        self._runner = web.AppRunner(
            app, access_log=None, logger=_SILENT, shutdown_timeout=_CLOSE_SECONDS, auto_decompress=False
        )

    async def listen(self) -> None:
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, self._settings.host, self._settings.port).start()
        except OSError:
            await self._runner.cleanup()
            raise

    async def close(self) -> None:
        await asyncio.gather(*(client.close() for client in self._clients))
        await self._runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if cause := why_forbidden(self._settings, request.headers):
            return _error(403, cause)
        response = await self._respond(request, handler)
        if "Origin" in request.headers and not response.prepared:
            response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
            response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        return response

    async def _respond(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method == "OPTIONS":  # a browser asks first, and with no token
            return web.Response(status=204)
        if not has_token(self._token, request.headers, request.query):
            response = _error(401, "the token is missing or wrong")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        try:
            return await handler(request)
        except web.HTTPException as error:
            return _error(error.status, error.reason.lower())
        except ConnectionError:
            raise
        except Exception:
            log.exception("a request to the portal failed")
            return _error(500, "the engine met a fault; `agentwire-tui doctor` names its log")

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        if len(self._clients) >= MOST_CLIENTS:
            return _error(503, f"{MOST_CLIENTS} clients are connected already")
        socket = web.WebSocketResponse(
            heartbeat=_HEARTBEAT_SECONDS, max_msg_size=LONGEST_REQUEST, compress=False
        )
        room, client = request.match_info["room"], PortalClient(socket, request)
        await socket.prepare(request)
        self._clients.add(client)
        try:
            await self._rooms.join(room, client)
            async for received in socket:
                if received.type is WSMsgType.TEXT and (message := _json_object(received.data)):
                    self._rooms.on_client_message(room, client, message.get("type"))
        finally:
            self._clients.discard(client)
            self._rooms.leave(room, client)
        return socket


def _route(act: Callable[[str, Json], Awaitable[None]]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        if (body := _json_object(await request.read())) is None:
            return _error(400, "the body must be a JSON object")
        try:
            await act(request.match_info["room"], body)
        except OutcomeUnknown as error:
            return _error(504, str(error))
        except Refused as error:
            return _error(400, str(error))
        return web.json_response({"success": True})

    return handle


def _json_object(data: str | bytes) -> Json | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
