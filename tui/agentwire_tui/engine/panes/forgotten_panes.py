"""Notes which open panes have been forgotten, in files that outlive a damaged store and its bookmarks."""

import contextlib
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, unquote


class ForgottenPanes:
    """Each is an empty file, named after its recording. If the disk is full, the store says so."""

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
