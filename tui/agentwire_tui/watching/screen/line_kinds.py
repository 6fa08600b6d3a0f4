"""Tells an agent's prose, its commands and their output apart on its screen."""

from collections.abc import Iterable, Sequence

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.output_blocks import prose_head, split_blocks
from agentwire_tui.agents.profile import Profile
from agentwire_tui.triggers.text_origin import PLAIN, LineKind, TextOrigin
from agentwire_tui.watching.lines.line import LiveLine


def set_origins(
    profile: Profile, shown: Sequence[OutputLine], in_view: Sequence[LiveLine], edited: Iterable[LiveLine]
) -> list[LiveLine]:
    """Gives the new lines their kinds. `in_view` are the last of `shown`.

    Returns the unfinished lines below them whose kind has changed, since they were drawn before their start.
    """
    if not (new := {line for line in edited if not line.origin.from_agent}):
        return []
    first = next(index for index, line in enumerate(in_view) if line in new)
    above, count = in_view[first - 1].origin if first else PLAIN, len(in_view) - first
    kinds = (
        line_kinds(profile, shown[-count:], above.kind)
        if above.from_agent
        else line_kinds(profile, shown, None)
    )
    changed = []
    for line, kind in zip(in_view[first:], kinds[-count:], strict=True):
        if line in new:
            line.origin = TextOrigin("screen", kind)
        elif line.being_written and line.origin.from_agent and line.origin.kind != kind:
            line.origin = TextOrigin("screen", kind)
            changed.append(line)
    return changed


def line_kinds(profile: Profile, lines: Sequence[OutputLine], above: LineKind | None) -> list[LineKind]:
    """Returns each line's kind. `above` is that of the line before them, if it is known."""
    kinds: list[LineKind] = ["output"] * len(lines)
    # Codex shows a reply's newest line before the reply's start.
    for index in range(1, len(lines)):
        if lines[index - 1].role == "echo" and prose_head(profile, lines[index]):
            kinds[index] = "prose"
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
            else:
                kinds[index] = "output"
    return kinds


def dialog_kind(dialog: Dialog) -> LineKind:
    """Returns the kind of a dialog's lines. A diff counts as output, as it does in the transcript."""
    if dialog.command:
        return "commands"
    return "output" if dialog.kind == "permission" else "prose"
