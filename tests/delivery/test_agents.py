"""Messages to a scripted agent: what holds them, and that each is submitted once."""

import pytest

from tests.delivery.conftest import ScriptedAgent

pytestmark = pytest.mark.usefixtures("watch")


def test_awkward_texts_each_arrive_as_one_message(tmux, agent, queue, watch):
    tmux("set-buffer", "the user's own")
    buffers = tmux("list-buffers")
    report = "\n".join(
        f"line {number} of a report that is five kilobytes long, or so" for number in range(99)
    )
    texts = [report, "-R", "go;", "Enter", "C-c", "#(touch x) #{pane_id}", "日本語 🚀", "🚀"]
    ids = [queue.send("api", text) for text in [*texts, "a\x1b[201~\x03b\r\nc\n"]]
    watch.wait("delivery", id=ids[-1], status="delivered", timeout=90)
    assert agent.log("message") == [*texts, "ab\nc"]
    assert set(agent.log("key")) == {"\r"}
    assert tmux("list-buffers") == buffers
    assert [event["status"] for event in watch.of("delivery", id=ids[0])] == [
        "queued",
        "injecting",
        "delivered",
    ]


def test_a_message_and_those_behind_it_wait_while_it_is_edited(product, tmux, agent, queue):
    tmux("copy-mode", "-t", agent.pane)
    first, second, third = (queue.send("api", text) for text in ("first", "secnod", "third"))
    with product.connect() as editor:
        editor.request("hold_for_edit", id=second)
        tmux.keys(agent.pane, "-X", "cancel")
        queue.wait(first, "delivered")
        queue.wait(third, "queued", "being edited")
        editor.request("edit", id=second, text="second")
    queue.wait(third, "delivered")
    assert agent.log("message") == ["first", "second", "third"]


def test_copy_mode_holds_and_keeps_its_place(tmux, agent, queue):
    tmux("copy-mode", "-t", agent.pane, ";", "send-keys", "-t", agent.pane, "-X", "cursor-up")
    place = tmux.show(agent.pane, "#{pane_in_mode} #{scroll_position} #{copy_cursor_y}")
    id = queue.send("api", "hello", when="interrupt", force=True)
    assert not queue.wait(id, "held", "copy mode")["forceable"]
    assert tmux.show(agent.pane, "#{pane_in_mode} #{scroll_position} #{copy_cursor_y}") == place
    tmux.keys(agent.pane, "-X", "cancel")
    queue.wait(id, "delivered")
    assert agent.log("message") == ["hello"]


@pytest.mark.parametrize("order", ["asking", "ask-on-paste"])
@pytest.mark.quick
def test_a_dialog_before_the_paste_or_before_enter_is_not_approved(product, agent, queue, watch, order):
    agent.order(order)
    id = queue.send("api", "hello", when="now", force=True)
    queue.wait(id, "held", "asking for permission")
    product.run("queue", "force", id, status=1)
    assert agent.log("key") == []
    product.request("answer", target="api", id=watch.wait("prompt")["id"], choices=["No"])
    queue.wait(id, "delivered")
    assert (agent.log("answer"), agent.log("paste"), agent.log("message")) == (["2"], ["hello"], ["hello"])


def test_a_draft_holds_and_a_suggestion_does_not(tmux, agent, queue):
    tmux.keys(agent.pane, "-l", "half a thought")
    tmux.wait_for_screen(agent.pane, "half a thought")
    id = queue.send("api", "first", when="now")
    queue.wait(id, "held", "draft")
    tmux.keys(agent.pane, "Enter")
    queue.wait(id, "delivered")
    agent.order("suggest run the tests")
    queue.wait(queue.send("api", "second"), "delivered")
    assert agent.log("message") == ["half a thought", "first", "second"]


def test_a_retry_does_not_submit_the_users_folded_paste(product, tmux, agent, queue):
    agent.order("ask-on-paste")
    id = queue.send("api", "hello")
    queue.wait(id, "held", "typed")
    product.run("queue", "cancel", id)
    tmux.keys(agent.pane, "2", "C-u")
    tmux("set-buffer", "private\n" * 120, ";", "paste-buffer", "-pd", "-t", agent.pane)
    tmux.wait_for_screen(agent.pane, "Pasted text")
    product.run("queue", "retry", id)
    queue.wait(id, "held", "draft")
    assert agent.log("message") == []


