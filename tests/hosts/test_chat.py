"""A hub's chat serves far panes, and a host with the same config leaves the bot and the ports to it."""

import os
import signal

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.engine_lock import is_locked
from tests.actions.portal_client import TOKEN, Listener, free_port, post
from tests.chat.chatting import CLEAR, QUESTION, Desk, approval
from tests.chat.conftest import no_real_account  # noqa: F401
from tests.chat.fake_telegram import FakeTelegram
from tests.delivery.conftest import ScriptedAgent
from tests.support.printer import Printer
from tests.support.product import Product
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for
from tests.turns.test_harold import call

PLAN = "\x1b[K\x1bE".join(["say Here is my plan:", "", "  1. Read the test", "  2. Fix the parser"])
CRASHED = {"pattern": r"panicked at (\w+)", "action": "channel", "template": "panic in {0}"}
PATIENT = {"timeout": 600}


@pytest.fixture
def service():
    service = FakeTelegram()
    yield service
    service.close()


@pytest.fixture
def work(product, service, sandbox):
    """A second tmux server, whose engine reads the same config."""
    product.config.parent.rename(sandbox / "set-aside")
    second = Product(PrivateTmux(sandbox / "work.sock"), sandbox)
    yield Desk(second, service)
    second.clean_up()
    second.tmux.kill()


def wait_for_host(watch, is_up):
    wait_for(lambda: (watch.of("host")[-1]["state"] == "up") == is_up, 60, watch.describe)


def test_far_prompts_plans_and_messages(product, service, tmux, sandbox, far_host):
    far, desk = far_host(), Desk(product, service)
    near, agent = ScriptedAgent(tmux, sandbox / "api"), ScriptedAgent(far.tmux, sandbox / "build/api")
    job = Printer(far.tmux)
    far.fork_engine()
    settings = {"hosts": {"build": far.settings | PATIENT}, "chat": {"prompts": "always", "plans": "always"}}
    watch = desk.start(**settings)
    wait_for_host(watch, True)

    # A prompt is posted once, whatever happens to the link and the hub.
    agent.order("asking")
    asked = service.wait("Do you want to proceed?")
    assert asked.bold == ["api:0.0@build needs permission: Bash command"]
    far.cut_link()
    wait_for_host(watch, False)
    service.press(asked, old_button := asked.data("Yes"))
    service.wait("build cannot be reached")
    desk.stop()
    watch = desk.resume()
    service.say("yes", reply_to=asked)
    service.wait("build cannot be reached", 2)
    far.mend_link()
    service.until(lambda: asked.data("Yes") != old_button, 60)
    service.press(asked, asked.data("No"))
    assert service.wait("✓ Answered on telegram: No") is asked
    assert (agent.log("key"), len(service.having("Do you want to proceed?"))) == (["2"], 1)

    # A text reaches the namesake that it names, and waits while that one's host is down.
    service.say("[api] near")
    service.wait("Delivered to [api:0.0]")
    far.cut_link()
    wait_for_host(watch, False)
    service.deliver_again(service.say("[api@build] far"))
    service.wait("Held for [api:0.0@build]")
    service.say("/panes")
    assert "api:0.0@build  claude  was " in service.wait("api:0.0  claude").text
    far.mend_link()
    service.wait("Delivered to [api:0.0@build]", timeout=60)
    assert (near.log("message"), agent.log("message")) == (["📱 near"], ["📱 far"])

    agent.order(PLAN)
    plan = service.wait("api:0.0@build has a plan")
    assert watch.wait("plan")["id"].endswith("@build")
    service.press(plan, plan.data("Execute"))
    assert service.wait("✓ Accepted") is plan
    service.until(lambda: agent.log("message") == ["📱 far", "Go ahead with the plan."])

    # An equal prompt that has taken another's place unseen gets a message of its own, and not its answer.
    job.print(approval("rm -r out"))
    first, there = service.wait("rm -r out"), far.watch()
    old_button, serial = first.data("1. Yes"), there.wait("prompt", pane=job.pane)["serial"]
    far.cut_link()
    job.print(CLEAR)
    there.wait("prompt_closed", pane=job.pane)
    job.print(approval("rm -r out"))
    there.wait("prompt", 2, pane=job.pane)
    far.mend_link()
    second = service.wait("rm -r out", 2, timeout=60)
    service.press(first, old_button)
    service.wait("out of date")
    with pytest.raises(Refused, match="has closed"):
        product.request("answer", target=f"{job.pane}@build", choices=["1"], serial=serial)
    assert job.keys == ""

    # An answer whose reply is lost is not sent again.
    engine = far.engine_pid()
    os.kill(engine, signal.SIGSTOP)
    try:
        press = service.press(second, second.data("1. Yes"))
        service.press(second, second.data("3. No"))
        service.wait("is being answered already")
        far.cut_link()
        service.wait("Unknown: ")
    finally:
        os.kill(engine, signal.SIGKILL)
    wait_for(lambda: not is_locked(far.paths.lock))
    far.fork_engine()
    far.mend_link()
    wait_for_host(watch, True)
    service.deliver_again(press)
    service.say("/help")
    service.wait("Reply to a message")
    assert (job.keys, len(service.having("rm -r out"))) == ("", 2)


