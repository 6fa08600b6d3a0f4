"""A pattern matches a dialog before the agent's session file has confirmed its command."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

from agentwire_tui.agents.dialog import Dialog, DialogCommand
from agentwire_tui.features.automation import trigger_typing
from agentwire_tui.features.automation.trigger_typing import with_confirmed_command

DRAWN = Dialog("a1", "permission", None, "Run it?", "make", False, (), command=DialogCommand(None, "make"))
CONFIRMED = replace(DRAWN, command=DialogCommand("make", "make"))


async def test_the_trigger_waits_for_the_prompt_and_takes_its_command():
    prompt = SimpleNamespace(dialog=None)
    asyncio.get_running_loop().call_soon(setattr, prompt, "dialog", CONFIRMED)
    assert await with_confirmed_command(DRAWN, prompt) is CONFIRMED


async def test_the_command_of_another_prompt_is_not_taken(monkeypatch):
    monkeypatch.setattr(trigger_typing, "_DIALOG_FOLLOWS_SECONDS", 0)
    assert await with_confirmed_command(DRAWN, SimpleNamespace(dialog=replace(CONFIRMED, id="b2"))) is DRAWN
