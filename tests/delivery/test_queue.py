"""The queue's commands and requests, its limits, and what survives the engine."""

import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import time

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import encode
from tests.support.waiting import wait_for


def test_send_waits_times_out_and_outlives_its_client(product, agent, queue):
    agent.order("working")
    done = product.run("send", "api", "--wait", "--timeout", "0.5", "--", "-R", status=1)
    assert "stays in the queue" in done.stderr
    assert "1 queued" in product.run("status").stdout
    assert done.stdout.strip() in product.run("queue").stdout
    with product.connect() as client:
        client.request("subscribe", dashboard=True)
        events = []
        for line in client.event_lines():
            events.append(json.loads(line))
            if events[-1]["type"] == "ready":
                break
    assert events[0]["stays"]
    assert [event["text"] for event in events if event["type"] == "delivery"] == ["-R"]
    agent.order("idle")
    wait_for(lambda: agent.log("message") == ["-R"])
    wait_for(lambda: not product.paths.socket.exists())
    sender = product.start("send", "api", "-", "--wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    id = sender.communicate("from\nstdin ☕\n".encode(), timeout=60)[0].decode().strip()
    assert sender.returncode == 0
    assert agent.log("message") == ["-R", "from\nstdin ☕"]
    assert [(d["id"], d["status"]) for d in product.objects("queue")][1:] == [(id, "delivered")]


def test_priority_edit_move_cancel_and_retry_survive_a_kill(product, agent, queue, watch):
    agent.order("working")
    a, b, c, d, _ = (
        queue.send("api", text, priority=n) for text, n in zip("abcde", (0, 0, 5, 0, -1), strict=True)
    )
    product.request("edit", id=a, text="A")
    product.request("move", id=c, step=-1)
    product.run("queue", "cancel", b)
    product.kill_engine()
    product.watch()
    assert [(one["text"], one["position"]) for one in queue.all()[1:]] == [
        ("e", 0),
        ("A", 1),
        ("c", 2),
        ("d", 3),
    ]
    product.run("queue", "retry", b)
    agent.order("idle")
    queue.wait(d, "delivered")
    assert agent.log("message") == ["e", "A", "b", "c", "d"]
    assert "nothing to retry" in product.run("queue", "retry", a, status=1).stderr


def test_forecasts_say_what_would_happen(product, tmux, agent, watch):
    tmux.wait_for_screen(tmux.new_session("sh"), r"\$")
    watch.wait("pane", session="sh")

    def forecast(when):
        forecasts = product.request("forecast", targets=["api", "sh", "nobody"], when=when)["forecasts"]
        return [one["waits"] and one["reason"][:32] for one in forecasts]

    agent.order("working")
    tmux.wait_for_screen(agent.pane, "esc to interrupt")
    assert forecast("idle") == ["api:0.0 is working", False, "no watched pane is called 'nobod"]
    assert not forecast("now")[0]
    agent.order("asking")
    watch.wait("prompt")
    assert forecast("now")[0] == "api:0.0 is asking for permission"


def test_bad_input_is_refused_clearly(product, agent, queue, watch):
    agent.order("working")
    good = {"target": "api", "text": "x"}
    for name, fields, cause in [
        ("send", good | {"target": "ap"}, "no watched pane is called 'ap'"),
        ("send", good | {"text": " \x1b\n"}, "empty"),
        ("send", good | {"text": "é" * 40_000}, "at most 64 KiB"),
        ("send", good | {"text": 5}, "`text` must be text"),
        ("send", good | {"priority": 2**70}, "`priority` must be between"),
        ("send", good | {"when": "soon"}, "idle, now, interrupt"),
        ("cancel", {"id": "nothing"}, "no message 'nothing'"),
        ("forecast", {"targets": [1]}, "list of at most"),
        ("save_draft", {"draft": {"text": "x" * 300_000}}, "at most 256 KiB"),
    ]:
        with pytest.raises(Refused, match=cause):
            product.request(name, **fields)
    assert "needs an ID" in product.run("queue", "cancel", status=2).stderr
    assert "seconds" in product.run("send", "api", "x", "--timeout", "nan", status=2).stderr
    assert queue.all() == []


def test_a_malformed_oversized_or_deaf_client_costs_nobody_else_anything(product, agent, queue, watch):
    agent.order("working")
    with connect_if_running(product.paths) as connection, connection.makefile("rb") as replies:
        for line, cause in (
            (b"{send", "not valid JSON"),
            (b"[]", "JSON object"),
            (b" " * 2**20 + b"{}", "1 MiB"),
        ):
            connection.sendall(line + b"\n")
            assert cause in json.loads(replies.readline())["error"]
    large = [queue.send("api", "x" * 60_000) for _ in range(20)]
    with connect_if_running(product.paths) as deaf:

        def is_cut_off():
            with contextlib.suppress(ConnectionError):
                deaf.sendall(encode({"request": "queue"}) * 5)
            product.request("status")
            return any("cut off" in warning["message"] for warning in watch.of("warning"))

        wait_for(is_cut_off, 60)
    for id in large:
        product.request("cancel", id=id)
    agent.order("idle")
    queue.wait(queue.send("api", "hello"), "delivered")
    assert agent.log("message") == ["hello"]


def test_a_full_queue_refuses_and_costs_other_panes_nothing(product, tmux, agent, queue, watch):
    agent.order("working")
    tmux.wait_for_screen(tmux.new_session("sh"), r"\$")
    with connect_if_running(product.paths) as connection:
        requests = ({"request": "send", "target": agent.pane, "text": str(n)} for n in range(200))
        connection.sendall(b"".join(map(encode, requests)))
        wait_for(lambda: product.request("status")["queued"] == 200, 120)
    assert "queue is full (200" in product.run("send", "api", "one more", status=1).stderr
    assert [delivery["text"] for delivery in queue.all()] == [str(n) for n in range(200)]
    queue.wait(queue.send("sh", "true"), "delivered")


def test_nothing_is_accepted_or_typed_while_the_store_is_locked(product, agent, queue, watch):
    agent.order("working")
    id = queue.send("api", "hello")
    queue.wait(id, "queued", "working")
    other = sqlite3.connect(product.paths.store, timeout=30)
    other.execute("BEGIN IMMEDIATE")
    done = product.run("send", "api", "lost", status=1)
    assert (done.stdout, "not queued" in done.stderr) == ("", True)
    agent.order("idle")
    watch.wait("delivery", id=id, status="held", timeout=60)
    assert agent.log("paste") == []
    other.close()
    queue.wait(id, "delivered")
    assert agent.log("message") == ["hello"]


def test_forget_erases_finished_messages_and_the_history(product, agent, queue, watch):
    queue.wait(queue.send("api", "private words", remember=True), "delivered")
    product.request("save_draft", draft={"text": "unsent"})
    product.kill_engine()
    product.watch()
    kept = product.request("composer")
    assert (kept["draft"], kept["history"]) == ({"text": "unsent"}, ["private words"])
    product.run("forget", "api")
    assert queue.all() == product.request("composer")["history"] == []
    assert not any(b"private words" in file.read_bytes() for file in product.paths.state.glob("store.db*"))


def test_a_retry_after_a_crash_submits_the_text_that_is_in_the_box(product, agent, queue, watch):
    agent.order("ask-on-paste")
    id = queue.send("api", "hello")
    queue.wait(id, "held", "typed, but not submitted")
    product.kill_engine()
    agent.order("idle")
    product.watch().wait_for_warning(id)
    queue.wait(id, "unconfirmed", "engine stopped")
    product.run("queue", "retry", id)
    queue.wait(id, "delivered")
    assert agent.log("paste") == agent.log("message") == ["hello"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILLS", "5"))))
def test_a_killed_engine_neither_loses_nor_doubles(product, tmux, agent, queue, watch, seed):
    texts = [f"message {number}" for number in range(3)]
    agent.order("working")
    ids, engine = [queue.send("api", text) for text in texts], product.engine_pid()
    agent.order("idle")
    chance = random.Random(seed)
    watch.wait("delivery", id=chance.choice(ids[:2]), status="injecting", timeout=60)
    time.sleep(chance.random() ** 2 * 0.6)  # the point of the kill, not a wait for anything
    os.kill(engine, signal.SIGKILL)
    watch.process.wait(30)
    product.watch()

    def settled():
        """Text that was left in the box holds the rest, as a draft does, until the user sees to it."""
        if any("draft" in delivery["reason"] for delivery in queue.all()):
            for delivery in queue.all():
                if delivery["status"] == "unconfirmed":
                    product.request("retry", id=delivery["id"])
                    queue.wait(delivery["id"], "delivered")
        return not product.request("status")["queued"]

    wait_for(settled, 60, queue.describe)
    statuses = [queue.get(id)["status"] for id in ids]
    assert set(statuses) <= {"delivered", "unconfirmed"} and statuses.count("unconfirmed") <= 1
    for text, status in zip(texts, statuses, strict=True):
        assert agent.log("paste").count(text) <= 1
        assert agent.log("message").count(text) in ((1,) if status == "delivered" else (0, 1))
    assert agent.log("message") == [text for text in texts if text in agent.log("message")]
    assert tmux("list-buffers") == ""
