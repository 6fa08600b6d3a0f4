"""Presence, summaries, and turns across a crash."""

import json
import os
import shlex
import sys

import pytest

from agentwire_tui.config.away import AwaySettings
from agentwire_tui.features.turns import model_runner
from agentwire_tui.features.turns.model_runner import ModelRunner
from agentwire_tui.features.turns.presence_signs import is_screen_locked
from agentwire_tui.features.turns.report import TurnReport, message_texts, split_question
from agentwire_tui.features.turns.summarizer import detailed_summary, short_summary
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for

SECRET = "ghp_" + "a1" * 20


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def recorder(path, prints):
    """Logs its arguments beside itself."""
    log = "import json, sys; print(json.dumps(sys.argv[1:]))"
    return program(
        path, f'{sys.executable} -IS -c "{log}" "$@" > {path}.json; printf %s {shlex.quote(prints)}'
    )


@pytest.fixture
def attach(tmux, sandbox):
    outer = PrivateTmux(sandbox / "outer.sock")

    def attach(session):
        outer.new_session(session, f"env -u TMUX tmux -S {tmux.socket} attach -t ={session}")
        wait_for(lambda: session in tmux("list-clients"))

    yield attach
    outer.kill()


def test_nothing_at_the_session_speech_at_the_desk_and_a_message_away(
    product, worker, configure, mac, attach
):
    api, web = worker("api"), worker("web")
    configure(announce=True, imessage=True)
    attach("api")
    watch = product.watch()
    assert watch.wait("presence")["state"] == "here"
    api.turn(watch, "one", "Seen.")
    web.turn(watch, "two", "Heard.")
    wait_for(mac.said)
    mac.switch("locked")
    api.turn(watch, "three", "Bumped app.py to 3.11. Shall I release it?")
    mac.wait_for_message("release")
    assert mac.said() == ["Work complete on web, and waiting for you."]
    assert mac.sent() == ["🤖 [api:0.0] Bumped app.py to 3.11. (api)", "🤖 Shall I release it?"]
    assert watch.wait("presence", state="away")["reason"] == "the screen is locked"
    product.request("rename", target="web", name="shop")
    web.turn(watch, "four", "Named.")
    mac.wait_for_message("[shop] Named. (web)")


def test_only_the_focused_pane_can_be_skipped(product, tmux, api, configure, mac, attach):
    configure(
        announce=True, skip_if_session_active=False, skip_if_pane_active=True, summary_command="tail -n1"
    )
    attach("api")
    watch = product.watch()
    product.request("turn", pane=api.pane, prompt="focused")
    product.request("turn", prompt="fence", context="c")
    wait_for(mac.said)
    tmux("new-window", "-t", "api:")
    product.request("turn", pane=api.pane, prompt="hidden")
    wait_for(lambda: len(mac.said()) == 2, describe=watch.describe)
    assert [sentence.split()[0] for sentence in mac.said()] == ["fence", "hidden"]


def test_idle_clients_mean_away_and_the_toggle_overrules_and_lasts(product, api, configure, attach):
    configure(announce=True, idle_minutes=0.02)
    attach("api")
    assert product.watch().wait("presence", state="away")["reason"] == "no key in tmux for 0.02 min"
    assert product.request("presence", mode="here")["presence"]["state"] == "here"
    product.kill_engine()
    assert {"state": "here", "mode": "here"}.items() <= product.watch().wait("presence").items()
    assert product.request("presence", mode="auto")["presence"]["state"] == "away"


@pytest.mark.parametrize("hint", ["yes", "no"])
async def test_logind_is_asked_about_the_users_display(sandbox, monkeypatch, hint):
    cases = f'"show-user {os.getuid()} --property=Display --value") echo c2;;'
    cases += f' "show-session c2 --property=LockedHint --value") echo {hint};; *) exit 1;;'
    program(sandbox / "loginctl", f'case "$*" in {cases} esac')
    monkeypatch.setenv("PATH", str(sandbox))
    assert await is_screen_locked() == (hint == "yes")


def test_a_turn_survives_a_kill_and_is_announced_once(product, api, configure, mac, sandbox):
    gate = sandbox / "gate"
    slow = program(
        sandbox / "slow", f"touch {gate}.asked; until [ -e {gate} ]; do sleep 0.05; done; tail -n1"
    )
    configure(announce=True, summary_command=[str(slow)])
    product.watch()
    for prompt in ("first", "second"):
        assert product.request("turn", pane=api.pane, prompt=prompt)["accepted"]
    wait_for((sandbox / "gate.asked").exists)
    product.kill_engine()
    gate.touch()
    product.watch()
    wait_for(lambda: len(mac.said()) == 2)
    product.kill_engine()
    product.watch()
    product.request("turn", pane=api.pane, prompt="third")
    wait_for(lambda: len(mac.said()) >= 3)
    assert [sentence.split()[0] for sentence in mac.said()] == ["first", "second", "third"]


def test_a_turn_that_waits_for_the_voice_survives_a_kill(product, api, configure, mac, sandbox):
    gate = sandbox / "gate"
    voice = program(sandbox / "voice", f'say "$@"; while [ -e {gate} ]; do sleep 0.05; done')
    configure(announce=True, tui={"tts_command": [str(voice)]})
    gate.touch()
    product.watch()
    for context in ("first", "second"):
        product.request("turn", pane=api.pane, context=context)
    wait_for(mac.said)
    product.request("presence")  # which gives the second its time to be lost
    product.kill_engine()
    gate.unlink()
    product.watch()
    wait_for(lambda: len(mac.said()) >= 2)
    assert [sentence.split()[3] for sentence in mac.said()] == ["first,", "second,"]


