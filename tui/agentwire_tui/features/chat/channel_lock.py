"""Lets one engine at a time use a bot."""

import fcntl
import hashlib
import os
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular


class Claim:
    """A locked file, which names the tmux server of the engine that holds it or held it last."""

    def __init__(self, folder: Path, identity: str, server: Path) -> None:
        self._path = folder / f"channel-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}.lock"
        self._server = server
        self._descriptor: int | None = None
        self.holder = ""  # as `take` found it

    @property
    def was_ours(self) -> bool:
        return self.holder == str(self._server)

    def take(self) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._descriptor = descriptor
        except BlockingIOError:
            os.close(descriptor)
        self.holder = os.fsdecode(read_regular(self._path))
        return self._descriptor is not None

    def sign(self) -> None:
        self._path.write_bytes(os.fsencode(self._server))

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
