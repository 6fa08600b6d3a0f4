"""Recognises a dialog that is one line at the cursor, such as `Run it? (Y)es/(N)o:`."""

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from agentwire_tui.agents.dialog import Dialog, DialogCommand, DialogOption, cut_note, join_lines, with_id
from agentwire_tui.agents.dialog_reading.command import make_visible
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.general.wording import listed_choices
from agentwire_tui.agents.pattern import group
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.rows import last_filled
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import StyleSpan

_MOST_WRAPPED_ROWS = 8


def find_line_dialog(profile: Profile, screen: Screen) -> DialogOnScreen | None:
    """Returns the question that the cursor's line asks. An answered one no longer has the cursor."""
    row = screen.top + screen.cursor[1]
    if not screen.cursor_visible or row >= len(screen.rows) or last_filled(screen.rows) > row:
        return None
    if not (screen.cursor[0] or _may_be_wrapped(screen, row - 1)):
        return None
    first, line = _line_ending_at(screen, row)
    if not (asked := profile.menus.line.search(line)):
        return None
    choices = listed_choices(line[: asked.start("typed")] if group(asked, "typed") else line)
    question = join_lines(group(asked, "question"))
    shape = next((shape for shape in profile.dialogs if shape.body.search(question)), None)
    if not (shape and choices):
        return None
    subject = _subject_rows(screen, first) if shape.subject else range(first, first)
    detail = make_visible("\n".join(screen.rows[subject.start : subject.stop]))
    if subject and not subject.start:
        detail = f"{cut_note()}\n{detail}"
    options = tuple(DialogOption(number, choice.label) for number, choice in enumerate(choices, 1))
    dialog = Dialog("", shape.kind, None, question, detail, False, options)
    if shape.kind == "permission" and profile.commands.sign.search(f"\n{question}\n{detail}"):
        exact = detail if _is_plain_row(screen, subject, detail) else None
        command = DialogCommand(exact, detail, "", detail, subject, may_hide_text=profile.commands.hides_text)
        dialog = replace(dialog, command=command)
    return DialogOnScreen(
        with_id(dialog),
        range(subject.start, row + 1),
        shape,
        typed=group(asked, "typed"),
        total=len(options),
        letters=tuple(choice.key.lower() for choice in choices),
    )


def _is_plain_row(screen: Screen, subject: range, detail: str) -> bool:
    """Whether the subject is all of one line. Without colours, a blank row above it could be its own."""
    row = subject.start
    is_one_row = len(subject) == 1 and detail == screen.rows[row] and not _may_be_wrapped(screen, row)
    return is_one_row and _is_highlighted(screen.spans[row])


def _may_be_wrapped(screen: Screen, index: int) -> bool:
    """Whether the row is full. A line editor wraps by itself, and a space at the edge does not show."""
    return index >= 0 and (index in screen.wrapped or cell_len(screen.rows[index]) >= screen.width - 1)


def _line_ending_at(screen: Screen, row: int) -> tuple[int, str]:
    """Returns the first row and the text of the line that ends in this row."""
    first = row
    while row - first < _MOST_WRAPPED_ROWS and _may_be_wrapped(screen, first - 1):
        if _is_highlighted(screen.spans[first - 1]):
            break
        first -= 1
    full = (text + " " * (screen.width - cell_len(text)) for text in screen.rows[first:row])
    return first, ("".join(full) + screen.rows[row]).rstrip(" ")


def _subject_rows(screen: Screen, stop: int) -> range:
    """Returns the rows above a question that say what it is about: all in reverse video, else a paragraph."""
    start = stop
    while start and not _is_plain_gap(screen, start - 1):
        start -= 1
    highlighted = [index for index in range(start, stop) if _is_highlighted(screen.spans[index])]
    if highlighted:
        while (above := last_filled(screen.rows, start)) >= 0 and _is_highlighted(screen.spans[above]):
            start = above
    return range(start, stop)


def _is_plain_gap(screen: Screen, index: int) -> bool:
    return not screen.rows[index] and not _is_highlighted(screen.spans[index])


def _is_highlighted(spans: Sequence[StyleSpan]) -> bool:
    return bool(spans) and "reverse" in spans[0].style.flags
