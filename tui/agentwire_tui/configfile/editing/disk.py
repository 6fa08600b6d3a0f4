"""Replaces files atomically, and only if they still hold what was read."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import read_regular


class ChangedMeanwhile(Refused):
    """Someone else has written the file."""


class Write(NamedTuple):
    """One file's bytes before and after a change. None stands for no file."""

    path: Path
    before: bytes | None  # None is no file
    after: bytes | None


def write_all(writes: Sequence[Write]) -> None:
    """Writes the files. If one fails, the earlier ones are taken back."""
    for index, write in enumerate(writes):
        try:
            replace_file(*write)
        except Refused:
            for path, before, after in writes[:index]:
                with contextlib.suppress(Refused):
                    replace_file(path, after, before)
            raise


def replace_file(path: Path, before: bytes | None, after: bytes | None) -> None:
    target = Path(os.path.realpath(path))
    try:
        if after is None:
            _expect(target, before)
            target.unlink()
            return
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                _dress_like(target, name)
                file.write(after)
                file.flush()
                os.fsync(descriptor)
            _expect(target, before)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"{path} cannot be saved: {error.strerror}") from None


def _dress_like(target: Path, name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        status = target.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Refused(f"{target} is not a regular file, so it is not replaced")
        if not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise Refused(f"{target} is read-only")
        with contextlib.suppress(PermissionError):
            os.chown(name, status.st_uid, status.st_gid)
        shutil.copystat(target, name)


def _expect(target: Path, data: bytes | None) -> None:
    if (read_regular(target) if target.exists() else None) != data:
        raise ChangedMeanwhile(f"{target} was changed by something else just now; nothing was saved")
