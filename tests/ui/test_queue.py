import pytest

from agentwire_tui.base.errors import Refused
from tests.ui.driver import dashboard
from tests.ui.scripted import READY, delivery, pane

API = pane("api", 1, state="working")
FIRST = delivery("api", 1, "a", "first text", "held", "api:0.0 is in copy mode", age=120)
SECOND = delivery("api", 1, "b", "second text", position=1)


def row_of(ui, text):
    return next(index for index, row in enumerate(ui.rows) if text in row)


async def test_the_live_view_counts_what_is_queued_and_notices_trouble_until_it_is_seen():
    async with dashboard(API, FIRST, SECOND) as ui:
        await ui.sees("» 2 queued", "claude »2")
        ui.engine.send({**SECOND, "status": "failed", "reason": "it has gone"})
        await ui.sees("✗ 1 failed", "claude »1 ✗1", "Message to api:0.0 failed")
        await ui.click("3 Queue")
        await ui.sees("▌✗ failed", "Press r to queue it again")
        await ui.press("escape")
        await ui.sees("claude »1")
        await ui.sees_no("✗")


async def test_trouble_from_before_the_dashboard_opened_is_noticed():
    recent, old = (delivery("api", 1, str(age), "x", "unconfirmed", age=age) for age in (60, 90_000))
    async with dashboard(API) as ui:
        ui.engine.replies["queue"] = lambda: {"deliveries": [old, recent]}
        ui.engine.send(READY)
        await ui.sees("✗ 1 unconfirmed")


async def test_the_selection_follows_its_message_through_a_move_and_a_cancel():
    async with dashboard(API, FIRST, SECOND) as ui:
        await ui.press("f3")
        await ui.sees("‖ held", "in copy mode", "2m", "▌» queued")
        await ui.click("first text")
        await ui.sees("▌‖ held")
        await ui.press("down")
        await ui.press("K")
        assert await ui.asked("move") == [{"id": "b", "step": -1}]
        ui.engine.send({**SECOND, "position": 0}, {**FIRST, "position": 1})
        await ui.until(lambda: row_of(ui, "second text") < row_of(ui, "first text"))
        await ui.press("c")
        ui.engine.send({**SECOND, "status": "cancelled"})
        await ui.sees("▌– cancelled")
        await ui.press("c", "r")
        assert await ui.asked("retry") == ui.engine.asked("cancel") == [{"id": "b"}]


@pytest.mark.parametrize(
    ("key", "request_name", "change", "warning"),
    [("r", "retry", {"status": "unconfirmed"}, "twice"), ("f", "force", {"forceable": True}, "anyway?")],
)
async def test_a_risky_step_needs_a_yes(key, request_name, change, warning):
    async with dashboard(API, FIRST) as ui:
        await ui.press("f3", key, "y")
        ui.engine.send(FIRST | change)
        await ui.press(key)
        await ui.sees(warning)
        await ui.press("enter")
        assert not ui.engine.asked(request_name)
        await ui.press(key, "y")
        assert await ui.asked(request_name) == [{"id": "a"}]


async def test_an_edit_sends_what_changed_and_survives_a_refusal():
    def refuse(**_):
        raise Refused("it is being typed already")

    async with dashboard(API, FIRST) as ui:
        ui.engine.replies["edit"] = refuse
        ui.burst("f3", "e", *" {@x}", "ctrl+o", "enter")
        await ui.sees("Not saved: it is being typed already", "first text {@x}")
        del ui.engine.replies["edit"]
        await ui.press("enter")
        await ui.sees_no("Edit message")
        assert (
            ui.engine.asked("edit")
            == [{"id": "a", "text": "first text {@x}", "by_hand": True, "priority": -1}] * 2
        )
        assert await ui.asked("hold_for_edit", 2) == [{"id": "a"}, {"id": None}]
        assert not ui.engine.asked("save_draft")


async def test_message_keys_do_nothing_in_the_live_view():
    async with dashboard(API, FIRST) as ui:
        await ui.press("f3", "f1", "c")
        await ui.sees("Only in the Triggers or Queue view.")
        assert not ui.engine.asked("cancel")


@pytest.mark.parametrize("size", [(40, 10), (80, 24)])
async def test_a_long_text_can_be_read_to_its_end(size):
    async with dashboard(API, {**FIRST, "text": "line\n" * 80 + "THE-END"}, size=size) as ui:
        await ui.press("f3", "enter", "end", *["up"] * 3 * (size[1] == 10))
        await ui.sees("THE-END")


@pytest.mark.parametrize("text", ["[/x]", "[a=1-]\x1b[2J"])
async def test_message_text_is_never_markup_or_escapes(text):
    shown = text.replace("\x1b", "␛")
    message = delivery(text, 1, "a", f"t{text}", "held", f"r{text}", source=f"s{text}", forceable=True)
    async with dashboard(pane(text, 1, text), message, aliases={"a": f"a{text}"}) as ui:
        ui.engine.replies["composer"] = lambda: {"draft": None, "history": [f"h{text}"]}
        await ui.press("f3")
        await ui.sees(f"t{shown}", f"r{shown}", f"from s{shown}", f"{shown}:0.0")
        for keys, expected in (
            (["f"], f"into {shown}:0.0"),
            (["escape", "e"], f"To    ○ {shown} {shown}"),
            (["escape", "i", "slash"], f"/a  a{shown}"),
            (["ctrl+t"], f"[✓] {shown}"),
            (["escape", "tab", "enter"], f"Queued for {shown}"),
            (["i", "ctrl+r"], f"▌h{shown}"),
        ):
            await ui.press(*keys)
            await ui.sees(expected)
