"""Tells whether this process runs in a `display-popup`, and closes that popup."""

import os

from agentwire_tui.base.paths import EnginePaths, ask_tmux, surrounding_tmux_socket


def is_in_popup(paths: EnginePaths) -> bool:
    """Whether our terminal is a popup of the watched server.

    tmux gives a popup $TMUX and no $TMUX_PANE. But a server that was started inside another passes that one's
    $TMUX_PANE on, so a child of the server checks whether it really has that pane's terminal.
    """
    if surrounding_tmux_socket() != paths.tmux_socket:
        return False
    if not (pane := os.environ.get("TMUX_PANE")):
        return True
    if f",{os.getppid()}," not in os.environ["TMUX"]:
        return False
    terminals = ask_tmux(paths.tmux_socket, "list-panes", "-a", "-F", "#{pane_id} #{pane_tty}")
    return bool(terminals) and f"{pane} {os.ttyname(0)}" not in terminals.splitlines()


def close_popup(paths: EnginePaths) -> None:
    """Closes a popup that outlasts its command, unless it has an interactive shell, which may have jobs."""
    if os.getpgrp() == os.getsid(0):
        ask_tmux(paths.tmux_socket, "display-popup", "-C")
