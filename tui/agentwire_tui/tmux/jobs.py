"""What runs on a pane's terminal. tmux names only the leader of the job, such as `git` for its pager."""

import asyncio
import contextlib
from collections.abc import Collection
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.tmux import process

_TIMEOUT_SECONDS = 2.0


class Jobs(NamedTuple):
    foreground: tuple[str, ...] = ()
    suspended: bool = False


async def jobs_on(terminals: Collection[str]) -> dict[str, Jobs]:
    """By the terminal's path. Without a working `ps`, nothing is known."""
    found = dict.fromkeys(terminals, Jobs())
    if not (names := ",".join(filter(None, terminals))):
        return found
    with contextlib.suppress(OSError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            ps = await process.run(["ps", "-o", "tty=", "-o", "stat=", "-o", "comm=", "-t", names])
        table = ps.output.decode(errors="replace")
        for tty, state, command in (
            row for line in table.splitlines() if len(row := line.split(None, 2)) == 3
        ):
            jobs = found.get(f"/dev/{tty}", Jobs())
            in_front = (PurePath(command).name,) if "+" in state else ()
            found[f"/dev/{tty}"] = Jobs(jobs.foreground + in_front, jobs.suspended or state.startswith("T"))
    return found