def test_a_message_waits_out_a_dead_channel_a_stop_and_a_kill_in_mid_send(product, api, configure, mac):
    configure(announce=True, imessage=True)
    mac.switch("locked")
    mac.switch("offline")
    watch = product.watch()
    product.request("turn", pane=api.pane, answer="Built. Ship it?")
    assert "isn’t running" in watch.wait("channel", state="down")["detail"]
    product.run("stop")
    mac.switch("hanging")
    mac.switch("offline", False)
    product.watch()
    mac.wait_for_message("Built.")
    product.kill_engine()
    mac.switch("hanging", False)
    mac.write("🤖 so that it is not the newest row")
    product.watch()
    mac.wait_for_message("Ship it?")
    assert mac.sent() == ["🤖 [api:0.0] Built. (api)", "🤖 Ship it?"]


def test_text_is_kept_off_the_disk_when_asked_and_forget_erases_the_rest(product, worker, configure, mac):
    api, web = worker("api"), worker("web")
    configure(announce=True, summary_command="tail -n1", tui={"recording": {"exclude": "web"}})
    product.watch()
    product.request("turn", pane=api.pane, prompt=f"remembered {SECRET}")
    product.request("turn", pane=web.pane, prompt="unrecorded")
    wait_for(lambda: len(mac.said()) == 2)

    def stored():
        return b"".join(path.read_bytes() for path in product.paths.state.glob("store.db*"))

    assert "unrecorded" in mac.said()[1] and SECRET not in mac.said()[0]
    assert b"remembered" in stored() and b"unrecorded" not in stored() and SECRET.encode() not in stored()
    product.run("forget", "api")
    assert b"remembered" not in stored()


async def test_harolds_models_get_text_only_inside_an_argument(sandbox, mac):
    cli = recorder(sandbox / "claude", f"It works, with {SECRET}.\nGo on?")
    uv = recorder(mac.folder / "bin/uv", "<think>hm</think>\nFixed the parser")
    settings = AwaySettings(ai_cli=cli, local_model="qwen", local_model_dir=sandbox)
    asked, report = (
        ModelRunner(settings, sandbox, pytest.fail),
        TurnReport("hook", prompt="--help", answer="$(id)"),
    )
    assert await short_summary(asked, report) == "Fixed the parser"
    assert await detailed_summary(asked, report) == "It works, with [REDACTED]. Go on?"
    generate, ask = (json.loads(path.with_suffix(".json").read_text()) for path in (uv, cli))
    assert generate[:4] == ["run", "mlx_lm.generate", "--model=qwen", "--prompt"]
    assert generate[4].endswith("\n--help") and ask[1].endswith("\n$(id)")
    assert ask[2:8] == ["--model", "sonnet", "--max-turns", "1", "--settings", '{"disableAllHooks": true}']


@pytest.mark.parametrize("command", [("false",), ("no-such-program",), ("sleep", "600")])
async def test_a_summary_that_fails_falls_back(sandbox, monkeypatch, command):
    monkeypatch.setattr(model_runner, "SECONDS", 0.5)
    warnings, report = [], TurnReport("hook", prompt="a", answer="b")
    asked = ModelRunner(AwaySettings(summary_command=command), sandbox, warnings.append)
    assert (await short_summary(asked, report), await detailed_summary(asked, report)) == (
        "Work complete",
        None,
    )
    assert command[0] in warnings[0]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Done. Merge app.py into v1.2?", ("Done.", "Merge app.py into v1.2?")),
        ("Done!\n\n**A or B? Or C?**", ("Done!", "**A or B? Or C?**")),
        ("Merge it?", ("", "Merge it?")),
        ("Why? It was a typo.", ("Why? It was a typo.", "")),
    ],
)
def test_only_a_trailing_question_is_split_off(text, parts):
    assert split_question(text) == parts


def test_a_long_answer_is_cut_and_keeps_its_question():
    report = TurnReport("hook", label="a:0.0", answer="Word.\n" * 900 + "Go on?", context="x").cleaned()
    assert message_texts(report, None) == [f"[a:0.0] {('Word. ' * 50)[:280]} (x)", "Go on?"]
    assert message_texts(TurnReport("hook", label="a:0.0", answer="Go on?").cleaned(), None) == [
        "[a:0.0] Go on?"
    ]


def test_a_stop_finishes_what_was_accepted(product, api, configure, mac, sandbox):
    gate = sandbox / "gate"
    slow = program(sandbox / "slow", f"until [ -e {gate} ]; do sleep 0.05; done; echo Summed up.")
    configure(announce=True, imessage=True, summary_command=[str(slow)])
    mac.switch("locked")
    watch = product.watch()
    product.request("turn", pane=api.pane, answer="Long.")
    product.request("stop")
    gate.touch()
    watch.wait("stopping")
    product.watch()  # which would send it, had the wait run out
    product.request("turn", pane=api.pane, answer="Other.", context="fence")
    mac.wait_for_message("fence")
    assert mac.sent() == ["🤖 [api:0.0] Summed up. (api)", "🤖 [api:0.0] Summed up. (fence)"]
