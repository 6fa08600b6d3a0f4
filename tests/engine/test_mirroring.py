"""Painted panes are read from their mirrors, and tmux stays the authority."""

import contextlib
import json

from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import encode
from agentwire_tui.text.styles import SGR
from agentwire_tui.tmux.jobs import terminal_size
from tests.support.printer import Printer
from tests.support.waiting import wait_for


def test_each_of_many_frames_in_one_write_fires(product, tmux):
    product.configure(probe=r"probe \d+!")
    printer, watch = Printer(tmux), product.watch()
    printer.print("\x1b[?1049h\x1b[Hjobs")
    printer.print("".join(f"\x1b[?2026h\x1b[5;1H\x1b[2Kprobe {number}!\x1b[?2026l" for number in range(100)))
    watch.fence(printer)
    assert watch.texts("probe") == [f"probe {number}!" for number in range(100)]


def test_the_mirror_answers_no_query(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    # tmux answers the first two itself. Only the emulator would answer the others.
    printer.print("\x1b[H\x1b[6n\x1b[5n\x05\x1b[?u\x1b[=c\x1b_Gi=1,a=q,s=1,v=1,f=24;AAAA\x1b\\")
    watch.fence(printer)
    tmux.keys(printer.pane, "!")
    wait_for(lambda: printer.keys.endswith("!"))
    assert printer.keys == "\x1b[1;1R\x1b[0n!"


def test_a_repaint_for_a_new_size_fires_only_what_is_new(product, tmux):
    product.configure(error=r"ERROR \d+!")
    printer, watch = Printer(tmux, size=(40, 10)), product.watch()
    printer.print("\x1b[?1049h\x1b[Hjobs\x1b[10;31HERROR 1!")
    watch.wait("hit")
    tmux.resize(printer.pane, 120, 30)
    wait_for(lambda: terminal_size(tmux.show(printer.pane, "#{pane_tty}")) == (120, 30))
    printer.print("\x1b[H\x1b[2Jjobs\x1b[29;111HERROR 1!\x1b[30;111HERROR 2!")
    watch.wait("hit", text="ERROR 2!")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!"]


def test_a_mirror_that_differs_is_reseeded_and_no_hit_is_lost_or_doubled(product, tmux):
    product.configure(error=r"ERROR \d+!")
    printer, watch = Printer(tmux), product.watch()
    with previewing(product, printer.pane) as previewed:
        # tmux skips all of a passthrough, where the emulator takes the second escape for its end.
        printer.print("\x1b[?1049h\x1b[HERROR 1!\n\x1bPtmux;\x1b\x1b[8mghost\x1b\\\x1b[m\nERROR 2!")
        previewed(lambda rows: "ghost" in rows[1])
        previewed(lambda rows: rows[:3] == ["ERROR 1!", "", "ERROR 2!"])
    printer.print("\nERROR 3!")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!", "ERROR 3!"]


def test_the_preview_follows_a_painted_pane_without_a_capture(product, tmux, sandbox, intercept_tmux):
    intercept_tmux(f'*" -N "*capture-pane*) [ -e {sandbox}/refuse ] && exit 1;;')
    printer, _ = Printer(tmux), product.watch()
    (sandbox / "refuse").touch()
    with previewing(product, printer.pane) as previewed:
        for number in range(5):
            printer.print(f"\x1b[3;1H\x1b[1mstep {number}\x1b[m")
            previewed(lambda rows, number=number: rows[2] == f"step {number}")


@contextlib.contextmanager
def previewing(product, pane):
    """Yields a function that waits for a preview whose rows pass a test."""
    with connect_if_running(product.paths) as connection, connection.makefile("rb") as lines:
        connection.settimeout(30)
        connection.sendall(encode({"request": "subscribe"}) + encode({"request": "preview", "target": pane}))

        def previewed(is_wanted):
            previews = (event for event in map(json.loads, lines) if event.get("type") == "preview")
            next(
                event for event in previews if is_wanted([SGR.sub("", row).rstrip() for row in event["rows"]])
            )

        yield previewed
