"""Secrets that real programs print, or that the user sends, reach neither the store nor an event."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from agentwire_tui.base.errors import Refused
from tests.support.made_up_secrets import leaks, made_up, stored_text
from tests.support.printer import Printer
from tests.support.waiting import wait_for


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_a_line_that_zsh_draws_again_is_masked_on_every_row(product, tmux):
    product.configure(every_line=".+", ran=r"^ran \d+")
    # The edge of the pane falls before the prefix, in it, just after it, and near the key's end.
    cases = [
        (4, "", "ghp_<a36>"),
        (31, "", "ghp_<a36>"),
        (27, "", "sk-ant-api03-<u93>AA"),
        (20, "", "<x64>"),
        (5, "", "<x64>"),
        (14, "--password ", "<a30>"),
        (9, "https://me:", "<a24>@h"),
    ]
    keys = [made_up(shape, seed) for seed, (_, _, shape) in enumerate(cases)]
    panes = [tmux.new_session(f"z{n}", "env PS1='%% ' zsh -f", (40, 12)) for n in range(len(cases))]
    watch = product.watch()
    for pane, (padding, lead, _), key in zip(panes, cases, keys, strict=True):
        watch.wait_for_pane(pane)
        tmux.wait_for_screen(pane, "%")
        tmux.type_line(pane, f": {'x' * padding} {lead}{key}; echo ran $((++n))")
    for run, presses in enumerate((["Up"], ["Up", "C-a", "Space", "C-l"], ["C-r", "e", "c", "h", "o"]), 1):
        for pane in panes:
            watch.wait("hit", pane=pane, trigger="ran", text=f"ran {run}")
            tmux.keys(pane, *presses)
        for pane in panes:
            wait_for(lambda pane=pane: tmux.show(pane, "#{cursor_x}") != "2")
        product.request("panes")
        for pane in panes:
            tmux.keys(pane, "Enter")
    for pane in panes:
        watch.wait("hit", pane=pane, trigger="ran", text="ran 4")
    watch.fence(Printer(tmux))
    stored = stored_text(product)
    assert stored.count("[REDACTED]") >= 2 * len(cases)
    assert leaks(keys, stored) == []
    # Until hex has 16 digits, it may be a commit id.
    assert leaks([key[16:] if len(key) == 64 else key for key in keys], str(watch.events)) == []


def test_a_message_is_typed_whole_and_kept_masked(product, tmux):
    key = made_up("ghp_<a36>")
    text, shown = f"echo {key} | wc -c", "echo [REDACTED] | wc -c"
    pane = tmux.new_session("shell")
    watch = product.watch()
    watch.wait_for_pane(pane)
    tmux.wait_for_screen(pane, r"\$")
    tmux.keys(pane, "x")  # a draft, which holds messages
    tmux.wait_for_screen(pane, r"\$ x")
    first, second = (product.request("send", target=pane, text=text, remember=True)["delivery"] for _ in "12")
    assert first["text"] == shown
    with pytest.raises(Refused, match="stands for a secret"):
        product.request("edit", id=first["id"], text=f"{shown} # changed")
    product.request("edit", id=first["id"], text=shown, priority=-1)
    for delivery in (first, second):
        product.request("cancel", id=delivery["id"])
    product.request("retry", id=first["id"])

    product.run("stop")
    later = product.watch()
    tmux.keys(pane, "C-u")
    later.wait("delivery", id=first["id"], status="delivered")
    tmux.wait_for_screen(pane, rf"(?m)^ *{len(key) + 1}$")
    wait_for(lambda: not files_with(product, key))  # also SQLite's log, while the engine runs
    assert "was not kept" in product.run("queue", "retry", second["id"], status=1).stderr
    assert product.request("composer")["history"] == [shown]
    seen = product.run("queue").stdout + str(watch.events + later.events)
    assert leaks([key], seen + stored_text(product)) == []
    assert files_with(product, key) == []


def test_a_cleared_draft_leaves_the_files_even_if_they_were_being_read(product, tmux):
    key = made_up("ghp_<a36>")
    product.configure(every_line=".+")
    watch = product.watch()
    product.request("save_draft", draft={"text": key})
    with closing(sqlite3.connect(product.paths.store, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM composer").fetchall()
        product.request("save_draft", draft=None)
        assert files_with(product, key)
    watch.fence(Printer(tmux))
    wait_for(lambda: not files_with(product, key))


def test_the_engines_log_is_redacted(product, tmux):
    key = made_up("ghp_<a36>")
    product.configure(every_line=".+")
    watch = product.watch()
    product.config.write_text(f"tui:\n  {key}: 1\n")
    watch.wait("warning")
    wait_for(lambda: "[REDACTED]" in product.paths.log.read_text())
    assert leaks([key], product.paths.log.read_text()) == []


def files_with(product, text):
    return [
        file for file in product.paths.store.parent.glob("store.db*") if text.encode() in file.read_bytes()
    ]
