"""aiohttp's WebSocket client, on a thread of its own."""

import asyncio
import contextlib
import json
import socket
import threading
import urllib.error
import urllib.request
from concurrent.futures import Future

import aiohttp

from tests.support.waiting import wait_for

TOKEN = "a-token-that-only-tests-use"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def post(port, path, body, headers=BEARER, method="POST"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, headers, method=method)
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, json.loads(response.read() or "null"), response.headers


class Listener:
    """Raises `aiohttp.WSServerHandshakeError` if it is turned away. It ends with the engine."""

    def __init__(self, port, room, headers=BEARER):
        self.messages, self.closed = [], False
        connected = Future()
        work = self._run(f"http://127.0.0.1:{port}/ws/{room}", headers, connected)
        threading.Thread(target=asyncio.run, args=(work,), daemon=True).start()
        self._loop, self._socket = connected.result(30)
        self.wait("output")

    def of(self, type):
        return [message for message in list(self.messages) if message["type"] == type]

    def wait(self, type, count=1):
        wait_for(lambda: len(self.of(type)) >= count, 30, lambda: str(self.messages)[-3000:])
        return self.of(type)[count - 1]

    def send(self, text):
        asyncio.run_coroutine_threadsafe(self._socket.send_str(text), self._loop).result(30)

    async def _run(self, url, headers, connected):
        async with aiohttp.ClientSession() as session:
            try:
                socket = await session.ws_connect(url, headers=headers)
            except aiohttp.ClientError as error:
                connected.set_exception(error)
                return
            connected.set_result((asyncio.get_running_loop(), socket))
            with contextlib.suppress(aiohttp.ClientError):
                async for message in socket:
                    if message.type is aiohttp.WSMsgType.TEXT:
                        self.messages.append(message.json())
            self.closed = True
