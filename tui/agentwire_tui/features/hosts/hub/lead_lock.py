"""Locks a file for each host, so that only one engine of this user and machine acts for it."""

import contextlib
import fcntl
import os
from pathlib import Path

from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.identity import hosts_folder, server_key


class LeadLock:
    """The lock that the engine which leads on a host holds. The system frees it when that engine dies."""

    _SUFFIX = "lock"

    def __init__(self, settings: HostSettings) -> None:
        self.key = server_key(settings)
        self.descriptor: int | None = None

    @property
    def _path(self) -> Path:
        return hosts_folder() / f"{self.key}.{self._SUFFIX}"

    def take(self) -> bool:
        """Returns whether this engine holds the lock now. It never waits."""
        if self.descriptor is None:
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(descriptor), self._path.stat()):  # not deleted meanwhile
                    self.descriptor = descriptor
            except (BlockingIOError, FileNotFoundError):
                pass
            finally:
                if self.descriptor is None:
                    os.close(descriptor)
        return self.descriptor is not None

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def delete(self) -> None:
        """Removes the file, unless another engine holds it."""
        with contextlib.suppress(OSError):
            if self.take():
                self._path.unlink()
        self.release()


class LeadClaim(LeadLock):
    """The lock that an engine holds while it waits for the lead, if it has the better right to it."""

    _SUFFIX = "claim"

    def is_held(self) -> bool:
        """Asks with a shared lock, so that two who ask do not take each other for a holder."""
        try:
            with self._path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False
