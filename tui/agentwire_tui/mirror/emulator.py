"""Keeps a terminal's screen in libghostty-vt, and gives it in the form of a tmux capture."""

from collections.abc import Callable
from typing import Any

from pyghostty import Terminal, ffi, lib
from pyghostty._ffi import union_fn
from pyghostty.core import _set_sizes

from agentwire_tui.text.screen import Screen

BRACKETED_PASTE, APPLICATION_CURSOR_KEYS, _VISIBLE_CURSOR, _AUTO_WRAP = 2004, 1, 25, 7
MOST_HISTORY_ROWS = 20_000
_MOST_HISTORY_BYTES = 32 << 20
_MOST_STRING_BYTES = 4096  # of an image or another string that we have no use for
_CELLS_PER_PAGE = 50_000  # the library drops history a page at a time

# cffi takes 10 ms to parse a type's name, and no longer for many. So all are parsed as one function's.
_NAMES = (
    *("GhosttyPointS", "GhosttySelection", "GhosttyRow", "GhosttyString", "GhosttyFormatter"),
    *("GhosttyTerminalSelectionFormatOptions", "GhosttyFormatterTerminalOptions", "bool", "uint16_t"),
)
_FIND_CELL, _BYTES_POINTER, *_pointers = ffi.typeof(
    "void(*)(GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*), uint8_t(*)[], "
    + ", ".join(f"{name}*" for name in _NAMES)
    + ")"
).args
_BYTES, _POINTER_TO = _BYTES_POINTER.item, dict(zip(_NAMES, _pointers, strict=True))


def _new_sized(name: str) -> Any:
    """Returns a new struct whose `size` fields are filled in, as the library wants."""
    _set_sizes(struct := ffi.new(_POINTER_TO[name]))
    return struct


# `Terminal.ref` and `Terminal.get` allocate at each call, which would cost more than reading a spinner's
# frame does. So the C interface is called directly, with these arguments. Only one thread may use them.
_find_cell = union_fn("ghostty_terminal_grid_ref", _FIND_CELL)
_selection = _new_sized("GhosttySelection")
_first_cell, _last_cell = ffi.addressof(_selection, "start"), ffi.addressof(_selection, "end")
_plain_format = _new_sized("GhosttyTerminalSelectionFormatOptions")
_plain_format.emit, _plain_format.selection = lib.GHOSTTY_FORMATTER_FORMAT_PLAIN, _selection
_styled_format = _new_sized("GhosttyFormatterTerminalOptions")
_styled_format.emit, _styled_format.selection = lib.GHOSTTY_FORMATTER_FORMAT_VT, _selection
_buffer, _size = ffi.new(_BYTES, 1 << 16), ffi.new("size_t*")
_point, _row, _flag, _number, _string = (
    ffi.new(_POINTER_TO[name])
    for name in ("GhosttyPointS", "GhosttyRow", "bool", "uint16_t", "GhosttyString")
)


