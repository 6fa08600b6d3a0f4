"""Messages to an agent with no profile, through the engine."""

import shlex
import sys
from pathlib import Path

import psutil

from tests.support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[2]


def command_for(log):
    return shlex.join(
        ["env", f"PYTHONPATH={ROOT}", sys.executable, "-m", "tests.delivery.unnamed_agent", str(log)]
    )


def test_a_message_waits_for_work_and_dialogs_and_never_reaches_the_shell(product, tmux, sandbox):
    log = sandbox / "log"
    pane, watch = tmux.new_session("wren", size=(80, 24)), product.watch()
    tmux.type_line(pane, f"{command_for(log)}; stty sane")
    tmux.wait_for_screen(pane, "Say something")

    def send(text, status):
        product.request("send", target=pane, text=text)
        return watch.wait("delivery", text=text, status=status)

    for order, state, status in (("work", "working", "queued"), ("ask", "unknown", "held")):
        send(order, "delivered")
        watch.wait_for_pane(pane, agent=None, state=state)
        send(f"after {order}", status)
        log.with_suffix(".go").touch()
        watch.wait("delivery", text=f"after {order}", status="delivered")
    assert log.read_text().splitlines() == ["work", "after work", "ask", "after ask"]

    product.request("send", target=pane, text="bye")
    wait_for(
        lambda: (
            tmux.show(pane, "#{alternate_on}") == "0" and "sh" in tmux.show(pane, "#{pane_current_command}")
        )
    )
    assert "the agent has exited" in send("touch by-the-shell", "held")["reason"]


def test_the_next_agent_of_a_script_gets_no_message_that_was_for_the_last(product, tmux, sandbox, queue):
    first, second = sandbox / "first", sandbox / "second"
    pane = tmux.new_session(
        "two", f"exec sh -c '{command_for(first)}; {command_for(second)}; true'", (80, 24)
    )
    watch = product.watch()
    tmux.wait_for_screen(pane, "Say something")
    queue.wait(queue.send(pane, "work"), "delivered")
    watch.wait_for_pane(pane, state="working")
    queue.wait(early := queue.send(pane, "for the first"), "queued", "is working")

    (agent,) = psutil.Process(int(tmux.show(pane, "#{pane_pid}"))).children()
    agent.kill()
    wait_for(lambda: "esc to stop" not in tmux.screen(pane) and "Say something" in tmux.screen(pane))
    queue.wait(queue.send(pane, "for the second"), "delivered")
    queue.wait(early, "held", "has gone")
    assert second.read_text() == "for the second\n"