def test_a_priority_out_of_range_is_bad_usage(product, queue):
    product.run("send", "api", "hello", "--priority", "99999999999", status=2)
    assert queue.all() == []


@pytest.mark.parametrize("quirk", ["late", "deaf"])
def test_a_late_echo_or_an_ignored_enter_never_doubles_the_text(agent, queue, quirk):
    agent.order(quirk)
    queue.wait(queue.send("api", "hello"), "delivered")
    assert agent.log("paste") == agent.log("message") == ["hello"]
    assert set(agent.log("key")) == {"\r"}


def test_a_message_for_an_agent_never_reaches_the_shell_after_it(tmux, agent, queue, watch):
    agent.order("working")
    id = queue.send("api", "touch marker")
    queue.wait(id, "queued", "is working")
    agent.order("exit")
    tmux.wait_for_screen(agent.pane, r"(?s)Claude Code.*\n\$")
    queue.wait(id, "held", "claude has gone")
    watch.wait_for_pane(agent.pane, agent=None)
    queue.wait(queue.send("api", "echo for the shell $((6 * 7))", force=True), "delivered")
    tmux.wait_for_screen(agent.pane, "shell 42")
    assert "marker" not in tmux.screen(agent.pane)
    assert not (agent.folder / "marker").exists()


def test_an_input_box_that_outlives_its_agent_gets_nothing(tmux, sandbox, queue):
    slow = ScriptedAgent(tmux, sandbox / "slow", before_shell="until [ -e go ]; do sleep 0.1; done")
    tmux("copy-mode", "-t", slow.pane)
    id = queue.send("slow", "touch marker\ntouch marker")
    slow.order("exit")
    queue.wait(id, "held", "claude has gone")
    tmux.keys(slow.pane, "-X", "cancel")
    (slow.folder / "go").touch()
    tmux.wait_for_screen(slow.pane, r"\n\$")
    assert "marker" not in tmux.screen(slow.pane)


def test_a_new_server_with_the_same_pane_id_gets_nothing(tmux, sandbox, agent, queue, watch):
    agent.order("working")
    id = queue.send(agent.pane, "for the old one")
    tmux.kill()
    successor = ScriptedAgent(tmux, sandbox / "web")
    assert successor.pane == agent.pane
    queue.wait(id, "failed", "the pane has gone")
    watch.wait("pane", session="web", agent="claude")
    queue.wait(queue.send("web", "for the new one"), "delivered")
    assert successor.log("paste") == ["for the new one"]


def test_an_unknown_screen_holds_until_one_message_is_forced(product, agent, queue, watch):
    agent.order("strange")
    watch.wait_for_pane(agent.pane, state="unknown")
    first, second = queue.send("api", "first"), queue.send("api", "second")
    assert queue.wait(first, "held", "unknown screen")["forceable"]
    product.run("queue", "force", first)
    queue.wait(first, "delivered")
    queue.wait(second, "held", "unknown screen")
    assert agent.log("message") == ["first"]


def test_a_command_is_held_and_a_completion_list_is_closed(product, agent, queue):
    for text in ("/clear", "!rm -r build", "exit", " quit ", ":q", ":wq!"):
        id = queue.send("api", text)
        queue.wait(id, "held", "as a command")
        product.run("queue", "cancel", id)
    queue.send("api", "/tmp/report.txt is ready")
    queue.send("api", "exit early")
    queue.send("api", "read @src")
    queue.wait(queue.send("api", "/compact", force=True), "delivered")
    assert agent.log("message") == ["/tmp/report.txt is ready", "exit early", "read @src ", "/compact "]


def test_now_and_interrupt_reach_a_working_agent(product, agent, queue):
    agent.order("working")
    waiting = queue.send("api", "when idle")
    queue.wait(queue.send("api", "old prompt\nof two lines", when="now"), "delivered")
    assert "\x1b" not in agent.log("key")
    delivery = queue.wait(queue.send("api", "stop that", when="interrupt"), "delivered")
    queue.wait(waiting, "delivered")
    assert agent.log("message") == ["old prompt\nof two lines", "stop that", "when idle"]
    assert agent.log("key").count("\x1b") == 1
    assert "old prompt\nof two lines" in delivery["reason"]
    assert product.request("composer")["history"] == ["old prompt\nof two lines"]
