import pytest

from agentwire_tui.base.errors import Refused
from tests.ui.automation_scenes import KEYSTROKES, PLAN, SCENES, STANDING, keystroke
from tests.ui.driver import dashboard
from tests.ui.scenes import SIZES
from tests.ui.scripted import event, pane
from tests.ui.test_snapshots import utc  # noqa: F401

DOCS = pane("docs", 4, "gemini")


@pytest.mark.parametrize("size", SIZES, ids=lambda size: f"{size[0]}x{size[1]}")
@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name, size):
    assert snap_compare(SCENES[name].app(), terminal_size=size, run_before=SCENES[name].play)


async def test_a_plan_is_offered_and_never_pops_up():
    async with dashboard(DOCS) as ui:
        ui.engine.replies["decide_plan"] = lambda **_: {"message": "The go-ahead is queued."}
        ui.engine.send(PLAN)
        await ui.sees("1 plan", "offers a plan")
        await ui.press("e")
        assert ui.app.screen is ui.app.dashboard
        await ui.press("o")
        await ui.sees("Index orders")
        ui.burst("e", "e")
        await ui.sees("The go-ahead is queued.")
        assert ui.engine.asked("decide_plan") == [{"plan": "p1", "decision": "execute"}]


async def test_changes_to_a_plan_survive_a_refusal():
    def refuse(**_):
        raise Refused("that plan [/x] is no longer on offer")

    async with dashboard(DOCS, PLAN) as ui:
        ui.engine.replies["decide_plan"] = refuse
        await ui.press("o", "m", *"cede", "enter")
        await ui.sees("that plan [/x] is no longer on offer", "cede")
        assert ui.engine.asked("decide_plan") == [{"plan": "p1", "decision": "modify", "text": "cede"}]


async def test_a_closed_plan_leaves_the_bar_and_its_open_dialog_says_so():
    async with dashboard(DOCS, PLAN) as ui:
        await ui.press("o")
        ui.engine.send(event("plan_closed", id="p1", pane="%4", decision=None))
        await ui.sees("The agent has moved on.")
        await ui.sees_no("1 plan")
        assert not ui.app.state.pane_marks["%4"]


async def test_one_key_pauses_and_resumes():
    async with dashboard(DOCS) as ui:

        def set_mode(mode):
            mode = {"resume": "on"}.get(mode, mode)
            ui.engine.send(event("typing", mode=mode))
            return {"mode": mode}

        ui.engine.replies["typing"] = set_mode
        await ui.press("P")
        await ui.sees("‖ typing paused")
        await ui.press("P")
        await ui.sees_no("‖ typing paused")
        assert [asked["mode"] for asked in ui.engine.asked("typing")] == ["paused", "resume"]


@pytest.mark.parametrize(
    ("state", "mode", "asked"), [("here", "auto", "away"), ("away", "away", "auto"), ("away", "auto", "here")]
)
async def test_the_away_key_turns_presence_over(state, mode, asked):
    async with dashboard(event("presence", state=state, reason="", mode=mode)) as ui:
        await ui.press("A")
        assert await ui.asked("presence") == [{"mode": asked}]


async def test_the_log_lists_each_keystroke_once_as_plain_text():
    async with dashboard(DOCS, *STANDING, KEYSTROKES[1]) as ui:
        ui.engine.replies["keystrokes"] = lambda limit: {"keystrokes": KEYSTROKES}
        ui.engine.replies["interventions"] = lambda limit: {"interventions": []}
        await ui.press("f4")
        await ui.sees("would type", "last 5", "the connection was refused")
        ui.engine.send(keystroke("docs", 4, "[/x]\x1b[2J", "trigger:[b", "[a=1-]", 0))
        await ui.sees("[/x]␛[2J", "Cause    [a=1-]", "last 6")
