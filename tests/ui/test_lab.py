"""The lab on the real engine: searching, and what it shows."""

import json
import re

from textual import events

from tests.support.printer import Printer
from tests.ui.scripted import prompt

LOG = "compiling api\nerror[E0432]: no [/crate] `ledger`\n --> src/a.rs:3\nerror[E0308]: wrong type\ndone\n"


def printed(workshop, text=LOG):
    workshop.printer.show(text, re.escape(text.splitlines()[-1]))


async def test_matches_groups_and_the_action_follow_each_key(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f2", "n")
        await ui.sees("Output in all panes", "compiling api")
        ui.type(r"error\[(?P<code>\w+)\]: (.*)")
        await ui.sees("2 matches in", "{code}", "{1}", "1 of 2", "build 2")
        assert re.search(r"→ notify .*E0308", ui.screen)
        await ui.press("down")
        await ui.sees("2 of 2", "no [/crate] `ledger`", "--> src/a.rs:3")
        assert re.search(r"\{code\} +E0432", ui.screen)


async def test_an_invalid_pattern_is_pointed_at_and_the_last_results_stay(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f")
        ui.type("error(?P<")
        await ui.sees("Last good matches", "1 of 2", "▲")
        ui.burst("backspace", "backspace", "backspace")
        await ui.sees("missing ), unterminated")
        assert ui.rows[3].index("▲") == ui.rows[2].index("(")
        await ui.press("backspace")
        await ui.sees_no("Last good")


async def test_warnings_and_a_catastrophic_pattern(workshop):
    printed(workshop, "a" * 60 + "!a\n")
    async with workshop.dashboard() as ui:
        await ui.press("f")
        ui.type("x*")
        await ui.sees("It can match the empty string")
        await ui.press("ctrl+u")
        ui.type("(a|aa)+$")
        await ui.until(
            lambda: (results := ui.app.screen.panels.search.results) and results["state"] == "timed_out"
        )
        await ui.sees("timed out")
        await ui.press("ctrl+u", "!")
        await ui.sees("1 match in")


async def test_the_selection_keeps_its_match_while_the_pane_prints(workshop):
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        printed(workshop, "".join(f"item {n}.\n" for n in range(1, 701)))
        await ui.press("f")
        ui.type(r"item (\d+)\.")
        await ui.sees("700 matches")
        await ui.press("enter", "end")
        await ui.sees("700 of 700", "item 1.")
        printed(workshop, "".join(f"item {n}.\n" for n in range(701, 706)))
        await ui.sees("705 of 705", "item 1.")
        await ui.press("up", "enter")
        await ui.sees("Output in", "▌▶ item 2.", "▶ item 3.")
        await ui.press("ctrl+p")
        await ui.sees("▌▶ item 3.")
        ui.burst("enter", "home", "pagedown", "end", "enter", "down", "down", "down")
        await ui.sees("▌▶ item 4.")


async def test_each_kind_of_source(workshop, sandbox):
    printed(workshop, "oops in build\n")
    (sandbox / "logs").mkdir()
    (sandbox / "logs/old.log").write_text("fine\noops in a file\n")
    cast = [{"version": 2, "width": 80, "height": 24}, [0.5, "o", "oops in a cast\r\n"]]
    (sandbox / "logs/run.cast").write_text("".join(json.dumps(each) + "\n" for each in cast))
    other = Printer(workshop.product.tmux, "web")
    async with workshop.dashboard() as ui:
        await ui.sees("2 panes")
        other.show("oops in web\n", "oops")
        await ui.press("f")
        ui.type("oops")
        await ui.sees("2 matches")
        other.exit()
        await ui.sees("1 pane")
        for typed, line in (
            ("build", "oops in build"),
            ("web:", "oops in web"),
            (f"{sandbox}/logs/r", "oops in a cast"),
        ):
            ui.burst("ctrl+o", *typed, "enter")
            await ui.sees("1 match in", line)
            assert ui.screen.count("oops in") == 1
        ui.burst("ctrl+o", *f"{sandbox}/lo", "enter", "o", "enter")
        await ui.sees("Matches in old.log", "oops in a file", "line 2")


async def test_a_persistent_trigger_shows_both_edges(workshop):
    workshop.product.configure(busy={"pattern": "BUSY", "mode": "persistent", "action": "log"})
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        printed(workshop, "BUSY\n")
        await ui.sees("1 hit")
        printed(workshop, "".join(f"line {n}\n" for n in range(150)))
        ui.burst("f2", "slash", *"busy", "enter", "enter")
        await ui.sees("Came or went 2 times", "▲ appears", "▼ disappears, no action")


async def test_pinned_lines_are_judged_and_saved(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f2", "n")
        ui.type("error")
        await ui.sees("2 matches")
        await ui.press("shift+tab", "+", "down", "-")
        await ui.sees("✓ error[E0308]", "✗ error[E0432]", "1 example fails")
        await ui.press("tab")
        ui.type(".E03")
        await ui.sees("✓ error[E0432]", "✓ 2 examples")
        ui.burst("enter", *"types", "enter")
        await ui.sees("Saved types")
    assert workshop.saved("types")["examples"] == {
        "match": ["error[E0308]: wrong type"],
        "no_match": ["error[E0432]: no [/crate] `ledger`"],
    }


async def test_a_second_example_widens_the_proposal_and_a_newline_suggests_blocks(workshop):
    printed(workshop, "job alpha failed\n  why: disk\njob beta failed\n  why: net\n")
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        await ui.press("f")
        ui.type("job alpha")
        await ui.sees("1 match")
        await ui.press("enter", "t")
        await ui.sees("✓ 1 example")
        await ui.press("tab", "ctrl+l", "down", "down", "+")
        await ui.sees(r"job (?P<word>\w+) failed", "2 matches", "✓ 2 examples")
        await ui.press("tab")
        ui.type(r"\n.*")
        await ui.sees("mode: block")
        await ui.press("tab", "down", "down", "down", "right")
        await ui.sees("each block of lines", "2 matches", "why: net")
        await ui.sees_no("mode: block")


async def test_a_trigger_from_a_hit_and_from_a_search_result(workshop):
    workshop.product.configure(any="took")
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        printed(workshop, "step took 12 ms\nsent 3 mails\n")
        await ui.sees("1 hit")
        ui.burst("tab", "t", *"timing", "enter")
        await ui.sees("Saved timing")
        ui.burst("f", *"mails", "enter")
        await ui.sees("1 match in")
        ui.burst("t", *"mailed", "enter")
        await ui.sees("Saved mailed")
        await ui.press("f")
        await ui.sees("Search", "1 match in")
    assert re.search(workshop.saved("timing")["pattern"], "step took 977 ms").groups() == ("977 ms",)
    assert re.search(workshop.saved("mailed")["pattern"], "sent 41 mails").groups() == ("41",)


async def test_a_line_that_is_still_unfinished_can_be_picked(workshop):
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        workshop.printer.show("connecting\nPassphrase for key 7: ", "Passphrase")
        await ui.sees("Passphrase")
        # An unfinished line is recorded once it has fallen quiet.
        await ui.until(lambda: workshop.product.request("lab_sources")["sources"][0]["lines"] == 2)
        ui.burst("t", "enter", *"asks", "enter")
        await ui.sees("Saved asks")
    assert workshop.saved("asks")["pattern"].startswith(("Passphrase", "^Passphrase"))


async def test_no_popup_opens_over_the_lab_unasked(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f2", "n", "shift+tab")
        ui.app.popups._last_key = float("-inf")
        ui.app.event_received(prompt("api", 9))
        await ui.settle()
        assert not ui.popup
        await ui.press("a")
        await ui.popup_ready("Which one?")
        await ui.press("escape")
        await ui.sees("Output in all panes")


async def test_a_lab_that_opens_right_behind_another_keeps_its_search(workshop):
    async with workshop.dashboard() as ui:
        await ui.sees("1 pane")
        ui.burst("f", *"late", "escape", "f")
        await ui.sees("No match")
        printed(workshop, "late line\n")
        await ui.sees("1 match in")
        ui.app.post_message(events.Paste("x" * 1_000_000))
        await ui.sees("at most 10,000 characters", "1 match in")


async def test_the_mouse_selects_and_places_the_cursor(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f2", "n")
        ui.type("rror.E")
        await ui.sees("1 of 2", "{match}  rror[E")  # a shorter pattern has two matches too
        await ui.click("compiling api")
        await ui.sees("2 of 2")
        await ui.pilot.click(offset=(ui.rows[2].index(".E"), 2))
        await ui.sees("tab actions")
        ui.type("\\")
        await ui.sees("rror\\.E", "No match")
        await ui.click("each match")
        await ui.click("‹ each match")
        await ui.click("persistent")
        await ui.sees("‹ match comes or goes ›")


async def test_the_search_goes_on_after_the_engine_has_restarted(workshop):
    printed(workshop)
    async with workshop.dashboard() as ui:
        await ui.press("f")
        ui.type("error")
        await ui.sees("2 matches")
        workshop.product.request("stop")
        await ui.sees("engine stopped")
        workshop.product.watch()
        await ui.sees("1 pane")
        printed(workshop, "error three\n")
        await ui.sees("error three")