def test_a_far_shell_gets_no_late_answer_and_only_chosen_output_is_streamed(product, service, tmux, far_host):
    far, desk = far_host(), Desk(product, service)
    shell, job, other = far.tmux.new_session("sh"), Printer(far.tmux), Printer(far.tmux, "other")
    namesake = Printer(tmux)
    far.fork_engine()
    streaming = {"panes": ["job@build"], "batch_interval_s": 0.5}
    watch = desk.start(hosts={"build": far.settings | PATIENT}, streaming=streaming)
    wait_for_host(watch, True)

    far.tmux.type_line(shell, "read -p 'Port: ' a; read -sp 'Password: ' b; echo \"<$a|$b>\"")
    port = service.wait("Port:")
    far.cut_link()
    wait_for_host(watch, False)
    service.say("[sh:0.0@build] echo late")
    service.wait("build cannot be reached")
    far.mend_link()
    wait_for_host(watch, True)
    service.say("8080", reply_to=port)
    watch.wait("prompt", kind="secret")
    service.say("[sh:0.0@build] hunter2")
    assert watch.wait("delivery", status="held")["text"] == "[REDACTED]"
    far.tmux.keys(shell, "Enter")
    far.tmux.wait_for_screen(shell, r"<8080\|>")
    service.say("echo late", reply_to=port)
    service.wait("That prompt has closed")

    other.print("$ not chosen there\n")
    namesake.print("$ not chosen here\n")
    job.print("$ login with token=hunter3hunter3\n")
    streamed = service.wait("login with")
    assert (streamed.bold, streamed.code) == (["job:0.0@build"], ["$ login with token=[REDACTED]"])
    assert not service.having("not chosen") + service.having("Password:")
    stores = list(product.paths.state.glob("store.db*"))
    assert stores
    assert not any(b"hunter2" in store.read_bytes() for store in stores)


def test_a_host_with_a_copy_of_the_config_leaves_the_bot_to_the_hub(
    product, service, tmux, sandbox, far_host
):
    far, desk = far_host(), Desk(product, service)
    agent, job = ScriptedAgent(far.tmux, sandbox / "build/api"), Printer(far.tmux)
    settings = {"away": {"announce": True}, "triggers": {"crashed": CRASHED}}
    Desk(far, service).configure(**settings)
    watch = desk.start(hosts={"build": far.settings | PATIENT}, **settings)
    product.request("presence", mode="away")
    wait_for_host(watch, True)
    there = far.watch()
    there.wait("channel", state="standby")

    job.print("panicked at parser\n")
    assert service.wait("panic in parser").bold == ["job:0.0@build"]
    far.cut_link()
    wait_for_host(watch, False)
    job.print("panicked at lexer\n")
    there.wait("hit", trigger="crashed", groups=["lexer"])
    far.request("turn", pane=agent.pane, prompt="fix it", answer="It is mended.", agent="claude")
    there.wait("turn")
    far.mend_link()
    assert "Late" in service.wait("panic in lexer", timeout=60).text
    turn = service.wait("It is mended.")
    assert turn.text.startswith("[api@build] It is mended. (late")
    service.say("thanks", reply_to=turn)
    service.until(lambda: agent.log("message") == ["📱 thanks"])

    product.request("mute", target="job@build")
    watch.wait_for_pane(f"{job.pane}@build", muted=True)
    job.print(CLEAR + QUESTION)
    watch.wait("prompt", pane=f"{job.pane}@build")
    agent.order("asking")
    service.wait("Do you want to proceed?")
    assert [len(service.having(words)) for words in ("Which store?", "panic in", "mended")] == [0, 2, 1]
    assert {health["state"] for health in there.of("channel")} == {"standby"}
    assert {health["state"] for health in watch.of("channel")} <= {"connecting", "up"}


