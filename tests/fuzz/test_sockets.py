"""Requests with wrong and missing fields. They name only this test's own panes and files."""

import json
import random
import socket

import pytest

from agentwire_tui.protocol.catalog import declared_requests
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.router import field_types
from tests.fuzz.strategies import ODD_VALUES, SCALE, SEED, mutated
from tests.support.printer import Printer
from tests.support.wrapped import Wrapped

DECLARED = {request.wire_name: request for request in declared_requests()}
# `subscribe` comes last, since it can take the pane out of the engine's sight.
REQUESTS = [*sorted(DECLARED.keys() - {"stop", "subscribe"}), "subscribe"]
BAD_LINES = [
    b"{",
    b"[]",
    b"null",
    b"\xff\xfe",
    b"\0",
    b"[" * 100_000,
    b"9" * 5000,
    b'{"a": 1}{}',
    b"\xef\xbb\xbf{}",
]
MISSING = object()


class Plausible(dict):
    """Plausible values, so that a request gets past the checks of its other fields."""

    def __init__(self, pane, folder):
        (log := folder / "some.log").write_text("one word\n")
        trigger = {
            "pattern": "w(or)d",
            "action": "log",
            "mode": "transient",
            "cooldown": 1,
            "sessions": ["job"],
        }
        super().__init__(
            **dict.fromkeys(("target", "pane"), pane),
            **dict.fromkeys(("name", "trigger"), "word"),
            **dict.fromkeys(("text", "line", "id", "recording", "plan", "channel"), "a word"),
            **dict.fromkeys(("limit", "count", "around", "line_number", "step", "search", "priority"), 1),
            **dict.fromkeys(("offset", "before", "after", "seconds"), 0),
            **dict.fromkeys(
                ("muted", "focused", "enabled", "force", "remember", "unasked", "headless"), False
            ),
            **dict.fromkeys(
                ("ref", "match", "server", "version", "room", "delivery", "with_overrides"), None
            ),
            when="idle",
            mode="resume",
            agent="claude",
            decision="approve",
            new_name="other",
            targets=[pane],
            choices=["1"],
            draft={"text": "x"},
            folder=str(folder),
            dashboard=True,
            fields=trigger,
            source={"kind": "file", "name": str(log)},
        )


def spoiled(fields, names, choose):
    fields = dict(fields)
    for name in choose.sample(names, min(len(names), choose.choice([0, 1, 1, 2, 3]))):
        inner = isinstance(fields[name], dict) and choose.random() < 0.7
        odd = choose.choice([*ODD_VALUES, MISSING, MISSING])
        fields[name] = spoiled(fields[name], list(fields[name]), choose) if inner else odd
    return {name: value for name, value in fields.items() if value is not MISSING}


def fields_read_by(request, known):
    """Returns the fields of all the requests in this request's module, and its own fields."""
    related = [other for other in DECLARED.values() if other.__module__ == DECLARED[request].__module__]
    nearby = [name for name in known if any(name in field_types(other) for other in related)]
    return [*nearby, "ref", "target"], [name for name in nearby if name in field_types(DECLARED[request])]


class Asker:
    def __init__(self, product):
        self.connection = connect_if_running(product.paths)
        self.connection.settimeout(60)
        self.lines = self.connection.makefile("rb")

    def ask(self, line):
        self.connection.sendall(line + b"\n")
        while (reply := json.loads(self.lines.readline(), parse_constant=_not_json))["type"] != "reply":
            pass
        return reply


def _not_json(constant):
    raise AssertionError(f"the engine sent {constant}, which is not JSON")


@pytest.mark.timeout(300 * SCALE)
def test_the_engine_refuses_or_answers_every_request(product, tmux, sandbox):
    product.configure(word="word")
    printer, choose = Printer(tmux), random.Random(SEED)
    watch = product.watch()
    printer.print("a word\n")
    plausible, asker, failed = Plausible(printer.pane, sandbox), Asker(product), {}
    plausible["recording"] = watch.wait("hit")["recording"]
    assert len(REQUESTS) > 45
    for line in BAD_LINES:
        assert not asker.ask(line)["ok"]
    assert asker.ask(b'{"request": "subscribe", "dashboard": true}')["ok"]
    for request in REQUESTS:
        product.configure(word="word")
        asker.ask(json.dumps(plausible | {"request": "lab_search"}).encode())
        nearby, own = fields_read_by(request, plausible)
        for _ in range(15 * SCALE):
            fields = spoiled(plausible, own if own and choose.random() < 0.5 else nearby, choose)
            if request == "send" and fields.get("source") == plausible["source"]:
                del fields["source"]
            reply = asker.ask(json.dumps(fields | {"request": request}).encode())
            if not reply["ok"] and "engine failed" in reply["error"]:
                failed[request] = str({k: v for k, v in fields.items() if v is not plausible[k]})[:200]
            if "id" in reply.get("delivery", {}):
                plausible["id"] = reply["delivery"]["id"]
        # The printer never shows a message, so each one would hold its keyboard for seconds.
        for delivery in asker.ask(b'{"request": "queue"}')["deliveries"]:
            asker.ask(json.dumps({"request": "cancel", "id": delivery["id"]}).encode())
    assert not failed, f"{failed}\n{product.paths.log.read_text()[-6000:]}"
    product.configure()
    asker.connection.shutdown(socket.SHUT_RDWR)
    watch.wait_for_pane(printer.pane, watching="tap", state="idle")
    watch.fence(printer)


@pytest.mark.timeout(180 * SCALE)
def test_the_wrapper_answers_after_any_request(product):
    wrapped, choose = Wrapped(product, "api", ["cat"], [], terminal=True), random.Random(SEED)
    try:
        client = wrapped.connect()
        for number in range(300 * SCALE):
            kind = choose.choice(["inject", "inject", "send_enter", "other"])
            fields = {"type": kind, "id": f"id{number}", "from": "lead", "body": "text", "priority": 0}
            line = json.dumps(spoiled(fields, list(fields), choose)).encode()
            if choose.random() < 0.3:
                line = mutated(line, [(choose.randrange(9999), 2, choose.choice(BAD_LINES))])
            client.socket.sendall(line + b"\n")
            if number % 20 == 0:
                client.ask("status")
        assert client.ask("status")["queue_length"] >= 0
        assert client.of("error") and client.of("inject_result")
        assert not [error for error in client.of("error") if "failed on" in error["message"]]
    finally:
        wrapped.clean_up()
