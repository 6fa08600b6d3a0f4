"""Adds text to the user's files and takes it out again, and leaves every other byte as it is."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.configfile.editing.disk import replace_file

# A file of ours says this, so that one of the user's with the same name is never replaced or deleted.
SIGNATURE = "Written by `agentwire-tui setup`"
_FIRST_LINE, _LAST_LINE = "# >>> agentwire-tui setup >>>", "# <<< agentwire-tui setup <<<"
_ADDED_BREAK = b"# agentwire-tui setup added the line break above."
_MARKERS = re.compile(
    rb"(?m)(?:^|(?<=\A\xef\xbb\xbf))[ \t]*(%b|%b)[ \t\r]*(?:\n|\Z)"
    % (_FIRST_LINE.encode(), _LAST_LINE.encode())
)


class BadChoice(Exception):
    """The command line asks for something that `setup` does not have."""


@dataclass
class Addition:
    """Some text, the file that it belongs in, and what the user must do for a change to take effect."""

    path: Path
    content: str
    after_writing: str = ""
    after_removing: str = ""

    @property
    def text(self) -> str:
        """The text as it is printed and written."""
        return self.content

    @property
    def removal_report(self) -> str:
        raise NotImplementedError

    def write(self) -> bool:
        """Puts the text in the file, and returns whether that changed it. Raises `Refused`."""
        before = _read(self.path)
        return self._save(before, self._with_text(before))

    def remove(self) -> bool:
        """Takes the text out, and returns whether it was there. Raises `Refused`."""
        before = _read(self.path)
        return before is not None and self._save(before, self._without_text(before))

    def _with_text(self, data: bytes | None) -> bytes:
        raise NotImplementedError

    def _without_text(self, data: bytes) -> bytes | None:
        raise NotImplementedError

    def _save(self, before: bytes | None, after: bytes | None) -> bool:
        if before != after:
            replace_file(self.path, before, after)
        return before != after


@dataclass
class OwnFile(Addition):
    """A whole file. Its content must hold `SIGNATURE`."""

    leftovers: Sequence[Path] = ()  # links to it and folders of its own, which go with it

    @property
    def removal_report(self) -> str:
        return f"Removed {self.path}"

    def remove(self) -> bool:
        if not super().remove():
            return False
        for path in (self.path, *self.leftovers):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.rmdir()  # only if it is empty
                elif not path.exists():
                    path.unlink()
        return True

    def _with_text(self, data: bytes | None) -> bytes:
        if data and SIGNATURE.encode() not in data:
            raise Refused(f"{self.path} was not written by `setup`, so it is left as it is")
        return os.fsencode(self.text)

    def _without_text(self, data: bytes) -> bytes | None:
        return None if SIGNATURE.encode() in data else data


class MarkedLines(Addition):
    """Lines between two markers in a file of the user's, in which `#` begins a comment.

    A new block goes at the end, after a spacer. That is removed with it, so that the file is then as it
    was. Only a file that was made for the block begins with it, and only that is deleted.
    """

    @property
    def text(self) -> str:
        return f"{_FIRST_LINE}\n{self.content}{_LAST_LINE}\n"

    @property
    def removal_report(self) -> str:
        return f"Took it out of {self.path}"

    def _with_text(self, data: bytes | None) -> bytes:
        if data is None:
            return os.fsencode(self.text)
        if b"\0" in data:
            raise Refused(f"{self.path} is not plain text, so it is left as it is")
        block, line_break = os.fsencode(self.text), b"\n"
        if data.count(b"\r\n") * 2 > data.count(b"\n"):
            # A shell takes CR for a letter of the last word, so each line of code ends in a comment.
            block, line_break = re.sub(rb"(?m)^[^#\n].*", rb"\g<0> #", block).replace(b"\n", b"\r\n"), b"\r\n"
        if not (spans := _blocks_in(data, self.path)):
            return data + _spacer(data, line_break) + block
        for span in reversed(spans[1:]):
            data = _cut(data, *span)
        return data[: spans[0][0]] + block + data[spans[0][1] :]

    def _without_text(self, data: bytes) -> bytes | None:
        spans = _blocks_in(data, self.path)
        if spans == [(0, len(data))] and not self.path.is_symlink():
            return None
        for span in reversed(spans):
            data = _cut(data, *span)
        return data


def split_at_block(path: Path) -> tuple[str, str]:
    """Returns our block in a file, and the rest of the file. What is missing or cannot be read is empty."""
    with contextlib.suppress(Refused):
        data = _read(path) or b""
        start, end = next(iter(_blocks_in(data, path)), (0, 0))
        return os.fsdecode(data[start:end]), os.fsdecode(data[:start] + data[end:])
    return "", ""


def holding_block(paths: Sequence[Path]) -> Path | None:
    return next((path for path in paths if split_at_block(path)[0]), None)


def _read(path: Path) -> bytes | None:
    try:
        return read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}") from None


def _blocks_in(data: bytes, path: Path) -> list[tuple[int, int]]:
    markers = list(_MARKERS.finditer(data))
    if [marker[1].decode() for marker in markers] != [_FIRST_LINE, _LAST_LINE] * (len(markers) // 2):
        raise Refused(
            f"{path} is left as it is, because its lines `{_FIRST_LINE}` and `{_LAST_LINE}` do not pair up"
        )
    return [(first.start(), last.end()) for first, last in zip(markers[::2], markers[1::2], strict=True)]


def _spacer(data: bytes, line_break: bytes) -> bytes:
    """Returns what goes between a file's end and a new block."""
    if data and not data.endswith(b"\n"):
        return line_break + _ADDED_BREAK + line_break
    return b"\n" if line_break == b"\n" else b"#\r\n"  # to a shell, a lone CR is a command


def _cut(data: bytes, start: int, end: int) -> bytes:
    """Removes a block and its spacer, but not a line break that keeps two lines of the user's apart."""
    before, after = data[:start], data[end:]
    if added := re.search(rb"(\r?\n)%b\r?\n\Z" % re.escape(_ADDED_BREAK), before):
        return before[: added.end(1) if after else added.start()] + after
    return re.sub(rb"(?m)^(#\r|\r?)\n\Z", b"", before) + after
