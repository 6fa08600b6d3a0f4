"""Output for people and for programs."""

import sys
from collections.abc import Iterable, Sequence

from agentwire_tui.protocol.wire import Json, encode


def print_json_lines(objects: Iterable[Json]) -> None:
    sys.stdout.buffer.writelines(map(encode, objects))
    sys.stdout.buffer.flush()


def printable(text: str) -> str:
    """A folder's name, like any pane text, must not reach the terminal as escapes."""
    return "".join(
        character if character >= " " and not "\x7f" <= character <= "\x9f" else "?" for character in text
    )


def print_table(rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size  # slow to import, and `--json` does without

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())
