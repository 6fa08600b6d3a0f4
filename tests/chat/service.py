"""What the stand-ins for Telegram and Slack share: a loopback server, and the chat as its user sees it."""

import asyncio
import itertools
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.waiting import wait_for


@dataclass(eq=False)
class Message:
    id: str
    to: str
    text: str = ""
    code: list = field(default_factory=list)  # the monospace blocks in it
    bold: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)  # label to data
    fields: dict = field(default_factory=dict)  # as they were sent
    edits: int = 0
    deleted: bool = False
    time: float = field(default_factory=time.time)

    def data(self, label):
        (data,) = [data for shown, data in self.buttons.items() if label in shown]
        return data


class Service:
    def __init__(self):
        self.messages, self.calls, self.broken_limits = [], [], []
        self.hangs = False
        self.withholds_receipt = False  # it takes a message, and does not say so
        self.port = 0
        self._faults, self._last_post, self._numbers = {}, {}, itertools.count(1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.start()

    def start(self):
        self._run(self._start())

    def stop(self):
        self._run(self._stop())

    def close(self):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def fail_next(self, method, *responses):
        self._faults.setdefault(method, []).extend(responses)

    def times_of(self, method):
        return [at for name, at in list(self.calls) if name == method]

    def having(self, words, to=None):
        return [m for m in list(self.messages) if words in m.text and m.to == (to or self.user)]

    def wait(self, words, count=1, to=None, timeout=30):
        """Returns the message that makes it `count`."""
        wait_for(lambda: len(self.having(words, to)) >= count, timeout, self.describe)
        return self.having(words, to)[count - 1]

    def until(self, condition, timeout=30):
        return wait_for(condition, timeout, self.describe)

    def describe(self):
        shown = [f"{m.to}: {m.text[:300]!r} {list(m.buttons)}" for m in self.messages[-12:]]
        return "\n".join([*shown, *self.broken_limits, " ".join(name for name, _ in self.calls[-12:])])

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _start(self):
        app = web.Application()
        app.add_routes(self._routes())
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def _stop(self):
        if self._runner.server:
            await self._runner.cleanup()

    async def _fault(self, method):
        self.calls.append((method, time.monotonic()))
        while self.hangs:
            await asyncio.sleep(0.05)
        return self._faults[method].pop(0) if self._faults.get(method) else None

    async def _receipt(self):
        while self.withholds_receipt:
            await asyncio.sleep(0.05)

    def _is_too_soon(self, chat):
        """Both services take about one message a second in a chat. A new engine cannot know of the last."""
        times = self._last_post[chat] = [*self._last_post.get(chat, [])[-2:], time.monotonic()]
        if is_too_soon := len(times) == 3 and times[2] - times[0] < 1:
            self.broken_limits.append(f"too many messages a second to {chat}")
        return is_too_soon

    def _find(self, to, id):
        return next((m for m in self.messages if (m.to, m.id) == (to, id) and not m.deleted), None)