class Emulator:
    """A terminal in memory. It answers a program's queries only after `answer_queries`."""

    def __init__(self, width: int, height: int) -> None:
        self._terminal = Terminal(width, height, MOST_HISTORY_ROWS)
        self._handle = self._terminal._t[0]
        self.size = width, height
        self._set_limit(lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, _MOST_HISTORY_BYTES)
        self._set_limit(lib.GHOSTTY_TERMINAL_OPT_APC_MAX_BYTES, _MOST_STRING_BYTES)
        self._set_limit(lib.GHOSTTY_TERMINAL_OPT_KITTY_IMAGE_STORAGE_LIMIT, 0)

    def feed(self, data: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._handle, data, len(data))

    def resize(self, width: int, height: int) -> None:
        self._terminal.resize(width, height)
        self.size = width, height

    def drop_history(self, keep: int) -> int:
        """Frees the oldest history, but not its last `keep` rows. Returns how many rows have gone."""
        before, limit = self.history_size, keep + _CELLS_PER_PAGE // self.size[0]
        if before <= limit:
            return 0
        self._set_limit(lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_LINES, limit)
        self._set_limit(lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_LINES, MOST_HISTORY_ROWS)
        return before - self.history_size

    def answer_queries(self, reply: Callable[[bytes], object]) -> None:
        self._terminal.on_reply(reply)

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    @property
    def cursor(self) -> tuple[int, int]:
        # Like tmux, count a cursor that waits to wrap as past the edge. With wrapping off, none waits.
        past_edge = self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_PENDING_WRAP, _flag) and self.mode(_AUTO_WRAP)
        column = self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_X, _number) + past_edge
        return column, self._get(lib.GHOSTTY_TERMINAL_DATA_CURSOR_Y, _number)

    @property
    def alternate(self) -> bool:
        return bool(self._terminal.get("active_screen", "int"))

    @property
    def history_size(self) -> int:
        return int(self._get(lib.GHOSTTY_TERMINAL_DATA_SCROLLBACK_ROWS, _size))

    @property
    def has_extended_keys(self) -> bool:
        return bool(self._terminal.get("kitty_keyboard_flags", "uint8_t"))

    @property
    def title(self) -> str:
        title = self._get(lib.GHOSTTY_TERMINAL_DATA_TITLE, _string)
        return ffi.buffer(title.ptr, title.len)[:].decode(errors="replace") if title.len else ""

    @property
    def is_within_sequence(self) -> bool:
        """Whether the output has stopped in the middle of an escape sequence or a character."""
        return not self._get(lib.GHOSTTY_TERMINAL_DATA_VT_GROUND, _flag)

    def visible_text(self) -> bytes:
        """Returns the visible rows without styles, down to the last that is not empty. This is cheap."""
        self._select(lib.GHOSTTY_POINT_TAG_ACTIVE, 0, self.size[1] - 1)
        return _formatted(lib.ghostty_terminal_selection_format_buf, self._handle, _plain_format[0])

    def screen(self, history: int = 0, command: str = "") -> Screen:
        """Returns the screen with this many rows of its history."""
        alternate, (width, height) = self.alternate, self.size
        history_size = 0 if alternate else self.history_size
        first = max(0, history_size - history)
        rows = self._styled_rows(first, history_size + height - 1)
        may_wrap = (index for index, row in enumerate(rows) if 2 * len(row) >= width - 1)
        return Screen(
            rows,
            width,
            height,
            frozenset(index for index in may_wrap if self._is_wrapped(first + index)),
            self.cursor,
            alternate,
            history_size,
            self.title,
            command,
            history_limit=min(MOST_HISTORY_ROWS, _MOST_HISTORY_BYTES // (12 * width)),
            cursor_visible=self.mode(_VISIBLE_CURSOR),
        )

    def _styled_rows(self, first: int, last: int) -> list[str]:
        self._select(lib.GHOSTTY_POINT_TAG_SCREEN, first, last)
        formatter = ffi.new(_POINTER_TO["GhosttyFormatter"])
        lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, self._handle, _styled_format[0])
        rows = (
            _formatted(lib.ghostty_formatter_format_buf, formatter[0]).decode(errors="replace").split("\r\n")
        )
        lib.ghostty_formatter_free(formatter[0])
        return rows + [""] * (last + 1 - first - len(rows))

    def _is_wrapped(self, number: int) -> bool:
        _point.tag, _point.value.x, _point.value.y = lib.GHOSTTY_POINT_TAG_SCREEN, 0, number
        _find_cell(self._handle, _point[0], _first_cell)
        lib.ghostty_grid_ref_row(_first_cell, _row)
        lib.ghostty_row_get(_row[0], lib.GHOSTTY_ROW_DATA_WRAP, _flag)
        return bool(_flag[0])

    def _select(self, area: int, first_row: int, last_row: int) -> None:
        """Points `_selection` at these rows. A cell that is not found would leave a stale pointer there."""
        place = _point.value
        _point.tag, place.x, place.y = area, 0, first_row
        failed = _find_cell(self._handle, _point[0], _first_cell)
        place.x, place.y = self.size[0] - 1, last_row
        if failed or _find_cell(self._handle, _point[0], _last_cell):
            raise IndexError(f"a terminal of {self.size} has no rows {first_row} to {last_row}")

    def _get(self, key: int, into: Any) -> Any:
        lib.ghostty_terminal_get(self._handle, key, into)
        return into[0]

    def _set_limit(self, option: int, limit: int) -> None:
        lib.ghostty_terminal_set(self._handle, option, ffi.new("size_t*", limit))


def _formatted(write: Callable[..., int], *arguments: object) -> bytes:
    """Calls one of the library's formatters, again with more room if it asks for that."""
    buffer = _buffer
    if write(*arguments, buffer, len(buffer), _size) == lib.GHOSTTY_OUT_OF_SPACE:
        buffer = ffi.new(_BYTES, _size[0])
        write(*arguments, buffer, len(buffer), _size)
    return bytes(ffi.buffer(buffer, _size[0]))
