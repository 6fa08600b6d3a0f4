"""Pane text goes through every action as text, whatever it looks like."""

import os
from contextlib import closing
from urllib.parse import unquote

from tests.actions.portal_client import TOKEN, Listener, free_port
from tests.chat.chatting import Desk
from tests.chat.fake_telegram import FakeTelegram
from tests.support.waiting import wait_for

TEXTS = ["$(touch x)", "`touch x`", '"; rm', "#(touch x)", "{0.__class__}", "{@kept}", "a'b\\n;", "-rf x"]


def test_every_action(product, tmux, printer, receiver, recorder, sandbox, monkeypatch):
    monkeypatch.chdir(sandbox)
    speech, notifier, script, guarded = map(recorder, ("speech", "notifier", "script", "guarded"))
    port = free_port()
    actions = [
        {"action": "set", "variable": "kept"},
        "tts",
        "notify",
        "broadcast",
        {"action": "send_keys", "keys": "{0}", "target": "echo"},
        {"action": "webhook", "url": receiver.url + "/in/{0}?q={@kept}", "body": {"a": ["{0}", "{@kept}"]}},
        {"action": "script", "command": script.path + " --text={0} -- {0} '{@kept}'"},
        {"action": "script", "command": guarded.path + " {0}"},
    ]
    tmux.new_session("echo", f"cat >{sandbox}/typed")
    product.configure(
        {
            "tts_command": [speech.path],
            "notify_command": [notifier.path],
            "portal": {"port": port, "token": TOKEN},
        },
        every={"pattern": "^text (.+)$", "action": actions},
    )
    watch, client = product.watch(), Listener(port, "job")
    for count, text in enumerate(TEXTS, 1):
        printer.print(f"text {text}\n")
        watch.wait("delivery", count, status="delivered", timeout=60)
        script.wait(count)

    as_operands = [f" {text}" if text.startswith("-") else text for text in TEXTS]
    assert [call["argv"] for call in speech.wait(len(TEXTS))] == [[text] for text in as_operands]
    assert [call["argv"] for call in notifier.wait(len(TEXTS))] == [
        ["AgentWire", text] for text in as_operands
    ]
    assert [call["argv"] for call in script.calls] == [[f"--text={text}", "--", text, text] for text in TEXTS]
    assert [call["env"]["AGENTWIRE_GROUP_0"] for call in script.calls] == TEXTS
    assert sorted(call["argv"] for call in guarded.wait(len(TEXTS) - 1)) == sorted(
        [text] for text in TEXTS[:-1]
    )
    assert "put -- before it" in watch.wait("warning", trigger="every")["message"]
    for post, text in zip(receiver.wait(len(TEXTS)), TEXTS, strict=True):
        assert post.body == {"a": [text, text]}
        assert [unquote(part) for part in post.path.removeprefix("/in/").split("?q=")] == [text, text]
    client.wait("custom", len(TEXTS))
    for kind, key in (("custom", "data"), ("notify", "body"), ("tts_start", "text")):
        assert [message[key] for message in client.of(kind)] == TEXTS
    wait_for(lambda: (sandbox / "typed").read_text().splitlines() == TEXTS)
    assert not list(sandbox.rglob("x"))


def test_channel_and_popup(product, printer, sandbox, monkeypatch):
    monkeypatch.chdir(sandbox)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    text = " ".join([*reversed(TEXTS), "<b>&amp;"])
    triggers = {
        "post": {"pattern": "^text (.+)$", "action": "channel"},
        "ask": {"pattern": r"(Ask) (.+\?)\n((?:\d\. .+\n?)+)", "mode": "persistent", "action": "popup"},
    }
    with closing(FakeTelegram()) as service:
        watch = Desk(product, service).start(triggers=triggers)
        printer.print(f"text {text}\nAsk {text}?\n1. Yes\n2. No\n")
        wait_for(lambda: any(message.text.endswith(text) for message in service.messages))
        assert watch.wait("prompt")["question"] == f"{text}?"
    assert not list(sandbox.rglob("x"))
