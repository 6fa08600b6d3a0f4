"""Masks the secrets in a pane's output, and leaves every other cell of every frame where it was.

A program may draw a secret in any order: a letter in each frame, or a row at a time between escapes. So the
output is played, secrets are found on its screens, and each of their cells is traced back to the character
that drew it. For that, two more terminals play the same output with each character's place in its stead.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise

from rich.cells import cell_len

from agentwire_tui.features.lab.asciicast import LARGEST_SIDE, Size
from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.protocol.record import RecordedEvent
from agentwire_tui.text.escapes import ALTERNATE_SCREEN, CLEAR, FRAME_BEGINS, PAINT
from agentwire_tui.text.redact import REDACTED, redact_rows, secret_spans
from agentwire_tui.text.redact.literals import Span

Event = tuple[float, str | Size]  # output or a new size, by the seconds since the start

_STRING = re.compile(r"\x1b[\]PX^_k][^\x07\x18\x1a\x1b]*(?:\x07|\x1b\\)?")
_TITLE = re.compile(r"\x1b\][02];([^\x07\x1b]*)")
# Marks of frames, of a shell's prompt, of progress and of state. Others hold links, images or the clipboard.
_HARMLESS_STRING = re.compile(
    r"\x1b(?:P=[12]s|\]133;[A-D](?:;\d+)?|\]9;4[\d;]*|\]7501;state=\w+(?::app=\w+)?)(?:\x07|\x1b\\)"
)
_NOT_PRINTED = re.compile(
    rf"{_STRING.pattern}|\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?|[\x00-\x1f\x7f-\x9f]"
)
_MOVES_RIGHT = re.compile(r"\t|\x1b\[\d*[CG]")
_LOSES_SCREEN = re.compile("|".join(each.pattern for each in (CLEAR, ALTERNATE_SCREEN, FRAME_BEGINS)))
_WORD = re.compile(r"\S{6,}")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]*")
_PIECE_LENGTHS = (6, 7, 8)  # a shorter piece of a secret may well be other text
_FIRST_TAG, _TAGS = 0xF0000, 0xFF00  # private characters, each one cell wide


def playable(events: Iterable[RecordedEvent]) -> list[Event]:
    """Reads the events of `take_recorded`."""
    return [(moment, text if kind == "o" else _size_in(text)) for moment, kind, text in events]


def _size_in(text: str) -> Size:
    width, height = (min(int(side), LARGEST_SIDE) for side in text.split("x"))
    return width, height


def masked(size: Size, events: Sequence[Event]) -> list[Event]:
    """Returns the events with each character of a secret replaced by one as wide."""
    events = _with_characters(events, _without_strings(_joined(events)))
    output = _joined(events)
    lines, places = _printed_lines(output)
    in_output = secret_spans("\n".join(lines), may_be_cut=False)
    steps = list(_steps(size, events))
    with_spans = cache(lambda shown: (shown, secret_spans(shown, may_be_cut=True)))  # many frames are alike
    on_screens = list(map(with_spans, _screens(size, steps, output)))
    secrets = _texts_in(lines, in_output)
    for shown, spans in on_screens:
        secrets |= _texts_in(shown.split("\n"), spans)
    if not secrets:
        return list(events)
    pieces = _SecretPieces(secrets)
    hidden = {
        place
        for line, spans, of_line in zip(lines, in_output, places, strict=True)
        for start, end in (*spans, *pieces.spans_in(line))
        for place in of_line[start:end]
    }
    hidden.update(_places_on_screens(size, steps, output, on_screens, pieces))
    return _with_characters(events, _without_strings(output, _hide(output, hidden), pieces))


class _SecretPieces:
    """Finds parts of known secrets, as while one is typed, or where a row's edge has cut it."""

    def __init__(self, secrets: Iterable[str]) -> None:
        words = {word for secret in secrets for word in _WORD.findall(secret)}
        longest = _PIECE_LENGTHS[-1]
        pieces = (word[at : at + longest] for word in words for at in range(max(len(word) - longest, 0) + 1))
        self._pieces = {piece for piece in pieces if not _PLAIN_WORD.fullmatch(piece)}
        self._lengths = sorted(set(map(len, self._pieces)))
        self.spans_in = cache(self._spans_in)

    def _spans_in(self, line: str) -> list[Span]:
        return [
            (at, at + length)
            for word in _WORD.finditer(line)
            for length in self._lengths
            for at in range(word.start(), word.end() - length + 1)
            if line[at : at + length] in self._pieces
        ]


def _joined(events: Iterable[Event]) -> str:
    return "".join(event for _, event in events if isinstance(event, str))


def _with_characters(events: Iterable[Event], characters: Sequence[str]) -> list[Event]:
    """Returns the events with these texts in place of their output's characters."""
    changed: list[Event] = []
    start = 0
    for moment, event in events:
        if not isinstance(event, str):
            changed.append((moment, event))
        elif text := "".join(characters[start : (start := start + len(event))]):
            changed.append((moment, text))
    return changed


