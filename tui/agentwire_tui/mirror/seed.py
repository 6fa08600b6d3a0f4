"""Turns a capture into the output that would draw it, so that a mirror can start where the pane is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import StyleSpan, with_styles

_WRAP_ON, _WRAP_OFF = "\x1b[?7h", "\x1b[?7l"


class HiddenState(NamedTuple):
    """What a terminal keeps beside its screen, and which decides where later output lands."""

    scroll_region: tuple[int, int] | None = None  # its first and last row
    main_cursor: tuple[int, int] = (0, 0)  # where it returns to from the alternate screen
    wraps: bool = True
    inserts: bool = False
    origin_mode: bool = False  # positions count from the top of the scroll region


class Seed(NamedTuple):
    """A pane at one moment, as tmux has it."""

    screen: Screen
    main_screen: Sequence[str] = ()  # its lines with their history, while the alternate screen hides them
    hidden: HiddenState = HiddenState()


def blank_seed(size: tuple[int, int], title: str = "") -> Seed:
    return Seed(Screen([""] * size[1], *size, title=title))


def output_for(seed: Seed) -> str:
    """Returns what turns a new terminal of the seed's size into that pane."""
    screen, hidden = seed.screen, seed.hidden
    parts = [f"\x1b]2;{''.join(filter(str.isprintable, screen.title))}\a"]
    if screen.alternate:
        parts += "\r\n".join(seed.main_screen), _move_to(*hidden.main_cursor), "\x1b[?1049h\x1b[H"
    parts += _rows(screen)
    column, row = screen.cursor
    top = 0
    if hidden.scroll_region:
        parts.append(f"\x1b[{hidden.scroll_region[0] + 1};{hidden.scroll_region[1] + 1}r")
        if hidden.origin_mode:
            parts.append("\x1b[?6h")
            top = hidden.scroll_region[0]
    if column < screen.width:
        parts.append(_move_to(column, row - top))
    else:  # the cursor waits to wrap, which only printing in the last column brings about
        parts += _move_to(0, row - top), _filled(screen.spans[screen.top + row], screen.width)
    modes = (
        (_WRAP_OFF, not hidden.wraps),
        ("\x1b[4h", hidden.inserts),
        ("\x1b[?25l", not screen.cursor_visible),
    )
    return "".join([*parts, *(sequence for sequence, is_wanted in modes if is_wanted)])


def _rows(screen: Screen) -> Iterator[str]:
    """Draws each row without wrapping, so that a dispute on a character's width moves no other row."""
    last = len(screen.spans) - 1
    for index, spans in enumerate(screen.spans):
        if index in screen.wrapped and index < last:
            # Only running over its edge marks a row as wrapped.
            yield f"{' ' * (screen.width + 1)}\r\x1b[A"
        yield f"{_WRAP_OFF}{with_styles(spans)}{_WRAP_ON}"
        if index < last:
            yield "\r\n"


def _filled(spans: Sequence[StyleSpan], width: int) -> str:
    """Returns the row with spaces after it, up to this width."""
    text = "".join(span.text for span in spans).expandtabs()
    return with_styles(spans) + " " * (width - cell_len(text))


def _move_to(column: int, row: int) -> str:
    return f"\x1b[{row + 1};{column + 1}H"
