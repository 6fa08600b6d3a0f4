"""Reads an agent's transcript as lines: without its chrome and its wrapping, and with who said what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import inf
from typing import Literal

from rich.cells import cell_len

from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.agents.general.echo import find_echoes
from agentwire_tui.agents.general.work import transcript_end
from agentwire_tui.agents.input_line import submitted_rows
from agentwire_tui.agents.profile import Profile, TranscriptSpec
from agentwire_tui.agents.redrawn_lines import stale_lines
from agentwire_tui.agents.rows import ScreenRow, colours_in, indent, is_border, last_filled, style_at, unframe
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.side_panels import is_first_in_panel, is_users_panel
from agentwire_tui.agents.unmarked_messages import follows_gap, message_rows
from agentwire_tui.agents.word_wrap import continues_line, join_rows
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import has_hue

Role = Literal["output", "echo", "dialog"]

_BAR_COLUMNS = 4  # a row that reaches into these may end in a scroll bar or a time
_DIFF_ROW = re.compile(r" *\d+ [-+]| {4,}")
_GUTTER = re.compile(r"^ *│(?: +│)*")
_MOST_STATUS_ROWS = 12
_CURSOR = re.compile(r"^ *[❯›●↑↓] ?")


@dataclass(frozen=True)
class OutputLine:
    """One line of a transcript, and whose it is."""

    text: str
    role: Role
    row: int  # the index of its first row in `screen.rows`
    last_row: int
    lead: str = ""  # the indent and markers before `text`
    spaced: bool = False  # a blank row or a rule lies above it
    opens: bool = False  # it is the first line of a message or block that has no marker
    style: frozenset[str] = frozenset()  # of its first letter, if the profile's blocks ask for that


def output_lines(
    screen: Screen, screen_state: ScreenState, unchanged: Sequence[OutputLine] = ()
) -> list[OutputLine] | None:
    """Returns the transcript's lines, or None unless the screen is an agent's and fits its profile.

    Give `unchanged` from `unchanged_lines`, and only the rows from the last of them on are read.
    """
    profile = screen_state.profile_or_general
    if profile is None or screen_state.is_unfamiliar:
        return None
    screen, spec = screen_state.as_read(screen), profile.transcript
    dialog = screen_state.on_screen.rows if screen_state.on_screen else range(0)
    command = screen_state.on_screen.dialog.command if screen_state.on_screen else None
    start = unchanged[-1].row if unchanged else 0
    roles = _RoleReader(spec, screen, after_output=bool(unchanged))
    submitted = submitted_rows(profile.input_box, screen)
    lines: list[tuple[Role, list[ScreenRow]]] = []
    leads: list[tuple[str, bool]] = []
    may_continue = False
    cut_message = _tinted_rows(screen, screen_state) if spec.tinted_echo and not unchanged else range(0)
    for row in _transcript_rows(screen, screen_state, dialog, start):
        role = "dialog" if row.number in dialog else roles.role(row)
        role = "echo" if role == "output" and row.number in cut_message else role
        if row.number in submitted.prompts and role != "dialog":
            role, may_continue = "echo", False
            row = row._replace(text=profile.input_box.prompt.blank(row.text))
        drawn = row.text
        if spec.side or spec.margin:
            row = ScreenRow(row.number, spec.side.blank(row.text), row.edge - spec.margin)
        if role is None or row.number in submitted.heads or not row.text or is_border(row.text):
            may_continue = False
            continue
        if role == "dialog":  # there a gutter marks wrapped text, and not the start of a line
            row = row._replace(text=_without_gutter(row.text))
        if command and command.rows:  # it is the same line for a trigger, whichever agent asks
            may_continue &= row.number not in (command.rows.start, command.rows.stop)
            if row.number == command.rows.start:
                row = row._replace(text=_without_prompt(row.text, command.drawn))
        text = _without_marker(spec, row.text, role)
        slack = int(role != "output")  # shaded rows and dialogs are padded
        if (
            may_continue
            and text == row.text
            and role == lines[-1][0]
            and continues_line(lines[-1][1], row, slack)
        ):
            lines[-1][1].append(row)
        elif text:
            lines.append((role, [row._replace(text=text)]))
            is_resumed = unchanged and row.number == start
            leads.append(
                (
                    (row.text if role == "dialog" else drawn)[: indent(text)],
                    unchanged[-1].spaced if is_resumed else not may_continue,
                )
            )
        may_continue = bool(text)
    read = (
        OutputLine(join_rows(rows, spec.breaks_after), role, rows[0].number, rows[-1].number, *lead)
        for (role, rows), lead in zip(lines, leads, strict=True)
    )
    found = _without_copies([*unchanged[:-1], *read], screen, screen_state, spec)
    if spec.gap or profile.input_box.line:
        return _with_openings(found, screen, screen_state, profile, submitted.firsts)
    return found if spec.echo or spec.shaded_echo else _with_echoes(found, screen, screen_state)


def _without_copies(
    lines: list[OutputLine], screen: Screen, screen_state: ScreenState, spec: TranscriptSpec
) -> list[OutputLine]:
    if not spec.redrawn_rows:
        return lines
    is_redrawing = not (screen.cursor_visible or screen_state.box or screen_state.dialog)
    first = screen.top + screen.cursor[1] - spec.redrawn_rows if is_redrawing else inf
    stale = stale_lines(lines, first, spec.interrupted)
    return [line for index, line in enumerate(lines) if index not in stale]


def _with_openings(
    lines: list[OutputLine], screen: Screen, screen_state: ScreenState, profile: Profile, prompts: set[int]
) -> list[OutputLine]:
    """Marks where the messages and blocks begin, for an agent that gives them no marker."""
    gap, rows = profile.transcript.gap, screen.rows
    spoken = [line for line in lines if line.role != "dialog"]
    drafts = (*screen_state.sent, line_key(screen_state.draft))
    sent = [key for key in drafts if key] if gap and spoken else []
    messages = message_rows(rows[: spoken[-1].last_row + 1], gap, sent) if sent else []
    has_styles = any(shape.style != "any" for shape in profile.blocks)
    marked: list[OutputLine] = []
    for line in lines:
        role = "echo" if any(line.row in message for message in messages) else line.role
        follows_message = bool(marked) and marked[-1].role == "echo" != role
        opens = follows_message or line.row in prompts or follows_gap(rows, line.row, gap)
        style = style_at(screen.spans[line.row], len(line.lead)).flags if has_styles else line.style
        is_same = (role, opens, style) == (line.role, line.opens, line.style)
        marked.append(line if is_same else replace(line, role=role, opens=opens, style=style))
    return marked


def _with_echoes(lines: list[OutputLine], screen: Screen, screen_state: ScreenState) -> list[OutputLine]:
    """Marks the lines that repeat a draft, for an agent whose marker of a message is not known."""
    sent = [key for key in (*screen_state.sent, line_key(screen_state.draft)) if key]
    if not sent:
        return lines
    shades = [style_at(screen.spans[line.row], len(line.lead)).background for line in lines]
    usual = max(set(shades), key=shades.count) if len(lines) > 2 else ""
    shown = [
        (line.text, screen.rows[line.row], shade not in ("", usual))
        for line, shade in zip(lines, shades, strict=True)
    ]
    echoes = find_echoes(shown, sent)
    return [
        replace(line, role="echo") if index in echoes and line.role == "output" else line
        for index, line in enumerate(lines)
    ]


def unchanged_lines(
    before: Screen, lines: Sequence[OutputLine], screen: Screen, screen_state: ScreenState
) -> Sequence[OutputLine]:
    """Returns those of the `lines` of an earlier screen that begin above all that has changed since.

    The last of them is one of the agent's, after which nothing that came before matters.
    """
    same_layout = (before.width, before.alternate, before.top) == (screen.width, screen.alternate, screen.top)
    if (
        not same_layout
        or screen_state.box is None
        or screen_state.on_screen
        or any(line.role == "dialog" for line in lines)
    ):
        return ()
    same_rows = sum(takewhile(bool, map(str.__eq__, before.styled_rows, screen.styled_rows)))
    stop = min(same_rows, _transcript_end(screen, screen_state), *(before.wrapped ^ screen.wrapped))
    count = next(
        (
            index + 1
            for index in reversed(range(len(lines)))
            if lines[index].role == "output" and lines[index].row < stop
        ),
        0,
    )
    return lines[:count]


def opens_message(spec: TranscriptSpec, screen: Screen, line: OutputLine) -> bool:
    """Whether a line of the user's words is the first of a message."""
    if line.opens:
        return True
    if spec.side:
        return is_first_in_panel(spec.side, screen, line.row) and not spec.echo_block.search(
            screen.rows[line.row]
        )
    return bool(spec.echo.search(screen.rows[line.row]))