def _without_strings(
    output: str, characters: list[str] | None = None, pieces: _SecretPieces | None = None
) -> list[str]:
    """Empties the escapes that carry text of their own, but for the title, which is masked."""
    characters = characters or list(output)
    for string in _STRING.finditer(output):
        if not _HARMLESS_STRING.fullmatch(string[0]):
            title = _TITLE.match(string[0])
            kept = f"\x1b]2;{_masked_title(title[1], pieces)}\a" if title else ""
            characters[string.start() : string.end()] = [*[""] * (len(string[0]) - 1), kept]
    return characters


def _masked_title(title: str, pieces: _SecretPieces | None) -> str:
    if pieces is None:
        return redact_rows(title, may_be_cut=True)
    return "".join(_hide(title, {at for span in pieces.spans_in(title) for at in range(*span)}))


def _printed_lines(output: str) -> tuple[list[str], list[list[int]]]:
    """Returns the text in the order printed, and each character's place in the output, or -1 for a gap.

    It has what was erased or scrolled away before any screen could show it.
    """
    places: list[list[int]] = [[]]
    start = 0
    for escape in _NOT_PRINTED.finditer(output):
        places[-1] += range(start, escape.start())
        start = escape.end()
        if _MOVES_RIGHT.fullmatch(escape[0]):
            places[-1].append(-1)
        elif places[-1] and (escape[0] in "\r\n" or PAINT.fullmatch(escape[0])):
            places.append([])
    places[-1] += range(start, len(output))
    return ["".join(output[place] if place >= 0 else " " for place in line) for line in places], places


def _steps(size: Size, events: Iterable[Event]) -> Iterator[slice | Size]:
    """Cuts the output into stretches after each of which the screen is looked at, between its resizes."""
    offset = 0
    for _, event in events:
        if not isinstance(event, str):
            yield (size := event)
            continue
        line_ends = list(accumulate(len(line) + 1 for line in event.split("\n")))[:-1]
        rows = max(size[1] // 2, 1)
        cuts = {0, len(event), *line_ends[rows::rows], *(at.start() for at in _LOSES_SCREEN.finditer(event))}
        yield from (slice(offset + start, offset + end) for start, end in pairwise(sorted(cuts)))
        offset += len(event)


def _screens(size: Size, steps: Iterable[slice | Size], output: str) -> Iterator[str]:
    """Yields the lines after each step, with those that have just scrolled away."""
    terminal = Emulator(*size)
    for step in steps:
        if isinstance(step, slice):
            terminal.feed(output[step].encode(errors="replace"))
        else:
            terminal.resize(*step)
        yield "\n".join(line for _, line in terminal.screen(terminal.size[1] // 2).lines())


def _texts_in(lines: Sequence[str], spans: Sequence[Sequence[Span]]) -> set[str]:
    return {line[start:end] for line, found in zip(lines, spans, strict=True) for start, end in found}


def _places_on_screens(
    size: Size,
    steps: Sequence[slice | Size],
    output: str,
    on_screens: Iterable[tuple[str, Sequence[Sequence[Span]]]],
    pieces: _SecretPieces,
) -> Iterator[int]:
    """Yields the place in the output of each character that has been part of a secret on a screen."""
    high, low = (_screens(size, steps, tagged) for tagged in _tagged(output))
    for (shown, spans), *tags in zip(on_screens, high, low, strict=True):
        for line, found, *digits in zip(
            shown.split("\n"), spans, *(t.split("\n") for t in tags), strict=False
        ):
            for start, end in (*found, *pieces.spans_in(line)):
                for first, second in zip(*(row[start:end] for row in digits), strict=False):
                    if ord(first) >= _FIRST_TAG and ord(second) >= _FIRST_TAG:
                        yield (ord(first) - _FIRST_TAG) * _TAGS + ord(second) - _FIRST_TAG


def _tagged(output: str) -> tuple[str, str]:
    """Returns the output twice, with the high and the low digit of each letter's place in its stead."""
    high, low = list(output), list(output)
    edges = [0, *(edge for escape in _NOT_PRINTED.finditer(output) for edge in escape.span()), len(output)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for place in range(start, end):
            if _may_be_tagged(output[place]):
                high[place], low[place] = chr(_FIRST_TAG + place // _TAGS), chr(_FIRST_TAG + place % _TAGS)
    return "".join(high), "".join(low)


@cache
def _may_be_tagged(character: str) -> bool:
    return "!" <= character <= "~" or (character.isalpha() and cell_len(character) == 1)


def _hide(text: str, places: set[int]) -> list[str]:
    """Returns the text's characters with stars in these places. A long run of stars begins with a word."""
    characters = list(text)
    ordered = sorted(place for place in places if 0 <= place < len(text) and text[place] != " ")
    for _, pairs in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]):
        run = [place for _, place in pairs]
        word = REDACTED if len(run) >= len(REDACTED) and text[run[0] : run[-1]].isascii() else ""
        for position, place in enumerate(run):
            characters[place] = word[position : position + 1] or "*" * cell_len(text[place])
    return characters
