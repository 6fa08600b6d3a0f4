"""The dashboard's screens with far panes, on a scripted engine."""

import asyncio

from textual.content import Content

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.ui import views
from agentwire_tui.ui.formatting import fit_name
from agentwire_tui.ui.key_tables import find
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.widgets import base_screen
from tests.ui.driver import dashboard
from tests.ui.host_scenes import host, on
from tests.ui.scripted import NOW, event, feed_entry, hit, overview, pane, prompt

SIZE = (100, 30)
UP, DOWN = host("build"), host("build", "down", "no route", age=250)
WEB = pane("web", 1, branch=None)
API = on("build", pane("api", 1, state="working"))
QUESTION = on("build", prompt("api", 1, "Far question?", serial=7))


def state_after(*events):
    state = DashboardState(lambda: NOW)
    for each in (overview(), *events):
        state.apply(each)
    return state


def listed(ui):
    rows = (row.plain.replace("─", "").split() for row in ui.app.dashboard.live.panes.rows[:])
    return [" ".join(words) for words in rows if words]


def why_not(ui, action):
    return find(views.OF_DASHBOARD, action).disabled_reason(ui.app.dashboard.view.selection)


def test_a_long_name_keeps_its_host():
    def cut(name, width):
        return fit_name(Content(name), width, name.rpartition("@")[2]).plain

    assert cut("migrate-the-orders:1.0@build", 16) == "migrat…1.0@build"
    assert cut("migrate@build", 10) == "mig…@build"
    assert cut("api@eu-west-build-box-12", 14) == "api@eu-wes…-12"
    assert cut("api@build", 10) == "api@build "


def test_each_cause_for_attention_is_news_once():
    hosts, refused = state_after(UP).hosts, host("build", "attention", "the key was refused")
    assert (hosts.newly_needs_attention(DOWN), hosts.newly_needs_attention(refused)) == (False, True)
    hosts.update(refused)
    assert not hosts.newly_needs_attention(refused)
    assert hosts.newly_needs_attention(refused | {"reason": "its host key has changed"})


def test_late_rows_take_the_place_of_their_time():
    turn = on("build", feed_entry("api", 1, "newer turn", age=5))
    state = state_after(UP, API, hit("web", 1, "t", "first", age=90), turn, hit("web", 1, "t", "last"))
    state.apply(on("build", hit("api", 1, "t", "missed", age=60, late=True)))
    state.apply(on("build", feed_entry("api", 1, "older turn", age=30, late=True)))

    def texts():
        return [row["text"] for row in reversed(state.feed)][::-1]

    assert texts() == ["first", "missed", "older turn", "newer turn", "last"]
    assert state.feed.is_latest(turn)
    state.feed.filter("late")
    assert texts() == ["missed", "older turn"]
    state.feed.filter("@local")
    assert texts() == ["first", "last"]


def test_nothing_follows_an_id_that_a_restarted_far_tmux_uses_again():
    old_hit = on("build", hit("api", 1, "t", "x", age=5))
    state = state_after(UP, WEB, API, event("preview", pane=API["pane"], rows=["old"]))
    far, near = state.target(API), state.target(WEB)
    assert (far.server, state.pane_of(old_hit)) == ("build-1", API)
    state.apply(overview(tmux_server="second"))
    assert (state.pane_for(far), state.pane_for(near)) == (API, None)
    for each in (API | {"state": "gone"}, host("build", tmux_server="build-2"), API):
        state.apply(each)
    assert (state.pane_for(far), state.pane_of(old_hit), state.screens.last(API["pane"])) == (None,) * 3


