"""Loads a source as documents, and caches them so that the next keystroke finds them ready."""

import stat
import time
from collections.abc import Generator
from math import inf
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.regular_files import open_regular
from agentwire_tui.features.lab import scrollback
from agentwire_tui.features.lab.document import SearchDocument, Section, UnreadableSource
from agentwire_tui.features.lab.files import read_file
from agentwire_tui.features.lab.recording_reader import RecordingReader
from agentwire_tui.protocol.lab import ResolvedSource
from agentwire_tui.store.recordings import RecordingInfo
from agentwire_tui.tmux.server import Tmux

MOST_BYTES = 512 << 20
_FILES_KEPT = 2
_SCROLLBACK_SECONDS = 5.0

Loading = Generator[str, None, list[SearchDocument]]  # yields what it is busy with


class _Scrollback(NamedTuple):
    """The text of a pane that is not recorded."""

    recording: str
    expires: float
    section: Section | None


class SourceLoader:
    """Loads recordings from the store, scrollback from tmux, and files."""

    def __init__(self, store: Path, tmux_socket: Path, profiles: Path, most_bytes: float = inf) -> None:
        self.recordings = RecordingReader(store, most_bytes)
        self._tmux, self._profiles = Tmux(tmux_socket), profiles
        self._files: dict[tuple[Path, int, int], _FileReader] = {}
        self._older_lines: dict[str, Section | None] = {}  # by recording: the scrollback from before it began
        self._scrollback: _Scrollback | None = None

    def load(self, selection: ResolvedSource) -> Loading:
        """Returns a generator that loads the source in small steps, and returns its documents."""
        if selection["kind"] == "file":
            return self._file(Path(selection["name"])).load()
        return self._unrecorded(selection) if selection["kind"] == "unrecorded" else self._recorded(selection)

    def load_at_once(self, selection: ResolvedSource) -> list[SearchDocument]:
        loading = self.load(selection)
        try:
            while True:
                next(loading)
        except StopIteration as loaded:
            return list(loaded.value)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def _recorded(self, selection: ResolvedSource) -> Loading:
        def wants(info: RecordingInfo) -> bool:
            name = {"all": "", "session": info.session, "recording": info.key}[selection["kind"]]
            return name == selection["name"]

        documents = self.recordings.documents(wants)
        unknown = [
            d for d in documents if d.recording in selection["live"] and d.recording not in self._older_lines
        ]
        sizes = scrollback.history_sizes(self._tmux) if unknown else {}
        for document in unknown:
            older = None
            if sizes.get(document.pane, 0) > selection["recorded_rows"]:
                yield f"reading the scrollback of {document.label}"
                older = scrollback.older_lines(self._tmux, document)
            self._older_lines[document.recording] = older
        for document in documents:
            if older := self._older_lines.get(document.recording):
                document.sections.insert(0, older)
        return documents

    def _unrecorded(self, selection: ResolvedSource) -> Loading:
        info, kept = RecordingInfo(selection["name"], *selection["names"]), self._scrollback
        if kept is None or kept.recording != info.key or time.monotonic() > kept.expires:
            yield f"reading the scrollback of {info.label}"
            section = scrollback.whole_pane(self._tmux, info.pane, self.recordings.bookmark(info.key))
            self._scrollback = kept = _Scrollback(info.key, time.monotonic() + _SCROLLBACK_SECONDS, section)
        sections = [kept.section] if kept.section else []
        return [SearchDocument(info.key, info.label, info.pane, info.session, sections)]

    def _file(self, path: Path) -> "_FileReader":
        """Returns the reader of the file as it now is. It keeps the readers of the last few files."""
        try:
            found = path.stat()
        except (OSError, ValueError) as error:
            raise UnreadableSource(f"{path}: {getattr(error, 'strerror', error)}") from error
        if not stat.S_ISREG(found.st_mode):
            raise UnreadableSource(f"{path} is not a file")
        if found.st_size > MOST_BYTES:
            raise UnreadableSource(
                f"{path} is over {MOST_BYTES >> 20} MB; `agentwire-tui test` has no such limit"
            )
        key = (path, found.st_mtime_ns, found.st_size)
        file = self._files.pop(key, None)
        outdated = [old for old in self._files if old[0] == path]
        for old in outdated or list(self._files)[: max(0, len(self._files) + 1 - _FILES_KEPT)]:
            self._files.pop(old).close()
        self._files[key] = file if file and not file.failure else _FileReader(path, self._profiles)
        return self._files[key]


class _FileReader:
    """Reads one file in steps. A new search goes on from where the last one stopped."""

    def __init__(self, path: Path, profiles: Path) -> None:
        self._document = SearchDocument(str(path), path.name)
        self._steps = self._read(path, profiles)
        self.failure: UnreadableSource | None = None

    def load(self) -> Loading:
        while (doing := next(self._steps, None)) is not None:
            yield doing
        if self.failure:
            raise self.failure
        return [self._document]

    def close(self) -> None:
        self.failure = UnreadableSource(f"{self._document.label} has changed, or made way for another file")
        self._steps.close()

    def _read(self, path: Path, profiles: Path) -> Generator[str, None, None]:
        try:
            with open_regular(path) as file:
                for step in read_file(file, str(path), profiles):
                    if isinstance(step, Section):
                        self._document.sections.append(step)
                        yield f"reading {path.name}: {step.end:,} lines"
                    else:
                        yield f"playing {path.name}: {step:.0%}"
        except OSError as error:
            self.failure = UnreadableSource(f"{path}: {error.strerror}")
        except UnreadableSource as error:
            self.failure = error
