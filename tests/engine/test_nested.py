"""A tmux or the like inside a pane drops lines, so the pane is marked."""

import json

import pytest

from agentwire_tui.engine.panes.multiplexer import MultiplexerFinder
from agentwire_tui.watching.frame_reader import Program
from tests.agents.screens import screen_of
from tests.support.tmux import PrivateTmux

STATUS = '[main] 0:bash*  1:vim-                    "far" 09:41 31-Dec-26'


def test_a_pane_is_marked_while_a_tmux_runs_in_it(product, tmux, sandbox):
    inner, pane = PrivateTmux(sandbox / "inner"), tmux.new_session("outer")
    watch = product.watch()
    watch.wait_for_pane(pane)
    job = inner.new_session("job")
    try:
        tmux.type_line(pane, f"TMUX= tmux -S {inner.socket} attach")
        watch.wait_for_pane(pane, watching="nested")
        inner.type_line(job, "seq 80")
        tmux.wait_for_screen(pane, r"\n80\n")
        assert "lines of a burst may be missed" in json.dumps(product.request("explain", target=pane))
        inner("detach-client", "-s", "job")
        watch.wait_for_pane(pane, watching="tap")
        tmux.type_line(pane, f"TMUX= tmux -S {inner.socket} attach")
        watch.wait_for_pane(pane, watching="nested")
        assert "nested (can miss text)" in product.run("panes").stdout
    finally:
        inner.kill()
    assert ["runs tmux" in each["message"] for each in watch.of("warning")] == [True]


@pytest.mark.parametrize(
    ("program", "output", "text", "name"),
    [
        (Program("screen"), b"", "$", "screen"),
        (Program("sh", ("sh", "tmux: client")), b"", "$", "tmux"),
        (Program("zellij"), b"", "$", "zellij"),
        (Program("mosh-client"), b"", "$", "mosh"),
        (Program("ssh"), b"\x1b[?1049h\x1b[?7727h", "$", "tmux"),
        (Program("ssh"), b"", "$" + "\n" * 39 + STATUS, "tmux"),
        (Program("ssh"), b"", " Zellij (quiet-hill)  Tab #1 ", "zellij"),
        (Program("ssh"), b"\x1b[?7727h\x1b[?7727l", "top - 09:41", None),
        (Program("screenfetch"), b"", f"It shows\n{STATUS}", None),
    ],
)
def test_it_is_known_by_its_process_or_by_what_it_prints(program, output, text, name):
    warnings = []
    finder = MultiplexerFinder(warnings.append)
    finder.note_output(output)
    finder.look(screen_of(text, alternate=True), program)
    assert (finder.name, len(warnings)) == (name, int(name is not None))
    finder.look(screen_of(text), program)
    assert finder.name is None