def newest_line(screen: Screen, screen_state: ScreenState, last: OutputLine, index: int, row: str) -> str:
    """Returns the line that the transcript would end in, if this row alone had changed to `row`.

    `last` is the line that it ends in now. The result is "" unless the row's text settles the matter: the
    agent has lengthened that line, or has begun another after a gap.
    """
    rows, box, profile = screen.rows, screen_state.box, screen_state.profile
    if not (box and profile and last.role == "output" and last.row <= index < box.top - 1):
        return ""
    is_longer = last.row == last.last_row == index and row.startswith(rows[index])
    is_next = index > last.last_row + 1 and not any(rows[last.last_row + 1 : index + 1])
    is_next &= not isinstance(box, GeneralBox)  # there only the whole screen tells a status row from a line
    if not (is_longer or is_next) or rows[index + 1] or cell_len(row) >= screen.width - _BAR_COLUMNS:
        return ""
    spec, text = profile.transcript, unframe(index, row, screen.width).text
    others = (
        spec.scrolled,
        spec.echo,
        spec.shaded_echo,
        spec.echo_block,
        spec.echo_section,
        spec.side,
        spec.chrome,
        spec.chrome_block,
        spec.end,
        spec.coloured_chrome,
    )
    if is_border(text) or any(pattern.search(text) for pattern in others):
        return ""
    return _without_marker(spec, text, "output").strip(" ")


