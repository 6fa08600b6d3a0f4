"""Tells whether this process runs in a `display-popup`, and closes that popup."""

import os

from agentwire_tui.base.paths import EnginePaths, ask_tmux, surrounding_tmux_socket


def is_in_popup(paths: EnginePaths) -> bool:
    """Whether our terminal is a popup of the watched server.

    tmux gives a popup $TMUX and no $TMUX_PANE, unless the server was started inside another and passes that
    one's $TMUX_PANE on.
    """
    if surrounding_tmux_socket() != paths.tmux_socket:
        return False
    if not (pane := os.environ.get("TMUX_PANE")):
        return True
    if _is_under_a_prompt():
        return False
    inherited, *terminals = ask_tmux(
        paths.tmux_socket, "show-environment", "-g", "TMUX_PANE", ";", "list-panes", "-aF", "#{pane_tty}"
    ).split("\n")
    return inherited == f"TMUX_PANE={pane}" and os.ttyname(0) not in terminals


def close_popup(paths: EnginePaths) -> None:
    """Closes a popup that outlasts its command, unless it has an interactive shell, which may have jobs."""
    if not _is_under_a_prompt():
        ask_tmux(paths.tmux_socket, "display-popup", "-C")


def _is_under_a_prompt() -> bool:
    """Whether an interactive shell has started us. Only such a shell gives a job its own process group."""
    return os.getpgrp() != os.getsid(0)
