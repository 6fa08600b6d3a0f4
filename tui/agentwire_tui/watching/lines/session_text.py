"""Searches and records text that is from an agent's session file."""

from collections.abc import Callable
from itertools import count

from agentwire_tui.text.redact.lines import Carry, redact, redact_lines
from agentwire_tui.triggers.block_text import NO_NUMBER
from agentwire_tui.triggers.text_origin import LineKind, TextOrigin
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.lines.text_note import TextNote

RecordLines = Callable[[int, str], None]  # takes the first line's number, and the lines


def scan_session_text(
    scanner: Scanner,
    text: str,
    kind: LineKind,
    carry: Carry,
    record: RecordLines,
    now: float,
    goes_on: bool = False,
) -> Carry:
    """Takes whole lines, and leaves out those that the screen has given. Returns the next lines' `carry`.

    `goes_on` says that these are not the text's last lines.
    """
    text, carry = redact_lines(text, carry)
    written = [line.rstrip() for line in text.removesuffix("\n").split("\n")]
    drawn = scanner.twins.drawn(written, kind)
    scanner.settle_whole(set(drawn.values()), now)
    scanner.twins.drop(set(drawn.values()))
    first, origin = scanner.next_number, TextOrigin("session", kind)
    if lines := [line for index, line in enumerate(written) if line and index not in drawn]:
        block = "\n".join(lines)
        scanner.next_number += len(lines)
        scanner.notes.origin(range(first, scanner.next_number), origin)
        record(first, block)
        matches = scanner.matcher.find(block)
        for match in matches:
            scanner.report(match._replace(origin=origin), "appear", first + match.line_index)
        scanner.twins.add_session_lines(first, lines, kind, [match.line_index for match in matches])
    note = _text_note(written, drawn, first, origin, goes_on)
    scanner.notes.write(note.note(max(0, scanner.next_number - 1)))
    scanner.blocks.add_session_text(written, note.numbers, origin, goes_on)
    return carry


def _text_note(
    lines: list[str], drawn: dict[int, int], first: int, origin: TextOrigin, goes_on: bool
) -> TextNote:
    """Describes a text whose lines were recorded from `first` on, but for the blank and the drawn ones."""
    new = count(first)
    numbers = [
        max(drawn[index], NO_NUMBER) if index in drawn else next(new) if line else NO_NUMBER
        for index, line in enumerate(lines)
    ]
    indents = {
        number: len(lines[index]) - len(lines[index].lstrip())
        for index, number in drawn.items()
        if number >= 0
    }
    return TextNote(origin, numbers, indents, goes_on)


def record_command(scanner: Scanner, command: str, record: RecordLines) -> None:
    """Records a prompt's exact command, for the lab to try `if_command` on. No pattern fires on it."""
    block, first = redact(command), scanner.next_number
    scanner.next_number += block.count("\n") + 1
    numbers = range(first, scanner.next_number)
    scanner.notes.origin(numbers, TextOrigin("session", "commands"))
    scanner.notes.exact_command(numbers)
    scanner.notes.old(numbers)
    record(first, block)
