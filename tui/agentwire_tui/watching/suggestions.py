"""Blanks the grey command that zsh or fish suggests after the cursor, which nobody printed or typed."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen, squeeze
from agentwire_tui.text.styles import SGR, Style, restyled

# A shell draws a suggestion and moves back to its start in one write, which is never this long.
_LONGEST_WRITE = 1 << 14
_REMEMBERED = 64
_MOST_ROWS = 40
_MOVES_BACK = r"\x08|\x1b\[\d*[AD]|\x1bM|\r\x1b\[\d*C"
_ANY_MOVE_BACK = re.compile(_MOVES_BACK)
# What may lie between a suggestion and the move back: styles, an erase, and a right-hand prompt.
# These are atomic groups because `re` before Python 3.11.5 gets a possessive repeat of a group wrong.
_STYLES = r"(?>(?:\x1b\[[\d;:]*m|\x1b\[K|\x1b\(B|\x0f)*)"
_RIGHT_PROMPT = rf"(?:\x1b\[\d*C| )(?>(?:{_STYLES}[^\x00-\x1f]){{0,120}}){_STYLES}"
_THEN_MOVES_BACK = re.compile(rf"{_STYLES}(?:{_RIGHT_PROMPT})?(?:{_MOVES_BACK})")
_TEXT_OR_ESCAPE = re.compile(
    r"(?P<text>[^\x00-\x1f]+)|\r\x1b\[\d*C|\x1b(?:\[[0-?]*[@-~]|[ -/]*[0-~])|[\x00-\x1f]"
)
_WITHIN_A_SUGGESTION = re.compile(r"[\r\n\x0f]|\x1b\[\d*[CK]|\x1b\(B")


class _Piece(NamedTuple):
    """Text in one style, from the character `start` of a row."""

    row: int
    start: int
    text: str
    style: Style


class Suggestions:
    """Finds them in one pane's output and on its screens, so that both lanes see the same lines.

    It remembers them, because zsh leaves one on the screen after Ctrl+C, far from the cursor.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=_REMEMBERED)

    def blank_output(self, text: str) -> str:
        """Returns the output with spaces in place of faint text from which the cursor moves straight back."""
        if len(text) > _LONGEST_WRITE or not _ANY_MOVE_BACK.search(text):
            return text
        if not any(restyled(Style(), parameters).is_faint for parameters in set(SGR.findall(text))):
            return text
        characters = list(text)
        for pieces in _faint_runs_in_output(text):
            if _THEN_MOVES_BACK.match(text, pieces[-1].end()):
                self._remember("".join(piece[0] for piece in pieces))
                for piece in pieces:
                    characters[piece.start() : piece.end()] = " " * len(piece[0])
        return "".join(characters)

    def blank_screen(self, screen: Screen, screen_state: ScreenState) -> Screen:
        """Returns the screen with spaces in place of suggestions. If it has any, it loses its styles."""
        if screen_state.is_agent or screen.alternate:
            return screen
        cursor = _text_at_cursor(screen)
        if cursor is None and not self._recent:
            return screen
        hidden: list[_Piece] = []
        for pieces in _faint_runs_on_screen(screen):
            if (pieces[0].row, pieces[0].start) == cursor:
                self._remember("".join(piece.text for piece in pieces))
            hidden += self._remembered_part(pieces)
        if not hidden:
            return screen
        rows = ["".join(span.text for span in spans) for spans in screen.spans]
        for row, start, text, _ in hidden:
            rows[row] = rows[row][:start] + " " * len(text) + rows[row][start + len(text) :]
        return replace(screen, styled_rows=rows)

    def _remembered_part(self, pieces: list[_Piece]) -> list[_Piece]:
        """The first pieces that end a recent suggestion. More of its start may have been typed since."""
        for count in range(len(pieces), 0, -1):
            text = squeeze("".join(piece.text for piece in pieces[:count]))
            if any(suggestion.endswith(text) for suggestion in self._recent):
                return pieces[:count]
        return []

    def _remember(self, text: str) -> None:
        if (suggestion := squeeze(text)) and suggestion not in self._recent:
            self._recent.append(suggestion)


def _faint_runs_in_output(text: str) -> Iterator[list[re.Match[str]]]:
    """Each stretch of faint text, as its pieces between escapes and line breaks."""
    style, starts_line = Style(), False
    pieces: list[re.Match[str]] = []
    for token in _TEXT_OR_ESCAPE.finditer(text):
        if styled := SGR.fullmatch(token[0]):
            style = restyled(style, styled[1])
        elif token["text"] and style.is_faint and (pieces or not starts_line):
            pieces.append(token)
        elif pieces and not _WITHIN_A_SUGGESTION.fullmatch(token[0]):
            yield pieces
            pieces = []
        if token[0] == "\n":
            starts_line = True
        elif (token["text"] and not style.is_faint and token[0].strip()) or token[0].endswith("C"):
            starts_line = False


def _faint_runs_on_screen(screen: Screen) -> Iterator[list[_Piece]]:
    """Faint text that follows other text in its line, with the rows below that open in the same style."""
    pieces = list(_faint_pieces(screen))
    opening = {piece.row: piece for piece in pieces if not screen.rows[piece.row][: piece.start].strip()}
    for piece in pieces:
        if opening.get(piece.row) is not piece or piece.row - 1 in screen.wrapped:
            run = [piece]
            for row in range(piece.row + 1, piece.row + _MOST_ROWS):
                if row not in opening or opening[row].style != piece.style:
                    break
                run.append(opening[row])
            yield run


def _faint_pieces(screen: Screen) -> Iterator[_Piece]:
    """Faint text that nothing follows closely. A right-hand prompt keeps its distance."""
    for row, spans in enumerate(screen.spans):
        start = 0
        for text, style in spans:
            end = start + len(text.rstrip())
            if style.is_faint and end > start and not screen.rows[row][end : end + 2].strip():
                yield _Piece(row, start, text, style)
            start += len(text)


def _text_at_cursor(screen: Screen) -> tuple[int, int] | None:
    """The row and the index of the character under the cursor, unless the rest of that row is blank."""
    column, row = screen.cursor[0], screen.top + screen.cursor[1]
    text = screen.rows[row] if row < len(screen.rows) else ""
    return next(((row, index) for index in range(len(text)) if cell_len(text[:index]) == column), None)
