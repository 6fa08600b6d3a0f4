"""Gives the lines of a screen, from some row on, as the transcript takes them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agentwire_tui.agents.output import OutputLine, output_lines
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.wrapped import splits_secret
from agentwire_tui.text.screen import Screen, ShownLine

_SECRET_ROWS = 8


def program_lines(screen: Screen, start: int) -> list[ShownLine]:
    """Returns a plain program's lines. Any row may still be rewritten, so only history is finished."""
    screen = _with_secrets_joined(screen, start)
    while start - 1 in screen.wrapped:
        start -= 1
    cursor = screen.top + screen.cursor[1]
    lines: list[ShownLine] = []
    blanks = 0
    for (row, text), (end, _) in pairwise([*screen.lines(start), (len(screen.rows), "")]):
        if text and not text.isspace():
            in_history = end <= screen.top
            lines.append(ShownLine(text, False, in_history, row <= cursor < end, in_history, blanks))
            blanks = 0
        else:
            blanks += 1
    return lines


def _with_secrets_joined(screen: Screen, start: int) -> Screen:
    """Marks a full row as wrapped if a secret runs on from it. zsh, for one, wraps a redrawn line itself."""
    rows, wrapped = screen.rows, set(screen.wrapped)
    for index in range(max(start - _SECRET_ROWS, 0), len(rows) - 1):
        if len(rows[index]) < screen.width or index in wrapped or rows[index + 1][:1] in ("", " "):
            continue
        first = index
        while first - 1 in wrapped:
            first -= 1
        above = "".join(row.ljust(screen.width) for row in rows[first : index + 1])
        # A key may need a third row to be long enough for one.
        after = rows[index + 2] if len(rows[index + 1]) >= screen.width and index + 2 < len(rows) else ""
        if splits_secret(above, rows[index + 1] + after, was_full=True):
            wrapped.add(index)
    return screen if wrapped == screen.wrapped else replace(screen, wrapped=frozenset(wrapped))


def agent_lines(output: Sequence[OutputLine], screen: Screen, start: int, working: bool) -> list[ShownLine]:
    """Returns an agent's lines. Its last can still grow, or at work its last two: one may show early."""
    lines = [line for line in output if line.role != "dialog"]
    growing = [index for index, line in enumerate(lines) if line.role == "output"][-2 if working else -1 :]
    ends = [line.row for line in lines[1:]] + [len(screen.rows)]
    return [
        ShownLine(
            line.text,
            line.role == "echo",
            index not in growing,
            working and index in growing,
            end <= screen.top,
            int(line.spaced),
            line.lead,
        )
        for index, (line, end) in enumerate(zip(lines, ends, strict=False))
        if end > start
    ]


def conversation_or_rows(screen: Screen, screen_state: ScreenState) -> list[ShownLine] | None:
    """Returns all of a screen's lines, or None for an agent that does not show its conversation."""
    if not screen_state.is_agent:
        return program_lines(screen, 0)
    output = output_lines(screen, screen_state)
    return None if output is None else agent_lines(output, screen, 0, screen_state.state == "working")


def from_last_copy(lines: list[ShownLine], known: set[str]) -> list[ShownLine]:
    """Returns the lines from the last known one on, as a history may hold a conversation many times."""
    on_screen = [shown for shown in lines if not shown.in_history]
    if any(line_key(shown.text) in known for shown in on_screen):
        return on_screen
    return lines[
        max((index for index, shown in enumerate(lines) if line_key(shown.text) in known), default=0) :
    ]


def without_earlier_frames(lines: Sequence[ShownLine], known: set[str], placed: bool) -> list[ShownLine]:
    """Leaves out the cleared screens that tmux has pushed into the history, which are not new."""
    if not placed:  # the history before the first line that we know is older than all we remember
        lines = lines[
            next((i for i, s in enumerate(lines) if s.in_history and line_key(s.text) in known), 0) :
        ]
    known = known | {line_key(shown.text) for shown in lines if not shown.in_history}
    kept = []
    for shown in lines:
        key = line_key(shown.text)
        if not shown.in_history or key not in known:
            known.add(key)
            kept.append(shown)
    return kept


def rendered_lines(
    screen: Screen, start: int, screen_state: ScreenState, output: Sequence[OutputLine]
) -> tuple[list[str], list[str]]:
    """Returns what persistent triggers search: the lines above the cursor's, and the rest."""
    if not screen_state.is_agent:
        lines = screen.lines(start)
        above = sum(row <= screen.top + screen.cursor[1] for row, _ in lines) - 1
        return [text for _, text in lines[:above]], [text for _, text in lines[above:]]
    # As drawn, but without the user's own words and the input box.
    rows: list[str] = []
    ends = [line.row for line in output[1:]] + [len(screen.rows)]
    for line, end in zip(output, ends, strict=False):
        if line.role != "echo" and line.row >= start:
            drawn = screen.rows[line.row : end]
            rows += drawn if end < len(screen.rows) else _rows_of(line, drawn)
    return rows, []


def _rows_of(line: OutputLine, rows: Sequence[str]) -> Sequence[str]:
    key = line_key(line.text)
    return rows[: next((count for count in range(1, len(rows)) if key in line_key("".join(rows[:count]))), 1)]


def cursor_line(screen: Screen) -> tuple[str, int] | None:
    """Returns the cursor's line and its column there, if new output would only add to the screen's end."""
    screen = _with_secrets_joined(screen, screen.top)
    column, row = screen.cursor[0], screen.top + screen.cursor[1]
    start = row
    while start - 1 in screen.wrapped:
        start -= 1
    (_, text), *below = screen.lines(start)
    if screen.alternate or any(text for _, text in below):
        return None
    return text, (row - start) * screen.width + column
