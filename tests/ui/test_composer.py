import asyncio
import contextlib
import stat

import pytest
from textual import events

from agentwire_tui.base.errors import Refused
from agentwire_tui.ui.app import AgentWireApp
from agentwire_tui.ui.composer.external_editor import run_editor
from agentwire_tui.ui.popup import controller
from agentwire_tui.ui.state.draft import MessageDraft
from tests.ui.driver import dashboard, running
from tests.ui.scripted import NOW, READY, ScriptedEngine, forecasts, overview, pane, prompt

API, DOCS, WEB = pane("api", 1), pane("docs", 2, "gemini"), pane("web", 3, state="working")
ALIASES = {"review": "Review {1}, then {@tests}", "rebase": "Rebase", "again": "/again and again"}
SHORTHAND = {"aliases": ALIASES, "variables": {"tests": "pytest"}}


def sent(requests):
    return [(each["target"], each["text"]) for each in requests]


def remembering(draft=None, history=(), **settings):
    engine = ScriptedEngine([overview(**settings), API, DOCS, READY])
    engine.replies["composer"] = lambda: {"draft": draft, "history": list(history)}
    return running(AgentWireApp(engine, lambda: NOW))


async def test_a_burst_is_sent_whole_with_its_settings_and_runs_no_shortcut():
    async with dashboard(API, DOCS) as ui:
        ui.burst("down", "i", *"qm1x", "backspace", "ctrl+j", "ctrl+s", "ctrl+o")
        ui.app.post_message(events.Paste("a\r\n\tb\x1b"))
        ui.burst("enter")
        settings = {"priority": -1, "when": "now", "by_hand": True, "remember": True, "server": "first"}
        assert await ui.asked("send") == [{"target": "%2", "text": "qm1\na\n\tb␛", **settings}]
        await ui.sees("Queued for docs")
        assert not ui.engine.asked("mute")
        await ui.press("i", "enter")
        await ui.sees("Write a message first.")


async def test_keys_typed_as_a_prompt_arrives_answer_nothing(monkeypatch):
    monkeypatch.setattr(controller, "QUIET_SECONDS", 0)
    async with dashboard(API) as ui:
        ui.burst("i", *"ok")
        await ui.sees("╭─ Message")
        ui.engine.send(prompt("api", 1))
        await ui.settle()
        await ui.press("y", "1")
        assert not ui.popup
        await ui.press("enter")
        assert sent(await ui.asked("send")) == [("%1", "oky1")]
        await ui.popup_ready()
        assert not ui.engine.asked("answer")


async def test_a_second_enter_does_not_send_again():
    async with dashboard(API) as ui:
        ui.engine.replies["send"] = lambda **_: asyncio.Event().wait()
        ui.burst("i", "a", "enter", "enter", "escape", "i", "enter")
        await ui.sees("Sending…")
        await ui.press("enter")
        assert sent(ui.engine.asked("send")) == [("%1", "a")]


@pytest.mark.parametrize(
    ("keys", "targets"),
    [
        ([*"dcs", "enter"], ["%2"]),
        ([*"web", "tab", *"gem", "tab", "enter"], ["%1", "%3", "%2"]),
        ([*"idle", "enter"], ["%1", "%2"]),
        ([*"web", "tab", "escape"], ["%1"]),
    ],
)
async def test_the_picker_chooses_the_targets(keys, targets):
    async with dashboard(API, DOCS, WEB) as ui:
        ui.burst("i", "h", "tab", *keys, "i", "enter")
        await ui.sees("Queued for")
        assert sent(ui.engine.asked("send")) == [(target, "hi") for target in targets]
        assert sum(each["remember"] for each in ui.engine.asked("send")) == 1


async def test_it_says_beforehand_what_will_happen():
    async with dashboard(WEB) as ui:
        await ui.press("i")
        await ui.sees("goes at once to web")
        await ui.click("interrupt   ")
        await ui.sees("interrupts web")
        ui.engine.replies["forecast"] = forecasts({"%3": "web:0.0 is in copy mode"})
        await ui.sees("waits: web is in copy mode")


async def test_a_refusal_keeps_the_text_for_the_refused_only():
    def refuse_docs(target, **_):
        if target == "%2":
            raise Refused("its queue is full")

    async with dashboard(API, DOCS) as ui:
        ui.engine.replies["send"] = refuse_docs
        ui.burst("i", *"hi", "tab", *"idle", "enter", "enter")
        await ui.sees("Queued for api. Not for docs: its queue is full")
        del ui.engine.replies["send"]
        await ui.press("enter")
        await ui.sees("Queued for docs")
        assert sent(ui.engine.asked("send")) == [("%1", "hi"), ("%2", "hi"), ("%2", "hi")]


@pytest.mark.parametrize("while_open", [True, False])
async def test_a_closed_target_is_said_and_not_replaced_by_a_pane_with_its_id(while_open):
    async with dashboard(API, DOCS) as ui:
        await ui.press("i", *"hi", *["escape"] * (not while_open))
        ui.engine.send({**API, "state": "gone"}, API)
        await ui.press(*["i"] * (not while_open), "enter")
        await ui.sees("Not sent. api:0.0 has closed")
        ui.burst("tab", *"docs", "enter", "enter")
        assert sent(await ui.asked("send")) == [("%2", "hi")]


