"""Whatever a far end sends is data. A stand-in host sends what no real one would."""

import json
import os
import random
import threading
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from types import UnionType
from typing import Literal, NotRequired, Union, get_args, get_origin, is_typeddict

import pytest

from agentwire_tui import protocol
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.features.hosts.hub.link.clock import HostClock
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage, IncomingReader, declared_fields
from agentwire_tui.features.hosts.hub.link.requests import LONGEST_BANNER
from agentwire_tui.features.hosts.hub.panes import quota
from agentwire_tui.features.hosts.hub.warnings import MOST_A_MINUTE, MOST_LASTING
from agentwire_tui.protocol.catalog import declared_requests
from agentwire_tui.protocol.events import Delivery, Hit, Pane, Preview, Prompt
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE, ForClient
from tests.support.printer import Printer
from tests.support.stand_in_host import delivery, event, hit, overview, pane, prompt, warning
from tests.support.subscriber import Subscriber
from tests.support.waiting import wait_for

PATIENT = {"timeout": 600}


def preview(**fields):
    return event("preview", pane="%1", rows=["a"]) | fields


def nested(depth):
    return {"type": "x", "in": nested(depth - 1)} if depth else {}


def example_of(kind):
    """Makes a value of a declared type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (NotRequired, Union, UnionType):
        return example_of(arguments[0])
    if origin is Literal:
        return arguments[0]
    if origin in (list, tuple, dict):
        parts = list(map(example_of, arguments))
        return {parts[0]: parts[1]} if origin is dict else parts
    if isinstance(kind, type) and issubclass(kind, dict):
        return {name: example_of(field) for name, field in declared_fields(kind).items()}
    return {str: "%1", int: 1, float: 1.0, bool: True}.get(kind)


def declared_events():
    """By the names of their types."""
    modules = (import_module(one.name) for one in iter_modules(protocol.__path__, f"{protocol.__name__}."))
    kinds = [kind for module in modules for kind in vars(module).values()]
    typed = (kind for kind in kinds if is_typeddict(kind) and "type" in kind.__annotations__)
    return {example_of(kind)["type"]: kind for kind in typed}


def read(kind, message):
    return IncomingReader("build", HostClock()).read(kind, message)


@pytest.mark.parametrize(
    "kind, message, problem",
    [
        (Pane, pane("%1@other"), "`pane` names a pane of another host"),
        (Pane, pane(""), "`pane` is out of range"),
        (Pane, pane(name="x" * 2000), "`name` is too long"),
        (Pane, pane(state=["idle"]), "`state` is missing or of the wrong kind"),
        (Pane, pane(muted=1), "`muted`"),
        (Pane, pane(since=float("nan")), "`since`"),
        (Pane, pane(since=10**400), "`since`"),
        (Pane, pane(context=2**80), "`context`"),
        (Prompt, prompt(options=[{}]), "`options` `number`"),
        (Prompt, prompt(options=prompt()["options"] * 2), "`options` is out of range"),
        (Delivery, delivery(""), "`id` is out of range"),
        (Delivery, delivery(reason="x" * 300_000), "over 250,000 characters"),
        (Hit, hit(start=-1), "`start` is out of range"),
        (Hit, hit(start=4), "`start` is out of range"),
        (Hit, hit(edge="sideways"), "`edge`"),
        (Hit, hit(groups=[None] * 400_000), "over 300,000 values"),
        (Preview, preview(cursor=[]), "`cursor` is out of range"),
        (Preview, preview(cursor=[2**40, 0]), "`cursor` is out of range"),
        (Preview, preview(cursor=[0, -1]), "`cursor` is out of range"),
        (ForClient, {"type": "for_client", "client": 1, "event": nested(30)}, "nested too deeply"),
        (ForClient, {"type": "for_client", "client": 1, "event": {"x": [float("inf")]}}, "`event`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_field_that_does_not_fit_is_named(kind, message, problem):
    with pytest.raises(BadMessage, match=problem):
        read(kind, message)


def test_a_hit_with_empty_names_still_belongs_to_its_host():
    ours = read(Hit, hit(session="", recording="", label=""))
    scope = HitScope(ours["session"], ours["recording"])
    assert not any(scope.widened(to).holds(HitScope("near", "1-1/%1")) for to in ("pane", "session"))
    assert read(Hit, hit(pane="", session=""))["session"] == ""  # a timer's


def test_texts_stay_text_and_a_newer_hosts_values_degrade():
    sent = pane(
        name="me@box\n[b]", title="\x1b]0;x\x07", state="dreaming", host="other", colour="red", time=1e15
    )
    ours = read(Pane, sent)
    assert (ours["name"], ours["title"]) == ("me@box\ufffd[b]@build", "\ufffd]0;x\ufffd")
    assert (ours["pane"], ours["state"], ours["time"], "colour" in ours) == (
        "%1@build",
        "unknown",
        2**33,
        False,
    )
    assert read(Prompt, prompt(kind="riddle"))["kind"] == "menu"
    rows = read(Preview, preview(rows=["\x1b[1mbold\x1b]52;c;x\x07\x1b[2J"]))["rows"]
    assert rows == ["\x1b[1mbold\ufffd]52;c;x\ufffd\ufffd[2J"]


def test_every_reply_that_may_come_over_a_link_has_a_type_that_can_be_read():
    for request in declared_requests():
        if {
            "target",
            "targets",
            "recording",
        } & request.__annotations__.keys() or "link" in request.__module__:
            (reply,) = get_args(request.__orig_bases__[0])
            if reply:
                assert read(reply, example_of(reply)).keys() == declared_fields(reply).keys()


def test_what_is_held_for_a_host_is_bounded():
    held = quota.Quota()
    for number in range(quota.MOST_OF_A_TYPE):
        held.admit(str(number), pane())
    with pytest.raises(BadMessage, match="limit of 2,000"):
        held.admit("one more", pane())
    with pytest.raises(BadMessage, match="limit of 8 MiB"):
        for number in range(9):
            held.admit(str(number), prompt(detail="x" * 1_000_000))
    held.release("pane", "0")
    held.admit("one more", pane())


def test_each_forgery_is_refused_with_a_warning_and_harms_nothing(product, tmux, stand_in):
    near = Printer(tmux)
    typed = {"request": "send", "ref": "1", "target": near.pane, "text": "forged", "when": "now"}
    forgeries = {
        "other": (pane("%7@request"), "names a pane of another host"),
        "request": (typed, "no event and no reply"),
        "health": (event("host", host="other", state="down"), "a type that a host may not send"),
        "erase": (event("forgot", recordings=None), "a type that a host may not send"),
        "reply": ({"type": "reply", "ref": [[]], "ok": True}, "a reply that nobody has asked for"),
        "bytes": (b'\xff\x1b[2J{"type"\n', "no event and no reply"),
        "deep": (b"[" * 100_000 + b"\n", "no event and no reply"),
        "huge": (b"x" * (LONGEST_LINK_MESSAGE + 1) + b"\n", "over 8 MiB"),
        "large": (pane("%7", command="x" * 20_000), "over 16,000 characters"),
        "stray": (prompt("%7"), "none of its panes"),
        "twice": (event("ready", panes=0), "nothing has been described"),
    }
    hosts = {name: stand_in() for name in (*forgeries, "early", "eager", "chatty")}
    hosts["early"].present.append(event("prompt_closed", id="a1", pane="%1"))
    open_link = hosts["eager"].answers["link"]
    hosts["eager"].answers["link"] = lambda request: (hosts["eager"].send(pane("%7")), open_link(request))
    played = hosts["stray"]
    for name, fields in {
        "link_lead": {"leads": True},
        "link_reports": {"waiting": 0},
        "link_taken": {},
    }.items():
        played.capabilities.append(name)
        played.answers[name] = partial(played.reply, **fields)
    hosts["chatty"].banner = b"Welcome\n" * (LONGEST_BANNER // 7)
    product.configure(tui={"hosts": {name: host.settings | PATIENT for name, host in hosts.items()}})
    hub = Subscriber(product)
    hub.wait_for_warning("early has sent a `prompt_closed` event in which it is out of turn")
    hub.wait_for_warning("eager has sent an event before the link was open")
    wait_for(lambda: any("printed over 1 MiB" in one["reason"] for one in hub.of("host", host="chatty")))
    hosts["chatty"].close()
    hub.fence(near)

    for name, (forgery, problem) in forgeries.items():
        hub.wait("host", host=name, state="up")
        hosts[name].send(forgery, pane(near.pane, name="after", recording="1-1/x", state="dead"))
        hub.wait_for_pane(f"{near.pane}@{name}", name=f"after@{name}")
        (refusal,) = [message for message in hub.warnings(name) if "which lacks" not in message]
        assert problem in refusal and refusal.endswith("which was refused")
    assert not [one for one in hub.of("pane") if one["pane"].startswith("%7")]
    assert (hub.pane(near.pane)["state"] != "dead", near.keys, hub.of("forgot")) == (True, "", [])
    assert len(hub.ask("hits")["hits"]) == 1

    far = hosts["other"]
    replies = {
        "is over 8 MiB": {"reply": {"lines": ["x" * LONGEST_LINK_MESSAGE]}},
        "could not be read, so": {"reply": {"lines": [1]}},
        "reply could not be read": {"ok": "maybe"},
        "other: no way": {"ok": False, "error": "no\x1b\nway"},
    }
    for count, (problem, fields) in enumerate(replies.items(), 1):
        asked = hub.send("read", target="%1@other")
        far.reply(far.forwarded("read", count), **fields)
        assert problem in hub.wait("reply", ref=asked, ok=False)["error"]

    fuzz(hub, hosts["stray"], "stray")
    played.send(report_of_erasing(played), pane("%98"))
    hub.wait_for_pane("%98@stray")
    wait_for(
        lambda: (
            [hit["pane"] for hit in hub.ask("hits")["hits"] if "@" not in hit["pane"]] == [near.pane]
            and hub.of("forgot")
        )
    )
    assert all(recording.endswith("@stray") for one in hub.of("forgot") for recording in one["recordings"])
    assert not [one for one in hub.of("warning") if "fault" in one["message"]]


def report_of_erasing(far):
    """The host says that it has forgotten everything."""
    stream = [request["stream"] for request in far.requests if request["request"] == "link_reports"][-1]
    forgot = event("forgot", recordings=None)
    return event("report", stream=stream, run="last", number=1, event=forgot, recording="", may_store=True)


def fuzz(hub, far, name):
    """Sends damaged forms of real messages. The fixture fails on any traceback in the engine's log."""
    chance = random.Random(int(os.environ.get("FUZZ_SEED", 1)))
    odd = [
        None,
        True,
        -1,
        0,
        2**63,
        1e308,
        float("nan"),
        "",
        "@",
        "%1",
        "gone",
        "\x1b[2J\ud800",
        [],
        [[]],
        {},
    ]

    def damaged(value):
        if not (value and isinstance(value, dict | list)) or chance.random() < 0.05:
            return chance.choice(odd)
        copy, key = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = damaged(value[key])
        return copy

    hub.send("preview", target=f"%1@{name}")
    asked = far.forwarded("preview")
    far.reply(asked, reply={})
    sent = {request["request"]: request for request in list(far.requests)}
    declared, stream = declared_events(), sent["link_reports"]["stream"]
    reported = [
        hit(),
        *(example_of(declared[name]) for name in ("turn", "feed_entry", "keystroke", "warning")),
    ]
    report = event("report", stream=stream, run="r", recording="1-1/%1", may_store=True)
    samples = [
        *(example_of(declared[name]) for name in sent["link"]["events"]),
        *(report | {"event": each} for each in reported * 2),
        *(pane(), pane(state="gone"), pane("%2"), prompt(), delivery(), delivery(status="failed"), hit()),
        *(warning("x", lasting=True), event("warning_cleared", message="x"), overview(), overview("2-2")),
        *(event("prompt_changed", prompt=prompt(more=True)), event("prompt_closed", id="a1", pane="%1")),
        *(event("activity", panes={"%1": 5}), event("clock_was_set", seconds=5), event("ready", panes=0)),
        event("for_client", client=asked["client"], event=preview(cursor=[0, 0]), confirm=True),
        {"type": "reply", "ref": "0", "ok": False, "error": "no"},
    ]
    for number in range(1, 1500 * int(os.environ.get("FUZZ", 1))):
        sample = chance.choice(samples) | {"number": number}
        far.send(json.dumps(sample if chance.random() < 0.3 else damaged(sample)).encode() + b"\n")
    far.send(pane("%99"))
    hub.wait_for_pane(f"%99@{name}", timeout=120)
    assert hub.of("hit", pane=f"%1@{name}") and hub.of("prompt", pane=f"%1@{name}")
    for one in hub.events:
        assert "\\u001b[2J" not in json.dumps(one, allow_nan=False)