async def test_the_list_and_the_preview_follow_a_host():
    done = on("build", pane("docs", 2, unseen=True))
    async with dashboard(UP, host("gpu", "connecting"), size=SIZE, tmux_running=False) as ui:
        assert listed(ui)[:2] == ["build no panes · up", "gpu connecting…"]
        assert "tmux is not running" not in ui.screen
        ui.engine.screens[API["pane"]] = ["far screen"]
        ui.engine.send(API, done)
        await ui.sees("far screen", "1 done", "1 working")
        ui.engine.send(event("preview", pane=done["pane"], rows=["a screen that came too late"]), WEB)
        await ui.settle()
        assert "far screen" in ui.screen
        assert [row.split()[:2] for row in listed(ui)[:2]] == [["local"], ["○", "web"]]

        ui.engine.send(DOWN)
        await ui.sees("build is down · last heard 4m ago", "far screen", "◌ build down")
        assert {"build down 4m", "no route", "◌ api claude down 4m"} <= set(listed(ui))
        assert not any(word in ui.rows[0] for word in ("done", "working"))
        assert (why_not(ui, "next_pane"), why_not(ui, "type_through")) == (
            "No pane needs you.",
            "build is down.",
        )
        ui.engine.send(event("typing", mode="paused", unreached=["build"]))
        await ui.sees("paused, not on build")
        ui.engine.send(UP, event("typing", mode="on"))
        await ui.sees_no("last heard")
        assert why_not(ui, "tool").startswith("Its folder is on build")

        await ui.press("question_mark")
        await ui.until(lambda: ui.engine.asked("preview")[-1] == {"target": None})
        await ui.press("escape", "slash", *"@gp")
        await ui.until(lambda: listed(ui) == ["gpu connecting…"])


async def test_the_popup_waits_for_a_host_and_never_repeats_an_answer():
    lost = asyncio.Event()

    async def lose_the_reply(**_):
        await lost.wait()
        raise OutcomeUnknown("the link ended")

    async with dashboard(DOWN, WEB, API, QUESTION, size=SIZE) as ui:
        ui.engine.replies["answer"] = lose_the_reply
        assert not ui.popup
        ui.engine.send(UP)
        await ui.popup_ready("Far question?")
        await ui.press("1")
        await ui.asked("answer")
        ui.engine.send(prompt("web", 1, "Near question?"))
        await ui.press("tab")
        await ui.popup_ready("Near question?")
        await ui.press("tab")
        lost.set()
        ui.engine.send(DOWN)
        await ui.sees("It is unknown whether your answer arrived", "build is down.")
        await ui.popup_ready("Far question?")
        await ui.press("1")
        ui.engine.send(UP)
        await ui.sees_no("build is down.")
        await ui.sees("It is unknown whether")
        assert ui.engine.asked("answer") == [
            {"target": "%1@build", "id": "Far question?", "choices": ["1"], "serial": 7}
        ]


async def test_no_key_waits_for_a_host_that_hangs(monkeypatch):
    monkeypatch.setattr(base_screen, "LONGEST_WAIT_SECONDS", 3600)
    woke = asyncio.Event()
    hits = [hit("web", 1, "t", "near line", age=9), on("build", hit("api", 1, "t", "far line"))]
    async with dashboard(UP, WEB, API, history=hits, size=SIZE) as ui, asyncio.timeout(120):
        answer = ui.engine.call

        async def hang_if_far(request):
            reply = await answer(request)
            if "@build" in str(request.to_wire()):
                await woke.wait()
                raise Refused("build: no such pane")
            return reply

        ui.engine.call = hang_if_far
        ui.engine.replies["context"] = lambda **_: {"first": 0, "lines": ["near line", "after it"]}
        await ui.press("tab")
        await ui.asked("context")
        await ui.sees("▶ far line", "waiting for build…")
        await ui.press("up")
        await ui.sees("after it")
        await ui.press("tab", "down", "r", "d", "escape", "R", "x", "enter", "escape")
        await ui.press("I", "y", "ctrl+right_square_bracket", "i", *"hi", "enter")
        await ui.asked("send")
        await ui.press("up", "i", *"near")
        await ui.sees("goes at once to web")
        await ui.press("escape")
        assert ui.engine.asked("rename") == [{"target": "%1@build", "name": "x"}]
        assert ui.engine.asked("type_through_start") == [{"target": "%1@build", "server": "build-1"}]
        assert [(each["text"], each["server"]) for each in ui.engine.asked("send")] == [("hi", "build-1")]
        woke.set()
        await ui.until(lambda: "hi" in (ui.app.drafts.draft.text, *ui.app.drafts.history))
