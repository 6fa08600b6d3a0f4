"""A bookmark says what a pane showed when an engine last looked, so that the next records none of it again.

It outlives `forget`, so it holds no text: only checksums of redacted lines.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact_lines
from agentwire_tui.text.screen import Screen, ShownLine

KEY_PREFIX = "bookmark:"  # and the recording's key
PIECE_LETTERS = 12
_MOST_PIECES = 1000
_FIRST_CHARACTER, _CHARACTERS = 0x10000, 1 << 20


def checksum(letters: str) -> int:
    return zlib.crc32(letters.encode(errors="replace"))


def fingerprint(text: str) -> str:
    """Returns one character for a line, so that runs of lines can be searched for as strings."""
    return chr(_FIRST_CHARACTER + checksum(line_key(text)) % _CHARACTERS)


def fingerprints(lines: Iterable[str]) -> str:
    """Returns a fingerprint for each line that is not blank."""
    return "".join(fingerprint(text) for text in lines if text.strip())


def redacted(lines: Sequence[str]) -> list[str]:
    return redact_lines("\n".join(lines))[0].split("\n") if lines else []


@dataclass(frozen=True)
class ScreenText:
    """The output on the main screen and in its history, or on the alternate screen. No line is blank."""

    lines: Sequence[str]  # redacted
    history: int = 0  # how many of them have scrolled off, and cannot change
    alternate: bool = False
    agent: bool = False  # they are an agent's lines without its wrapping, and not rows
    is_cut: bool = False  # tmux has older lines too
    may_have_shed: bool = False  # the history is so long that it may have lost its oldest lines
    last_is_open: bool = False  # more may be printed on the last line
    echoes: Sequence[str] = ()  # the user's messages in an agent's conversation, which are no output

    @classmethod
    def of(cls, lines: Sequence[ShownLine], screen: Screen, agent: bool) -> "ScreenText":
        output = [shown for shown in lines if not shown.echo]
        is_cut = not screen.alternate and screen.top < screen.history_size
        return cls(
            redacted([shown.text for shown in output]),
            sum(shown.in_history for shown in output),
            screen.alternate,
            agent,
            is_cut,
            not screen.alternate and (is_cut or _is_long(screen)),
            bool(output) and (not output[-1].finished if agent else output[-1].being_written),
            redacted([shown.text for shown in lines if shown.echo and not shown.in_history]),
        )

    @classmethod
    def behind(cls, rows: Sequence[str], screen: Screen) -> "ScreenText":
        """The main screen, while the alternate screen hides it."""
        lines = redacted([text.rstrip(" ") for text in rows if text.strip()])
        is_cut = len(rows) < screen.history_size
        history = max(0, len(lines) - screen.height)
        return cls(lines, history, is_cut=is_cut, may_have_shed=is_cut or _is_long(screen))

    @cached_property
    def fingerprints(self) -> str:
        return "".join(map(fingerprint, self.lines))


@dataclass(frozen=True)
class ScreenMark:
    """A `ScreenText` without its text."""

    lines: str = ""  # fingerprints
    history: int = 0
    agent: bool = False
    is_cut: bool = False
    open_letters: int = 0  # the length of the last line's key, if that line may grow
    pieces: Sequence[int] = ()  # checksums of parts of the screen's lines, which survive a new wrapping

    @classmethod
    def of(cls, text: ScreenText) -> "ScreenMark":
        pieces = [piece for line in (*text.echoes, *text.lines[text.history :]) for piece in _pieces(line)]
        open_letters = len(line_key(text.lines[-1])) if text.last_is_open else 0
        return cls(
            text.fingerprints, text.history, text.agent, text.is_cut, open_letters, pieces[-_MOST_PIECES:]
        )


@dataclass(frozen=True)
class Bookmark:
    """What an engine knew of a pane when it stopped. The field names are part of the store's format."""

    main: ScreenMark = field(default_factory=ScreenMark)
    alternate: ScreenMark = field(default_factory=ScreenMark)
    size: Sequence[int] = ()
    next_line: int = 0  # the lines that are recorded from this number on came later
    revisable_from: int = 0  # from this number on, recorded lines may have changed since
    dialog: str = ""  # the id of the prompt that was open
    covers_all: bool = False  # the pane could not be read, so all that it shows next counts as old
    forgot_at: int = 0  # the next line's number at the last `forget`, and at least 1
    forgotten: str = ""  # fingerprints of the last lines that it erased

    @classmethod
    def of(cls, texts: Iterable[ScreenText], screen: Screen) -> "Bookmark":
        marks = {text.alternate: ScreenMark.of(text) for text in texts}
        main, alternate = (marks.get(alternate, ScreenMark()) for alternate in (False, True))
        return cls(main, alternate, (screen.width, screen.height))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "Bookmark":
        marks: dict[str, Any] = {name: ScreenMark(**kept[name]) for name in ("main", "alternate")}
        return cls(**kept | marks)


def _is_long(screen: Screen) -> bool:
    """A full history takes far fewer rows once the pane is wider."""
    return screen.history_size >= screen.history_limit / 4


def _pieces(line: str) -> list[int]:
    key = line_key(line)
    last = len(key) - PIECE_LETTERS
    starts = [*range(0, last, PIECE_LETTERS), last] if last >= 0 else []
    return [checksum(key[start : start + PIECE_LETTERS]) for start in starts]
