"""Builds the command that attaches to a host's tmux server. Only a number in it comes from the host."""

import secrets
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.base.far_shell import far_command_line, sh_command
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.ssh.command import with_our_home
from agentwire_tui.protocol.jump import WINDOW_VARIABLE

_MARK = "agentwire-window"
# The window closes when its client detaches. After a failure it stays, so that the cause can be read.
_SCRIPT = '"$@" || { printf "\\nPress Enter to close this window. "; read -r _; }'


class WindowMark(NamedTuple):
    """What the first process of a window that we have opened carries, so that a later engine knows it too."""

    host: str
    id: str


def window_command(host: str, settings: HostSettings, session: int, is_shared: bool) -> list[str]:
    """Returns the arguments for a new local window.

    With `is_shared`, the window's size does not change what the session's other users see.
    """
    id = secrets.token_hex(4)
    # -N starts no server, and -E leaves the session's environment as it is.
    attach = ["tmux", "-u", "-N", *_server(settings), "attach", "-E", "-t", f"${session}"]
    attach += ["-f", "ignore-size"] if is_shared else []
    words = ["env", "-u", "TMUX", "-u", "TMUX_PANE", f"{WINDOW_VARIABLE}={id}", *attach]
    if settings.ssh:
        command = _ssh(settings, far_command_line(words), "-oRemoteCommand=none")
    else:
        command = sh_command(list(map(with_our_home, words)), 'exec "$@"')
    return ["/bin/sh", "-c", _SCRIPT, f"{_MARK} {host} {id}", *command]


def mark_in(arguments: Sequence[str]) -> WindowMark | None:
    """Returns the mark in a process's arguments, if they are those of `window_command`."""
    words = arguments[3].split() if len(arguments) > 3 and arguments[2] == _SCRIPT else []
    return WindowMark(*words[1:]) if len(words) == 3 and words[0] == _MARK else None


def typed_command(settings: HostSettings, session: int) -> str:
    """Returns a short line that does the same, for the user to type."""
    server = _server(settings) if settings.socket or settings.socket_name else []
    words = ["tmux", *(server if settings.ssh else map(with_our_home, server))]
    quoted = (f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word) for word in words)
    line = f"{' '.join(quoted)} attach -t \\${session}"
    return shlex.join(_ssh(settings, line)) if settings.ssh else line


def _server(settings: HostSettings) -> list[str]:
    return ["-S", settings.socket] if settings.socket else ["-L", settings.socket_name or "default"]


def _ssh(settings: HostSettings, line: str, *options: str) -> list[str]:
    *listed, destination = settings.ssh
    return ["ssh", "-t", *options, *map(with_our_home, listed), "--", destination, line]
