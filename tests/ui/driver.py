"""Uses a running dashboard as a person would: by its keys and by what is on the screen."""

from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events

from agentwire_tui.ui.app import AgentWireApp
from tests.ui.scripted import NOW, READY, ScriptedEngine, overview, until


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self.engine = self.app.services.engine

    @property
    def rows(self):
        """What `export_screenshot` would draw, without an SVG. Textual has no public call for that."""
        drawn = self.app.screen._compositor.render_update(
            full=True, screen_stack=self.app._background_screens
        )
        return ["".join(strip.text for strip in row).replace("\xa0", " ") for row in drawn.strips]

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
        await self.pilot.click(offset=(cell_len(row[: row.index(text)]), y), times=times)


@asynccontextmanager
async def running(app, size=(120, 40)):
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: app.state.connected)
        await driver.settle()
        yield driver


def dashboard(*events, history=(), size=(120, 40), **settings):
    engine = ScriptedEngine([overview(**settings), *events, READY], history)
    return running(AgentWireApp(engine, lambda: NOW), size)
