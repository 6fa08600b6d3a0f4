"""Messages from the socket to a scripted agent, beside a user who types too."""

import shlex
import sys

import pytest

from tests.support.tmux import SHELL
from tests.support.waiting import wait_for
from tests.wrap.conftest import Script

HEADING = "Relay message from lead [1]: "


@pytest.mark.parametrize("order", ["asking", "ask-on-paste"])
def test_a_dialog_is_never_answered(wrap_agent, order):
    wrapped, agent = wrap_agent()
    agent.order(order)
    client = wrapped.connect()
    client.inject("1", "two\nlines\x1b[201~")
    wrapped.wait_for_log("asking for permission")
    assert not client.ask("status")["agent_idle"]
    assert "dialog" in client.ask("send_enter", "send_enter_result", id="e")["error"]
    assert agent.log("key") == []
    wrapped.type("2")
    assert client.outcome("1")["status"] == "delivered"
    assert (agent.log("answer"), agent.log("paste")) == (["2"], [HEADING + "two\nlines"])
    assert agent.log("message") == agent.log("paste")


def test_a_draft_holds_and_stays_intact_but_a_suggestion_does_not_hold(wrap_agent):
    wrapped, agent = wrap_agent()
    wrapped.type("mine")
    wrapped.wait_for_output("mine")
    client = wrapped.connect()
    client.inject("1", "hello")
    wrapped.wait_for_log("has a draft")
    assert "draft" in client.ask("send_enter", "send_enter_result", id="e")["error"]
    wrapped.type("\r")
    client.outcome("1")
    agent.order("suggest run the tests")
    client.inject("2", "again")
    client.outcome("2")
    assert agent.log("message") == ["mine", HEADING + "hello", "Relay message from lead [2]: again"]


def test_send_enter_submits_neither_a_suggestion_nor_the_users_folded_paste(wrap_agent):
    wrapped, agent = wrap_agent()
    client = wrapped.connect()
    client.inject("1", "line\n" * 200 + "end")
    assert client.outcome("1")["status"] == "delivered"
    agent.order("suggest delete the branch")
    assert "suggestion" in client.ask("send_enter", "send_enter_result", id="e")["error"]
    # It folds to the same marker as the message did.
    wrapped.type("\x1b[200~" + "private\r" * 200 + "\x1b[201~")
    wait_for(lambda: "draft" in client.ask("send_enter", "send_enter_result", id="e")["error"], 60)
    assert len(agent.log("message")) == 1


def test_send_enter_submits_our_own_folded_paste(wrap_agent):
    wrapped, agent = wrap_agent("--max-retries", "0")
    agent.order("deaf")
    client = wrapped.connect()
    client.inject("1", text := "line\n" * 200 + "end")
    assert client.outcome("1")["status"] == "failed"
    assert client.ask("send_enter", "send_enter_result", id="e")["success"]
    assert wait_for(lambda: agent.log("message")) == [HEADING + text]


def test_the_users_keys_wait_for_an_injection(wrap_agent):
    wrapped, agent = wrap_agent()
    agent.order("deaf")  # keeps the injection going until its second Enter
    client = wrapped.connect()
    client.inject("1", "hello")
    wait_for(lambda: agent.log("paste"))
    wrapped.type("mine")
    outcome = client.outcome("1")
    wait_for(lambda: "".join(agent.log("key")).endswith("mine"))
    # On a very slow machine the user gets the keyboard back first, and then nothing is submitted.
    assert agent.log("message") == [HEADING + "hello"] * (outcome["status"] == "delivered")


def test_waiting_messages_fail_when_the_agent_ends(wrap_agent):
    wrapped, agent = wrap_agent()
    agent.order("asking")
    client = wrapped.connect()
    client.inject("1", "hello")
    wrapped.wait_for_log("asking for permission")
    agent.order("exit")
    assert "nothing was typed" in client.outcome("1")["error"]


def test_the_shell_that_follows_an_agent_gets_nothing(wrap, sandbox):
    agent = Script(sandbox / "api")
    wrapped = wrap(["sh", "-c", f"{shlex.join(map(str, agent.program))}; exec {SHELL}"])
    wrapped.wait_for_output("for shortcuts")
    client = wrapped.connect()
    client.ask("status")
    agent.order("exit")
    wrapped.wait_for_output("$ ")
    client.inject("1", "; touch marker")
    wrapped.wait_for_log("claude has gone")
    assert client.statuses("1") == ["queued"]


def test_an_agent_that_is_still_starting_is_waited_for(wrap, sandbox):
    agent, launcher = Script(sandbox / "api"), sandbox / "claude"
    launcher.write_text(f"#!/bin/sh\nread go\nexec {sys.executable} {agent.program[1]} {agent.folder}\n")
    launcher.chmod(0o755)
    wrapped = wrap([launcher], "--idle-timeout", "0")
    client = wrapped.connect()
    client.inject("1", "hello")
    wrapped.wait_for_log("has not shown its input box")
    wrapped.type("\r")
    assert client.outcome("1")["status"] == "delivered"
    assert agent.log("message") == [HEADING + "hello"]
