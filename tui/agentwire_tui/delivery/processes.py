"""Reads what Linux's /proc shows of the processes that have a terminal."""

import os
import platform
import re
import select
import signal
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

# System call numbers of select and pselect6, then of poll and ppoll.
_SELECT, _POLL = {"x86_64": ((23, 270), (7, 271)), "aarch64": ((72,), (73,))}.get(
    platform.machine(), ((), ())
)
_MOST_DESCRIPTORS = 1024
_EPOLL_ENTRY = re.compile(r"^tfd: *(\d+) events: *([0-9a-f]+)", re.MULTILINE)
_PARENT, _GROUP, _FOREGROUND, _MEMORY, _IGNORED_SIGNALS = 1, 2, 5, 20, 30
_MOST_ARGUMENT_BYTES = 1024


def has_proc() -> bool:
    return Path("/proc/self/stat").exists()


def foreground_group(process: int) -> int | None:
    """Returns the process group that has the terminal of `process`."""
    group = _stat(process, _FOREGROUND)
    return group if group and group > 0 else None


def group_of(process: int) -> int | None:
    return _stat(process, _GROUP)


def parent_group(process: int) -> int | None:
    parent = _stat(process, _PARENT)
    return group_of(parent) if parent else None


def children_of(process: int) -> tuple[int, ...]:
    """Returns the children of a process that has one thread, such as a shell."""
    try:
        return tuple(map(int, Path(f"/proc/{process}/task/{process}/children").read_text().split()))
    except OSError:
        return ()


def arguments_of(process: int) -> tuple[str, ...]:
    """Returns the start of the process's command line."""
    try:
        with Path(f"/proc/{process}/cmdline").open("rb") as file:
            return tuple(file.read(_MOST_ARGUMENT_BYTES).decode(errors="replace").replace("\0", " ").split())
    except OSError:
        return ()


def environment_of(process: int) -> dict[str, str]:
    """Returns the variables with which the process started, or none if they cannot be read."""
    try:
        entries = os.fsdecode(Path(f"/proc/{process}/environ").read_bytes()).split("\0")
    except OSError:
        return {}
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def controls_jobs(process: int) -> bool:
    """Whether a shell is interactive. Such a shell cannot be suspended, and one that runs a script can."""
    return bool((_stat(process, _IGNORED_SIGNALS) or 0) >> (signal.SIGTSTP - 1) & 1)


def polls_terminal(first_process: int, group: int, tty: str) -> bool | None:
    """Whether one of the group waits for `tty` in select, poll or epoll. None if that cannot be seen."""
    if not Path("/proc/kallsyms").exists():
        return None  # the kernel cannot name the place where a thread waits
    try:
        members = [process for process in _with_descendants(first_process) if group_of(process) == group]
    except OSError:
        return None
    answers = {_polls(Path(f"/proc/{process}"), tty) for process in members}
    return True if True in answers else False if answers == {False} else None


def _stat(process: int, field: int) -> int | None:
    try:
        return int(Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[field])
    except (OSError, IndexError, ValueError):
        return None


def _with_descendants(process: int) -> Iterator[int]:
    yield process
    for task in Path(f"/proc/{process}/task").iterdir():
        try:
            for child in (task / "children").read_text().split():
                yield from _with_descendants(int(child))
        except (FileNotFoundError, ProcessLookupError):
            if not Path("/proc/thread-self/children").exists():
                raise  # otherwise it has just ended


def _polls(process: Path, tty: str) -> bool | None:
    try:
        files = _open_files(process)
        terminal_descriptors = {number for number, name in files.items() if name in (tty, "/dev/tty")}
        return bool(terminal_descriptors) and any(
            _thread_polls(task, files, terminal_descriptors) for task in (process / "task").iterdir()
        )
    except (FileNotFoundError, ProcessLookupError):
        return False
    except OSError:
        # A process that is ending has no memory left, and its files are closed to us.
        return None if _stat(int(process.name), _MEMORY) else False


def _open_files(process: Path) -> dict[int, str]:
    files = {}
    for link in islice((process / "fd").iterdir(), _MOST_DESCRIPTORS):
        try:
            files[int(link.name)] = str(link.readlink())
        except FileNotFoundError:
            continue
    return files


def _thread_polls(task: Path, files: dict[int, str], terminal_descriptors: set[int]) -> bool:
    wait_channel = (task / "wchan").read_text()
    if "ep_poll" in wait_channel or "epoll" in wait_channel:
        lists = (task / "fdinfo" / str(number) for number, name in files.items() if "[eventpoll]" in name)
        entries = (entry for path in lists for entry in _EPOLL_ENTRY.findall(path.read_text()))
        return any(
            int(number) in terminal_descriptors and int(events, 16) & select.POLLIN
            for number, events in entries
        )
    if "poll" not in wait_channel and "select" not in wait_channel:
        return False
    try:
        return bool(terminal_descriptors & _polled_descriptors(task))
    except (OSError, ValueError, struct.error):
        # Only a debugger may see the call. With no socket or pipe of its own, it can only mean the terminal.
        has_others = any(
            number > 2 and name.startswith(("socket:", "pipe:")) for number, name in files.items()
        )
        return 0 in terminal_descriptors and not has_others


def _polled_descriptors(task: Path) -> set[int]:
    """Returns the descriptors that the thread's select or poll wants to read."""
    call, first, second = (int(word, 0) for word in (task / "syscall").read_text().split()[:3])
    with (task / "mem").open("rb", buffering=0) as memory:
        if call in _SELECT:
            count = min(first, _MOST_DESCRIPTORS) if second else 0
            bits = int.from_bytes(os.pread(memory.fileno(), (count + 7) // 8, second), "little")
            return {number for number in range(count) if bits >> number & 1}
        if call in _POLL:
            entries = os.pread(memory.fileno(), 8 * min(second, _MOST_DESCRIPTORS), first)
            return {
                number for number, events, _ in struct.iter_unpack("ihh", entries) if events & select.POLLIN
            }
    raise ValueError(f"system call {call} is neither select nor poll")
