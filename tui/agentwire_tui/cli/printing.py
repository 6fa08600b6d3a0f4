"""Prints tables for people, and JSON lines for programs."""

import sys
from collections.abc import Iterable, Mapping, Sequence

from agentwire_tui.protocol.wire import encode


def print_json_lines(objects: Iterable[Mapping[str, object]]) -> None:
    sys.stdout.buffer.writelines(map(encode, objects))
    sys.stdout.buffer.flush()


def printable(text: str) -> str:
    """Replaces control characters, so that pane text or a folder's name cannot act as escapes."""
    return "".join(
        character if character >= " " and not "\x7f" <= character <= "\x9f" else "?" for character in text
    )


def print_table(rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size  # slow to import, and `--json` does without

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())
