"""Writes and reads the three files of a recording: the asciicast, its label and its last screen."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.features.lab import asciicast
from agentwire_tui.features.lab.asciicast import Cast, Size
from agentwire_tui.features.lab.document import UnreadableSource
from agentwire_tui.features.record.label import Label, parse_label
from agentwire_tui.features.record.masking import Event

_MOST_BYTES = 64 << 20
_CAST, _LABEL, _SCREEN = ".cast", ".json", ".screen.txt"


class RecordingFiles(NamedTuple):
    """The paths of one recording."""

    cast: Path
    label: Path
    screen: Path

    @classmethod
    def beside(cls, cast: Path) -> "RecordingFiles":
        stem = cast.name.removesuffix(_CAST)
        return cls(cast, cast.parent / f"{stem}{_LABEL}", cast.parent / f"{stem}{_SCREEN}")

    def make_room(self, replace: bool) -> None:
        """Makes their folder. Raises `Refused` or `OSError` unless they can be written and lose nothing."""
        for path in self:
            if path.exists() and not path.is_file():
                raise Refused(f"{path} is not a file; name one, such as idle.cast")
            if os.path.lexists(path) and not replace:
                raise Refused(f"{path} exists; choose another name, or replace it with --force")
        try:
            self.cast.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.cast.parent).close()
        except OSError as error:
            raise Refused(f"{self.cast} cannot be written: {error.strerror}") from None

    def write(self, cast: str, label: Label, screen: Sequence[str], replace: bool) -> None:
        """Writes them for the user alone. No file is replaced before all three are on the disk."""
        self.make_room(replace)
        texts = cast, json.dumps(label, indent=1, ensure_ascii=False) + "\n", "\n".join(screen) + "\n"
        with contextlib.ExitStack() as undo:
            drafts = []
            for text in texts:
                descriptor, name = tempfile.mkstemp(prefix=".record-", dir=self.cast.parent)
                drafts.append(Path(name))
                undo.callback(drafts[-1].unlink, missing_ok=True)
                with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
                    file.write(text)
            for draft, path in zip(drafts, self, strict=True):
                draft.replace(path)

    def read(self) -> tuple[Cast, Label]:
        """Raises `UnreadableSource`, which names the file and says what is wrong with it."""
        cast = parse_cast(_text_of(self.cast), str(self.cast))
        if not os.path.lexists(self.label):
            raise UnreadableSource(f"{self.cast}: its reading, {self.label.name}, is missing")
        return cast, parse_label(_text_of(self.label), str(self.label))


def recordings_in(folder: Path) -> Iterator[RecordingFiles]:
    """Yields the recordings in a folder and in those below it."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and (name.endswith(_CAST) or f"{name}{_LABEL}" in names):
                yield RecordingFiles.beside(Path(parent, name))


def cast_text(size: Size, events: Sequence[Event]) -> str:
    """Returns an asciicast of version 2."""
    header = {"version": 2, "width": size[0], "height": size[1]}
    lines = (
        [moment, "o", event] if isinstance(event, str) else [moment, "r", f"{event[0]}x{event[1]}"]
        for moment, event in events
    )
    return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in (header, *lines))


def parse_cast(text: str, name: str) -> Cast:
    first, *others = text.removesuffix("\n").split("\n")
    if (header := asciicast.header_in(first, name)) is None:
        raise UnreadableSource(f"{name}:1: not an asciicast; make it again with `agentwire-tui record`")
    return asciicast.read(header, (f"{line}\n" for line in others), name)


def _text_of(path: Path) -> str:
    try:
        data = read_regular(path, _MOST_BYTES + 1)
    except OSError as error:
        raise UnreadableSource(f"{path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise UnreadableSource(f"{path}: is larger than {_MOST_BYTES >> 20} MB")
    return data.decode("utf-8-sig", errors="replace")
