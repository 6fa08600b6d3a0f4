"""Asks the system about a pane's terminal: its size, and what runs on it.

tmux names only a job's leader, such as `git` for its pager.
"""

import asyncio
import contextlib
import os
from collections.abc import Collection
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.tmux import process

_TIMEOUT_SECONDS = 2.0
_LARGEST_SIDE = 10_000  # of a pane in tmux
_PS = ("ps", "-o", "tty=", "-o", "stat=", "-o", "comm=")


class Jobs(NamedTuple):
    foreground: tuple[str, ...] = ()
    suspended: bool = False


def terminal_size(terminal: str) -> tuple[int, int] | None:
    """Returns the width and height that a terminal's programs draw for, or None if that cannot be read."""
    try:
        descriptor = os.open(terminal, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            width, height = os.get_terminal_size(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return (width, height) if 0 < width <= _LARGEST_SIDE and 0 < height <= _LARGEST_SIDE else None


async def jobs_on(terminals: Collection[str]) -> dict[str, Jobs]:
    """Returns the jobs of each terminal, by its path. Without a working `ps`, they are all empty."""
    found = dict.fromkeys(terminals, Jobs())
    if not (names := ",".join(filter(None, terminals))):
        return found
    with contextlib.suppress(OSError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            ps = await process.run([*_PS, "-t", names])
            if ps.status:  # it prints nothing at all if one of the terminals has gone
                ps = await process.run([*_PS, "-A"])
        table = ps.output.decode(errors="replace")
        for tty, state, command in (
            row for line in table.splitlines() if len(row := line.split(None, 2)) == 3
        ):
            if (jobs := found.get(f"/dev/{tty}")) is None:
                continue
            in_front = (PurePath(command).name,) if "+" in state else ()
            found[f"/dev/{tty}"] = Jobs(jobs.foreground + in_front, jobs.suspended or state.startswith("T"))
    return found
