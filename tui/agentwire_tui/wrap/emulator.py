"""Keeps the wrapped agent's screen in libghostty-vt, and gives it in the form of a tmux capture."""

import re
from collections.abc import Callable
from functools import lru_cache

from pyghostty import Terminal, ffi, lib
from pyghostty.core import init_sized, read_buf

from agentwire_tui.text.screen import Screen

HISTORY_ROWS = 5000
BRACKETED_PASTE, APPLICATION_CURSOR_KEYS, _VISIBLE_CURSOR = 2004, 1, 25
_HISTORY_BYTES = 32 << 20
# The formatter begins with the palette.
_NOT_STYLE = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")


class Emulator:
    """A terminal in memory."""

    def __init__(self, width: int, height: int) -> None:
        self._terminal = Terminal(width, height, HISTORY_ROWS, fg=(255, 255, 255), bg=(0, 0, 0))
        self._handle = self._terminal._t[0]  # for the few calls that only the C interface has
        limit = ffi.new("size_t*", _HISTORY_BYTES)
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, limit)
        # One message takes several looks before it is typed.
        self.screen = lru_cache(maxsize=1)(self._screen)

    def feed(self, data: bytes) -> None:
        self.screen.cache_clear()
        self._terminal.feed(data)

    def resize(self, width: int, height: int) -> None:
        self.screen.cache_clear()
        self._terminal.resize(width, height)

    def answer_queries(self, reply: Callable[[bytes], object]) -> None:
        self._terminal.on_reply(reply)

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    @property
    def size(self) -> tuple[int, int]:
        width, height = self._terminal.size
        return width, height

    @property
    def cursor(self) -> tuple[int, int]:
        column, row = self._terminal.cursor
        # Like tmux, count a cursor that waits to wrap as past the edge.
        return column + self._terminal.get("cursor_pending_wrap", "bool"), row

    @property
    def alternate(self) -> bool:
        return bool(self._terminal.get("active_screen", "int"))

    @property
    def has_extended_keys(self) -> bool:
        return bool(self._terminal.get("kitty_keyboard_flags", "uint8_t"))

    def _screen(self, history: int = 0, command: str = "") -> Screen:
        width, height = self.size
        history_size = 0 if self.alternate else self._terminal.get("scrollback_rows", "size_t")
        numbers = range(max(0, history_size - history), history_size + height)
        rows = self._styled_rows(numbers, width)
        wrapped = frozenset(index for index, number in enumerate(numbers) if self._is_wrapped(number))
        return Screen(
            rows,
            width,
            height,
            wrapped,
            self.cursor,
            self.alternate,
            history_size,
            self._title(),
            command,
            cursor_visible=self.mode(_VISIBLE_CURSOR),
        )

    def _styled_rows(self, numbers: range, width: int) -> list[str]:
        selection = init_sized("GhosttySelection")
        selection.start = self._terminal.ref(0, numbers[0], "screen")[0]
        selection.end = self._terminal.ref(width - 1, numbers[-1], "screen")[0]
        options = init_sized("GhosttyTerminalSelectionFormatOptions")
        options.emit, options.selection = lib.GHOSTTY_FORMATTER_FORMAT_VT, selection
        text = read_buf(
            lambda *buffer: lib.ghostty_terminal_selection_format_buf(self._handle, options[0], *buffer)
        )
        rows = _NOT_STYLE.sub("", text).split("\r\n")
        return rows + [""] * (len(numbers) - len(rows))

    def _is_wrapped(self, number: int) -> bool:
        row, wrapped = ffi.new("GhosttyRow*"), ffi.new("bool*")
        lib.ghostty_grid_ref_row(self._terminal.ref(0, number, "screen"), row)
        lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP, wrapped)
        return bool(wrapped[0])

    def _title(self) -> str:
        title = ffi.new("GhosttyString*")
        lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_TITLE, title)
        return bytes(ffi.buffer(title.ptr, title.len)).decode(errors="replace") if title.len else ""
