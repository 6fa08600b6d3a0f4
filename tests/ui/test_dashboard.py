import pytest
from textual import events

from agentwire_tui.base.errors import Refused
from agentwire_tui.ui.state.dashboard_state import Badge
from agentwire_tui.ui.state.feed import MOST_HITS
from tests.ui.driver import dashboard
from tests.ui.scripted import event, hit, option, overview, pane, prompt, tabs, warning

API, WEB = pane("api", 1, state="working"), pane("web", 2)


def numbered(numbers):
    return [hit("api", 1, "step", f"step {n} done", line_number=n) for n in numbers]


def listed(ui):
    return [row[4:7].strip() for row in ui.rows if row[2:3] in ("◆", "●", "○", "·")]


async def test_the_longest_wait_is_on_top_and_the_selection_follows_its_pane():
    async with dashboard(pane("a", 3, None), API, WEB, pane("zoo", 4)) as ui:
        await ui.until(lambda: listed(ui) == ["api", "web", "zoo", "a"])
        await ui.press("down")
        ui.engine.send(pane("web", 2, state="blocked", age=5), pane("zoo", 4, state="blocked", age=300))
        ui.engine.send(pane("a", 3, None, "blocked", age=100))
        await ui.until(lambda: listed(ui) == ["zoo", "a", "web", "api"])
        await ui.sees("3 need you", "asks 5m")
        await ui.press("g")
        assert await ui.asked("jump") == [{"target": "%2"}]


async def test_panes_of_one_session_with_a_long_name_can_be_told_apart():
    name = "a-rather-long-session-name"
    panes = [{**pane(name, n), "label": f"{name}:{n}.0", "name": f"{name}:{n}"} for n in (1, 2)]
    async with dashboard(*panes, size=(80, 24)) as ui:
        await ui.sees("…e:1 idle", "…e:2 idle")


async def test_an_interrupt_needs_a_yes():
    async with dashboard(API, WEB) as ui:
        await ui.press("x", "x", "enter")
        assert not ui.engine.asked("interrupt")
        await ui.press("x", "y")
        assert await ui.asked("interrupt") == [{"target": "%1"}]


async def test_disabled_and_refused_actions_explain_themselves():
    def refuse(**_):
        raise Refused("no tmux client is attached")

    async with dashboard(WEB) as ui:
        ui.engine.replies["jump"] = refuse
        for key, reason in (("x", "is not working"), ("a", "No prompt is waiting"), ("g", "no tmux client")):
            await ui.press(key)
            await ui.sees(reason)


async def test_mutes_are_made_seen_and_undone():
    async with dashboard(API, history=[hit("api", 1, "say_command", "say")]) as ui:
        await ui.press("m", "tab", "M")
        ui.engine.send({**API, "muted": True}, overview(muted=["say_command"]))
        await ui.sees("2 muted")
        await ui.press("u", "enter")
        await ui.click("muted api:0.0")
        assert await ui.asked("mute", 4) == [
            {"target": "%1", "muted": True},
            {"trigger": "say_command", "muted": True},
            {"trigger": "say_command", "muted": False},
            {"target": "%1", "muted": False},
        ]


async def test_pause_holds_the_list_and_counts():
    async with dashboard(API, history=numbered(range(3))) as ui:
        await ui.press("p")
        ui.engine.send(*numbered(range(3, 50)))
        await ui.sees("paused · 47 new", "step 2 done")
        await ui.press("p")
        await ui.sees("step 49 done")


async def test_a_filter_typed_in_one_burst_runs_no_shortcut_and_esc_clears_it():
    async with dashboard(API, history=[*numbered(range(3)), hit("web", 2, "oops", "Quota map full")]) as ui:
        ui.burst("slash", *"map quo", "enter")
        await ui.sees("1 of 4", "Quota map full")
        await ui.sees_no("step 1")
        assert not ui.engine.asked("mute")
        await ui.press("escape")
        await ui.sees("step 1 done")


