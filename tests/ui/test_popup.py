import asyncio
import time

import pytest
from textual import events

from agentwire_tui.base.errors import Refused
from agentwire_tui.ui import key_tables, keymap, views
from agentwire_tui.ui.popup import controller, key_guard
from tests.ui.driver import dashboard
from tests.ui.scripted import closed, event, option, pane, prompt, tabs

API, WEB = pane("api", 1, state="blocked", age=90), pane("web", 2, state="blocked", age=30)
FIRST, SECOND = prompt("api", 1, "First question?"), prompt("web", 2, "Second question?")
OTHER = option(3, "Type something", free_text=True)
FREE = prompt("api", 1, "Which name?", ["Ant", "Bee", OTHER])
MULTI = prompt("api", 1, "Which checks?", [option(1, "Lint", checked=True), "Types", OTHER], multi=True)
ALLOW = prompt("api", 1, "Proceed?", ["Yes", "Always", "No"], kind="permission", detail="rm -rf build")
REFUSED = "Nothing was sent"


def answer(to, *choices, **text):
    return {"target": to["pane"], "id": to["id"], "choices": list(choices), **text}


def refuse(**_):
    raise Refused("the pane is in copy mode")


@pytest.fixture
def endless_guard(monkeypatch):
    monkeypatch.setattr(key_guard, "SECONDS", 1000)


@pytest.mark.parametrize("keys", [["2"], ["down", "enter"], ["9", "y", "2"]])
async def test_a_digit_or_arrows_answer_with_the_id(keys):
    async with dashboard(API, FIRST) as ui:
        await ui.popup_ready()
        await ui.press(*keys)
        assert await ui.asked("answer") == [answer(FIRST, "2")]
        ui.engine.send(closed(FIRST))
        await ui.until(lambda: not ui.popup)


@pytest.mark.parametrize(
    ("label", "keys", "text"),
    [
        ("No, and tell Codex what to do differently (esc)", ["2", *"use 1", "enter"], "use 1"),
        ("No, suggest changes (esc)", ["down", "enter", "enter"], None),
        ("No", ["3", *"use 1", "enter"], "use 1"),
        ("No", ["3", *"never mind", "escape", "2"], None),
    ],
)
async def test_a_denial_can_say_what_to_do_instead(label, keys, text):
    asked = prompt("api", 1, "Proceed?", ["Yes", option(2, label) | {"feedback": True}], kind="permission")
    async with dashboard(API, asked) as ui:
        await ui.popup_ready()
        await ui.sees("✎")
        ui.burst(*keys)
        assert await ui.asked("answer") == [answer(asked, "2", **({"text": text} if text else {}))]


def test_no_key_of_the_dashboard_is_a_digit():
    assert not {key for action in views.OF_DASHBOARD for key in action.keys} & set(key_tables.DIGITS)


async def test_the_views_are_on_keys_that_answer_nothing():
    async with dashboard(API, ALLOW) as ui:
        ui.engine.replies["keystrokes"] = lambda limit: {"keystrokes": []}
        ui.engine.replies["interventions"] = lambda limit: {"interventions": []}
        await ui.popup_ready()
        await ui.press("f1", "f2", "f3", "f4", "escape")
        shown = []
        for key in ("f3", "1", "v", "v", "f4", "f1"):
            await ui.press(key)
            shown.append(ui.app.dashboard.view.selection.view)
        assert shown == ["queue", "queue", "automation", "live", "automation", "live"]
        assert not ui.engine.asked("answer")


@pytest.mark.parametrize("kind", ["permission", "plan", "trust", "question"])
async def test_a_prompt_that_opened_by_itself_takes_no_enter_until_the_user_moves(kind):
    async with dashboard(API, {**ALLOW, "kind": kind}) as ui:
        await ui.popup_ready()
        ui.burst("space", "pagedown", "enter", "enter")
        await ui.sees(REFUSED)
        assert not ui.engine.asked("answer")
        await ui.press("up", "up", "enter")
        assert await ui.asked("answer") == [answer(ALLOW, "1")]


