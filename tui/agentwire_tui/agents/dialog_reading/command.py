"""Reads the command out of a permission dialog: exactly, or else only as it is drawn."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.agents.dialog import GAP, cut_note
from agentwire_tui.agents.general.bars import may_have_lost_text
from agentwire_tui.agents.pattern import group
from agentwire_tui.agents.profile import CommandLayout, Profile
from agentwire_tui.agents.rows import indent, is_border, style_at
from agentwire_tui.text.screen import Screen, squeeze

# Agents wrap up to 5 columns before the edge, and leave a space at a row's end.
_UNCERTAIN_COLUMNS = 8
_ANNOUNCED_WITHIN = 4  # rows above the dialog
_INVISIBLE = frozenset({"Cc", "Cf", "Zl", "Zp", "Zs"})


class DrawnCommand(NamedTuple):
    """A command in a dialog: its rows, its text, and its exact form if that is known."""

    rows: range  # of the screen
    text: str  # one line for each row, without the frame
    exact: str | None
    prompt: str  # what is drawn in front of it, such as `$ `


class _CommandRow(NamedTuple):
    row: int
    text: str
    column: int  # where the text starts


def find_command(profile: Profile, screen: Screen, body: range) -> DrawnCommand | None:
    """Returns the command among the rows `body` of the screen, if one of the profile's layouts fits."""
    for layout in profile.commands.layouts:
        if layout.when.source and not layout.when.search("\n".join(screen.rows[body.start : body.stop])):
            continue
        lines = _command_rows(layout, screen, body)
        if not lines:
            continue
        lines, is_delimited = _without_description(lines, screen) if layout.described else (lines, True)
        shown = [_with_cut_note(profile, _with_clip_mark(layout, screen, line)) for line in lines]
        is_exact = (
            layout.exact
            and is_delimited
            and shown == [line.text for line in lines]
            and _is_all_shown(profile, screen, body, lines)
            and _has_only_real_breaks(layout, screen, body, lines, profile.commands.may_wrap_early)
        )
        text, first = "\n".join(shown), lines[0]
        prompt = profile.menus.side.blank(screen.rows[first.row])[: first.column] if layout.prompt else ""
        return DrawnCommand(
            range(first.row, lines[-1].row + 1),
            make_visible(text),
            text if is_exact else None,
            prompt.lstrip(" "),
        )
    return None


def make_visible(text: str) -> str:
    """Spells out characters that look like a space, or like nothing, or that reorder the text."""
    return "".join(f"<U+{ord(char):04X}>" if _is_invisible(char) else char for char in text)


def _is_invisible(char: str) -> bool:
    return char not in " \n" and unicodedata.category(char) in _INVISIBLE


def _command_rows(layout: CommandLayout, screen: Screen, body: range) -> list[_CommandRow]:
    rows = screen.rows
    after = (row + 1 for row in body if layout.opening.search(rows[row]))
    starts = (row for row in after if row in body and layout.prompt.search(rows[row]))
    start = next(starts if layout.prompt else after, None)
    if start is None:
        return []
    if layout.padded:
        if start not in body or rows[start]:
            return []
        start += 1
    rest = range(start, body.stop)
    stop = (
        next((row for row in rest if layout.closing.search(rows[row])), None) if layout.closing else body.stop
    )
    command_rows, lines = range(start, stop or start), []
    for row in command_rows:
        found = (layout.prompt if row == start and layout.prompt else layout.line).search(rows[row])
        if found is None and rows[row]:
            return []
        text = group(found, "text") if found else ""
        column = found.start("text") if found and text else len(rows[row])
        # A command of one row may have no gutter, and itself start with the gutter's character.
        if (gutter := layout.gutter.search(rows[row])) and (
            len(command_rows) > 1 or _is_coloured(screen, row)
        ):
            text, column = rows[row][gutter.end() :], gutter.end()
        lines.append(_CommandRow(row, text.rstrip(" "), column))
    return _without_blank_end(lines)


def _without_blank_end(lines: Sequence[_CommandRow]) -> list[_CommandRow]:
    stop = max((index + 1 for index, line in enumerate(lines) if line.text), default=0)
    return list(lines[:stop])


def _without_description(lines: list[_CommandRow], screen: Screen) -> tuple[list[_CommandRow], bool]:
    """Takes off the grey description under the command. False if no colour says where that starts."""
    filled = [line for line in lines if line.text]
    grey = [_is_coloured(screen, line.row) for line in filled]
    if grey == [False]:
        return lines, True
    if grey[0] or not grey[-1] or grey != sorted(grey):
        return lines, False
    first_grey = filled[grey.index(True)]
    return _without_blank_end(lines[: lines.index(first_grey)]), True


