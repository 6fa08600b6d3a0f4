"""A dialog that no profile knows is answered in a closed loop, holds messages, and waits for the user."""

import shlex
import sys
from pathlib import Path

import pytest

from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.program_prompts import arrow_answer
from tests.program_prompts.asking import AskingPane


def painted_agent(log, manner):
    log.touch()
    return shlex.join(
        [sys.executable, "-IS", str(Path(__file__).with_name("painted_agent.py")), str(log), manner]
    )


@pytest.mark.parametrize(
    ("manner", "choice", "keys", "outcome"),
    [
        ("arrows", "deny", "Right Right Enter", "Deny"),
        ("arrows", "allow", "Right Left Enter", "Allow"),  # the mark is seen to move before Enter
        ("tab", "2", "Right Tab Enter", "Allow always"),
        ("letters", "No", "n", "No"),
    ],
)
async def test_each_key_has_its_effect_before_the_next(tmux, sandbox, manner, choice, keys, outcome):
    pane, log = AskingPane(tmux, sandbox), sandbox / "keys"
    pane.run(painted_agent(log, manner))
    prompt = await pane.prompt()
    assert "$ make deploy" in prompt.dialog.detail
    await pane.answer(prompt, choice)
    pane.sees(f"You chose {outcome}\\.")
    assert log.read_text().split() == keys.split()


async def test_a_text_is_typed_in_the_option_that_takes_one(tmux, sandbox):
    pane = AskingPane(tmux, sandbox)
    pane.run(painted_agent(sandbox / "keys", "question"))
    await pane.answer(await pane.prompt(), text="2 cafés; #{a} -n 日本")
    pane.sees(r"You chose 2 cafés; #\{a\} -n 日本\.")


async def test_enter_is_not_pressed_where_the_mark_does_not_move(tmux, sandbox, monkeypatch):
    monkeypatch.setattr(arrow_answer, "EFFECT_SECONDS", 0.2)
    monkeypatch.setattr(arrow_answer, "_TRIAL_SECONDS", 0.2)
    pane, log = AskingPane(tmux, sandbox), sandbox / "keys"
    pane.run(painted_agent(log, "frozen"))
    with pytest.raises(AnswerError, match=r"did not reach.*no answer was submitted"):
        await pane.answer(await pane.prompt(), "Allow")
    assert "Enter" not in log.read_text()


def test_only_the_user_approves_and_a_doubt_is_shown(product, tmux, sandbox):
    product.configure(
        any_kind={"event": "blocked", "prompts": ["menu", "confirm"], "action": "answer", "choice": "allow"},
        by_enter={"event": "blocked", "prompts": ["menu"], "action": "send_keys", "keys": ""},
        by_pattern={"pattern": "make deploy", "action": "send_keys", "keys": "y"},
        by_answer={"pattern": "Permission required", "action": "answer", "choice": "Allow"},
        later={"event": "blocked", "after": 1.5, "action": "log"},
    )
    watch, log = product.watch(), sandbox / "keys"
    pane = tmux.new_session("asks", f"exec {painted_agent(log, 'arrows')}")
    unclear = tmux.new_session("unclear", f"exec {painted_agent(sandbox / 'unclear', 'unmarked')}")
    prompt = watch.wait("prompt", pane=pane)
    assert (prompt["kind"], prompt["agent"], prompt["command"]) == ("menu", None, None)
    watch.wait_for_pane(pane, state="blocked", may_need_you=False)
    product.request("send", target=pane, text="go on", force=True)
    assert "asking a question" in watch.wait("delivery", text="go on", status="held")["reason"]
    for trigger in ("any_kind", "by_enter", "by_pattern", "by_answer"):
        watch.wait("warning", trigger=trigger, pane=pane)
    watch.wait("hit", trigger="later", pane=pane)  # by then its timer has ticked
    assert len(watch.of("prompt")) == 1 and not watch.of("prompt_closed") and not log.read_text()

    watch.wait_for_pane(unclear, state="unknown", may_need_you=True)
    product.request("send", target=unclear, text="hello")
    assert "may need you" in watch.wait("delivery", text="hello", status="held")["reason"]
    assert "may need you" in product.run("panes").stdout
    assert product.run("status").stdout.startswith("◆ 1 needs you · ◈ 1 may need you")
    assert not (sandbox / "unclear").read_text()

    product.request("answer", target=pane, id=prompt["id"], choices=["Allow always"])
    tmux.wait_for_screen(pane, "You chose Allow always")
    tmux.keys(unclear, "Enter")
    watch.wait_for_pane(unclear, may_need_you=False)
