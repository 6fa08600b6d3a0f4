"""Passes on a transcript's edits: to the scanner, and as the lines of a frame."""

from collections.abc import Container, Sequence
from itertools import takewhile

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import Carry
from agentwire_tui.watching.frame import FrameLine
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.scanner import QUIET_SECONDS, Scanner
from agentwire_tui.watching.screen.transcript import TranscriptEdit

# A model stalls in mid-sentence for longer than a program does.
_WORKING_QUIET_SECONDS = 1.0


def quiet_seconds(screen_state: ScreenState) -> float:
    """Returns how long a line must stay as it is to count as finished."""
    return _WORKING_QUIET_SECONDS if screen_state.state == "working" else QUIET_SECONDS


def scan_edits(
    scanner: Scanner,
    edits: Sequence[TranscriptEdit],
    now: float,
    screen_state: ScreenState,
    fire: bool,
    carry: Carry,
    already_recorded: Container[LiveLine],
) -> None:
    """Searches and records the edited lines. Unless `fire` is set, they are only recorded."""
    quiet_after = quiet_seconds(screen_state)
    for line, replaced, above, _ in edits:
        line.from_agent = screen_state.is_agent
        if above:
            line.carry_in = scanner.carry_from(above)
        elif carry != NOTHING:
            line.carry_in = carry
        if fire:
            text = scanner.scan_line(line, now, replaced, quiet_after)
        else:
            line.old_text, line.credits, text = line.text, [], scanner.redacted(line)
        is_old = line.number is None and line.old_key is not None and line.old_key.startswith(line.key)
        if not (is_old or line in already_recorded):
            scanner.record_line(line, text)
        elif line.origin.from_agent:
            scanner.twins.add_screen_line(-line.identity, text, line.origin.kind)


def frame_lines(
    output: Sequence[OutputLine], in_view: Sequence[LiveLine], known: set[LiveLine], added: set[LiveLine]
) -> tuple[FrameLine, ...]:
    """Pairs an agent's lines with the transcript's. `known` is its window before the lines were `added`."""
    shown = [line for line in output if line.role != "dialog"]
    # An echo that appears above a known line is an old message that has come into view.
    at_the_end = takewhile(lambda line: line not in known, reversed(in_view))
    new, above = added | {line for line in at_the_end if line.echo}, len(shown) - len(in_view)
    return (
        *(FrameLine(line, None, False, line.role == "echo", None) for line in shown[:above]),
        *(
            FrameLine(line, live.identity, live in new, live.echo, live.number)
            for line, live in zip(shown[above:], in_view, strict=True)
        ),
    )
