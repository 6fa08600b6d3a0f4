"""Searches and records text that is from an agent's session file."""

from collections.abc import Callable

from agentwire_tui.text.redact.lines import Carry, redact, redact_lines
from agentwire_tui.triggers.text_origin import LineKind, TextOrigin
from agentwire_tui.watching.lines.scanner import Scanner

RecordLines = Callable[[int, str], None]  # takes the first line's number, and the lines


def scan_session_text(
    scanner: Scanner, text: str, kind: LineKind, carry: Carry, record: RecordLines, now: float
) -> Carry:
    """Takes whole lines, and leaves out those that the screen has given. Returns the next lines' `carry`."""
    text, carry = redact_lines(text, carry)
    written = [line.rstrip() for line in text.split("\n") if line.strip()]
    lines, drawn = scanner.twins.without_drawn(written, kind)
    scanner.settle_whole(drawn, now)
    scanner.twins.drop(drawn)
    if lines:
        block, first, origin = "\n".join(lines), scanner.next_number, TextOrigin("session", kind)
        scanner.next_number += len(lines)
        scanner.notes.origin(range(first, scanner.next_number), origin)
        record(first, block)
        matches = scanner.matcher.find(block)
        for match in matches:
            scanner.report(match._replace(origin=origin), "appear", first + match.line_index)
        scanner.twins.add_session_lines(first, lines, kind, [match.line_index for match in matches])
    return carry


def record_command(scanner: Scanner, command: str, record: RecordLines) -> None:
    """Records a prompt's exact command, for the lab to try `if_command` on. No pattern fires on it."""
    block, first = redact(command), scanner.next_number
    scanner.next_number += block.count("\n") + 1
    numbers = range(first, scanner.next_number)
    scanner.notes.origin(numbers, TextOrigin("session", "commands"))
    scanner.notes.exact_command(numbers)
    scanner.notes.old(numbers)
    record(first, block)
