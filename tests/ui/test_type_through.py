"""The keyboard goes to one pane, whole and in order, and to nothing else."""

import os
from pathlib import Path

import pytest
from textual import events

from agentwire_tui.features.type_through.feature import _KEY
from agentwire_tui.ui.escaped_keys import EscapeKeepingParser
from agentwire_tui.ui.type_through.keys import inputs_for
from tests.support.dashboard import Dashboard
from tests.support.printer import Printer
from tests.support.waiting import wait_for
from tests.ui.driver import dashboard
from tests.ui.scripted import pane, prompt

END = "ctrl+right_square_bracket"


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        *(("é", "é"), (" ", " "), ("Q", "Q"), ("+", "+"), ("\r", "Enter"), ("\n", "C-j"), ("\t", "Tab")),
        *(("\x7f", "BSpace"), ("\b", "C-h"), ("\x00", "C-Space"), ("\x1c", "C-\\"), ("\x1f", "C-_")),
        *(
            ("\x1b[Z", "BTab"),
            ("\x1b[5~", "PPage"),
            ("\x1b[3~", "DC"),
            ("\x1bOP", "F1"),
            ("\x1b[1;6D", "C-S-Left"),
        ),
        *(("\x1b[1;3A", "M-Up"), ("\x1b[13;2u", "M-Enter"), ("\x1b[100;3u", "M-d"), ("\x1b[99;5u", "C-c")),
        *(
            ("\x1b\r", "M-Enter"),
            ("\x1b:", "M-:"),
            ("\x1bb", "M-b"),
            ("\x1bD", "M-D"),
            ("\x1b\x7f", "M-BSpace"),
        ),
    ],
)
def test_what_a_terminal_sends_becomes_the_same_key(sent, expected):
    key, _ = EscapeKeepingParser().feed(f"{sent}\x1b[A")  # the arrow ends the wait for a longer sequence
    ((kind, value),) = inputs_for(key)
    assert value == expected
    assert kind == "text" if len(expected) == 1 else _KEY.fullmatch(value)


def typed(ui):
    inputs = [each for request in ui.engine.asked("type_through") for each in request["inputs"]]
    return "".join(value if kind == "text" else f"<{value}>" for kind, value in inputs)


async def test_no_key_is_the_dashboards_until_the_one_that_ends_it():
    async with dashboard(pane("api", 1), pane("web", 2)) as ui:
        ui.burst("I", *"jqx1", "ctrl+c", "escape", "down")
        await ui.sees("Every key goes to", "ctrl+] stop typing")
        ui.engine.send(pane("aaa", 0), prompt("web", 2))
        ui.app.popups._last_key = float("-inf")  # the user has paused
        await ui.settle()
        assert ui.popup is None
        await ui.pilot.click(offset=(0, 0))
        ui.app.post_message(events.Paste("a\rb"))
        await ui.until(lambda: typed(ui) == "jqx1<C-c><Escape><Down><a\rb>")

        ui.engine.send(pane("api", 1, state="gone"))
        await ui.sees("No key goes to", "the pane has closed")
        ui.burst(*"a1xq", "enter", "escape", END)
        await ui.sees_no("No key goes to")
        assert typed(ui).endswith("<a\rb>") and not ui.engine.asked("answer")
        assert {request["pane"] for request in ui.engine.asked("type_through")} == {"%1"}


def test_the_real_dashboard_types_into_one_pane_only(product, tmux, sandbox):
    job = Printer(tmux, "job")
    job.show("\x1b[?2004hready\n", "ready")
    beside = sandbox / "beside"
    tmux("split-window", "-d", "-t", job.pane, f"stty raw; cat >{beside}")
    tmux("set-option", "-w", "-t", job.pane, "synchronize-panes", "on")
    ui = Dashboard(product)
    ui.sees("ready")
    ui.press("I", "hunter", "Space", "Up", "C-a", "q", "Enter", "Tab", "BSpace", "M-d", "Escape", ":", "é")
    expected = "hunter \x1b[A\x01q\r\t\x7f\x1bd\x1b:é"
    wait_for(lambda: job.keys == expected, describe=lambda: f"{job.keys!r}\n{ui.screen()}")
    ui.sees("Every key goes to job")
    tmux("set-buffer", "-b", "p", "one\ntwo", ";", "paste-buffer", "-pdb", "p", "-t", ui.pane)
    expected += "\x1b[200~one\rtwo\x1b[201~"
    wait_for(lambda: job.keys == expected, describe=lambda: repr(job.keys))

    product.request("send", target=job.pane, text="queued", when="now", force=True)
    wait_for(lambda: "typing through" in product.request("queue")["deliveries"][0]["reason"])
    with product.connect() as other, pytest.raises(Exception, match="another dashboard"):
        other.request("type_through_start", target=job.pane)

    tmux("copy-mode", "-t", job.pane)
    ui.press("lost")
    ui.sees("No key goes to job.*copy-mode")
    product.request("cancel", id=product.request("queue")["deliveries"][0]["id"])
    tmux("copy-mode", "-q", "-t", job.pane)
    ui.press("dropped", "Enter", "C-]", "I", "again", "Escape", "C-]")
    wait_for(lambda: job.keys == f"{expected}again\x1b", describe=lambda: f"{job.keys!r}\n{ui.screen()}")
    wait_for(lambda: "key goes to" not in ui.screen())
    product.request("send", target=job.pane, text="afterwards", when="now", force=True)
    wait_for(lambda: "afterwards" in job.keys)

    assert beside.read_text() == ""
    assert tmux("show-options", "-p", "-t", job.pane, "synchronize-panes") == tmux("list-buffers") == ""
    product.run("stop")
    files = [path for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]
    assert files and not any(b"hunter" in path.read_bytes() for path in files)


def test_a_client_that_leaves_or_sends_nonsense_loses_the_keyboard(product, tmux):
    job = Printer(tmux)
    product.watch().wait_for_pane(job.pane)
    with product.connect() as client:
        for inputs in ([["text", "x"], ["key", "no such key"]], [["text", "x" * 70_000]], [7]):
            client.request("type_through_start", target=job.pane)
            with pytest.raises(Exception, match="nothing was sent"):
                client.request("type_through", pane=job.pane, inputs=inputs)
            with pytest.raises(Exception, match="does not have"):
                client.request("type_through", pane=job.pane, inputs=[["key", "Enter"]])
        client.request("type_through_start", target=job.pane)
    product.request("send", target=job.pane, text="next", force=True)
    wait_for(lambda: job.keys.startswith("next"))
