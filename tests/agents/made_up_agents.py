"""Screens of agents that do not exist, one for each way to draw an input box."""

from rich.cells import cell_len, set_cell_size

from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import SGR

CARET = "\x01"  # marks the caret's place in a row
GREY, SHADE, PLAIN = "\x1b[38;5;244m", "\x1b[48;5;236m", "\x1b[m"
WIDTH, HEIGHT = 80, 24
FOOTER = "  model: wren-2 · 1,204 tokens"
PLACEHOLDER = f"{CARET}{GREY}Say something{PLAIN}"


def _padded(text, width):
    return text + " " * (width - cell_len(SGR.sub("", text).replace(CARET, "")))


def _led(first, later, lines):
    return [(later if index else first) + line for index, line in enumerate(lines)]


def _framed(lines, margin=0):
    inner = WIDTH - 2 - 2 * margin
    rows = [f"╭{'─' * inner}╮", *(f"│{_padded(line, inner)}│" for line in lines), f"╰{'─' * inner}╯"]
    return [" " * margin + row for row in rows]


SHAPES = {
    "rules": lambda lines: ["─" * WIDTH, *_led("❯ ", "  ", lines), "─" * WIDTH],
    "rules with no prompt": lambda lines: ["── chat " + "─" * 72, *lines, "─" * WIDTH],
    "ascii rules": lambda lines: ["=" * WIDTH, *_led("wren> ", "      ", lines), "=" * WIDTH],
    "frame": lambda lines: _framed(_led(" > ", "   ", lines)),
    "centred frame": lambda lines: _framed(_led(" ", " ", lines), margin=14),
    "gutter": lambda lines: ["", *_led("  ▌ ", "  ▌ ", ["", *lines, "", "Build mode"])],
    "dotted gutter": lambda lines: ["", *_led("  > ", "... ", [*lines, ""]), ""],
    "shade": lambda lines: [
        "",
        *(SHADE + _padded(line, WIDTH).replace(PLAIN, "\x1b[39m") + PLAIN for line in _led(" ", " ", lines)),
        "",
    ],
    "bare prompt": lambda lines: ["", *_led("› ", "  ", lines), ""],
}


def agent_rows(shape="rules", above=(), draft=None, footer=FOOTER):
    """The conversation's last rows, over a box that holds the draft or a placeholder."""
    box = [*SHAPES[shape]([PLACEHOLDER] if draft is None else (draft + CARET).split("\n")), footer]
    room = HEIGHT - len(box)
    return [*list(above)[-room:], *[""] * (room - len(above)), *box]


def _caret(rows):
    row = next((index for index, text in enumerate(rows) if CARET in text), None)
    return None if row is None else (cell_len(SGR.sub("", rows[row]).partition(CARET)[0]), row)


def as_screen(rows, drawn_caret=False, **more):
    """With no caret in the rows, the cursor is hidden."""
    caret = _caret(rows)
    if drawn_caret:
        rows, caret = [_with_drawn_caret(row) for row in rows], None
    more = {"alternate": True, "command": "wren", "cursor_visible": caret is not None} | more
    return Screen([row.replace(CARET, "") for row in rows], WIDTH, HEIGHT, cursor=caret or (0, 0), **more)


def _with_drawn_caret(row):
    before, caret, after = row.partition(CARET)
    if not caret:
        return row
    style = found[0] if (found := SGR.match(after)) else ""
    after = after[len(style) :] or " "
    return f"{before}{style}\x1b[7m{after[0]}\x1b[27m{after[1:]}"


def as_output(rows):
    """One whole frame."""
    caret = _caret(rows)
    cursor = f"\x1b[{caret[1] + 1};{caret[0] + 1}H\x1b[?25h" if caret else "\x1b[?25l"
    drawn = "".join(f"\x1b[{n}H\x1b[2K{row.replace(CARET, '')}" for n, row in enumerate(rows, 1))
    return f"\x1b[?2026h{drawn}{cursor}\x1b[?2026l"


def without_caret(rows):
    return [row.replace(CARET, "") for row in rows]


def with_floating_frame(rows, *lines):
    frame = _framed(lines, margin=20)
    return [
        *rows[:5],
        *(set_cell_size(rows[5 + n], 20) + row[20:] for n, row in enumerate(frame)),
        *rows[5 + len(frame) :],
    ]
