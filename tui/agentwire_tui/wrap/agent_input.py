"""Passes on everything that is typed to the agent.

The user's keys wait while a message or an answer has its turn.
"""

import contextlib
import os
import re
import select
import threading
import time

from agentwire_tui.wrap.console import STDIN
from agentwire_tui.wrap.idle_detector import IdleDetector, OutputTail
from agentwire_tui.wrap.non_blocking_writer import NonBlockingWriter

# By then a key that the user pressed shows on the screen, where the holds can see it.
USER_QUIET_SECONDS = 0.7
LONGEST_WAIT_SECONDS = 5.0
_MOST_UNREAD = 1 << 20
# A terminal's answers to the agent's queries, its focus reports and mouse movements are not typing.
_TERMINAL_REPORT = re.compile(
    rb"\x1b(?:\[(?:[?>][\d;]*(?:[cunR]|\$y)|[\d;]+(?:[Rnt]|\$y)|[IO]|<35;\d+;\d+M)|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\))"
)
_CONTROL_C = re.compile(rb"\x03|\x1b\[(?:99;5(?::1)?u|27;5;99~)")
_ENDS_A_LINE = re.compile(rb"(?:[\r\n\x03\x04\x15]|\x1b\[13u)\Z")


class AgentInput:
    """The way in to the wrapped program, for the user's keys and for ours."""

    def __init__(self, master: int, idle_detector: IdleDetector) -> None:
        self._idle_detector = idle_detector
        self._writer = NonBlockingWriter(master, _MOST_UNREAD)
        self._lock = threading.Lock()
        self._held_keys: list[bytes] | None = None  # a list during a turn
        self._held_since = 0.0
        self.user_typed_at = float("-inf")
        self.line_start: OutputTail | None = (
            None  # while the user is in a line: the output before its first key
        )
        self.user_lines = 0

    def start(self) -> None:
        threading.Thread(target=self._read_user_input, daemon=True).start()

    @property
    def is_stuck(self) -> bool:
        return self._writer.unwritten > _MOST_UNREAD // 2

    def hold_user_keys(self) -> bool:
        """Starts to hold the user's keys back, or returns False while the user is typing."""
        with self._lock:
            if time.monotonic() - self.user_typed_at < USER_QUIET_SECONDS:
                return False
            self._held_keys = []
            return True

    def type(self, data: bytes) -> bool:
        """Types our bytes. Returns False, with nothing typed, if the user has taken the keyboard back."""
        with self._lock:
            if self._held_keys is not None:
                self._writer.put(data)
            return self._held_keys is not None

    def release_user_keys(self) -> None:
        with self._lock:
            held, self._held_keys = self._held_keys or [], None
            for keys in held:
                self._forward_user_input(keys)

    def forget_line(self, typed_at: float) -> None:
        """Notes that the user has erased their line, unless they have pressed a key after `typed_at`."""
        with self._lock:
            if self.user_typed_at == typed_at:
                self.line_start = None

    def answer_query(self, data: bytes) -> None:
        self._writer.offer(data)

    def _read_user_input(self) -> None:
        # The end of our input is not passed on: a daemon starts us with none.
        with contextlib.suppress(OSError):
            while True:
                self._writer.wait_for_room()
                left = self._held_since + LONGEST_WAIT_SECONDS - time.monotonic()
                if self._held_keys and (left <= 0 or sum(map(len, self._held_keys)) > _MOST_UNREAD):
                    self.release_user_keys()
                elif select.select([STDIN], [], [], left if self._held_keys else None)[0]:
                    with contextlib.suppress(BlockingIOError):
                        if not (data := os.read(STDIN, 1 << 16)):
                            return
                        self._on_user_input(data)

    def _on_user_input(self, data: bytes) -> None:
        keys = _TERMINAL_REPORT.sub(b"", data)
        with self._lock:
            if self._held_keys is None or not keys:
                self._forward_user_input(data)
                return
            if reports := b"".join(_TERMINAL_REPORT.findall(data)):
                self._writer.put(reports)
            if not self._held_keys:
                self._held_since = time.monotonic()
            self._held_keys.append(keys)
        if _CONTROL_C.search(keys):
            self.release_user_keys()

    def _forward_user_input(self, data: bytes) -> None:
        # Noted first, so that the output cannot hold the echo of these keys.
        if keys := _TERMINAL_REPORT.sub(b"", data):
            self.user_typed_at = time.monotonic()
            self.line_start = (
                None if _ENDS_A_LINE.search(keys) else self.line_start or self._idle_detector.printed
            )
            self.user_lines += self.line_start is None
        self._writer.put(data)
