"""Captures rendered panes, many in one tmux call."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence

from agentwire_tui.text.screen import Screen, styled_rows, wrapped_rows
from agentwire_tui.tmux.server import (
    FormatTimedOut,
    Tmux,
    TmuxAbsent,
    TmuxCommand,
    TmuxError,
    TmuxNotRun,
    TmuxTimeout,
)

WHOLE_HISTORY = 1_000_000
# Within tmux's limits of 16 KB and 1,000 words for one command line.
_MOST_BYTES, _MOST_WORDS = 14_000, 900
_FIELDS = (
    "pane_width pane_height cursor_x cursor_y alternate_on history_size history_limit pane_in_mode pane_dead"
    " cursor_flag"
)
# No pane can print this, since none has seen it.
_MARK = secrets.token_hex(8)
_MARKS_IN_ORDER = re.compile(r"(<\|{3}>)*(<\|*)?")  # the last capture may have failed halfway
_HEADER = " ".join(f"#{{{name}}}" for name in _FIELDS.split())


def capture_commands(pane: str, history: int) -> list[TmuxCommand]:
    capture = ["capture-pane", "-p", "-t", pane, "-S", str(-history)]
    return [
        ["display-message", "-p", "-t", pane, f"{_MARK}<#{{pane_id}} {_HEADER}"],
        ["display-message", "-p", "-t", pane, f"#{{pane_current_command}}{_MARK}|#{{pane_title}}{_MARK}|"],
        [*capture, "-e", "-N"],
        ["display-message", "-p", f"{_MARK}|"],
        [*capture, "-J"],
        ["display-message", "-p", f"{_MARK}>"],
    ]


def parse_captures(output: str) -> dict[str, tuple[Screen, str]]:
    """Returns each complete capture, with whatever the commands after it printed."""
    if not _MARKS_IN_ORDER.fullmatch("".join(part[:1] for part in output.split(_MARK)[1:])):
        raise FormatTimedOut
    screens = {}
    for part in output.split(f"{_MARK}<")[1:]:
        body, complete, after = part.partition(f"{_MARK}>\n")
        if not complete:
            continue
        header, _, body = body.partition("\n")
        pane, *numbers = header.split()
        width, height, column, row, alternate, history_size, limit, in_mode, dead, cursor = map(int, numbers)
        command, title, styled, joined = body.split(f"{_MARK}|")
        rows = styled_rows(styled[1:])
        wrapped = wrapped_rows(rows, joined[1:].removesuffix("\n").split("\n"))
        if alternate:  # the history belongs to the other screen
            cut = len(rows) - height
            rows, wrapped = rows[cut:], frozenset(row - cut for row in wrapped if row >= cut)
        screen = Screen(
            rows,
            width,
            height,
            wrapped,
            cursor=(column, row),
            alternate=bool(alternate),
            history_size=history_size,
            history_limit=limit,
            title=title,
            command=command,
            in_mode=bool(in_mode),
            dead=bool(dead),
            cursor_visible=bool(cursor),
        )
        screens[pane] = (screen, after)
    return screens


async def run_per_pane(
    tmux: Tmux, commands: Mapping[str, Sequence[TmuxCommand]]
) -> dict[str, tuple[Screen, str]]:
    """Runs each pane's commands, which begin with its capture. A pane that has gone is left out."""
    results: dict[str, tuple[Screen, str]] = {}
    waiting = list(commands)
    while waiting:
        batch = list(_fitting_one_call(waiting, commands))
        try:
            done = parse_captures(await tmux.run(*(command for pane in batch for command in commands[pane])))
            del waiting[: len(batch)]
        except (TmuxAbsent, TmuxNotRun, TmuxTimeout):
            raise
        except TmuxError as error:
            done = parse_captures(error.output)
            # The command that failed may have come after its pane's capture.
            del waiting[: max(1, len(done))]
        results |= done
    return results


def _fitting_one_call(panes: Sequence[str], commands: Mapping[str, Sequence[TmuxCommand]]) -> Iterator[str]:
    size = count = 0
    for pane in panes:
        words = [word for command in commands[pane] for word in (*command, ";")]
        size, count = size + sum(map(len, words)) + len(words), count + len(words)
        if pane != panes[0] and (size > _MOST_BYTES or count > _MOST_WORDS):
            return
        yield pane


async def capture(tmux: Tmux, history_by_pane: Mapping[str, int]) -> dict[str, Screen]:
    commands = {pane: capture_commands(pane, history) for pane, history in history_by_pane.items()}
    return {pane: screen for pane, (screen, _) in (await run_per_pane(tmux, commands)).items()}
