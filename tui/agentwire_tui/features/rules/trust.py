"""Records the folders whose stream rules and settings the user has agreed to.

Each has a file in the user's state folder, which all their tmux servers share. With one file for each folder,
no lock is needed.
"""

import hashlib
import os
from pathlib import Path

from agentwire_tui.base.paths import make_private_folder, state_root
from agentwire_tui.base.regular_files import read_regular


def project_folders(folder: Path) -> list[Path]:
    """Returns the real paths of the checkout's top, if `folder` lies deeper in one, and of `folder` itself.

    A checkout that holds the home folder, as one of dotfiles does, is not the project of all that is in it.
    """
    folder = _real(folder)
    top = next((path for path in (folder, *folder.parents) if os.path.lexists(path / ".git")), folder)
    return [folder] if top == folder or _real(Path.home()).is_relative_to(top) else [top, folder]


def records_folder() -> Path:
    return state_root() / "trusted"


def is_trusted(folder: Path) -> bool:
    """Returns whether this very folder, given by its real path, is trusted. Its subfolders do not count."""
    return os.path.isfile(_record(folder))  # noqa: PTH113 (it never raises)


def trusted_folders() -> list[Path]:
    records = records_folder().glob("[0-9a-f]" * 64)
    return sorted(Path(os.fsdecode(read_regular(record))) for record in records)


def trust(folder: Path) -> list[Path]:
    """Trusts the folders whose files apply to an agent in `folder`, and returns them."""
    for private in (state_root(), records_folder()):
        make_private_folder(private)
    folders = project_folders(folder)
    for each in folders:
        _record(each).write_bytes(os.fsencode(each))
    return folders


def remove_trust(folder: Path) -> list[Path]:
    """Ends the trust in all of the project that `folder` belongs to, and returns the folders that had it."""
    project = project_folders(folder)
    others = [each for each in trusted_folders() if project_folders(each)[0] == project[0]]
    removed = [each for each in dict.fromkeys([*project, *others]) if is_trusted(each)]
    for each in removed:
        _record(each).unlink(missing_ok=True)
    return removed


def _record(folder: Path) -> Path:
    return records_folder() / hashlib.sha256(os.fsencode(folder)).hexdigest()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
