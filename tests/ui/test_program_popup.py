"""The popup for the prompts of ordinary programs."""

from tests.ui.driver import dashboard
from tests.ui.scripted import closed, event, pane, prompt

JOB = pane("job", 1, state="blocked", agent=None)


def asked(kind, question, options=(), **fields):
    return prompt("job", 1, question, options, kind=kind, agent=None, **{"attended": False} | fields)


def changed(opened, **fields):
    return event("prompt_changed", prompt=opened | fields)


async def test_it_pops_up_only_while_the_user_is_not_in_its_pane_and_starts_on_the_default():
    wipe = asked("confirm", "Wipe it? [y/N]", ["Yes", "No"], attended=True, default="No")
    async with dashboard(JOB, wipe) as ui:
        assert not ui.popup
        ui.engine.send(changed(wipe, attended=False))
        await ui.popup_ready("Wipe it?")
        ui.engine.send(changed(wipe))
        assert not ui.popup
        await ui.press("a")
        await ui.popup_ready()
        await ui.press("enter")
        assert (await ui.asked("answer"))[0]["choices"] == ["2"]


async def test_a_password_is_masked_sent_as_typed_and_kept_nowhere():
    secret, name = asked("secret", "Password:"), asked("text", "Name:", default="demo")
    async with dashboard(JOB, secret) as ui:
        await ui.popup_ready()
        entry = ui.popup.entry
        ui.type("hunter2")
        await ui.sees("•••••••")
        assert "hunter2" not in ui.screen
        await ui.press("escape", "a")
        await ui.popup_ready()
        ui.type(" new")
        await ui.press("enter")
        assert (await ui.asked("answer"))[0]["text"] == " new"
        assert (entry.draft.text, ui.popup.form.field.value) == ("", "")

        ui.engine.send(closed(secret), name)
        await ui.popup_ready("Name:")
        await ui.sees("demo")
        await ui.press("enter")
        assert (await ui.asked("answer", 2))[1]["text"] == ""

        ui.engine.send(closed(name), asked("secret", "Shown:", echoes=True))
        await ui.sees("would show the password", "go to")
        assert not ui.popup.editing


async def test_keys_that_were_meant_for_the_dashboard_do_not_reach_a_text_field(monkeypatch):
    monkeypatch.setattr("agentwire_tui.ui.popup.controller.UNNOTICED_SECONDS", 1000)
    async with dashboard(JOB) as ui:
        await ui.press("down")
        ui.engine.send(asked("text", "Name:"))
        await ui.popup_ready()
        ui.burst("j", "enter")
        await ui.sees("One moment")
        assert not ui.popup.form.field.value and not ui.engine.asked("answer")
