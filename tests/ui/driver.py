"""Uses a running dashboard as a person would: by its keys and by what is on the screen."""

import html
import re
from collections import defaultdict
from contextlib import asynccontextmanager

from textual import events

from agentwire_tui.ui.app import AgentWireApp
from tests.ui.scripted import NOW, READY, ScriptedEngine, overview, until

_TEXT = re.compile(r'<text [^>]*?x="([\d.]+)"[^>]*?-line-(\d+)\)">(.*?)</text>', re.DOTALL)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self.engine = self.app.services.engine

    @property
    def rows(self):
        rows = defaultdict(str)
        for x, row, text in _TEXT.findall(self.app.export_screenshot()):
            text = html.unescape(text).replace("\xa0", " ").strip("\n")
            rows[int(row)] = rows[int(row)].ljust(round(float(x) / 12.2)) + text if text else rows[int(row)]
        return [rows[index] for index in range(self.app.size.height)]

    @property
    def screen(self):
        return "\n".join(self.rows)

    @property
    def popup(self):
        return self.app.popups.popup

    async def until(self, condition):
        return await until(condition, lambda: self.screen)

    async def sees(self, *texts):
        await self.until(lambda: (screen := self.screen) and all(text in screen for text in texts))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen)

    async def asked(self, name, times=1):
        await self.until(lambda: len(self.engine.asked(name)) >= times)
        return self.engine.asked(name)

    async def popup_ready(self, text=""):
        def ready():
            return self.popup and self.popup.is_mounted and not self.popup.guard.seconds_left

        await self.until(lambda: ready() and text in self.popup.entry.prompt["question"] and ready())
        await self.sees_no("One moment")

    async def settle(self):
        self.app.flush()
        await self.pilot.pause()

    def burst(self, *keys):
        """All at once, as from a fast typist over a slow connection."""
        for key in keys:
            self.app.post_message(events.Key(key, {"slash": "/"}.get(key, key if len(key) == 1 else None)))

    def type(self, text):
        self.burst(*text)

    async def click(self, text, times=1):
        await self.sees(text)
        y, row = [(y, row) for y, row in enumerate(self.rows) if text in row][-1]
        await self.pilot.click(offset=(row.index(text), y), times=times)


@asynccontextmanager
async def running(app, size=(120, 40)):
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: app.board.connected)
        await driver.settle()
        yield driver


def dashboard(*events, history=(), size=(120, 40), **settings):
    engine = ScriptedEngine([overview(**settings), *events, READY], history)
    return running(AgentWireApp(engine, lambda: NOW), size)
