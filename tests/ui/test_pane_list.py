"""The panes' names, rows and filter."""

from agentwire_tui.base.errors import Refused
from agentwire_tui.ui.live.pane_rows import PaneRows
from tests.ui.driver import dashboard
from tests.ui.scripted import NOW, hit, pane, prompt


def in_work(event, name):
    return event | {"session": "work", "label": f"work:{event['pane'][1:]}.0", "name": name}


def named(name, number, **fields):
    return in_work(pane(name, number, **fields), name)


FACTS = {"model": "claude-opus-4", "context": 42_300}
AUTH = named("auth", 1, title="Fix the login [b]redirect", unseen=True, **FACTS)
BILLING = named("billing", 2, state="blocked", title="Coupons in the total")
SEARCH = named("search", 3, agent="codex", limited=True, limited_until=NOW + 3600)
BUILD = named("build", 4, agent=None)
RUN = {"kind": "permission", "command": "rm -rf dist", "command_as_drawn": "rm -rf dist", "description": ""}
ASKED = in_work(prompt("billing", 2, "Do you want to proceed?", **RUN), "billing")
FAILED = in_work(hit("build", 4, "failed", "3 tests broke"), "build")
ALL = (AUTH, BILLING, SEARCH, BUILD, ASKED, FAILED)


def listed(ui):
    return [row.plain.strip() for row in ui.app.dashboard.live.panes.rows if row.plain.strip()]


async def test_rows_and_dialogs_show_the_name_and_the_task():
    async with dashboard(*ALL, auto_popup=False) as ui:
        await ui.sees("✓ auth", "done 1m", "Fix the login [b]redirect", "opus-4 · 42k", "until 15:03")
        rows = listed(ui)
        assert rows[1] == "$ rm -rf dist"
        assert not any("proceed" in row for row in rows)
        assert [row for row in rows if "build" in row] == [rows[-1]]  # a shell has one row
        await ui.press("a")
        await ui.sees("◆ billing claude · Permission · Coupons in the total")
        await ui.popup_ready()
        await ui.press("escape")
        await ui.until(lambda: ui.popup is None)
        await ui.press("colon")
        ui.type("login")
        await ui.sees("Select auth  Fix the login [b]redirect  work:1.0")
        await ui.press("enter", "R")
        await ui.sees("Rename auth work:1.0")

        def rename(name, **_):
            if name == "work":
                raise Refused("'work' already stands for work:2.0")

        ui.engine.replies["rename"] = rename
        ui.burst(*"work", "enter")
        await ui.sees("already stands for")
        ui.burst(*"er q", "enter")
        await ui.sees_no("Rename auth")
        assert ui.engine.asked("rename")[1:] == [{"target": "%1", "name": "worker q"}]
        ui.engine.send(BUILD | {"name": "compiler"})
        await ui.until(lambda: any("compiler" in row and "3 tests broke" in row for row in ui.rows))


async def test_a_pane_that_may_need_you_comes_after_those_that_ask():
    unclear = named("unclear", 5, agent=None, state="unknown", may_need_you=True, age=600)
    async with dashboard(*ALL, unclear, auto_popup=False) as ui:
        await ui.sees("◆ 1 needs you", "◈ 1 may need you", "◈ unclear", "may need you 10m")
        visited = []
        for _ in range(3):
            await ui.press("n")
            visited.append(ui.app.dashboard.live.panes.selected["name"])
        assert visited == ["billing", "unclear", "auth"]


async def test_the_filter_narrows_the_panes_and_keys_act_on_what_it_shows():
    async with dashboard(*ALL, auto_popup=False, size=(40, 12)) as ui:
        ui.burst("slash", *"LOGIN", "enter", "g")
        assert await ui.asked("jump") == [{"target": "%1"}]
        await ui.sees("1 of 4")
        assert "billing" not in ui.screen
        await ui.press("colon")
        ui.burst(*"Select search", "enter")  # the filter hides it
        await ui.sees("billing", "▌◔ search")
        ui.burst("slash", *"broke")  # no pane has this word
        await ui.sees("3 tests")
        await ui.press("escape")
        await ui.sees("billing")


async def test_only_the_panes_in_sight_are_drawn(monkeypatch):
    drawn, draw = set(), PaneRows.of
    monkeypatch.setattr(PaneRows, "of", lambda self, one: drawn.add(one["pane"]) or draw(self, one))
    panes = [named(f"agent-{number}", number, title=f"task {number}") for number in range(5, 205)]
    async with dashboard(*panes, BILLING, ASKED, auto_popup=False) as ui:
        await ui.press("down", "end")
        await ui.sees("▌○ agent-204 task 204")
        await ui.press("home")
        await ui.sees("$ rm -rf dist")
        assert len(drawn) < 100


async def test_the_triggers_view_shows_limits_and_the_lab_saves_them_as_written(workshop):
    limits = {"windows": ["api*"], "agents": "claude", "folders": ["~/src/*", "shop"]}
    workshop.product.configure(limited={"pattern": "x", "action": "log", **limits})
    async with workshop.dashboard() as ui:
        await ui.press("f2")
        await ui.sees("limited")
        await ui.press("down", "down", "down")
        await ui.sees("Windows", "api*", "Agents", "Folders", "~/src/*, shop")
        await ui.press("enter")
        await ui.sees("Cooldown")
        ui.burst("y", "ctrl+s")
        await ui.sees("Saved limited")
    assert workshop.saved("limited") == {"pattern": "xy", "action": "log", **limits}
