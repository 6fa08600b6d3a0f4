"""The files that all engines of this user and machine share: the hub's id, and a lock for each host."""

import contextlib
import fcntl
import getpass
import hashlib
import json
import os
import socket
from pathlib import Path

from agentwire_tui.base.paths import make_private_folder, state_root
from agentwire_tui.config.hosts import HostSettings

_ID_LENGTH = 32


def hub_id() -> str:
    """Returns the id by which hosts know this hub. It is random, since a laptop's name can change."""
    with os.fdopen(os.open(_folder() / "hub-id", os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if len(id := file.read(_ID_LENGTH)) != _ID_LENGTH or not id.isalnum():
            file.seek(0)
            file.write(id := os.urandom(_ID_LENGTH // 2).hex().encode())
        return id.decode()


def hub_name() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container may have no name for its user
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"


def server_key(settings: HostSettings) -> str:
    """Returns a name for the tmux server that these settings lead to."""
    address = json.dumps([settings.ssh, settings.socket, settings.socket_name])
    return hashlib.sha256(address.encode()).hexdigest()[:16]


class LeadLock:
    """The lock that the engine which leads on a host holds. The system frees it when that engine dies."""

    def __init__(self, settings: HostSettings) -> None:
        self.key = server_key(settings)
        self.descriptor: int | None = None

    @property
    def _path(self) -> Path:
        return _folder() / f"{self.key}.lock"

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


def _folder() -> Path:
    make_private_folder(folder := state_root() / "hosts")
    return folder
