"""A real shell in which programs ask, looked at and answered without an engine."""

import asyncio
import shlex
import sys
from functools import partial

from agentwire_tui.delivery.modes import discard_unread_input
from agentwire_tui.delivery.snapshot import take_snapshot
from agentwire_tui.program_prompts import answering
from agentwire_tui.program_prompts.recognition import find_program_prompt, job_takes_no_answer, may_ask
from tests.agents.screens import read
from tests.delivery.test_screen_check import terminal_of
from tests.support.tmux import SHELL


def inquirer(folder, questions):
    """Returns the command that asks these questions, given as Python, and prints the answers."""
    script = folder / "ask.py"
    script.write_text(f"from inquirer import *\nprint(prompt({questions}))")
    return shlex.join([sys.executable, str(script)])


class AskingPane:
    def __init__(self, tmux, folder, shell=SHELL, size=(120, 40)):
        self.tmux = tmux
        self.id = tmux.new_session("sh", f"cd {folder}; exec {shell}", size)
        self.tty = tmux.show(self.id, "#{pane_tty}")
        self.terminal = terminal_of(tmux, self.id)
        self.sees(r"\$")

    def sees(self, pattern):
        return self.tmux.wait_for_screen(self.id, pattern)

    def screen(self):
        return self.tmux.screen(self.id)

    def run(self, command):
        self.tmux.type_line(self.id, f"clear; {command}")

    def interrupt(self):
        self.tmux.keys(self.id, "C-c")
        self.sees(r"\$\s*\Z")

    async def look(self):
        snapshot = await take_snapshot(self.terminal, read)
        prompt = find_program_prompt(snapshot)
        if prompt is None or job_takes_no_answer(self.tty, snapshot):
            return None
        shown = "\n".join(snapshot.screen.rows).rstrip()
        assert may_ask(shown) or may_ask(f"{shown} "), shown
        return prompt

    async def prompt(self, words=""):
        try:
            async with asyncio.timeout(20):
                while not ((prompt := await self.look()) and words in prompt.dialog.question):
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise AssertionError(f"no prompt with {words!r}:\n{self.screen()}") from None
        return prompt

    async def answer(self, prompt, *choices, text=None):
        discard_input = partial(discard_unread_input, self.tty)
        await answering.answer(self.terminal, read, prompt, choices, text, discard_input)
