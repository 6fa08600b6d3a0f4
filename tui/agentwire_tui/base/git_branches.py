"""Reads a folder's git branch from its HEAD file. Running git for every pane would cost too much."""

import asyncio
import contextlib
import threading
from collections.abc import Collection
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular

_SHORT_HASH = 7
_TIMEOUT_SECONDS = 0.5


class Branches:
    """Reads branches in threads that nothing waits for, since a folder may be on a mount that hangs."""

    def __init__(self) -> None:
        self._reading: set[str] = set()

    async def of(self, folders: Collection[str]) -> dict[str, str | None]:
        """Returns each folder's branch. A folder that does not answer in time is left out."""
        loop, done = asyncio.get_running_loop(), asyncio.Event()
        found: dict[str, str | None] = {}

        def read() -> None:
            for folder in set(folders):
                if folder not in self._reading:
                    self._reading.add(folder)
                    found[folder] = branch_of(folder)
                    self._reading.discard(folder)
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        threading.Thread(target=read, name="branches", daemon=True).start()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await done.wait()
        return found.copy()


def branch_of(folder: str) -> str | None:
    """Returns the branch, or the short hash of a detached HEAD, or None outside a repository."""
    start = Path(folder)
    for git in (parent / ".git" for parent in (start, *start.parents) if start.is_absolute()):
        try:
            if git.is_file():  # a worktree or a submodule
                git = git.parent / _first_line(git).removeprefix("gitdir: ")
            head = _first_line(git / "HEAD")
        except (OSError, ValueError):
            continue
        return (
            head.removeprefix("ref: ").removeprefix("refs/heads/")
            if head.startswith("ref: ")
            else head[:_SHORT_HASH]
        )
    return None


def _first_line(path: Path) -> str:
    return read_regular(path, 4096).partition(b"\n")[0].decode(errors="replace").strip()
