"""A message for a far pane arrives once, whatever becomes of the link, and only at its addressee."""

import json
import shlex
import sys

import pytest

from agentwire_tui.base.errors import Refused
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.test_addressees import everything_kept
from tests.hosts.lossy_link import LossyLink
from tests.scripting.processes import ended, waiting
from tests.support.waiting import wait_for

PASSWORD = "correct-horse-staple"


@pytest.fixture
def far(far_host):
    return far_host()


@pytest.fixture
def link(product, tmux, far):
    tmux.new_session("near")
    return LossyLink(product, far)


def send(product, target, text, **fields):
    return product.request("send", target=target, text=text, **fields)["delivery"]


def queue(product):
    return {each["id"]: each for each in product.request("queue")["deliveries"]}


def outcome(product, id):
    def finished():
        delivery = queue(product)[id]
        return delivery["status"] not in ("queued", "held", "injecting") and delivery

    return wait_for(finished, 90, lambda: queue(product))


def refusal(product, name, **fields):
    with pytest.raises(Refused) as refused:
        product.request(name, **fields)
    return str(refused.value)


def test_messages_wait_here_and_arrive_once(product, far, link):
    agent = ScriptedAgent(far.tmux, far.sandbox / "api")
    far.tmux("rename-window", "-t", agent.pane, "auth")
    far.tmux("split-window", "-d", "-t", agent.pane, "sleep 600")
    agent.order("idle")
    watch, pane = link.start(), f"{agent.pane}@build"
    watch.wait_for_pane(pane, timeout=60, agent="claude", state="idle")
    link.wait_until_known(pane)

    # While the link is down, each kind of name means the agent, and its messages can be changed.
    link.cut()
    done = product.run("send", "auth@build", "two")
    assert "held: build is down" in done.stderr
    two = done.stdout.strip()
    names = ("api@build", "api:auth@build", pane)
    one, wrong, three = (send(product, name, "draft", remember=True)["id"] for name in names)
    assert "there are: auth" in refusal(product, "send", target="nobody@build", text="x")
    product.request("edit", id=one, text="one")
    product.request("edit", id=three, text="three")
    product.request("move", id=one, step=-1)
    product.request("cancel", id=wrong)
    assert send(product, pane, "again", id=one.removesuffix("@build"))["text"] == "one"
    assert "cannot be forced" in refusal(product, "force", id=one)
    assert watch.wait("delivery", id=two, status="held")["reason"].startswith(
        "build is down, so it waits here"
    )
    assert product.request("composer")["history"] == ["draft"]
    assert product.run("status").stdout == "3 queued · ✗ build down · 3 panes\n"

    # They outlast a killed hub, whose next engine knows the names too.
    product.kill_engine()
    watch = product.watch()
    with product.connect() as client:
        client.request("subscribe", dashboard=True)
        assert json.loads(client.next_line(60))["stays"]  # though nobody has asked this engine to
    four = send(product, "auth@build", "four", from_pane=agent.pane)["id"]  # here, that id is a shell's
    assert [id for id, each in queue(product).items() if each["status"] == "held"] == [one, two, three, four]

    # The first is lost on its way. Nothing can change it now, as it may have arrived.
    link.lose("link_hand_over", "request")
    far.mend_link()
    product.request("hosts")
    link.wait_for_loss()
    link.cut()
    assert "may have reached build" in refusal(product, "cancel", id=one)

    # Then it arrives, and its reply is lost. The host forgets it, and both engines are killed.
    link.lose("link_hand_over", "reply")
    far.mend_link()
    product.request("hosts")
    link.wait_for_loss()
    wait_for(lambda: [each["status"] for each in queue(far).values()] == ["delivered"], 60)
    link.cut()
    far.request("forget")
    assert queue(far) == {}
    far.kill_engine()
    product.kill_engine()
    watch = product.watch()
    product.request("stay")
    link.mend()
    for id in (one, two, three, four):
        watch.wait("delivery", id=id, status="delivered", timeout=90)
    assert agent.log("message") == ["one", "two", "three", "four"]
    assert queue(product)[four]["source"] == "user"

    # One that the host has is delivered while the link is down, and still gets its last event.
    agent.order("working")
    watch.wait_for_pane(pane, state="working")
    sending = waiting(product, "send", pane, "five", says="is working")
    five = wait_for(lambda: [id for id, each in queue(far).items() if each["text"] == "five"])[0]
    link.cut()
    agent.order("idle")
    assert outcome(far, five)["status"] == "delivered"
    link.mend()
    ended(sending)
    watch.wait("delivery", id=f"{five}@build", status="delivered")
    with product.connect() as client:
        client.request("subscribe", delivery=f"{five}@build")
        events = iter(lambda: json.loads(client.next_line(60)), None)
        assert next(e for e in events if e["type"] in ("delivery", "ready"))["text"] == "five"

    product.request("retry", id=wrong)
    assert outcome(product, wrong)["status"] == "delivered"

    # `ask` waits for its message to leave, and for the reply over two links.
    link.cut()
    asking = waiting(product, "ask", "auth@build", "six", says="it waits here")
    link.mend()
    watch.wait("delivery", text="six", status="delivered", timeout=60)
    agent.order("working")
    watch.wait_for_pane(pane, state="working")
    link.cut()
    agent.order("say It is done.\nidle")
    link.mend()
    assert ended(asking).startswith("It is done.\n")
    assert agent.log("message")[4:] == ["five", "draft", "six"]
    assert len(watch.of("delivery", status="delivered")) == 7
    product.request("forget", target=pane)
    assert (queue(product), product.request("composer")["history"]) == ({}, [])