@pytest.mark.parametrize(("before", "move"), [([], "j"), ([], "k"), (["down"], "down")])
async def test_a_move_for_the_dashboards_list_does_not_let_enter_allow(monkeypatch, before, move):
    monkeypatch.setattr(controller, "UNNOTICED_SECONDS", 1000)
    monkeypatch.setattr(controller, "BROWSING_SECONDS", 1000)
    async with dashboard(API, WEB) as ui:
        await ui.press(*before)
        ui.engine.send(ALLOW)
        await ui.popup_ready()
        ui.burst(move, "enter")
        await ui.sees("One moment")
        await ui.popup_ready()
        await ui.press("enter")
        await ui.sees(REFUSED)
        monkeypatch.setattr(controller, "UNNOTICED_SECONDS", 0)
        await ui.press("j", "j", "enter")
        assert await ui.asked("answer") == [answer(ALLOW, "3")]


async def test_enter_answers_the_prompt_that_the_user_opened_but_none_that_follows():
    later, other = {**ALLOW, "id": "later", "question": "Later?"}, {**SECOND, "kind": "permission"}
    async with dashboard(API, WEB, ALLOW, other, auto_popup=False) as ui:
        await ui.press("a")
        await ui.popup_ready("Proceed")
        await ui.press("enter")
        assert await ui.asked("answer") == [answer(ALLOW, "1")]
        ui.engine.send(closed(ALLOW), later)
        await ui.popup_ready("Later")
        await ui.press("enter", "down", "tab")
        await ui.popup_ready("Second")
        await ui.press("enter")
        await ui.sees(REFUSED)
        assert len(ui.engine.asked("answer")) == 1


async def test_enter_goes_on_through_the_questions_of_one_form():
    first, second = (
        {**each, "tabs": tabs("A", "B", current=index)} for index, each in enumerate((FIRST, FREE))
    )
    async with dashboard(API, first) as ui:
        await ui.popup_ready()
        await ui.press("2")
        ui.engine.send(closed(first), second)
        await ui.popup_ready("name")
        await ui.press("enter")
        assert (await ui.asked("answer", 2))[1] == answer(second, "1")


@pytest.mark.parametrize("start", [["i"], ["slash"], ["j", "ctrl+p"]])
async def test_a_sentence_for_the_dashboard_answers_nothing(start):
    async with dashboard(API, ALLOW) as ui:
        await ui.popup_ready()
        ui.burst(*start, *"1j2", "enter")
        await ui.sees("One moment")
        await ui.popup_ready()
        await ui.press("enter")
        await ui.sees(REFUSED)
        await ui.press("3")
        assert await ui.asked("answer") == [answer(ALLOW, "3")]


def test_a_run_of_keys_for_the_dashboard_ends_only_at_a_pause_or_escape():
    keeper = key_guard.KeyGuard()
    keeper.wait_for_pause(100)
    assert all(keeper.stops_key(second) for second in range(101, 160))
    assert not keeper.stops_key(160, is_escape=True)
    assert not keeper.stops_key(161)


async def test_a_digit_that_the_user_gave_to_a_view_waits_like_enter(monkeypatch):
    async with dashboard(API, ALLOW) as ui:
        monkeypatch.setattr(keymap, "remapped", {key_tables.VIEWS[0]: ("1",)})
        await ui.popup_ready()
        await ui.press("1")
        await ui.sees(REFUSED)
        await ui.press("3")
        assert await ui.asked("answer") == [answer(ALLOW, "3")]


async def test_a_click_at_the_dashboard_only_selects_in_a_permission():
    async with dashboard(API, ALLOW) as ui:
        await ui.popup_ready()
        await ui.click("Always", times=2)
        await ui.until(lambda: ui.popup.entry.draft.cursor == 1)
        await ui.settle()
        assert not ui.engine.asked("answer")
        await ui.click("3  No")
        assert await ui.asked("answer") == [answer(ALLOW, "3")]


async def test_a_click_answers():
    async with dashboard(API, FREE) as ui:
        await ui.popup_ready()
        await ui.click("Bee")
        assert await ui.asked("answer") == [answer(FREE, "2")]


async def test_a_second_key_does_nothing_while_an_answer_is_in_flight():
    async with dashboard(API, FIRST) as ui:
        ui.engine.replies["answer"] = lambda **_: asyncio.Event().wait()
        await ui.popup_ready()
        ui.burst("1", "2", "enter")
        await ui.sees("Sending…")
        await ui.press("2", "enter")
        assert ui.engine.asked("answer") == [answer(FIRST, "1")]


