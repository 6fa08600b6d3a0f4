"""A wrapped agent as a pane, outside tmux and inside."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.wrap.engine_endpoint import MOST_ROUTED
from tests.agents.test_saved_dialogs import SAVED
from tests.support.waiting import wait_for
from tests.support.wrapped import RelayClient, wrap_command, wrap_line
from tests.wrap.conftest import Script


def test_with_no_tmux_it_is_a_pane_like_any_other(product, wrap_agent, queue):
    product.configure(failed="BUILD FAILED")
    wrapped, agent = wrap_agent()
    agent.order("say BUILD FAILED before the engine")
    wrapped.wait_for_output("before the engine")
    watch = product.watch()
    pane = watch.wait("pane", label="api", agent="claude", state="idle", wrap="api")["pane"]

    agent.order("say BUILD FAILED now")
    watch.wait("hit", pane=pane, line="BUILD FAILED now")
    product.run("send", "api", "two\nlines", "--wait")
    agent.order("asking")
    prompt = watch.wait("prompt", pane=pane)
    product.run("answer", "api", "No", "--id", prompt["id"])
    agent.order("working")
    watch.wait_for_pane(pane, state="working")
    product.request("interrupt", target=pane)
    wait_for(lambda: "\x1b" in agent.log("key"))
    assert (agent.log("message"), agent.log("answer")) == (["two\nlines"], ["2"])
    assert len(watch.texts("failed")) == 1

    dashboard = RelayClient(product.paths.socket)
    dashboard.send(request="subscribe", dashboard=True)
    dashboard.wait("ready")
    dashboard.send(request="preview", target="api")
    assert "Ran step 1" in "".join(dashboard.wait("preview")["rows"])
    dashboard.socket.close()
    with pytest.raises(Refused, match="runs outside tmux"):
        product.request("jump", target="api")
    agent.order("exit")
    watch.wait_for_pane(pane, state="gone")


def test_with_no_tmux_a_key_in_its_terminal_is_a_look_at_its_turn(product, wrap_agent):
    wrapped, agent = wrap_agent()
    watch = product.watch()
    pane = watch.wait("pane", agent="claude", state="idle")["pane"]
    wrapped.type("go\r")
    wait_for(lambda: agent.log("message"))
    agent.order("working")
    watch.wait_for_pane(pane, state="working")
    agent.order("say Done.\nidle")
    watch.wait_for_pane(pane, unseen=True)
    product.request("explain", target=pane)
    assert watch.pane(pane)["unseen"]
    wrapped.type("x")
    watch.wait_for_pane(pane, unseen=False, state="idle")


def test_an_engine_that_falls_behind_a_flood_warns_and_keeps_the_pane(product, wrap, sandbox):
    product.configure(mark=r"MARK \d\.")
    watch, go, done = product.watch(), sandbox / "go", sandbox / "done"
    os.mkfifo(go)
    program = f"""
print('MARK 1.')
open('{go}').close()
print('MARK 2.')
for _ in range(900):
    print(('x' * 70 + '\\n') * 1000, end='')
