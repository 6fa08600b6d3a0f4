"""Asks the system about a pane's terminal: its size, and what runs on it.

tmux names only a job's leader, such as `git` for its pager.
"""

import asyncio
import contextlib
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.base.script_names import script_behind
from agentwire_tui.tmux import process

_TIMEOUT_SECONDS = 2.0
_LARGEST_SIDE = 10_000  # of a pane in tmux
_PS = ("ps", "-o", "tty=", "-o", "stat=", "-o", "pid=", "-o", "ppid=", "-o", "comm=")


class Jobs(NamedTuple):
    foreground: tuple[str, ...] = ()
    suspended: bool = False
    script: str = ""  # what the foreground job runs, if its leader is only `node`, `npx` or the like


class _Process(NamedTuple):
    state: str
    id: str
    parent: str
    command: str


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
        on_terminal: dict[str, list[_Process]] = defaultdict(list)
        for line in ps.output.decode(errors="replace").splitlines():
            if len(row := line.split(None, 4)) == 5 and (terminal := f"/dev/{row[0]}") in found:
                on_terminal[terminal].append(_Process(*row[1:]))
        found |= {terminal: _jobs_of(processes) for terminal, processes in on_terminal.items()}
    return found


def _jobs_of(processes: Sequence[_Process]) -> Jobs:
    in_front = [each for each in processes if "+" in each.state]
    return Jobs(
        tuple(PurePath(each.command).name for each in in_front),
        any(each.state.startswith("T") for each in processes),
        _script_of(in_front),
    )


def _script_of(job: Sequence[_Process]) -> str:
    ids = {each.id for each in job}
    parents_first = [each for each in job if each.parent not in ids]
    for parent in parents_first:  # it grows
        parents_first += [each for each in job if each.parent == parent.id]
    return script_behind(int(each.id) for each in parents_first if each.id.isdecimal())