async def test_a_multi_select_starts_from_the_ticks_and_sends_text_with_them():
    async with dashboard(API, MULTI) as ui:
        await ui.popup_ready()
        await ui.sees("[✓] Lint", "[ ] Types")
        await ui.press("2", "1", "3", *"q1", "enter")
        assert await ui.asked("answer") == [answer(MULTI, "2", text="q1")]


async def test_nothing_empty_is_sent():
    async with dashboard(API, MULTI) as ui:
        await ui.popup_ready()
        await ui.press("space", "enter")
        await ui.sees("Tick an option first.")
        ui.engine.send(closed(MULTI), FREE)
        await ui.popup_ready("Which name?")
        await ui.press("3", "enter")
        await ui.sees("Type your answer first.")
        assert not ui.engine.asked("answer")


async def test_text_that_arrives_in_one_burst_is_sent_whole():
    async with dashboard(API, FREE) as ui:
        await ui.popup_ready()
        ui.burst("3", *"g2jx", "backspace")
        ui.app.post_message(events.Paste("a\nb\x1b"))
        ui.burst("enter")
        assert await ui.asked("answer") == [answer(FREE, text="g2ja b␛")]


async def test_text_goes_on_after_the_terminal_lost_the_focus():
    async with dashboard(API, FREE) as ui:
        await ui.popup_ready()
        await ui.press("3", "a")
        ui.app.post_message(events.AppBlur())
        ui.burst("1", "enter")
        assert await ui.asked("answer") == [answer(FREE, text="a1")]


async def test_a_refusal_shows_and_the_text_survives_it_and_being_put_off():
    async with dashboard(API, FREE) as ui:
        ui.engine.replies["answer"] = refuse
        await ui.popup_ready()
        await ui.press("3", *"Wasp", "enter")
        await ui.sees("the pane is in copy mode", "Wasp")
        await ui.press("escape", "escape", "a")
        await ui.popup_ready()
        await ui.press("3", "enter")
        assert await ui.asked("answer", 2) == [answer(FREE, text="Wasp")] * 2


async def test_prompts_queue_by_waiting_time_and_can_be_put_off():
    async with dashboard(WEB, API, SECOND, FIRST) as ui:
        await ui.popup_ready("First")
        await ui.sees("1 of 2")
        await ui.press("tab")
        await ui.popup_ready("Second")
        await ui.sees("2 of 2")
        await ui.press("escape")
        await ui.settle()
        assert not ui.popup
        await ui.press("a")
        await ui.popup_ready("First")
        ui.engine.send(closed(FIRST))
        await ui.popup_ready("Second")


async def test_tabs_follow_each_other_in_one_popup_and_keep_their_ticks(monkeypatch):
    monkeypatch.setattr(controller, "NEXT_TAB_SECONDS", 1000)
    checks = {**MULTI, "tabs": tabs("Checks", "Name", "Submit", current=0)}
    name = {**FREE, "tabs": tabs("Checks", "Name", "Submit", current=1)}
    async with dashboard(API, WEB, checks, SECOND) as ui:
        await ui.popup_ready("checks")
        popup = ui.popup
        await ui.press("2", "right")
        assert await ui.asked("switch_tab") == [{"target": "%1", "id": checks["id"], "step": 1}]
        ui.engine.send(closed(checks))
        await ui.settle()
        ui.engine.send(name)
        await ui.popup_ready("name")
        await ui.press("left")
        assert (await ui.asked("switch_tab", 2))[1]["step"] == -1
        ui.engine.send(closed(name), checks)
        await ui.sees("[✓] Types")
        assert ui.popup is popup


async def test_a_swapped_prompt_is_shown_anew_behind_the_guard(monkeypatch):
    safe = prompt("api", 1, "Proceed?", kind="permission", detail="ls", id="safe")
    risky = {**safe, "id": "risky", "detail": "rm -rf build"}
    async with dashboard(API, WEB, safe, SECOND) as ui:
        await ui.popup_ready("Proceed")
        monkeypatch.setattr(key_guard, "SECONDS", 1000)
        ui.engine.send(closed(safe), risky)
        await ui.press("1")
        await ui.sees("rm -rf build", "One moment")
        assert not ui.engine.asked("answer")