print('MARK 3.')
print('->relay:db the end')
open('{go}').close()
print('MARK 4.')
input()"""
    command = [*wrap_command(product, "api", "--json-output"), sys.executable, "-uISc", program]
    with done.open("w") as errors:
        wrapper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors)
    with wrapper, contextlib.ExitStack() as undo:
        undo.callback(wrapper.terminate)
        watch.wait("hit", text="MARK 1.")
        os.kill(engine := product.engine_pid(), signal.SIGSTOP)
        try:
            go.write_text("")
            wait_for(lambda: "the end" in done.read_text(), 60)
        finally:
            os.kill(engine, signal.SIGCONT)
        watch.wait_for_warning("some of it was skipped", 60)
        watch.wait("hit", text="MARK 3.", timeout=60)
        go.write_text("")
        watch.wait("hit", text="MARK 4.", timeout=60)
        assert watch.texts("mark") == [f"MARK {number}." for number in range(1, 5)]
        assert "gone" not in [pane["state"] for pane in watch.of("pane")]


def test_inside_tmux_it_is_its_pane_once_and_is_reached_through_its_pty(product, tmux, sandbox, queue):
    agent, pane = Script(sandbox / "api"), tmux.new_session("work")
    watch = product.watch()
    tmux.type_line(pane, wrap_line(product, "api", agent.program))
    watch.wait_for_pane(pane, 60, agent="claude", wrap="api")
    tmux("copy-mode", "-t", pane)  # which would hold a message that went through tmux
    queue.wait(queue.send("api", "hello"), "delivered")
    tmux.keys(pane, "-X", "cancel")
    assert agent.log("message") == ["hello"]
    assert [listed["pane"] for listed in product.objects("panes")] == [pane]

    agent.order("working")
    waiting = queue.send("api", "touch marker")
    agent.order("exit")
    watch.wait_for_pane(pane, wrap=None)
    queue.wait(waiting, "held", "claude has gone")


def test_a_suspended_agents_message_waits_for_it_and_misses_the_shell(product, tmux, queue):
    pane, watch = tmux.new_session("work"), product.watch()
    go = product.sandbox / "go"
    program = (
        f"import os, time; print('Loading')\nwhile not os.path.exists('{go}'): time.sleep(0.05)\n"
        "print()\nwhile True: print('got', input('> ').upper())"
    )
    tmux.type_line(pane, wrap_line(product, "api", [sys.executable, "-c", program]))
    watch.wait_for_pane(pane, 60, wrap="api")
    tmux.wait_for_screen(pane, "(?m)^Loading")
    id = queue.send("api", "hello")
    tmux.keys(pane, "C-z")
    queue.wait(id, "held", "suspended")
    tmux.wait_for_screen(pane, r"Stopped[^$]*\$")
    tmux.type_line(pane, "fg")
    wait_for(lambda: "suspended" not in queue.get(id)["reason"])
    go.touch()
    queue.wait(id, "delivered")
    assert tmux.wait_for_screen(pane, "got HELLO").string.count("hello") == 1


def test_an_inherited_pane_variable_is_not_believed(product, tmux, wrap_agent, monkeypatch):
    pane = tmux.new_session("api")
    with monkeypatch.context() as inherited:
        inherited.setenv("TMUX", f"{tmux.socket},1,0")
        inherited.setenv("TMUX_PANE", pane)
        wrap_agent()
    assert {(p["pane"] == pane, p["wrap"]) for p in product.objects("panes")} == {
        (True, None),
        (False, "api"),
    }
    assert "could be any of" in product.run("send", "api", "hello", status=1).stderr


def test_both_queues_take_turns(product, wrap_agent, queue):
    wrapped, agent = wrap_agent()
    product.watch()
    client = wrapped.connect()
    for number in range(3):
        client.inject(str(number), "relayed")
        last = queue.send("api", f"sent {number}")
    queue.wait(last, "delivered")
    client.outcome("2")
    relayed = [f"Relay message from lead [{number}]: relayed" for number in range(3)]
    assert sorted(agent.log("message")) == [*relayed, "sent 0", "sent 1", "sent 2"]


def test_an_engine_killed_in_its_turn_frees_the_keyboard_and_its_queue_goes_on(product, wrap_agent, queue):
    wrapped, agent = wrap_agent()
    product.watch()
    engine = product.engine_pid()
    agent.order("working")
    queue.send("api", "later")
    agent.order("deaf")
    queue.send("api", "cut short", when="now", priority=-1)
    wait_for(lambda: agent.log("key"))
    os.kill(engine, signal.SIGKILL)
    client = wrapped.connect()
    client.inject("1", "relayed")
    wrapped.type("\r")
    agent.order("idle")
    assert client.outcome("1")["status"] == "delivered"
    product.watch()
    queue.drain()
    assert agent.log("message") == ["cut short", "Relay message from lead [1]: relayed", "later"]


def test_routing_reaches_agents_only_and_ends_a_ping_pong(product, tmux, wrap_agent, queue):
    tmux.new_session("shell")
    (_, api), (_, web) = wrap_agent("--route"), wrap_agent(name="web")
    watch = product.watch()
    web.order("say ->relay:api not opted in")
    api.order("say ->relay:shell touch marker")
    watch.wait_for_warning("shows no agent")
    api.order("say ->relay:nobody hello")
    watch.wait_for_warning("no watched pane is called 'nobody'")
    for number in range(MOST_ROUTED - 1):
        api.order(f"say ->relay:web[thread:t] ping {number}")
    watch.wait_for_warning("may be a loop")
    queue.wait(queue.send("api", "carry on"), "delivered")
    api.order("say ->relay:web pong")
    wait_for(lambda: "pong" in "".join(web.log("message")), 90, watch.describe)
    bodies = [message.partition("]: ")[2] for message in web.log("message")]
    assert bodies == [*(f"ping {number}" for number in range(MOST_ROUTED - 2)), "pong"]
    assert web.log("message")[0].startswith("Relay message from api [")
    assert api.log("message") == ["carry on"]


def test_a_saved_dialog_is_a_prompt_only_once_the_wrapped_program_reads_keys(product, tmux, sandbox):
    (sandbox / "dialog").write_text(SAVED["claude"])
    os.mkfifo(gate := sandbox / "gate")
    script = f'cat {sandbox}/dialog; cat {gate}; read -rsn1 key; clear; echo "got $key"; read'
    pane = tmux.new_session("saved", wrap_line(product, "api", ["bash", "-c", script]), (120, 45))
    tmux.wait_for_screen(pane, r"1\. ")
    watch = product.watch()
    watch.wait_for_pane(pane, wrap="api", agent=None)
    wait_for(lambda: product.objects("prompts") == [])
    gate.write_text("")
    wait_for(lambda: product.objects("prompts"))
    product.run("answer", pane, "No")
    tmux.wait_for_screen(pane, "got 4")
