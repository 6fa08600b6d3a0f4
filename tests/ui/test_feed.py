"""The feed of turns, prompts and hits, the key for the next pane, and what counts as a look at a turn."""

import pytest

from agentwire_tui.ui.live import seen
from agentwire_tui.ui.state.feed import MOST_HITS, Feed
from tests.ui.driver import dashboard
from tests.ui.scripted import NOW, closed, delivery, event, feed_entry, hit, pane, prompt, where

API, WEB = pane("api", 1, unseen=True, age=30), pane("web", 2, unseen=True, age=90)


def keystroke(number):
    typed = {"keys": f"job{number}.", "is_key": False, "source": "trigger:t", "cause": "", "outcome": "typed"}
    return event("keystroke", **where("api", 1), **typed, time=NOW + number)


def selected(ui):
    return ui.app.dashboard.live.selection.pane["name"]


def looked_at(ui):
    return [request["target"] for request in ui.engine.asked("seen")]


def test_a_flood_of_hits_pushes_no_turn_out():
    feed, turn = Feed(), feed_entry("api", 1, "Done.", age=1)
    for paused in (False, True):
        feed.forget(None)
        feed.paused = paused
        for row in (hit("api", 1, "t", "old", age=2), turn):
            feed.add(row)
        for number in range(MOST_HITS):
            feed.add(hit("api", 1, "t", f"line {number}"))
        feed.resume()
        assert (len(feed), feed[0], feed[1]["line"]) == (MOST_HITS + 1, turn, "line 0")


async def test_the_feed_lists_turns_prompts_and_hits_in_order():
    asked = prompt("db", 3, "Drop it?")
    history = [
        feed_entry("api", 1, "Earlier.", age=50),
        feed_entry("db", 3, "Drop it?", "prompt", age=30),
        hit("api", 1, "say_command", "a hit", age=40),
    ]
    async with dashboard(API, pane("db", 3, state="blocked"), asked, history=history, auto_popup=False) as ui:
        ui.engine.send(feed_entry("api", 1, "[b]Fixed.", text="[b]Fixed.\nAnd tested.", asked="fix it"))
        await ui.sees("✓ done       [b]Fixed.", "○ ended      Earlier.", "◆ asks       Drop it?")
        places = [ui.screen.index(text) for text in ("Earlier.", "a hit", "◆ asks   ", "[b]Fixed.")]
        assert places == sorted(places)
        assert "1 needs you · ✓ 1 done" in ui.rows[0]

        await ui.press("tab")
        await ui.sees("❯ fix it", "And tested.")
        assert looked_at(ui) == []
        await ui.press("enter")
        assert await ui.asked("seen") == [{"target": "%1", "until": NOW}]
        ui.engine.send({**API, "unseen": False}, closed(asked), pane("db", 3))
        await ui.press("escape", "escape")
        await ui.sees("○ ended      [b]Fixed.", "◇ asked")

        ui.engine.send(event("forgot", recordings=["first/%1"]))
        await ui.sees_no("Fixed.")


async def test_n_goes_round_those_that_ask_and_then_those_that_are_done():
    others = pane("db", 3, state="blocked"), prompt("db", 3), pane("docs", 4, state="working")
    async with dashboard(API, WEB, *others, auto_popup=False) as ui:
        await ui.press("f3")
        for name in ("db", "web", "api", "db"):
            await ui.press("n")
            assert selected(ui) == name
            if name != "db":
                ui.engine.send({**ui.app.dashboard.live.selection.pane, "unseen": False})
        assert looked_at(ui) == ["%2", "%1"]
        ui.engine.send(closed(others[1]), pane("db", 3))
        await ui.press("n")
        await ui.sees("No pane needs you.")


async def test_only_a_pane_that_the_user_stops_at_and_can_see_is_looked_at(monkeypatch):
    monkeypatch.setattr(seen, "LINGER_SECONDS", 60)
    async with dashboard(API, WEB, pane("zoo", 3, unseen=True)) as ui:
        await ui.press("down")
        monkeypatch.setattr(seen, "LINGER_SECONDS", 0.01)
        await ui.press("down")
        await ui.asked("seen")
        assert looked_at(ui) == ["%3"]

        await ui.pilot.resize_terminal(60, 10)  # no room for the preview
        await ui.press("n")
        assert (selected(ui), looked_at(ui)) == ("web", ["%3"])
        await ui.press("enter")
        await ui.until(lambda: looked_at(ui) == ["%3", "%2"])


@pytest.mark.parametrize("keys", [["g"], ["I", "x"]], ids=["going to it", "typing through"])
async def test_a_key_for_the_pane_itself_is_a_look(keys):
    async with dashboard(API) as ui:
        await ui.press(*keys)
        assert await ui.asked("seen") == [{"target": "%1"}]


async def test_the_starter_pack_is_offered_until_there_is_a_trigger(workshop):
    workshop.product.config.write_text("")
    async with workshop.dashboard() as ui:
        await ui.sees("Press S for the starter pack")
        ui.app.event_received(feed_entry("api", 1, "Done."))
        await ui.sees("S starter pack ─")
        await ui.press("S")
        await ui.sees("[ ] ")
        await ui.press("enter")
        await ui.sees("[✓] ")
        await ui.sees_no("S starter pack ─")
        await ui.press("tab")
        await ui.sees("Pattern")


@pytest.mark.parametrize(
    ("view", "row"),
    [
        ("f1", lambda number: pane(f"job{number}.", 99 - number, label=f"work:{99 - number}.0")),
        ("f3", lambda number: delivery("api", 1, str(number), f"job{number}.", "delivered")),
        ("f4", keystroke),
    ],
    ids=["panes", "queue", "automation"],
)
async def test_a_list_follows_new_rows_unless_the_user_has_moved_away(view, row):
    async with dashboard(row(0), size=(70, 12)) as ui:
        ui.engine.replies["keystrokes"] = lambda **_: {"keystrokes": []}
        ui.engine.replies["interventions"] = lambda **_: {"interventions": []}
        await ui.press(view)
        await ui.sees("job0.")
        ui.engine.send(*map(row, range(1, 20)))
        await ui.sees("job19.")
        await ui.press("down")
        ui.engine.send(*map(row, range(20, 40)))
        await ui.settle()
        assert "job18." in ui.screen
        assert "job39." not in ui.screen
        await ui.press("home")
        ui.engine.send(*map(row, range(40, 60)))
        await ui.sees("job59.")


async def test_the_feed_follows_again_from_its_last_row():
    async with dashboard(
        API, history=[feed_entry("api", 1, f"Turn {n}.", age=9 - n) for n in range(3)]
    ) as ui:
        await ui.press("tab", "up")
        await ui.sees("paused")
        await ui.press("down")
        ui.engine.send(feed_entry("api", 1, "The newest."))
        await ui.sees("The newest.")
