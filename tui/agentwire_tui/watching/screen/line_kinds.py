"""Tells an agent's prose, its commands and their output apart on its screen."""

from collections.abc import Sequence

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.output_blocks import prose_head, split_blocks
from agentwire_tui.agents.profile import Profile
from agentwire_tui.triggers.text_origin import LineKind


def line_kinds(profile: Profile, lines: Sequence[OutputLine], above: LineKind | None) -> list[LineKind]:
    """Returns each line's kind. `above` is that of the line before them, if it is known."""
    kinds: list[LineKind] = ["output"] * len(lines)
    for head, indexes in split_blocks(profile, lines):
        if head is None:
            is_prose = above == "prose" if above else prose_head(profile, lines[indexes.start]) is not None
        else:
            is_prose = head.shape.kind in ("text", "thinking")
        is_call = head is not None and head.shape.kind == "tool"
        for index in indexes:
            if head and head.shape.end.search(lines[index].lead + lines[index].text):
                break
            # Only a shape with an end says where a command stops and its output begins.
            if is_prose or (is_call and head and (index == indexes.start or head.shape.end)):
                kinds[index] = "prose" if is_prose else "commands"
    return kinds


def dialog_kind(dialog: Dialog) -> LineKind:
    """Returns the kind of a dialog's lines. A diff counts as output, as it does in the transcript."""
    if dialog.command:
        return "commands"
    return "output" if dialog.kind == "permission" else "prose"
