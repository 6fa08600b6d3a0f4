"""Reads a terminal's foreground job with `ps`, on a system that has no /proc."""

import subprocess
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.delivery.programs import FILTERS, SHELLS

_TIMEOUT_SECONDS = 2.0
_COLUMNS = ("pid", "ppid", "pgid", "tpgid", "stat", "wchan", "args")
# Where the BSD kernels keep a process that waits for its terminal.
_TERMINAL_WAITS = frozenset({"ttyin", "ttyread", "ttread"})


class Process(NamedTuple):
    """One row of `ps`."""

    id: int
    parent: int
    group: int
    foreground_group: int
    state: str
    waits_in: str
    arguments: tuple[str, ...]

    @property
    def name(self) -> str:
        return PurePath(self.arguments[0]).name.lstrip("-")

    @property
    def is_interactive_shell(self) -> bool:
        """A shell that was given neither a script nor `-c`."""
        options = self.arguments[1:]
        has_script = any(
            not word.startswith("-") and before not in ("--rcfile", "--init-file", "-o", "-O")
            for before, word in zip(self.arguments, options, strict=False)
        )
        return self.name in SHELLS and not has_script


def processes_on(tty: str) -> list[Process]:
    """Returns an empty list if `ps` fails."""
    command = ["ps", "-ww", *(word for name in _COLUMNS for word in ("-o", f"{name}=")), "-t", tty]
    try:
        listed = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    found = []
    for words in map(str.split, listed.stdout.decode(errors="replace").splitlines()):
        if len(words) >= len(_COLUMNS) and all(word.isdecimal() for word in words[:4]):
            id, parent, group, foreground = map(int, words[:4])
            found.append(Process(id, parent, group, foreground, words[4], words[5], tuple(words[6:])))
    return found


def waits_for_input(job: list[Process]) -> bool:
    """Whether the job is known to read its terminal.

    Where the kernel does not say, that is a sleeping process that has nothing else to wait for: an
    interactive shell with no command running, or a filter such as `cat` that was given no file.
    """
    if any(process.waits_in in _TERMINAL_WAITS for process in job):
        return True
    if len(job) != 1 or job[0].state[0] not in "SI":
        return False
    has_no_file = all(word.startswith("-") for word in job[0].arguments[1:])
    return job[0].is_interactive_shell or (job[0].name in FILTERS and has_no_file)
