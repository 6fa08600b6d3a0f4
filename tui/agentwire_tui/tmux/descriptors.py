"""Works out how many taps the tmux server can afford. Each takes a descriptor, and macOS allows 256."""

import contextlib
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.tmux.server import Tmux, shell_path

ASSUMED_LIMIT = 256
_UNLIMITED = 1 << 20
_RESERVE = 32  # for tmux's own files, its clients and its jobs


async def descriptor_limit(tmux: Tmux, folder: Path) -> int:
    """Returns the server's limit. It asks a child of the server, as macOS hides a process's limits."""
    answer = folder / "descriptor-limit"
    try:
        # Unlike run-shell, if-shell never shows anything in a pane.
        await tmux.run(["if-shell", f"ulimit -n >{shell_path(answer)}", ""])
        with contextlib.suppress(OSError, ValueError):
            limit = read_regular(answer, 64).strip()
            return _UNLIMITED if limit == b"unlimited" else int(limit)
        return ASSUMED_LIMIT
    finally:
        with contextlib.suppress(OSError):
            answer.unlink()


def most_taps(limit: int, panes: int, other_pipes: int) -> int:
    """Returns half of the free descriptors. The rest lets the user open many panes before we close taps."""
    return max(0, (limit - _RESERVE - panes - other_pipes) // 2)