async def test_a_refusal_is_shown_even_if_its_prompt_has_closed():
    async with dashboard(API, FIRST, size=(80, 24)) as ui:

        def swap(**_):
            ui.engine.send(closed(FIRST), FREE)
            raise Refused("it changed")

        ui.engine.replies["answer"] = swap
        await ui.popup_ready()
        await ui.press("1")
        await ui.sees("Which name?", "The earlier answer to api:0.0 failed: it changed")


async def test_keys_and_clicks_do_nothing_during_the_guard(endless_guard):
    async with dashboard(API, FREE) as ui:
        await ui.sees("One moment")
        await ui.press("y", "1", "enter", "escape", "q")
        await ui.click("Bee")
        await ui.settle()
        assert ui.popup
        assert not ui.engine.asked("answer")


def test_typing_prolongs_the_guard_but_not_to_a_second():
    keeper = key_guard.KeyGuard()
    keeper.begin()
    began = time.monotonic()
    stopped = [tenths for tenths in range(15) if keeper.stops_key(began + tenths / 10)]
    assert 5 < max(stopped) < 10


async def test_the_popup_waits_for_the_filter_whose_draft_survives():
    async with dashboard(API) as ui:
        await ui.press("slash", "y")
        ui.engine.send(FIRST)
        await ui.press("1")
        await ui.settle()
        assert not ui.popup
        await ui.press("enter")
        await ui.popup_ready()
        assert ui.app.dashboard.live.filter.value == "y1"
        assert not ui.engine.asked("answer")


async def test_the_popup_waits_after_a_key(monkeypatch):
    monkeypatch.setattr(controller, "QUIET_SECONDS", 1000)
    async with dashboard(API) as ui:
        await ui.press("down")
        ui.engine.send(FIRST)
        await ui.settle()
        assert not ui.popup
        monkeypatch.setattr(controller, "QUIET_SECONDS", 0)
        await ui.popup_ready()


async def test_text_typed_as_its_prompt_closes_goes_nowhere_else(monkeypatch):
    monkeypatch.setattr(controller, "TYPING_SECONDS", 1000)
    async with dashboard(API, WEB, FREE, SECOND) as ui:
        await ui.popup_ready("name")
        await ui.press("3", "a")
        ui.engine.send(closed(FREE))
        await ui.press(*"q1mx")
        await ui.sees("your text was not sent", "aq1mx")
        await ui.press("enter")
        await ui.popup_ready("Second")
        assert not ui.engine.asked("answer") + ui.engine.asked("mute")


@pytest.mark.parametrize(("muted", "auto_popup"), [(True, True), (False, False)])
async def test_some_prompts_open_only_on_request(muted, auto_popup):
    async with dashboard({**API, "muted": muted}, FIRST, auto_popup=auto_popup) as ui:
        assert not ui.popup
        await ui.press("a")
        await ui.popup_ready("First")


async def test_hidden_options_are_revealed():
    partial = {**FIRST, "more": True}
    async with dashboard(API, partial) as ui:
        await ui.popup_ready()
        await ui.click("More options")
        where = {"target": "%1", "id": FIRST["id"]}
        assert await ui.asked("reveal", 2) == [{**where, "unasked": True}, where]
        ui.engine.send(
            event("prompt_changed", prompt=prompt("api", 1, "First question?", ["Yes", "No", "Maybe"]))
        )
        await ui.sees("Maybe")
        await ui.sees_no("More options")


@pytest.mark.parametrize("size", [(80, 24), (40, 20), (120, 10)])
async def test_a_long_command_scrolls_to_its_end_and_says_so(size):
    command = "\n".join([*(f"echo {n}" for n in range(30)), "x" * 150 + " THE-END"])
    async with dashboard(API, prompt("api", 1, kind="permission", detail=command), size=size) as ui:
        await ui.popup_ready()
        await ui.sees("more lines", "1  Yes")
        await ui.press(*["pagedown"] * 10)
        await ui.sees("THE-END", "lines above", "1  Yes")
        assert ui.rows[0].startswith(" agentwire   ")