def _tinted_rows(screen: Screen, screen_state: ScreenState) -> range:
    """Returns the first rows, if they are the end of a message whose marker has scrolled away.

    A reply may have words in that colour too, so every row down to the next marker must have no other.
    """
    box, profile = screen_state.box, screen_state.profile
    if not (box and profile and screen.alternate):
        return range(0)
    spec, end = profile.transcript, _transcript_end(screen, screen_state)
    marked = (at for at in range(end) if spec.bullet.search(row := screen.rows[at]) or spec.echo.search(row))
    rows = range(next(marked, end))
    tint = style_at(screen.spans[box.row], indent(screen.rows[box.row])).foreground
    is_tinted = tint and all(colours_in(screen.spans[at]) <= {(tint, False)} for at in rows)
    return rows if is_tinted else range(0)


def _transcript_rows(screen: Screen, screen_state: ScreenState, dialog: range, start: int) -> list[ScreenRow]:
    stop = dialog.stop if dialog else _transcript_end(screen, screen_state)
    # On the alternate screen tmux wraps nothing, though a row may keep the mark of an earlier wrap.
    lines = enumerate(screen.rows[start:stop], start) if screen.alternate else screen.lines(start, stop)
    rows: list[ScreenRow] = []
    for index, text in lines:
        if text or not rows or rows[-1].text:  # many blank rows say no more than one
            rows.append(unframe(index, text, _wrap_column(screen, index, text)))
    return rows


def _wrap_column(screen: Screen, index: int, text: str) -> int:
    """Returns the column at which the agent wrapped this row.

    A row that tmux wrapped was drawn for a wider pane, whose width is lost.
    """
    return 2 * len(text) if index in screen.wrapped and not screen.alternate else screen.width


def _transcript_end(screen: Screen, screen_state: ScreenState) -> int:
    """Returns the row at which the transcript ends.

    The row over the input box is kept for hints, and a list of completions grows upwards from there.
    """
    box, profile = screen_state.box, screen_state.profile_or_general
    if box is None or profile is None:
        return last_filled(screen.rows) + 1
    if profile.input_box.line:
        return box.top
    stop = max(box.top - 1, 0)
    near = range(box.top, max(stop - _MOST_STATUS_ROWS, screen.top - 1), -1) if profile.transcript.end else ()
    if (end := next((at for at in near if profile.transcript.end.search(screen.rows[at])), None)) is not None:
        return end
    if screen.alternate and profile.input_box.completing.search(screen_state.draft):
        while stop and screen.rows[stop] and screen.rows[stop - 1]:
            stop -= 1
    elif isinstance(box, GeneralBox):
        return transcript_end(screen, box, screen_state.state == "working")
    is_queued = not screen.alternate and style_at(screen.spans[stop], indent(screen.rows[stop])).background
    return stop + 1 if is_queued else stop


