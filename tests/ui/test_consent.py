import string

from agentwire_tui.features.rules.trust import trusted_folders
from tests.rules.conftest import agent  # noqa: F401
from tests.rules.rules import BODY, switch_on, wait_for_rule, write_rule
from tests.ui.automation_scenes import CLONE, UNTRUSTED
from tests.ui.driver import dashboard
from tests.ui.scripted import pane

WEB = pane("web", 3)


async def test_the_user_reads_the_rules_and_agrees(workshop, agent):  # noqa: F811
    write_rule(agent.folder)
    switch_on(agent.folder)
    async with workshop.dashboard() as ui:
        await ui.sees("1 untrusted", "C consent")
        await ui.press("C")
        await ui.sees(str(agent.folder), r"time\.sleep\(", BODY)
        await ui.press("ctrl+t")
        assert trusted_folders() == []
        await ui.press("y")
        await ui.sees("You trust")
        await ui.sees_no("1 untrusted")
    assert trusted_folders() == [agent.folder]
    wait_for_rule(workshop.product, agent.pane)


async def test_no_stray_key_agrees():
    async with dashboard(WEB) as ui:
        ui.engine.send(UNTRUSTED)
        await ui.sees("1 untrusted")
        assert ui.app.screen is ui.app.dashboard
        ui.burst("C", *string.ascii_letters, *string.digits, "space", "enter", "y", "ctrl+t", "enter", "y")
        await ui.sees("Trust this project?")
        await ui.press("escape")
        assert ui.app.screen is ui.app.dashboard
        assert not ui.engine.asked("trust")


async def test_consent_is_for_the_project_that_shows_and_hidden_text_is_spelt_out():
    rule = CLONE["rules"][0] | {"body": "Be [/kind]\u200b\U000e0041\x1b[8m"}
    other = {"folder": "/tmp/other", "panes": [], "rules": [rule]}
    async with dashboard(WEB, UNTRUSTED | {"untrusted": [other, CLONE]}) as ui:
        await ui.press("C")
        await ui.sees("bootstrap.sh", "2 of 2")
        ui.engine.send(UNTRUSTED | {"untrusted": [other]})
        await ui.sees("bootstrap.sh", "no longer waiting")
        await ui.press("ctrl+t", "y", "tab")
        await ui.sees(r"Be [/kind]\u200b\U000e0041\x1b[8m")
        await ui.press("ctrl+t", "y")
        assert await ui.asked("trust") == [{"folder": "/tmp/other"}]
