"""How the dashboard ends: by the keys that quit, and by going to a pane from a tmux popup."""

import pytest

from agentwire_tui.base.errors import Refused
from tests.ui.driver import dashboard
from tests.ui.scripted import pane, prompt


@pytest.mark.parametrize(("key", "ending", "confirmed"), [("enter", "quit", [{}]), ("s", "stop", [])])
async def test_the_first_quit_offers_to_stop_the_engine(key, ending, confirmed):
    async with dashboard(stays=True, stays_unasked=True, size=(40, 20)) as ui:
        await ui.press("q", "escape", "q")
        await ui.sees("keeps watching", "enter quit", "s stop it too")
        await ui.press(key)
        await ui.until(lambda: ui.app.return_code == 0)
        assert (ui.app.services.ending, ui.engine.asked("stay")) == (ending, confirmed)


async def test_in_a_popup_it_closes_only_once_the_pane_is_shown():
    def refuse(target):
        raise Refused("no client is attached")

    async with dashboard(pane("api", 1)) as ui:
        await ui.press("g")
        await ui.asked("jump")
        await ui.settle()
        ui.app.services.in_popup, ui.engine.replies["jump"] = True, refuse
        await ui.press("g")
        await ui.sees("no client is attached")
        assert ui.app.return_code is None
        del ui.engine.replies["jump"]
        ui.engine.send(prompt("api", 1, attended=True))  # its pane is the one under the popup
        await ui.popup_ready()
        await ui.press("g")
        await ui.until(lambda: ui.app.return_code == 0)
        assert ui.app.services.ending == "jump"
