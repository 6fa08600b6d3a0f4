"""Finds the user's ssh agent for an engine that has none of its own.

An engine keeps the environment of whatever started it. A login service has no agent there, and a forwarded
agent ends with its session. tmux notes the agent of each client that attaches.
"""

import contextlib
import os
import socket
from pathlib import Path

from agentwire_tui.tmux.server import Tmux, TmuxError

_VARIABLE = "SSH_AUTH_SOCK"


async def agent_environment(tmux: Tmux) -> dict[str, str]:
    """Returns the variable that ssh needs to reach a living agent, or nothing if ours lives or none does."""
    if _listens(os.environ.get(_VARIABLE, "")):
        return {}
    with contextlib.suppress(TmuxError):
        listed = await tmux.run(["list-sessions", "-F", f"#{{session_activity}} #{{{_VARIABLE}}}"])
        for line in sorted(listed.splitlines(), reverse=True):
            if _listens(path := line.partition(" ")[2]):
                return {_VARIABLE: path}
    return {}


def _listens(path: str) -> bool:
    """Whether this is a socket of the user's own that takes a connection."""
    with contextlib.suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(False)
        return Path(path).stat().st_uid == os.getuid() and connection.connect_ex(path) == 0
    return False