def test_a_second_server_that_came_first_leaves_its_bot_and_port_to_the_hub(
    product, service, tmux, sandbox, work
):
    near, far, port = Printer(tmux), Printer(work.product.tmux), free_port()
    hosts = {"work": {"socket": str(work.product.tmux.socket)} | PATIENT}
    work.start(hosts=hosts, portal={"port": port, "token": TOKEN})
    far.print(CLEAR + QUESTION)
    asked = service.wait("Which store?")
    assert asked.bold == ["job:0.0 asks: Cache"]

    Desk(product, service).resume()
    assert "the hub " in work.wait_for_state("standby")["detail"]
    service.until(lambda: asked.bold == ["job:0.0@work asks: Cache"])
    near.print(approval("make near"))
    assert service.wait("make near").bold == ["job:0.0 needs permission: Bash command"]
    assert len(service.having("Which store?")) == 1

    wait_for(lambda: product.request("portal")["open"], 60)
    room, namesake = Listener(port, "job@work"), Listener(port, "job")
    question = room.wait("question")
    assert question["pane"] == f"{far.pane}@work"
    assert "Which store?" in room.wait("output")["data"]
    namesake.wait("permission_request")
    assert not namesake.of("question") + room.of("permission_request")
    service.press(asked, asked.data("Memory"))
    service.until(lambda: far.keys == "2")
    assert near.keys == ""

    # A near session that is called like a far one keeps the room.
    agent, room = ScriptedAgent(work.product.tmux, sandbox / "api"), Listener(port, "api@work")
    agent.order("asking")
    answer = {"id": room.wait("permission_request")["id"], "answer": "2"}
    tmux.new_session("api@work")
    assert "shows no prompt" in str(post(port, "/api/answer/api@work", answer))
    tmux("kill-session", "-t", "=api@work")
    assert "success" in str(post(port, "/api/answer/api@work", answer))
    assert agent.log("key") == ["2"]


def test_two_servers_that_are_each_other_s_hosts_post_each_thing_once(
    product, service, tmux, sandbox, work, monkeypatch
):
    """`work` holds the bot and Harold's port, but the other engine acts for its panes."""
    near, far, port = Printer(tmux), Printer(work.product.tmux), free_port()
    monkeypatch.setenv("HAROLD__GRPC__PORT", str(port))
    sockets = {"work": work.product.tmux.socket, "main": tmux.socket}
    hosts = {name: {"socket": str(socket)} | PATIENT for name, socket in sockets.items()}
    work.start(hosts=hosts, harold=True, triggers={"crashed": CRASHED}).wait(
        "host", host="main", state="up", timeout=60
    )
    watch = product.watch()
    watch.wait("host", host="work", state="up", timeout=60)
    for engine in (product, work.product):
        engine.request("presence", mode="away")
    for name, printer, label in (("main", near, "job:0.0@main"), ("work", far, "job:0.0")):
        printer.show(f"panicked at {name}\nAll is well on {name}.\n", "All is well")
        assert service.wait(f"panic in {name}").bold == [label]
        call(port, printer.pane, "job:0.0", "go", f"All is well on {name}.", "")
        service.wait(f"All is well on {name}.")
    service.say("/panes")
    service.wait("No agent is running")
    assert len(service.messages) == 5
