"""The locks that allow one engine for each tmux server, and finding the process that holds them."""

import contextlib
import fcntl
import os
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths

_LSOF_SECONDS = 5.0


class EngineLock:
    """Locks the store, and the runtime folder.

    Two environments can name different stores and still share the runtime folder, so it has its own lock.
    That lock also keeps systemd's cleaner of temporary files out of the folder.
    """

    def __init__(self, paths: EnginePaths) -> None:
        self._paths = paths
        self._store_lock: int | None = None
        self._folder_lock: int | None = None

    def take(self) -> bool:
        """Takes both locks or neither."""
        self._store_lock = _lock(self._paths.lock, os.O_RDWR | os.O_CREAT, fcntl.LOCK_EX)
        if self._store_lock is None or not self.take_runtime_folder():
            self.release()
            return False
        with contextlib.suppress(OSError):  # the store will say that the disk is full
            os.ftruncate(self._store_lock, 0)
            os.write(self._store_lock, os.fsencode(self._paths.tmux_socket))
        return True

    def take_runtime_folder(self) -> bool:
        """Locks the runtime folder, and makes it if it is missing. Returns False if another engine has it."""
        if self._folder_lock is not None:
            os.close(self._folder_lock)
            self._folder_lock = None
        self._paths.create_runtime()
        self._folder_lock = _lock(self._paths.runtime, os.O_RDONLY, fcntl.LOCK_EX)
        return self._folder_lock is not None

    def release(self) -> None:
        for descriptor in (self._folder_lock, self._store_lock):
            if descriptor is not None:
                os.close(descriptor)
        self._store_lock = self._folder_lock = None


def is_locked(path: Path) -> bool:
    try:
        descriptor = _lock(path, os.O_RDONLY, fcntl.LOCK_SH)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def lock_holder(path: Path) -> int | None:
    """Asks the system which process has the lock. A number kept in a file could be another's by now."""
    return _holder_from_proc(path) if Path("/proc/self/fdinfo").is_dir() else _holder_from_lsof(path)


def _lock(path: Path, flags: int, kind: int) -> int | None:
    descriptor = os.open(path, flags | os.O_NONBLOCK, 0o600)
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:
        if not path.is_dir():  # NFS cannot lock a folder, and the store's lock has to do
            os.close(descriptor)
            raise
    return descriptor


def _holder_from_proc(path: Path) -> int | None:
    path = path.resolve()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            for link in (process / "fd").iterdir():
                with contextlib.suppress(OSError):
                    if link.readlink() == path and " WRITE " in (process / "fdinfo" / link.name).read_text():
                        return int(process.name)
    return None


def _holder_from_lsof(path: Path) -> int | None:
    """Finds the holder on macOS, where lsof shows only who has the file open. So it takes only an engine."""
    import subprocess  # slow to import

    def words_of(*command: str) -> list[bytes]:
        return subprocess.run(command, capture_output=True, timeout=_LSOF_SECONDS).stdout.split()

    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        lsof = "/usr/sbin/lsof" if Path("/usr/sbin/lsof").exists() else "lsof"  # cron's PATH lacks it
        for pid in map(int, words_of(lsof, "-t", "--", str(path))):
            if b"serve" in words_of("ps", "-ww", "-o", "args=", "-p", str(pid)):
                return pid
    return None