async def test_a_selected_hit_shows_its_surroundings_and_stays_through_a_flood():
    async with dashboard(API, history=numbered(range(5))) as ui:
        ui.engine.replies["context"] = lambda line_number, **_: {
            "first": line_number - 1,
            "lines": [f"before {line_number}", "the hit", f"after {line_number}"],
        }
        await ui.click("step 3 done")
        ui.engine.send(*numbered(range(5, 2 * MOST_HITS)))
        await ui.sees("before 3", "▶ step 3 done", "after 3")
        await ui.press("end")
        await ui.sees(f"after {2 * MOST_HITS - 1}", f"{MOST_HITS:,} hits")


@pytest.mark.parametrize("size", [(120, 40), (40, 50), (120, 10)])
async def test_the_match_stays_in_view_in_a_long_line(size):
    async with dashboard(
        API, history=[hit("api", 1, "t", "語" * 5000 + "NEEDLE" + "y" * 5000, "NEEDLE")], size=size
    ) as ui:
        await ui.sees("NEEDLE")


async def test_lines_printed_after_the_selected_hit_join_it():
    async with dashboard(API, history=numbered([0])) as ui:
        lines = ["step 0 done"]
        ui.engine.replies["context"] = lambda **_: {"first": 0, "lines": [*lines]}
        await ui.press("tab")
        await ui.sees("▶ step 0 done")
        lines.append("a later line")
        await ui.sees("a later line")


async def test_forgotten_hits_go():
    async with dashboard(API, history=[*numbered([1]), hit("web", 2, "t", "kept")]) as ui:
        ui.engine.send(event("forgot", recordings=["api"]))
        await ui.sees_no("step 1")
        await ui.sees("kept")


async def test_the_preview_follows_the_selection_and_shows_the_newest_rows():
    async with dashboard(API, WEB, size=(120, 10)) as ui:
        box = ["─" * 200, "❯ ", "─" * 200, "  ? for shortcuts", "", ""]
        ui.engine.screens["%2"] = [*(f"\x1b[31mrow {n}" for n in range(50)), "", *box]
        await ui.press("down")
        await ui.sees("row 45", "row 49")
        assert [each["target"] for each in ui.engine.asked("preview")] == ["%1", "%2"]


async def test_a_storm_of_warnings_makes_few_toasts_and_all_can_be_read():
    async with dashboard(API) as ui:
        ui.engine.send(*[warning(f"trouble {n}.") for n in range(40)], warning("trouble 39."))
        await ui.sees("40 warnings", "trouble 0.")
        assert ui.screen.count("trouble") <= 2
        await ui.press("w")
        await ui.sees("trouble 39.", "2 times")
        await ui.sees_no("40 warnings")


async def test_notifications_the_bell_and_the_focus(monkeypatch):
    async with dashboard(API) as ui:
        rung = []
        monkeypatch.setattr(ui.app, "bell", lambda: rung.append(True))
        ui.engine.send(event("notify", title="Tests", body="3 failed"), event("bell"))
        await ui.sees("3 failed")
        assert rung == [True]
        ui.app.post_message(events.AppBlur())
        await ui.until(lambda: ui.engine.asked("focus")[-1] == {"focused": False})
        ui.app.post_message(events.AppFocus())
        await ui.until(lambda: ui.engine.asked("focus")[-1] == {"focused": True})


async def test_the_palette_finds_panes_and_commands():
    async with dashboard(API, WEB) as ui:
        ui.burst("ctrl+p", *"web", "enter", "ctrl+p", *"go to", "enter")
        assert await ui.asked("jump") == [{"target": "%2"}]


async def test_the_mouse_selects_and_runs_footer_actions():
    async with dashboard(API, WEB) as ui:
        await ui.click("○ web")
        await ui.click("go to")
        assert await ui.asked("jump") == [{"target": "%2"}]
        await ui.click("? help")
        await ui.click("esc close")
        await ui.sees_no("esc close")


