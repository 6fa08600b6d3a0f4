"""Completes a permission dialog with the tool call that waits in the agent's session file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.agents.dialog import CUT_NOTE, GAP, Dialog, DialogCommand
from agentwire_tui.agents.dialog_reading.command import make_visible
from agentwire_tui.text.screen import squeeze

_MOST_OTHER_ROWS = 6  # in a dialog whose top is out of view: the command's description, and warnings
_FEWEST_LETTERS = 24
_LONGEST_CALL = 200_000
_GUTTER = re.compile(r"^\s*│")
_CHANGED_ROW = re.compile(r"^ *\d+ [+-](.*)", re.MULTILINE)
_NUMBERED_ROW = re.compile(r"^ *\d+ (.*)", re.MULTILINE)


class PendingCall(NamedTuple):
    """A tool call that has no result yet: a command, or a change of a file."""

    command: str | None = None  # None if it is none, or if it is not exactly known
    path: str = ""
    diff: str = ""


def is_incomplete(dialog: Dialog) -> bool:
    """Whether the pane shows less than all of what the dialog would allow."""
    if dialog.command:
        return dialog.command.exact is None
    return dialog.kind == "permission" and not dialog.diff and CUT_NOTE.search(dialog.detail) is not None


def with_pending_call(dialog: Dialog, calls: Sequence[PendingCall]) -> Dialog:
    """Returns the dialog with its exact command or its whole diff, if just one of the calls fits it.

    A call whose command is unknown fits any command, so it leaves the dialog as it is.
    """
    if (shown := dialog.command) and shown.may_hide_text:
        return _confirmed(dialog, shown, calls)
    if not is_incomplete(dialog):
        return dialog
    if any(len(call.command or call.diff) > _LONGEST_CALL for call in calls):
        return dialog
    if shown := dialog.command:
        fitting = {
            call.command
            for call in calls
            if not call.diff and (call.command is None or _shows_command(shown, call.command))
        }
        exact = fitting.pop() if len(fitting) == 1 else None
        if exact is None or _has_invisible(exact):
            return dialog
        return replace(dialog, command=replace(shown, exact=exact.rstrip("\n"), from_file=True))
    changes = {call for call in calls if call.diff and _shows_change(dialog, call)}
    return replace(dialog, diff="{0.path}\n{0.diff}".format(*changes)) if len(changes) == 1 else dialog


def _confirmed(dialog: Dialog, shown: DialogCommand, calls: Sequence[PendingCall]) -> Dialog:
    """Returns the dialog with the command that the calls vouch for, or with none.

    A command with invisible characters may be drawn like any other that waits beside it.
    """
    unknown = replace(dialog, command=replace(shown, exact=None, may_hide_text=False))
    if any(_has_invisible(call.command or "") for call in calls):
        return unknown
    completed = with_pending_call(unknown, calls)
    if completed.command and completed.command.exact == shown.exact:
        return replace(dialog, command=replace(shown, may_hide_text=False))
    return completed


def _has_invisible(command: str) -> bool:
    return make_visible(spaced := command.replace("\t", " ")) != spaced


def _shows_command(shown: DialogCommand, command: str) -> bool:
    whole = squeeze(command)
    if shown.rows:
        parts = squeeze(CUT_NOTE.sub(GAP, shown.drawn)).split(GAP)
        return _has_in_order(whole, parts)
    drawn = [row for row in CUT_NOTE.sub("", shown.drawn).split("\n") if row.strip()]
    rows = [squeeze(_GUTTER.sub("", row)) for row in drawn]
    in_gutter = [index for index, row in enumerate(drawn) if _GUTTER.search(row)]  # surely the command's
    return any(
        len(run := "".join(rows[start:stop])) >= min(_FEWEST_LETTERS, len(whole)) and run in whole
        for start in range(min(_MOST_OTHER_ROWS, len(rows)))
        for stop in range(max(start + 1, start + len(rows) - _MOST_OTHER_ROWS), len(rows) + 1)
        if 2 * (stop - start) > len(rows) and all(start <= index < stop for index in in_gutter)
    )


def _has_in_order(whole: str, parts: Sequence[str]) -> bool:
    """Whether `whole` is these parts with anything between them."""
    if len(parts) == 1:
        return whole == parts[0]
    position = 0
    for part in parts[:-1]:
        if (position := whole.find(part, position)) < 0:
            return False
        position += len(part)
    return any(parts) and whole.startswith(parts[0]) and whole[position:].endswith(parts[-1])


def _shows_change(dialog: Dialog, call: PendingCall) -> bool:
    """Whether the dialog names the call's file, and has lines of its diff. A new file's have no signs."""
    rows = _CHANGED_ROW.findall(dialog.detail) or _NUMBERED_ROW.findall(dialog.detail)
    lines, diff = [squeeze(row).rstrip(GAP) for row in rows], squeeze(call.diff)
    words = f"{dialog.header}\n{dialog.question}\n{_NUMBERED_ROW.sub('', dialog.detail)}"
    return _names_file(words, call.path) and any(lines) and all(line in diff for line in lines)


def _names_file(words: str, path: str) -> bool:
    """Whether the words have the file's name, and only with this path's folders. Either may be relative."""
    name = re.escape(PurePath(path).name)
    drawn = re.findall(rf"(?<![\w.-])((?:[\w.-]+/)*{name})(?![\w-]|\.\w)", words)
    return bool(drawn) and all(
        path.endswith(each.lstrip("./")) or each.endswith(f"/{path}") for each in drawn
    )
