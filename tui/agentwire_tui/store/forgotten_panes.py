"""Notes which open panes have been forgotten, in files that outlive a damaged store and its bookmarks."""

import contextlib
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, unquote


class ForgottenPanes:
    """A set of recordings, kept as one empty file each. A full disk is left to the store to report."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._recordings: set[str] = set()
        with contextlib.suppress(OSError):
            self._recordings = {unquote(file.name) for file in folder.iterdir()}

    def __contains__(self, recording: str) -> bool:
        return recording in self._recordings

    def add(self, recording: str) -> None:
        self._recordings.add(recording)
        with contextlib.suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            self._file(recording).touch()

    def keep_only(self, recordings: Collection[str]) -> None:
        for recording in self._recordings.difference(recordings):
            self._recordings.remove(recording)
            with contextlib.suppress(OSError):
                self._file(recording).unlink()

    def _file(self, recording: str) -> Path:
        return self._folder / quote(recording, safe="")
