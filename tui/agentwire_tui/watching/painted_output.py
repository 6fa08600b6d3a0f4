"""Draws a painted pane's output in its mirror, and has each frame in it read."""

from collections.abc import Callable

from agentwire_tui.mirror.frame_edges import EdgeKind, frame_edges, opening_at
from agentwire_tui.mirror.mirror import Mirror
from agentwire_tui.text.escapes import COMMAND_ACCEPTED, PAINT
from agentwire_tui.watching.frame_reader import FrameReader, Program

# A shorter run of plain lines between two paints costs less in the screen lane than a change of lanes does.
_SHORTEST_FLOOD_CHARACTERS = 16_000


class PaintedOutput:
    """Follows the output for as long as the pane is in the screen lane."""

    def __init__(
        self, frames: FrameReader, mirror: Mirror, start_flood: Callable[[bool, float], bool]
    ) -> None:
        """`start_flood` is told whether a line has just ended, and returns whether it changed lanes."""
        self._frames, self._mirror, self._start_flood = frames, mirror, start_flood
        self.has_moved_on = False  # to another command since the last paint, so that a clear is no repaint
        self._opening = ""
        self._plain_rows = 0  # printed since the last paint

    def read(self, text: str, start: int, now: float) -> int:
        """Reads the output from `start` on, and returns where it stopped.

        It stops early at a flood of plain lines, and when the program is in doubt.
        """
        self._opening = opening_at(text, start) or self._opening  # a read may begin within a frame
        for edge in frame_edges(text, start, self._opening):
            if (flood := self._draw(text, start, edge.start, now)) is not None:
                return flood
            self._cross(edge.kind, text[edge.start : edge.end], now)
            start = edge.end
            if self._frames.awaits_program:
                return start
        flood = self._draw(text, start, len(text), now)
        return len(text) if flood is None else flood

    def _cross(self, kind: EdgeKind, sequence: str, now: float) -> None:
        """Reads the frame that ends at this edge, and follows what the edge's sequence does."""
        frames = self._frames
        match kind:
            case EdgeKind.BEGIN | EdgeKind.END | EdgeKind.REPAINT:
                if kind is EdgeKind.END or not frames.timing.is_open:
                    frames.read_change(now)
                if kind is not EdgeKind.REPAINT:
                    frames.timing.is_open = kind is EdgeKind.BEGIN
            case EdgeKind.CLEAR:
                self._read_last_chance(sequence, now)
                if not frames.is_alternate:
                    frames.note_clear(now, is_repaint=not self.has_moved_on)
                self.has_moved_on = False
            case EdgeKind.SWITCH_SCREENS:
                self._read_last_chance(sequence, now)
                frames.is_alternate, self.has_moved_on = sequence.endswith("h"), False
                self._change_program()
            # A pager that stays on the main screen shows itself only by taking the cursor keys.
            case _ if not frames.is_alternate and (kind is EdgeKind.TAKE_KEYS or frames.screen_state.ignored):
                self._read_last_chance(sequence, now)
                self._change_program()
            case _:
                frames.draw(sequence)

    def _read_last_chance(self, sequence: str, now: float) -> None:
        self._frames.read_change(now, is_last_chance=True)
        self._frames.draw(sequence)
        self._plain_rows = 0

    def _change_program(self) -> None:
        self._opening = ""
        if self._frames.screen_state.ignored:
            self._frames.program = Program()  # until the next is known, what follows counts as output
        self._frames.doubt_program()

    def _draw(self, text: str, start: int, end: int, now: float) -> int | None:
        """Draws output that has no edge, a screenful at a time. Returns where a flood began, if any."""
        frames, (width, height) = self._frames, self._mirror.size
        if frames.screen_state.is_agent or frames.timing.is_open:
            frames.draw(text[start:end])
            self._plain_rows = 0
            return None
        scrolls = text.count("\n", start, end) >= height
        while start < end:
            stop = _after_newlines(text, start, end, max(height - 1, 1)) if scrolls else end
            frames.draw(piece := text[start:stop])
            start = stop
            if painted := max((found.end() for found in PAINT.finditer(piece)), default=0):
                self._plain_rows, self.has_moved_on = 0, False
            self.has_moved_on |= COMMAND_ACCEPTED in piece[painted:]
            self._plain_rows += piece.count("\n", painted) + (len(piece) - painted) // width
            if self._plain_rows > height and not PAINT.search(text, stop, stop + _SHORTEST_FLOOD_CHARACTERS):
                self._plain_rows = 0
                if self._start_flood(piece.endswith("\n"), now):
                    return stop
            if stop < end:
                frames.read_change(now)
        return None


def _after_newlines(text: str, start: int, end: int, count: int) -> int:
    """Returns the place after this many newlines, or `end` if there are fewer."""
    for _ in range(count):
        if not (start := text.find("\n", start, end) + 1):
            return end
    return start