async def test_wrapped_panes_are_counted_while_tmux_is_not_running():
    async with dashboard(pane("api", 1, state="working")) as ui:
        ui.engine.send(overview(tmux_running=False), pane("web", 2, state="working"))
        await ui.sees("2 working", "2 panes")


async def test_empty_views_say_what_to_do():
    async with dashboard() as ui:
        await ui.sees("No other panes yet.", "Nothing has happened yet.", "~/.agentwire/config.yaml")
        await ui.press("down", "enter", "z", "tab", "up", "end", "M", "escape")
        ui.engine.send(overview(tmux_running=False))
        await ui.sees("agentwire-tui demo")
        await ui.press("f3", "down", "enter", "e", "tab")
        await ui.sees("Nothing is queued.", "Press i")
        await ui.press("i", "tab", "tab", "enter", "escape", "a", "enter")
        await ui.sees("Nobody to send to")


async def test_any_size_keeps_the_top_row():
    async with dashboard(API, prompt("api", 1, detail="a\nb"), history=numbered(range(9))) as ui:
        await ui.popup_ready()
        for key in (None, "escape", "ctrl+p"):
            await ui.press(*filter(None, [key]))
            for size in ((20, 5), (3, 2), (200, 60), (40, 10)):
                await ui.pilot.resize_terminal(*size)
                await ui.settle()
            assert ui.rows[0].startswith(" agentwire   ")


@pytest.mark.parametrize("text", ["[/x]", "[b", "[a=1-]", "\\[b]$v", "\x1b[2J\x07"])
async def test_pane_text_is_never_markup_or_escapes(text):
    shown = text.replace("\x1b", "␛").replace("\x07", "␇")
    odd = pane(text, 1, text, "working", folder=f"/{text}", branch=text)
    options = [option(1, f"l{text}", f"d{text}")]
    asked = prompt(text, 1, f"q{text}", options, detail=f"x{text}", tabs=tabs(f"t{text}", "b", current=0))
    history = [hit(text, 1, text, f"h{text}")]
    async with dashboard(odd, asked, history=history, triggers={text: f"p{text}"}, auto_popup=False) as ui:
        ui.engine.send(event("preview", pane="%1", rows=[f"v{text}"]), warning(f"w{text}"))
        ui.engine.send(event("notify", title=f"n{text}", body=f"b{text}"))
        await ui.sees(f"h{shown}", f"v{shown}", f"{shown}:0.0 {shown}", f"/{shown} {shown}")
        for keys, expected in (
            (["u"], [f"p{shown}"]),
            (["w"], [f"w{shown}"]),
            (["ctrl+p", *"Sel"], [f"Select {shown}:0.0"]),
            (["x"], [f"Interrupt {shown} in {shown}"]),
        ):
            await ui.press(*keys)
            await ui.sees(*expected)
            await ui.press("escape")
        await ui.press("m")
        await ui.sees(f"Muted {shown}:0.0")
        await ui.press("a")
        await ui.sees(*(letter + shown for letter in "qxldt"), f"◆ {shown}:0.0")


async def test_the_last_of_a_flood_of_hits_shows_without_another_event():
    async with dashboard(pane("api", 1)) as ui:
        for burst in range(3):
            ui.engine.send(*(hit("api", 1, "t", f"line {burst}.{n}.") for n in range(100)))
            ui.app.flush()
        await ui.sees("line 2.99.", "300 hits")


@pytest.mark.parametrize(("width", "shown"), [(140, "typing paused"), (40, "‖")])
async def test_badges_and_pane_marks_show(width, shown):
    async with dashboard(pane("api", 1, state="blocked"), size=(width, 30)) as ui:
        ui.app.state.badges |= {"a": Badge("typing paused", short="‖"), "b": Badge("something less urgent")}
        ui.app.state.pane_marks["%1"] = {"plan": Badge("[plan]")}
        await ui.settle()
        await ui.sees("[plan]")
        assert shown in ui.rows[0]
        assert "1 needs you" in ui.rows[0]
