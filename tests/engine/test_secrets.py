"""Secrets that real programs print, or that the user sends, reach neither the store nor an event."""

import shutil

import pytest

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
    assert leaks(keys, stored + str(watch.events)) == []
