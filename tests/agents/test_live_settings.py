"""Each set-up of `settings.py` on the real agent, through the engine and its commands."""

import pytest

from tests.agents.settings import COMMAND, MARKS, SETUPS, UNSURE_OF_COMMANDS, scenarios
from tests.agents.test_live_round import PATIENCE, Round
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(600)]


def check_draft(round):
    """An agent draws its box before it reads keys, so this types until something shows."""
    agent = round.agent
    agent.press_until("qz", lambda: "qz" in agent.screen())
    round.product.run("send", round.pane, "scenario tasks")
    assert "draft" in round.watch.wait("delivery", status="held")["reason"]
    round.tmux.keys(round.pane, "C-u")
    round.wait_for_message("scenario tasks")
    round.finish()


def check_work(round):
    replies = len(round.agent.log("reply_done"))
    round.send("scenario marks")
    round.wait_for_state("working")
    round.wait_for_state("idle")
    assert len(round.agent.log("reply_done")) > replies, "it was idle before its reply ended"
    round.watch.wait("hit", len(MARKS), trigger="mark", timeout=PATIENCE)


def check_dialogs(round, name):
    prompt = round.provoke("scenario run")
    assert prompt["kind"] == "permission"
    assert prompt["command"] == COMMAND or (name in UNSURE_OF_COMMANDS and prompt["command"] is None)
    assert prompt["options"][-1]["label"] in ("No", "No, suggest changes (esc)")
    round.product.run("answer", round.pane, "1")
    round.agent.wait_for_log("tool_result", r"\b42\b")
    answers = [(["2"], "SQLite"), (["--text", "dig a hole"], "dig a hole")]
    for answer, logged in answers[:1] if "screen-reader" in name else answers:
        round.finish()
        assert round.provoke("scenario ask-single")["question"] == "Which database should the service use?"
        round.product.run("answer", round.pane, *answer)
        round.agent.wait_for_log("tool_result", logged)
    round.finish()


def check_unread_dialog(round):
    round.send("scenario run")
    round.tmux.wait_for_screen(round.pane, "Allow once", PATIENCE)
    round.product.run("send", round.pane, "behind the dialog")
    round.watch.wait("delivery", text="behind the dialog", status="held")
    round.tmux.keys(round.pane, "Escape")
    round.wait_for_message("behind the dialog")
    round.finish()
    assert not any("Output: 42" in text for text in round.agent.log("tool_result"))


def check_interrupt(round, name):
    """One set-up draws no sign of work while text streams, so it is stopped while its spinner shows."""
    has_no_sign = name == "claude-old-no-colour"
    round.send("scenario working" if has_no_sign else "scenario endless")
    round.wait_for_state("working")
    round.send("change of plan", "--interrupt")
    wait_for(lambda: round.agent.log("reply_aborted"), PATIENCE)
    round.finish()
    assert round.received("change of plan") == 1


@pytest.mark.parametrize("name", SETUPS)
def test_a_set_up(name, product, start_agent):
    cli, settings, env, args = SETUPS[name]
    # A pattern with an open end would fire on half a line if the agent stalled there.
    product.configure(mark=r"MARK \d+ (?:of the report\.|is only)")
    agent = start_agent(
        cli, (100, 32), settings=settings, env=env, args=args, scenarios=scenarios(cli), wait=False
    )
    round = Round(product, agent)
    try:
        round.wait_for_state("idle")
        check_draft(round)
        check_work(round)
        if name == "gemini-screen-reader":
            check_unread_dialog(round)
        else:
            check_dialogs(round, name)
        check_interrupt(round, name)
        assert sorted(round.watch.texts("mark")) == sorted(f"{mark} of the report." for mark in MARKS)
    except AssertionError as error:
        error.add_note(round.describe())
        raise
