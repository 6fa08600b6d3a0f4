"""Reads the styles of a screen's rows, for the places where only colour tells two things apart."""

import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

SGR = re.compile(r"\x1b\[([\d;:]*)m")
_PARAMETER = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_FLAGS = {"1": "bold", "2": "dim", "3": "italic", "4": "underline", "7": "reverse"}
_FLAGS_OFF = {"22": ("bold", "dim"), "23": ("italic",), "24": ("underline",), "27": ("reverse",)}
_FOREGROUND = re.compile(r"3[0-79]|9[0-7]|38[;:].*")
_BACKGROUND = re.compile(r"4[0-79]|10[0-7]|48[;:].*")
# The mirror writes the first 16 colours in the long form, and tmux as the program did.
_SHORT_FORMS = {
    f"{ground}8;5;{index}": str(10 * ground + index + (52 if index > 7 else 0))
    for ground in (3, 4)
    for index in range(16)
}
_LONGEST_CACHED_ROW = 1000
_RESET = "\x1b[0m"
_COLOUR_CUBE = (0, 95, 135, 175, 215, 255)
# Of a colour's channels, from 0 to 255. Themes tint their greys, and text brighter than this is ordinary.
_MOST_TINT, _BRIGHTEST_GREY = 70, 190


class Style(NamedTuple):
    """Colours are SGR parameters, such as `31` or `38;5;248`; the default colour is empty."""

    flags: frozenset[str] = frozenset()
    foreground: str = ""
    background: str = ""

    @property
    def is_faint(self) -> bool:
        """Whether the text is dim or greyish, as suggestions and inactive controls are drawn."""
        return "dim" in self.flags or _is_greyish(self.foreground)


class StyleSpan(NamedTuple):
    """A run of text in one style."""

    text: str
    style: Style


def split_spans(styled_rows: Iterable[str]) -> list[tuple[StyleSpan, ...]]:
    """Returns each row as runs of one style. tmux carries a style over from one row to the next."""
    style = Style()
    rows = []
    for row in styled_rows:
        spans, style = (_short_row_spans if len(row) < _LONGEST_CACHED_ROW else _row_spans)(row, style)
        rows.append(spans)
    return rows


def _row_spans(row: str, style: Style) -> tuple[tuple[StyleSpan, ...], Style]:
    """Returns the spans of a row that begins in this style, and the style in which it ends."""
    spans = []
    for index, part in enumerate(SGR.split(row)):
        if index % 2:
            style = restyled(style, part)
        elif part:
            spans.append(StyleSpan(part, style))
    return tuple(spans), style


_short_row_spans = lru_cache(maxsize=1024)(_row_spans)  # most rows of a frame were in the frame before


def with_styles(spans: Iterable[StyleSpan]) -> str:
    """Returns the output that prints these spans, and leaves no style in force."""
    return "".join(f"{_sequence_for(style)}{text}" for text, style in spans) + _RESET


def style_after(styled_rows: Iterable[str]) -> str:
    """Returns the sequence for the style that these rows hand on to the next."""
    style = reduce(restyled, SGR.findall("".join(styled_rows)), Style())
    return "" if style == Style() else _sequence_for(style)


@lru_cache(maxsize=256)
def _sequence_for(style: Style) -> str:
    flags = (code for code, flag in _FLAGS.items() if flag in style.flags)
    return f"\x1b[{';'.join(filter(None, ['0', *flags, style.foreground, style.background]))}m"


@lru_cache(maxsize=4096)
def restyled(style: Style, parameters: str) -> Style:
    """Returns the style after an SGR sequence with these parameters."""
    for written in _PARAMETER.findall(parameters or "0"):
        code = _SHORT_FORMS.get(written, written)
        if code == "0":
            style = Style()
        elif code in _FLAGS:
            style = style._replace(flags=style.flags | {_FLAGS[code]})
        elif code in _FLAGS_OFF:
            style = style._replace(flags=style.flags.difference(_FLAGS_OFF[code]))
        elif _FOREGROUND.fullmatch(code):
            style = style._replace(foreground="" if code == "39" else code)
        elif _BACKGROUND.fullmatch(code):
            style = style._replace(background="" if code == "49" else code)
    return style


@lru_cache(maxsize=256)
def has_hue(colour: str) -> bool:
    """Whether a foreground or background colour is more than a shade of grey."""
    if channels := _channels(colour):
        return max(channels) - min(channels) > _MOST_TINT
    return colour.isdecimal() and colour[-1] in "123456"


@lru_cache(maxsize=256)
def _is_greyish(colour: str) -> bool:
    channels = _channels(colour)
    return max(channels) <= _BRIGHTEST_GREY and not has_hue(colour) if channels else colour == "90"


def _channels(colour: str) -> list[int]:
    """Returns the red, green and blue of a colour, or nothing for one that the terminal's theme defines."""
    match [int(number) for number in re.findall(r"\d{1,3}", colour)]:
        case [38 | 48, 5, index] if 16 <= index < 232:
            return [_COLOUR_CUBE[(index - 16) // step % 6] for step in (36, 6, 1)]
        case [38 | 48, 5, index] if index >= 232:
            return [8 + 10 * (index - 232)] * 3
        case [38 | 48, 2, *_, red, green, blue]:
            return [red, green, blue]
    return []
