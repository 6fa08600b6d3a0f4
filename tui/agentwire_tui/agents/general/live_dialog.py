"""Finds the dialog that has the keys in any program: a menu, a row of buttons or a y/n line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentwire_tui.agents.dialog import Dialog, with_id
from agentwire_tui.agents.general.buttons import button_rows, yes_no_lines
from agentwire_tui.agents.general.drawn_options import DrawnOptions, Layout
from agentwire_tui.agents.general.focus import INPUT_LINE, focus_on, has_drawn_cursor
from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.general.key_hints import awaits_enter
from agentwire_tui.agents.general.menu import highlighted_lists, numbered_lists, pointer_lists
from agentwire_tui.agents.general.panel import SIDES, is_rule, panels_around
from agentwire_tui.agents.general.question import Question, read_question
from agentwire_tui.agents.general.spinner_glyphs import ANY_SPINNER
from agentwire_tui.agents.shell_prompt import starts_with_prompt
from agentwire_tui.text.screen import Screen, squeeze

_SECONDS = r"(?:\d+ ?[hm] ?)*\d+(?:\.\d+)? ?(?:s|secs?|seconds?)\b|\d+:\d\d(?::\d\d)?|\d+[hm]\b"
# A duration counts as a timer only where it stands apart, so that `sleep 5s` keeps its own id.
_TIMER = re.compile(
    rf"(?m)(?:^|(?<=[(\[·•] )|(?<=[(\[])|(?<=  )|(?<=\bin )|(?<=\bfor )|(?<=\bafter ))(?:{_SECONDS})"
)
_FILLER = re.compile("[─━═╌╱]+")
_NAMES_ENTER = re.compile(r"(?i)enter|return|any key|[⏎↵]")
_SPOKEN_LIST = re.compile(
    r"(?im)^ *\(checked\) \d+\. |^ *2\. (?s:.*)^ *(?:select|choose) .*\bnumbers?\b.*(?:\n.*)?: *\Z"
)
_SIDE_AT_START = re.compile(f"[{SIDES}]")
_UNBOUNDED_CHARACTERS, _LAST_ROWS = 200, 6
_EVIDENCE = {"list": "a list", "buttons": "a row of buttons", "line": "a y/n line"}


@dataclass(frozen=True)
class LiveDialog:
    """A dialog that the general reader has found, with what it takes to operate it."""

    dialog: Dialog
    words: str  # what its id covers besides the options
    rows: range  # from its first text to its last option
    place: int  # its question's row in the pane's whole history, or 0 in a full-screen program
    layout: Layout
    marked: int | None  # an index into the dialog's options
    marked_row: int
    keys: tuple[str, ...]  # the letter of each option, if they are drawn
    is_library_menu: bool  # it has the `?` and the pointer of inquirer and its relatives
    floats: bool  # other text may share its rows
    cursor_is_under: bool  # as it would be, too, if the menu had only been printed
    evidence: str

    @property
    def lines(self) -> list[str]:
        """Its text, for triggers to search."""
        dialog = self.dialog
        parts = (
            dialog.header or "",
            dialog.question,
            *dialog.detail.split("\n"),
            *(each.label for each in dialog.options),
        )
        return [part.strip() for part in parts if part.strip()]


@dataclass(frozen=True)
class Doubt:
    """Something on the screen seems to wait for the user, and cannot be read well enough to answer it."""

    evidence: str


def find_live_dialog(screen: Screen, only_floating: bool = False) -> LiveDialog | Doubt | None:
    """Returns the dialog that takes the keys, or a doubt, or None if nothing asks.

    `only_floating` is for a screen whose input box is known to be in use unless a dialog covers it.
    """
    grid, doubt = Grid(screen), None
    for drawn in _candidates(grid):
        if only_floating and not any(panel.floats for panel in drawn.panels):
            continue
        question = read_question(drawn)
        focus = focus_on(grid, drawn, question) if question else "none"
        if question and focus == "certain":
            return _live_dialog(grid, drawn, question)
        if focus == "doubtful":
            doubt = doubt or Doubt(f"{_EVIDENCE[drawn.layout]} of which it is unclear where a key would go")
    return doubt or _doubt_by_hints(grid, only_floating)


def doubt_by_numbers(screen: Screen) -> Doubt | None:
    """Returns a doubt if the screen ends in a list as agents print it for a screen reader."""
    last_rows = "\n".join([row for row in screen.rows[screen.top :] if row][-2 * _LAST_ROWS :])
    return Doubt("a numbered list for a screen reader") if _SPOKEN_LIST.search(last_rows) else None


def _candidates(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the options on the screen, the surest shapes first."""
    yield from pointer_lists(grid)
    yield from numbered_lists(grid)
    # In `dialog` and its relatives, OK only takes the row that is highlighted above it.
    buttons = list(button_rows(grid))
    yield from (each for each in buttons if each.options[0].label.upper() not in ("OK", "SELECT"))
    yield from highlighted_lists(grid)
    yield from (each for each in buttons if each.options[0].label.upper() in ("OK", "SELECT"))
    screen = grid.screen
    for line in yes_no_lines(grid):
        # Where the cursor waits on the line, the terminal's modes tell more than the screen can.
        if screen.alternate or (grid.cursor[0] != line.marked_row and not screen.cursor_visible):
            yield line


