"""A real agent, read and answered as the engine does it."""

import asyncio
import time

from agentwire_tui.agents import answering
from agentwire_tui.agents.output import output_lines
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from tests.agents.screens import read


def question(text, header, labels, multi=False):
    options = [{"label": label, "description": f"About {label.lower()}"} for label in labels]
    return {"question": text, "header": header, "options": options, "multiSelect": multi}


class Live:
    def __init__(self, tmux, pane):
        self.tmux, self.pane = tmux, pane
        self.terminal = PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane, history=200)
        self.screen_state = self.screen = None

    def read(self, screen):
        self.screen, self.screen_state = screen, read(screen, self.screen_state)
        return self.screen_state

    async def until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (result := condition(self.read(await self.terminal.capture()))):
            assert time.monotonic() < deadline, f"{self.screen_state}\n{self.tmux.screen(self.pane)}"
            await asyncio.sleep(0.02)
        return result

    async def steady(self, condition, looks=8):
        """The condition's result, once it has been the same and true for several looks."""
        results = []

        def is_steady(screen_state):
            results.append(condition(screen_state))
            return results[-looks:] == [results[-1]] * looks and results[-1]

        return await self.until(is_steady)

    async def dialog(self, words=""):
        def asked(screen_state):
            dialog = screen_state.dialog
            return dialog and words in f"{dialog.question} {dialog.detail}" and dialog

        return await self.steady(asked)

    async def idle(self):
        await self.steady(lambda screen_state: screen_state.state == "idle")

    async def press(self, *keys):
        """As the user would in the pane: each key once the one before has shown."""
        for key in keys:
            before = (await self.terminal.capture()).styled_rows
            await self.terminal.press(key)
            await self.steady(lambda _, before=before: self.screen.styled_rows != before)

    async def answer(self, dialog, *choices, text=None):
        await self._explained(answering.answer(self.terminal, self.read, dialog, choices, text))

    async def reveal(self, dialog):
        return await self._explained(answering.reveal_options(self.terminal, self.read, dialog))

    async def switch_tab(self, dialog, step):
        await self._explained(answering.switch_tab(self.terminal, self.read, dialog, step))

    def lines(self, role="output"):
        return [line.text for line in output_lines(self.screen, self.screen_state) or [] if line.role == role]

    async def _explained(self, action):
        try:
            return await action
        except answering.AnswerError as error:
            error.add_note(self.tmux.screen(self.pane))
            raise
