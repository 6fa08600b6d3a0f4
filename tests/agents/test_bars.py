"""Scroll bars, side bars and times are taken out of a screen, and nothing else is."""

import pytest
from rich.cells import set_cell_size

from agentwire_tui.agents.general.bars import without_bars
from tests.agents.screens import read, recorded, recorded_text, said, screen_of
from tests.support.replay import NAMES, label

LINES = [f"Line {number}: 日本語 and more" if number % 2 else "" for number in range(1, 21)]
FOOTER = ["─" * 100, "> ", "─" * 100, " ? for help"]
PANEL = ["Session", "", "Context", "120 tokens", "", "Files", "app.py"]
COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"


def beside(rows, right, column):
    right = [*right, *[""] * len(rows)]
    return [
        set_cell_size(row, column) + more if more else row for row, more in zip(rows, right, strict=False)
    ]


def full_screen(rows, width=100, **more):
    return screen_of("\n".join(rows), (width, len(rows)), alternate=True, cursor=(0, len(rows) - 1), **more)


@pytest.mark.parametrize(
    ("bar", "column"),
    [
        ("┃" * 20, 99),
        ("│" * 12 + "███" + "│" * 5, 99),
        ("░" * 15 + "█" * 5, 98),
        ([""] * 18 + ["█"], 99),
        ([""] * 5 + ["▄", "█", "▀"], 99),
        (["██"] * 4, 98),
    ],
)
def test_a_scroll_bar_is_taken_out(bar, column):
    screen = without_bars(full_screen(beside(LINES, bar, column) + FOOTER))
    assert (screen.rows, screen.width) == (full_screen(LINES + FOOTER).rows, 100)


def framed(rows, width=100):
    inner = [f"│{set_cell_size(row, width - 2)}│" for row in rows]
    return [f"╭{'─' * (width - 2)}╮", *inner, f"╰{'─' * (width - 2)}╯"]


@pytest.mark.parametrize(
    "rows",
    [
        framed(LINES),
        framed(LINES)[1:-1],
        framed([f"{line:<70}│ passed" for line in LINES]),
        framed([f"{n:<70}│ cell {n}" for n in range(24)])[1:-1],
        ["▄" * 100, " > hello", "▀" * 100],
        ["copying " + "█" * 92, "copying " + "█" * 91 + "▌", "copying " + "█" * 50 + "░" * 42],
        [f"test_{n}".ljust(97) + f"{n + 10}s" for n in range(5)],
        [f"test_{n}".ljust(75) + f"FAILED in step {n}" for n in range(20)] + FOOTER,
    ],
)
def test_borders_tables_and_progress_bars_stay(rows):
    screen = full_screen(rows)
    assert without_bars(screen) is screen


def test_a_bar_beside_a_frame_goes_and_the_frame_stays():
    rows = framed(LINES, 98)
    assert without_bars(full_screen(beside(rows, "│" * 9 + "██" + "│" * 11, 99))).rows == rows


def test_a_time_at_the_edge_is_taken_out():
    rows = ["❯ hello".ljust(93) + "09:40 ┃", " " * 99 + "┃", "$ make".ljust(92) + "1m 05s ┃"]
    assert without_bars(full_screen(rows)).rows == ["❯ hello", "", "$ make"]


def test_the_main_screen_has_no_bars():
    screen = screen_of("\n".join(beside(LINES, "┃" * 20, 99)), (100, 24))
    assert without_bars(screen) is screen


@pytest.mark.parametrize(
    "panel",
    [
        [*PANEL, *[""] * 15, "version 1.2"],
        ["Session", "Files " + "─" * 20, "none", "Tools " + "─" * 20],
        [f"│ {text}".rstrip() for text in PANEL + [""] * 17],
        [f"\x1b[48;5;233m{text:<28}\x1b[m" for text in PANEL],
    ],
    ids=["down to the footer", "headings", "divider", "shade"],
)
def test_a_side_bar_is_taken_out(panel):
    rows = [*LINES, "─" * 68, "> hello", "─" * 68, ""]
    screen = without_bars(full_screen(beside(rows, panel, 72)))
    assert (screen.rows, screen.width) == (rows, 70)


def test_a_bare_side_bar_is_known_once_the_text_beside_it_scrolls():
    screen = None
    for start, has_bar in ((0, True), (2, False), (2, False)):
        rows = [*LINES[start:], *[""] * start, *FOOTER]
        screen = without_bars(full_screen(beside(rows, PANEL, 72)), screen)
        assert ("Context" in screen.rows[2]) == has_bar


def test_a_dialog_that_floats_over_the_side_bar_stays_whole():
    dialog = [" " * 20 + row for row in framed(["Allow this?".ljust(50) + "  yes  no"], 64)]
    rows = [*LINES[:10], *dialog, *LINES[13:]]
    panel = [*PANEL, *[""] * 12, "version 1.2"]
    drawn = beside(rows, panel, 72)
    drawn[11] += "  hidden in part"
    assert without_bars(full_screen(drawn)).rows == rows


def test_the_screens_of_agents_without_bars_are_left_alone():
    for name in NAMES:
        if label(name)["agent"] in ("claude", "codex"):
            screen = recorded(name, alternate=True)
            assert without_bars(screen) is screen, name


def with_bar(name, bar):
    rows = recorded_text(name).split("\n")
    return screen_of("\n".join(beside(rows, bar(rows), 120)), (121, 40), cursor=(0, 39), alternate=True)


def test_a_dialog_and_its_lines_are_read_as_without_the_bar():
    plain, screen = recorded("gemini-shell-120x40"), with_bar("gemini-shell-120x40", lambda rows: "█" * 40)
    assert read(screen).dialog == read(plain).dialog
    assert read(screen).dialog.command.exact == COMMAND
    assert said(screen) == said(plain)


@pytest.mark.parametrize("end", ["█", "12:30"])
def test_a_command_that_may_have_lost_its_end_to_a_bar_is_not_exact(end):
    row = next(row for row in reversed(recorded_text("codex-shell-120x40").split("\n")) if COMMAND in row)
    assert read(recorded("codex-shell-120x40", alternate=True)).dialog.command.exact == COMMAND
    screen = recorded("codex-shell-120x40", (row, row.ljust(120 - len(end)) + end), alternate=True)
    assert read(screen).dialog.command.exact is None