def _live_dialog(grid: Grid, drawn: DrawnOptions, question: Question) -> LiveDialog:
    screen = grid.screen
    is_confirm = sorted(option.label for option in drawn.options) == ["No", "Yes"] and not drawn.multi
    dialog = Dialog(
        "",
        "confirm" if is_confirm else "menu",
        question.header,
        question.question,
        question.detail,
        drawn.multi,
        drawn.options,
        drawn.more,
    )
    # Where nothing shows the top of the text, it begins wherever the screen does.
    words = _steady(question.whole)[0 if question.is_bounded else -_UNBOUNDED_CHARACTERS :]
    steady = tuple(replace(option, label=_steady(option.label)) for option in drawn.options)
    marked_by = "a pointer" if drawn.has_pointer else "a highlight" if drawn.mark == "style" else "letters"
    return LiveDialog(
        replace(
            dialog, id=with_id(replace(dialog, header=None, question=words, detail="", options=steady)).id
        ),
        words,
        range(question.row if question.is_bounded else question.question_row, drawn.rows.stop),
        0 if screen.alternate else screen.history_size + question.question_row - screen.top,
        drawn.layout,
        drawn.marked,
        drawn.marked_row,
        drawn.keys,
        question.is_marked and drawn.has_pointer,
        any(panel.floats for panel in drawn.panels),
        screen.cursor_visible and grid.cursor[0] >= drawn.rows.stop and not grid.cursor[1],
        f"{_EVIDENCE[drawn.layout]} with {marked_by}, and nothing else that has the cursor",
    )


def _steady(text: str) -> str:
    """Returns the text without its timers and spinners, in a form that rewrapping does not change."""
    return squeeze(_FILLER.sub("", ANY_SPINNER.sub("", _TIMER.sub("", text))))


def _doubt_by_hints(grid: Grid, only_floating: bool) -> Doubt | None:
    """Returns a doubt if the last rows, or a floating box, say that Enter decides something."""
    if grid.screen.cursor_visible:
        return None
    filled = [row for row in grid.visible if grid.text(row)]
    for row in reversed(filled):
        text = grid.text(row)
        if (key := _NAMES_ENTER.search(text)) is None:
            continue
        starts = [0, *(side.end() for side in _SIDE_AT_START.finditer(text, 0, key.start()))][-2:]
        start = next((start for start in reversed(starts) if awaits_enter(text[start:])), None)
        if start is None:
            continue
        if any(panel.floats for panel in panels_around(grid, row, start)):
            return Doubt("a box in mid-screen whose hints say that Enter decides something")
        if not only_floating and row in filled[-_LAST_ROWS:] and not _has_input_box(grid, filled, row):
            return Doubt("key hints that say that Enter decides something, and no input box")
    return None


def _has_input_box(grid: Grid, filled: list[int], hint_row: int) -> bool:
    """Whether a message is being typed near the hints. A form's field has a title above it, and no rule."""
    for row in filled[-3 * _LAST_ROWS :]:
        is_input = INPUT_LINE.match(grid.text(row)) or has_drawn_cursor(grid, row)
        if (is_input or starts_with_prompt(grid.text(row))) and (
            row > hint_row or is_rule(grid.text(row - 1))
        ):
            return True
    return False