def test_a_hung_host_and_a_flooding_one_delay_nothing_else(product, tmux, stand_in):
    near, hosts = Printer(tmux), {name: stand_in() for name in ("hung", "flood", "calm")}
    product.configure(tui={"hosts": {name: host.settings | PATIENT for name, host in hosts.items()}})
    hub = Subscriber(product)
    hub.wait("host", count=3, state="up")
    waiting = [hub.send("read", target="%1@hung") for _ in range(40)]
    hosts["hung"].forwarded("read", 40)

    is_flooding = True

    def flood():
        hosts["flood"].send(*(warning(f"w{number}", lasting=True) for number in range(200)))
        while is_flooding:
            hosts["flood"].send(*[pane()] * 500, b"\n" * 10_000)

    (flooding := threading.Thread(target=flood, daemon=True)).start()
    try:
        hub.wait_for_warning("flood has sent more than 60 warnings in a minute")
        for turn in range(5):
            hub.fence(near)
            hosts["calm"].send(pane(name=f"turn{turn}"))
            hub.wait_for_pane("%1@calm", name=f"turn{turn}@calm")
            assert len(hub.ask("panes")["panes"]) == 4
    finally:
        is_flooding = False
        hosts["flood"].close()
        flooding.join()
    passed_on = [one for one in hub.of("warning") if one["message"].startswith("flood: ")]
    assert (len(passed_on), sum("lasting" in one for one in passed_on)) == (MOST_A_MINUTE, MOST_LASTING)

    assert not [reference for reference in waiting if hub.of("reply", ref=reference)]
    hosts["hung"].close()
    assert all("may or may not" in hub.wait("reply", ref=reference)["error"] for reference in waiting)