def _is_coloured(screen: Screen, row: int) -> bool:
    style = style_at(screen.spans[row], indent(screen.rows[row]))
    return bool(style.foreground) or "dim" in style.flags


def _with_clip_mark(layout: CommandLayout, screen: Screen, line: _CommandRow) -> str:
    is_near_edge = layout.clipped_within and _end_column(screen, line) >= screen.width - layout.clipped_within
    return line.text + GAP if is_near_edge else line.text


def _with_cut_note(profile: Profile, text: str) -> str:
    if (cut := profile.menus.cut.search(text)) is None:
        return text
    return "\n".join(filter(None, (text[: cut.start()].rstrip(" "), cut_note(group(cut, "count")))))


def _is_all_shown(profile: Profile, screen: Screen, body: range, lines: Sequence[_CommandRow]) -> bool:
    """Whether the rows hold all of the command, and nothing but the command."""
    if body.start < screen.top:
        return False  # an agent cannot repaint the history, which may hold an earlier command's top
    command_rows = range(lines[0].row, lines[-1].row + 1)
    if may_have_lost_text(screen, command_rows):
        return False
    if any(profile.commands.warning.search(screen.rows[row]) for row in body if row not in command_rows):
        return False
    if _is_announced_otherwise(profile, screen, body, lines[0].text):
        return False
    # The rest of a row that reaches the edge may have been cut off when the pane was narrowed.
    return not any(
        _end_column(screen, line) >= screen.width - 1
        or (line.row in screen.wrapped and not screen.alternate)
        or line.text.endswith(GAP)
        or profile.commands.unsure.search(line.text)
        or any(map(_is_invisible, line.text))
        for line in lines
    )


def _is_announced_otherwise(profile: Profile, screen: Screen, body: range, first_line: str) -> bool:
    """Whether the transcript has the same command with other spacing, so that the dialog hides something."""
    above = screen.rows[max(body.start - _ANNOUNCED_WITHIN, 0) : body.start]
    announced = (group(found, "text") for found in map(profile.commands.announcement.search, above) if found)
    return any(
        squeeze(first_line).startswith(squeeze(text)) and not first_line.startswith(text)
        for text in announced
    )


def _has_only_real_breaks(
    layout: CommandLayout, screen: Screen, body: range, lines: Sequence[_CommandRow], may_wrap_early: bool
) -> bool:
    """Whether each row break is a line break of the command, and not the agent's wrapping."""
    if len(lines) == 1:
        return True
    if layout.repeated and not _is_repeated(screen, body, lines):
        return False
    edge = (_used_width(screen, body) if may_wrap_early else _drawn_width(screen, body)) - _UNCERTAIN_COLUMNS
    for above, below in pairwise(lines):
        word = below.text.partition(" ")[0]
        # An agent may count a character as wider than we do.
        extra_width = sum(not char.isascii() for char in above.text + word)
        had_no_room = _end_column(screen, above) + 1 + cell_len(word) + extra_width > edge
        # An indent may be a wrapped run of spaces. After a backslash, an unseen space would end the line.
        if had_no_room or indent(below.text) or above.text.endswith("\\"):
            return False
    return True


def _is_repeated(screen: Screen, body: range, lines: Sequence[_CommandRow]) -> bool:
    title = [screen.rows[row].strip(" │") for row in range(body.start, lines[0].row - 1)]
    first, *others = (line.text for line in lines)
    return bool(title) and title[0].endswith(first) and title[1:] == others


def _end_column(screen: Screen, line: _CommandRow) -> int:
    return cell_len(screen.rows[line.row][: line.column] + line.text)


def _used_width(screen: Screen, body: range) -> int:
    """Returns how far right the dialog reaches with its text, its shade, or its resting cursor."""
    ends = [screen.cursor[0]] if screen.top + screen.cursor[1] >= body.start else []
    for row in range(body.start, len(screen.rows)):
        shaded = (text for text, style in screen.spans[row] if style.background)
        ends += cell_len(screen.rows[row]), sum(map(cell_len, shaded))
    return min(max(ends), screen.width)


def _drawn_width(screen: Screen, body: range) -> int:
    """Returns the width for which the dialog was drawn.

    The rule above the dialog keeps the old width until the agent repaints a pane that was widened.
    """
    above = screen.rows[body.start - 1] if body.start else ""
    return min(cell_len(above), screen.width) if is_border(above) else screen.width
