"""Commands in the popup, and `answer` triggers in the lab."""

from tests.delivery.conftest import ScriptedAgent
from tests.ui.driver import dashboard
from tests.ui.scripted import pane, prompt

API = pane("api", 1, state="blocked")


async def test_the_popup_shows_an_unknown_command_as_drawn_above_its_description():
    rows = {"command": None, "command_as_drawn": "ls # a comment\ntouch x", "description": "npm test"}
    async with dashboard(API, prompt("api", 1, "Proceed?", kind="permission", **rows)) as ui:
        await ui.sees("As drawn in the pane")
        texts = ("ls # a comment", "touch x", "As drawn", "npm test")
        popup = ui.rows[ui.popup.frame.region.y :]  # the pane's row above it has the command too
        paths = [next(n for n, row in enumerate(popup) if text in row) for text in texts]
        assert paths == sorted(set(paths))


async def test_if_command_is_tried_on_recorded_prompts_and_saved(workshop, tmux, sandbox):
    allow = {"event": "blocked", "if_command": "make", "action": "answer", "choice": "allow"}
    workshop.product.configure({"auto_popup": False}, approve=allow | {"enabled": False})
    agent, watch = ScriptedAgent(tmux, sandbox / "api"), workshop.product.watch()
    agent.order("asking")
    watch.wait("prompt")
    async with workshop.dashboard() as ui:
        await ui.press("f2")
        await ui.sees("when an agent waits to run make")
        await ui.press("down", "down")
        await ui.sees("▌○ approve")
        await ui.press("enter")
        await ui.sees("0 recorded prompts", "If command")
        await ui.press("down", "down", "down", "down", "end")
        ui.type(r" step-\d")
        await ui.sees("1 recorded prompt with", "answers allow, this once")
        await ui.press("ctrl+t")
        await ui.sees("✓ tried answer: it would answer allow")
        await ui.press("ctrl+s")
        await ui.sees("Saved approve")
    assert workshop.saved("approve")["if_command"] == r"make step-\d"
    assert agent.log("key") == []