def test_a_message_that_has_waited_reaches_nothing_that_took_its_addressees_place(product, far, link):
    left, again = (ScriptedAgent(far.tmux, far.sandbox / name) for name in ("left", "again"))
    asks, locked = (far.tmux.new_session(name) for name in ("asks", "locked"))
    far.tmux.type_line(locked, "read -s -p Password: x; echo got-${#x}")
    watch = link.start()
    for agent in (left, again):
        watch.wait_for_pane(f"{agent.pane}@build", timeout=60, agent="claude")
    watch.wait("prompt", kind="secret")
    watch.wait_for_pane(f"{asks}@build", state="idle", command="bash")
    link.wait_until_known(f"{asks}@build")

    link.cut()
    assert "is not kept for later" in refusal(product, "send", target="locked@build", text=PASSWORD)
    product.request("save_draft", draft={"text": PASSWORD, "targets": [{"pane": f"{locked}@build"}]})
    ids = [send(product, f"{name}@build", "y")["id"] for name in ("left", "again", "asks")]
    automatic = send(product, "left@build", "go on", source="trigger:resume")["id"]
    product.request("typing", mode="paused")
    assert outcome(product, automatic)["status"] == "cancelled"
    for agent in (left, again):
        agent.order("exit")
        far.tmux.wait_for_screen(agent.pane, r"(?m)^\$")
    far.tmux.type_line(again.pane, "clear; " + shlex.join([sys.executable, *again.arguments]))
    again.order("idle")
    far.tmux.type_line(asks, "sh -c 'printf \"Erase all? [y/n] \"; read x; echo got-$x'")
    far.tmux.wait_for_screen(asks, r"(?m)^Erase all\?")
    link.mend()
    outcomes = [outcome(product, id) for id in ids]
    assert [each["status"] for each in outcomes] == ["failed"] * 3, outcomes
    assert "claude has gone from left" in outcomes[0]["reason"]
    assert "claude has gone from again" in outcomes[1]["reason"]
    assert "has asked a question" in outcomes[2]["reason"]
    assert (again.log("paste"), queue(far)) == ([], {})

    # With the link up, a password goes straight to the host, and is stored nowhere here.
    password = send(product, "locked@build", PASSWORD, remember=True)
    assert watch.wait("delivery", id=password["id"], status="held")["text"] == "[REDACTED]"
    product.request("answer", target="locked@build", text=PASSWORD)
    far.tmux.wait_for_screen(locked, f"got-{len(PASSWORD)}")
    assert outcome(product, password["id"])["status"] == "failed"
    assert PASSWORD.encode() not in everything_kept(product)
    product.request("retry", id=ids[1])
    assert outcome(product, ids[1])["status"] == "delivered"

    # A new tmux server has the same pane ids.
    link.wait_until_known(f"{again.pane}@build")
    link.cut()
    old = send(product, f"{again.pane}@build", "echo wrong")["id"]
    far.tmux.kill()
    assert again.pane in [far.tmux.new_session(name) for name in ("left", "again")]
    link.mend()
    assert outcome(product, old)["reason"] == "the pane has gone with its tmux server"
    assert "has gone" in refusal(product, "retry", id=old)

    watch.wait_for_pane(f"{again.pane}@build", state="idle", command="bash")
    link.wait_until_known("again@build")
    link.cut()
    last = send(product, "again@build", "true")["id"]
    product.configure()
    assert outcome(product, last)["reason"] == "build has left the config"