async def test_the_draft_outlives_the_dashboard_but_its_target_not_tmux():
    async with remembering() as ui:
        ui.burst("down", "i", *"later", "ctrl+s", "ctrl+c")
        await ui.asked("save_draft")
        await ui.until(lambda: (ui.engine.asked("save_draft")[-1]["draft"] or {}).get("when") == "now")
        draft = ui.engine.asked("save_draft")[-1]["draft"]
    async with remembering(draft, tmux_server="second") as ui:
        await ui.press("i", "enter")
        await ui.sees("kept draft", "later", "docs:0.0 has closed")
        assert not ui.engine.asked("send")
    async with remembering(draft) as ui:
        await ui.press("i", "enter")
        assert sent(await ui.asked("send")) == [("%2", "later")]
        assert await ui.asked("save_draft") == [{"draft": None}]


@pytest.mark.parametrize(
    "kept", [None, [], {"text": 1}, {"text": "", "targets": [1], "when": 2, "priority": 0}]
)
def test_a_foreign_draft_is_ignored(kept):
    assert MessageDraft.from_json(kept) == MessageDraft()


async def test_a_kept_draft_that_comes_late_fills_the_open_composer():
    async with dashboard(API) as ui:
        await ui.press("i")
        ui.engine.replies["composer"] = lambda: {"draft": {"text": "from before"}, "history": []}
        ui.engine.send(READY)
        await ui.sees("kept draft", "from before", "press tab to choose")


async def test_the_history_is_walked_and_searched_without_losing_the_draft():
    async with remembering(history=["two\nlines", "/again and again"], **SHORTHAND) as ui:
        await ui.press("i", *"own", "up", "up")
        await ui.sees("history 2 of 2", "lines")
        await ui.app.drafts.save_now()
        assert ui.engine.asked("save_draft")[-1]["draft"]["text"] == "own"
        await ui.press("escape", "i")
        await ui.sees("own")
        ui.burst("ctrl+r", *"agn", "enter", "enter")
        assert sent(await ui.asked("send")) == [("%1", "/again and again")]


async def test_an_alias_is_completed_previewed_and_not_sent_without_its_argument():
    async with dashboard(API, **SHORTHAND) as ui:
        await ui.press("i", *"/re")
        await ui.sees("/rebase", "/review")
        await ui.press("down", "enter", "enter")
        await ui.sees("Not sent. /review needs argument 1")
        ui.burst(*"a.py {@t", "tab")
        await ui.sees("↳ Review a.py, then pytest pytest")
        await ui.press("enter")
        assert sent(await ui.asked("send")) == [("%1", "Review a.py, then pytest pytest")]


async def test_the_mouse_chooses_targets_and_sends():
    async with dashboard(API, DOCS) as ui:
        await ui.click("i message")
        await ui.click("○ api claude")
        await ui.click("[ ] docs")
        await ui.click("enter use 2 ticked")
        await ui.click("Priority")
        await ui.sees("high")
        await ui.press("a")
        await ui.click("enter send")
        assert [(each["target"], each["priority"]) for each in await ui.asked("send", 2)] == [
            ("%1", -1),
            ("%2", -1),
        ]


async def test_any_size_keeps_the_text():
    async with dashboard(API, DOCS, WEB, **SHORTHAND) as ui:
        ui.burst("i", "tab", *"idle", "enter", *"/review [/x]")
        for size in ((20, 5), (3, 2), (40, 10), (200, 60)):
            await ui.pilot.resize_terminal(*size)
            await ui.settle()
        await ui.sees("/review [/x]", "↳ Review [/x], then pytest")


@pytest.fixture
def editor(sandbox, monkeypatch):
    def install(script):
        program = sandbox / "my editor"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o700)
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", f"'{program}'")

    return install


def test_the_editor_gets_a_private_file_that_is_removed(editor, sandbox, monkeypatch):
    editor(f'cp -p "$1" {sandbox}/copy; echo "$1" >> "$1"')
    text, problem = run_editor("é")
    first, path = text.split("\n")
    assert (first, problem) == ("é", "")
    assert stat.S_IMODE((sandbox / "copy").stat().st_mode) == 0o600
    assert not (sandbox / path).parent.exists()


@pytest.mark.parametrize(
    ("script", "text", "said"),
    [
        (': > "$1"; exit 3', "mine", "status 3"),
        ('echo more >> "$1"; kill -9 $$', "mine\nmore", "ctrl+z undoes"),
        ('rm "$1"', "mine", "No such file"),
    ],
)
def test_a_failing_editor_loses_nothing(editor, script, text, said):
    editor(script)
    edited = run_editor("mine")
    assert edited.text == text
    assert said in edited.problem


@pytest.mark.parametrize("command", ["no-such-editor", "vi 'unclosed"])
async def test_a_missing_editor_is_said(monkeypatch, command):
    monkeypatch.setenv("VISUAL", command)
    async with dashboard(API) as ui:
        monkeypatch.setattr(ui.app, "suspend", contextlib.nullcontext)
        ui.burst("i", *"mine", "ctrl+g")
        await ui.sees(f"Editing with {command} failed", "mine")