def _without_gutter(text: str) -> str:
    return _GUTTER.sub(lambda gutter: " " * len(gutter[0]), text).rstrip(" ")


def _without_prompt(text: str, command: str) -> str:
    """Returns the command's first row, with spaces in place of what the agent draws before it."""
    first = command.partition("\n")[0]
    return first.rjust(len(text)) if first and text.endswith(first) else text


def _without_marker(spec: TranscriptSpec, text: str, role: Role) -> str:
    text = _without_gutter(text)
    if role == "dialog":
        return _CURSOR.sub(lambda cursor: " " * len(cursor[0]), text).rstrip(" ")
    if role == "echo":
        text = spec.shaded_echo.blank(spec.echo.blank(text))
    return spec.bullet.blank(spec.logo.blank(text))


class _RoleReader:
    """Says whose each row is, given the rows in order. None is chrome."""

    def __init__(self, spec: TranscriptSpec, screen: Screen, after_output: bool) -> None:
        self._spec, self._screen = spec, screen
        self._within: Literal["start", "message", "block", "section", "chrome", "output"] = (
            "output" if after_output else "start"
        )
        self._shade = ""
        self._depth = 0

    def role(self, row: ScreenRow) -> Role | None:
        spec = self._spec
        if self._screen.alternate and spec.scrolled.search(row.text):
            return None
        if spec.side:
            self._follow_panels(row)
        elif spec.echo.search(row.text) or (spec.shaded_echo.search(row.text) and self._background(row)):
            if spec.pins_prompt and self._screen.alternate and row.number == self._screen.top:
                return None
            self._within, self._shade, self._depth = "message", self._background(row), indent(row.text)
        elif not self._continues_part(row):
            self._begin_part(row)
        if self._within == "chrome" or (row.text and spec.chrome.search(row.text)):
            return None
        return "output" if self._within in ("start", "output") else "echo"

    def _follow_panels(self, row: ScreenRow) -> None:
        """A bar is beside each row of the user's words, so none depends on a marker further up."""
        spec = self._spec
        if spec.side.search(row.text):
            is_users = self._within == "block" or spec.echo_block.search(row.text)
            self._within = "block" if is_users or is_users_panel(self._screen, row.number) else "output"
        elif self._within != "chrome" or not self._continues_part(row):
            self._begin_part(row)

    def _continues_part(self, row: ScreenRow) -> bool:
        deeper = indent(row.text) > self._depth
        match self._within:
            case "start" if row.text and (self._spec.echo or self._spec.shaded_echo):
                # The end of a message whose start has scrolled away.
                self._shade = style_at(self._screen.spans[row.number], 0).background
                if self._shade and not (_DIFF_ROW.match(row.text) or self._spec.logo.search(row.text)):
                    self._within = "message"
                return self._within == "message"
            case "start":
                return not row.text
            case "message" if self._shade:
                return not row.text or self._background(row) == self._shade
            case "message" | "block":
                return deeper
            case "section":
                return not row.text or (deeper and not self._spec.bullet.search(row.text))
            case "chrome":
                return bool(row.text) and (deeper or not self._spec.bullet.search(row.text))
        return False

    def _begin_part(self, row: ScreenRow) -> None:
        spec = self._spec
        self._within, self._depth = "output", indent(row.text)
        if not row.text:
            return
        if spec.chrome_block.search(row.text) or self._is_coloured_chrome(row):
            self._within = "chrome"
        elif spec.echo_block.search(row.text):
            self._within = "block"
        elif spec.echo_section.search(row.text):
            self._within = "section"

    def _is_coloured_chrome(self, row: ScreenRow) -> bool:
        found = self._spec.coloured_chrome.search(row.text)
        return bool(found and has_hue(style_at(self._screen.spans[row.number], found.end() - 1).foreground))

    def _background(self, row: ScreenRow) -> str:
        return style_at(self._screen.spans[row.number], indent(row.text)).background
