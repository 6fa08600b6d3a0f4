"""Lets one engine at a time use a bot."""

import fcntl
import hashlib
import os
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular


class ChannelLock:
    """A locked file, which names the tmux server of the engine that holds it or held it last."""

    def __init__(self, folder: Path, identity: str, tmux_socket: Path) -> None:
        self._path = folder / f"channel-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}.lock"
        self._tmux_socket = tmux_socket
        self._descriptor: int | None = None
        self.holder = ""  # the tmux socket that `take` found in the file

    @property
    def was_ours(self) -> bool:
        """Whether the last holder was an engine of our own tmux server."""
        return self.holder == str(self._tmux_socket)

    def take(self) -> bool:
        """Tries to lock the file without waiting, and reads its `holder` either way."""
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._descriptor = descriptor
        except BlockingIOError:
            os.close(descriptor)
        self.holder = os.fsdecode(read_regular(self._path))
        return self._descriptor is not None

    def other_holder(self) -> str | None:
        """Returns the tmux socket that the file names now, unless that is ours."""
        try:
            holder = os.fsdecode(read_regular(self._path))
        except OSError:
            return None
        return None if holder in ("", str(self._tmux_socket)) else holder

    def write_holder(self) -> None:
        """Names our tmux server in the file."""
        self._path.write_bytes(os.fsencode(self._tmux_socket))

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
