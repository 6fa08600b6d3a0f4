"""Tells the event loop when files change, however they are saved."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

# watchfiles wakes once a step even while nothing happens, and reports after a step with no further change.
_STEP_MS = 200
_LONGEST_BURST_MS = 1000
# For what sends no event: a folder that does not exist yet, a network drive, a link higher up.
_LOOK_SECONDS = 1.0
_LOOK_WHILE_NOTIFIED_MS = 3000
_MOST_CHILDREN = 2000

log = logging.getLogger(__name__)

Stamps = dict[Path, tuple[int, ...]]


class FileWatcher:
    """Calls a function when one of its paths changes.

    Each path is a file, or a folder with what is directly in it. It may be a link, or not exist yet.
    """

    def __init__(self, on_change: Callable[[set[Path]], None]) -> None:
        """`on_change` runs on the loop, and gets those of the watched paths that have changed."""
        self._on_change = on_change
        self._seen: dict[Path, Stamps] = {}
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, paths: Iterable[Path]) -> None:
        """Replaces what is watched. Call it before reading the files, so that no change is missed."""
        wanted = frozenset(paths)
        if wanted == self._seen.keys():
            return
        self._stop.set()
        self._seen = {path: self._seen[path] if path in self._seen else _stamps(path) for path in wanted}
        self._stop = threading.Event()
        if wanted:
            arguments = (asyncio.get_running_loop(), dict(self._seen), self._stop)
            self._thread = threading.Thread(target=self._follow, args=arguments, name="files", daemon=True)
            self._thread.start()

    async def close(self) -> None:
        self.watch(())
        if self._thread:
            await asyncio.to_thread(self._thread.join, 1)

    def _report(self, now: dict[Path, Stamps], stop: threading.Event) -> None:
        if not stop.is_set():
            changed = {path for path in now if now[path] != self._seen[path]}
            self._seen = now
            self._on_change(changed)

    def _follow(
        self, loop: asyncio.AbstractEventLoop, seen: dict[Path, Stamps], stop: threading.Event
    ) -> None:
        while not stop.is_set():
            if (now := _all_stamps(seen)) == seen:
                _wait_for_change(seen, stop)
                continue
            seen = now
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._report, now, stop)


class _Wake:
    """A stop event for watchfiles. It is first asked once the watch has begun, and finds what came before."""

    def __init__(self, seen: dict[Path, Stamps], stop: threading.Event) -> None:
        self._seen, self._stop, self._has_looked = seen, stop, False

    def is_set(self) -> bool:
        is_first, self._has_looked = not self._has_looked, True
        return self._stop.is_set() or (is_first and _all_stamps(self._seen) != self._seen)


def _wait_for_change(seen: dict[Path, Stamps], stop: threading.Event) -> None:
    """Waits for a change, and may return early. It watches folders, as a save may replace the file."""
    found = [path for stamps in seen.values() for path in stamps]
    folders = {path.parent for path in found} | {Path(os.path.realpath(path)).parent for path in found}
    folders |= {path for path in seen if os.path.isdir(path)}  # noqa: PTH112 (it never raises)
    if folders:
        from watchfiles import watch

        notices = watch(
            *folders,
            watch_filter=None,
            debounce=_LONGEST_BURST_MS,
            step=_STEP_MS,
            stop_event=_Wake(seen, stop),
            rust_timeout=_LOOK_WHILE_NOTIFIED_MS,
            yield_on_timeout=True,
            force_polling=False,
            recursive=False,
            ignore_permission_denied=True,
        )
        try:
            with contextlib.closing(notices):
                for _ in notices:
                    if _all_stamps(seen) != seen:
                        break
            return
        except (OSError, RuntimeError, ValueError) as error:
            log.info("files are checked once a second, as the system will not report changes: %s", error)
    stop.wait(_LOOK_SECONDS)


def _all_stamps(paths: Iterable[Path]) -> dict[Path, Stamps]:
    return {path: _stamps(path) for path in paths}


def _stamps(path: Path) -> Stamps:
    stamps = {}
    with contextlib.suppress(OSError, ValueError):
        stamps[path] = _stamp(path)
        children = sorted(os.listdir(path))[:_MOST_CHILDREN]  # noqa: PTH208
        stamps[path] = stamps[path][:1]  # a folder's times also change with an editor's hidden files
        for child in (path / name for name in children if not name.startswith(".")):
            with contextlib.suppress(OSError):
                stamps[child] = _stamp(child)
    return stamps


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
