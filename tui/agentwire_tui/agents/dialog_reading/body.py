"""Reads the part of a dialog above its options: tabs, question, and the command, diff or plan."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from agentwire_tui.agents.dialog import CUT_NOTE, GAP, Dialog, DialogCommand, DialogTab, cut_note, join_lines
from agentwire_tui.agents.dialog_reading.colours import standing_out
from agentwire_tui.agents.dialog_reading.command import DrawnCommand, find_command, make_visible
from agentwire_tui.agents.dialog_reading.menu import WRAP_MARGIN, WRAP_SLACK, MenuOnScreen
from agentwire_tui.agents.pattern import RegexMatch, group
from agentwire_tui.agents.profile import DialogSpec, MenuSpec, Profile
from agentwire_tui.agents.rows import ScreenRow, colours_in, indent, is_border, style_at
from agentwire_tui.agents.word_wrap import continues_line, join_rows
from agentwire_tui.text.screen import Screen, squeeze

_PADDING_ROWS = 2  # between the text of a dialog and its buttons
_TAB_BAR = "¶"  # stands for the tab bar in the text that a shape's `body` is matched against
_COMMAND = "\0"  # stands for the command there, so that none of it is read as the dialog's own words


def read_body(
    profile: Profile,
    shape: DialogSpec,
    screen: Screen,
    rows: Sequence[ScreenRow],
    menu: MenuOnScreen,
    is_cut: bool,
) -> Dialog | None:
    """Returns the dialog, as yet without options. `is_cut` says that its top row is out of view."""
    dialog = _read_text(profile, shape, screen, rows, menu, is_cut)
    if dialog is None or dialog.kind != "permission":
        return dialog
    if not profile.commands.sign.search(f"{dialog.header or ''}\n{dialog.question}\n{dialog.detail}"):
        return dialog
    body = range(rows[0].number, rows[-1].number + 1) if rows and not is_cut else range(0)
    if found := find_command(profile, screen, body):
        margin = min(indent(row.text) for row in rows if row.text and not is_border(row.text))
        others = [row for row in rows if row.number not in found.rows[1:]]
        others = [
            row._replace(text=" " * margin + _COMMAND) if row.number in found.rows else row for row in others
        ]
        rest = _read_text(profile, shape, screen, others, menu, is_cut)
        if rest and _COMMAND in rest.detail:
            is_scrolled = any(map(profile.menus.cut.search, menu.marks)) or CUT_NOTE.search(rest.detail)
            found = found._replace(exact=None) if is_scrolled else found
            return _with_command(rest, found, dialog.detail, profile.commands.hides_text)
    # Any row may be a part of the command, so none is joined or left out.
    unjoined = _read_text(profile, shape, screen, rows, menu, is_cut, as_drawn=True) or dialog
    drawn = make_visible(unjoined.detail)
    return replace(
        dialog,
        detail=drawn,
        command=DialogCommand(
            None, drawn, searchable=dialog.detail, may_hide_text=profile.commands.hides_text
        ),
    )


def with_cut_end(dialog: Dialog, rows: Sequence[ScreenRow]) -> Dialog:
    """Returns a dialog that has no room for more rows, with a note that its end may be missing.

    Blank rows show that a diff has ended, but a command can go on after them.
    """
    has_room = not any(row.text for row in rows[-_PADDING_ROWS - 1 :])
    if dialog.kind != "permission" or (has_room and not dialog.command):
        return dialog
    command = dialog.command and replace(
        dialog.command, exact=None, drawn=f"{dialog.command.drawn}\n{cut_note()}"
    )
    return replace(dialog, detail=f"{dialog.detail}\n{cut_note()}", command=command)


def _with_command(dialog: Dialog, found: DrawnCommand, searchable: str, may_hide_text: bool) -> Dialog:
    """Returns the dialog with the command in place of its placeholder."""
    before, after = (_without_indents(part) for part in dialog.detail.split(_COMMAND, 1))
    if _is_repeat(before, found.text):
        before = ""
    detail = "\n\n".join(filter(str.strip, (before, found.prompt + found.text, after)))
    description = "\n\n".join(filter(str.strip, (before, after)))
    command = DialogCommand(
        found.exact, found.text, description, searchable, found.rows, may_hide_text=may_hide_text
    )
    return replace(dialog, detail=detail, command=command)


def _without_indents(text: str) -> str:
    return "\n".join(line.strip() for line in text.split("\n")).strip("\n")


def _read_text(
    profile: Profile,
    shape: DialogSpec,
    screen: Screen,
    rows: Sequence[ScreenRow],
    menu: MenuOnScreen,
    is_cut: bool,
    as_drawn: bool = False,
) -> Dialog | None:
    # A form's tabs may be on any row, so a row of a diff or a command could pass for them.
    may_have_tabs = shape.kind == "question" or not profile.menus.form
    rows, tabs = _split_tabs(profile.menus, rows, screen) if may_have_tabs else (rows, [])
    text = body_text(profile, rows, screen, as_drawn)
    match = shape.body.search(text.lstrip())
    # A question's header shows that only the rule above it is missing. A command could pose as one.
    is_cut = is_cut and not tabs and not (shape.kind == "question" and match and group(match, "header"))
    if is_cut or (tabs and not match):
        match = shape.body.search(f"{GAP if is_cut else _TAB_BAR}{text}")
    if match is None:
        return None
    question = join_lines(group(match, "question").removeprefix(_TAB_BAR))
    parts = _detail_parts(match)
    if is_cut:
        cut = next(filter(None, map(profile.menus.cut.search, menu.marks)), None)
        parts[:1] = ["\n".join((cut_note(group(cut, "count") if cut else ""), *parts[:1]))]
    questions = tabs if profile.menus.form else tabs[:-1]
    current = next((tab.label for tab in questions if tab.current), None)
    header = join_lines(group(match, "header")) or current
    several = tuple(tabs) if len(questions) > 1 else ()
    return Dialog("", shape.kind, header, question, "\n\n".join(parts), False, (), tabs=several)


def _detail_parts(match: RegexMatch) -> list[str]:
    captures = match.capturesdict().get("detail", [])
    texts = (textwrap.dedent(text.removeprefix(GAP).removeprefix(_TAB_BAR)).strip("\n") for text in captures)
    parts = [text.rstrip() for text in texts if text.strip()]
    if parts:
        # A title may repeat the start of the command under it.
        title, _, rest = parts[0].partition("\n\n")
        if _is_repeat(title, rest) and "\n" not in title:
            parts[0] = textwrap.dedent(rest)
    return parts


def _is_repeat(title: str, text: str) -> bool:
    title, text = squeeze(title), squeeze(text)
    return title == text or (title.endswith(GAP) and text.startswith(title[:-1]))


def _split_tabs(
    spec: MenuSpec, rows: Sequence[ScreenRow], screen: Screen
) -> tuple[list[ScreenRow], list[DialogTab]]:
    """Returns the rows after the tab bar, and its tabs, of which the last is the review."""
    places = reversed(range(len(rows))) if spec.form else range(len(rows[:4]))
    first = next((position for position in places if spec.tab_row.search(rows[position].text)), None)
    if first is None:
        return list(rows), []
    stop = next((position for position in range(first, len(rows)) if not rows[position].text), first + 1)
    found = [
        (row.number, match)
        for row in rows[first:stop]
        for match in spec.tab.find_all(row.text)
        if group(match, "label")
    ]
    tabs = [
        DialogTab(group(match, "label"), bool(group(match, "answered")), is_current)
        for (_, match), is_current in zip(found, _are_current(found, screen), strict=True)
    ]
    if spec.form and not any(tab.current for tab in tabs):
        return list(rows), []
    return [*(rows[:first] if spec.form else ()), *rows[stop:]], tabs


def _are_current(tabs: Sequence[tuple[int, RegexMatch]], screen: Screen) -> list[bool]:
    """Says of each tab, given with its row, whether it is marked as the one that shows."""
    if any(marked := [bool(group(match, "current")) for _, match in tabs]):
        return marked
    places = [(row, match.start("label")) for row, match in tabs]
    styles = [style_at(screen.spans[row], column) for row, column in places]
    if all(style.background for style in styles):
        current = standing_out(screen, places)
        return [index == current for index in range(len(tabs))]
    return [bool(style.background or style.flags & {"reverse", "underline"}) for style in styles]


def body_text(profile: Profile, rows: Sequence[ScreenRow], screen: Screen, as_drawn: bool = False) -> str:
    """Returns the rows without rules, with a note where the agent left lines out, and unwrapped unless
    `as_drawn`.
    """
    spec = profile.menus
    lines: list[list[ScreenRow]] = []
    may_continue = False
    for row in rows:
        row = row._replace(text="" if is_border(row.text) else spec.gutter.blank(row.text))
        if cut := spec.cut.search(row.text):
            kept = row.text[: cut.start()].rstrip()
            note = " " * indent(row.text) + cut_note(group(cut, "count"))
            lines += [[row._replace(text=text)] for text in (kept, note) if text]
        elif (
            may_continue
            and continues_line(lines[-1], row, WRAP_SLACK)
            and _same_colour(lines[-1][-1], row, screen)
        ):
            lines[-1].append(row)
        elif row.text or (lines and lines[-1][0].text):
            lines.append([row])
        may_continue = bool(row.text) and not (cut or as_drawn)
    breaks_after = profile.transcript.breaks_after
    text = "\n".join(
        " " * indent(line[0].text) + join_rows(line, breaks_after, WRAP_MARGIN) for line in lines
    )
    return textwrap.dedent(text).strip("\n")


def _same_colour(above: ScreenRow, below: ScreenRow, screen: Screen) -> bool:
    """Whether two rows may be one line, by their colours.

    A command and its description differ only in colour. Highlighted code has many, or a box.
    """
    if above.edge < screen.width:
        return True
    first, second = colours_in(screen.spans[above.number]), colours_in(screen.spans[below.number])
    return first == second or len(first) > 1 or len(second) > 1
