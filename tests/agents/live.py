"""A real agent, read and answered as the engine does it."""

import asyncio
import time

from agentwire_tui.agents import answering
from agentwire_tui.agents.output import output_lines
from agentwire_tui.tmux.keyboard import SERVER_IDENTITY, PaneTerminal
from agentwire_tui.tmux.server import Tmux
from tests.agents.screens import read


def question(text, header, labels, multi=False):
    options = [{"label": label, "description": f"About {label.lower()}"} for label in labels]
    return {"question": text, "header": header, "options": options, "multiSelect": multi}


class Live:
    def __init__(self, tmux, pane):
        self.tmux, self.pane = tmux, pane
        self.terminal = PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane, history=200)
        self.reading = self.screen = None

    def read(self, screen):
        self.screen, self.reading = screen, read(screen, self.reading)
        return self.reading

    async def until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (result := condition(self.read(await self.terminal.look()))):
            assert time.monotonic() < deadline, f"{self.reading}\n{self.tmux.screen(self.pane)}"
            await asyncio.sleep(0.02)
        return result

    async def steady(self, condition, looks=8):
        """The condition's result, once it has been the same and true for several looks."""
        results = []

        def is_steady(reading):
            results.append(condition(reading))
            return results[-looks:] == [results[-1]] * looks and results[-1]

        return await self.until(is_steady)

    async def dialog(self, words=""):
        def asked(reading):
            dialog = reading.dialog
            return dialog and words in f"{dialog.question} {dialog.detail}" and dialog

        return await self.steady(asked)

    async def idle(self):
        await self.steady(lambda reading: reading.state == "idle")

    async def press(self, *keys):
        """As the user would in the pane: each key once the one before has shown."""
        for key in keys:
            before = (await self.terminal.look()).styled_rows
            await self.terminal.press(key)
            await self.steady(lambda _, before=before: self.screen.styled_rows != before)

    async def answer(self, dialog, *choices, text=None):
        await self._explained(answering.answer(self.terminal, self.read, dialog, choices, text))

    async def reveal(self, dialog):
        return await self._explained(answering.reveal(self.terminal, self.read, dialog))

    async def switch_tab(self, dialog, step):
        await self._explained(answering.switch_tab(self.terminal, self.read, dialog, step))

    def lines(self, role="output"):
        return [line.text for line in output_lines(self.screen, self.reading) or [] if line.role == role]

    async def _explained(self, action):
        try:
            return await action
        except answering.AnswerError as error:
            error.add_note(self.tmux.screen(self.pane))
            raise
