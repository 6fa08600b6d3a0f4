"""Tells an agent's prose, thinking and tool calls apart, by the shapes in its profile."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.agents.dialog import CUT_NOTE, Dialog
from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.pattern import RegexMatch, SafePattern, group
from agentwire_tui.agents.profile import BlockSpec, Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen

# For a profile with no shapes, all output is prose.
_ANY_PROSE = BlockSpec("text", line=SafePattern(r"^ *(?P<text>.*)"))
_STATUS_ROWS = 6


class BlockHead(NamedTuple):
    """What a block's first line says of it."""

    shape: BlockSpec
    tool: str = ""
    path: str = ""


class BlockPiece(NamedTuple):
    """What the model wrote on one line."""

    line: int  # an index into the lines that were read
    separator: str  # what comes between the piece before and this one
    text: str


class OutputBlock(NamedTuple):
    """One message, thought or tool call in a transcript."""

    head: BlockHead | None  # None if its start is out of view
    lines: range


def split_blocks(profile: Profile, lines: Sequence[OutputLine]) -> list[OutputBlock]:
    """Splits the lines into blocks. The user's words, notices and dialogs are in no block."""
    blocks: list[OutputBlock] = []
    head: BlockHead | None = None
    start: int | None = 0
    drawn = [line.lead + line.text for line in lines] + [""]
    find_head = _head_finder(profile.blocks)
    is_indented = bool(profile.blocks) and not profile.transcript.flush
    unmarked = next((shape for shape in profile.blocks if shape.kind == "text" and not shape.start), None)
    for index, line in enumerate(lines):
        opened = None
        if line.role == "output" and profile.blocks:
            in_thought = start is not None and head is not None and _is_styled_thought(head.shape)
            if not (in_thought and head and head.shape.style in line.style):
                opened = find_head(
                    f"{drawn[index]}\n{drawn[index + 1]}", line.opens or in_thought, line.style
                )
            if not opened and unmarked and unmarked.line.search(drawn[index]):
                is_prose = head.shape is unmarked if head else bool(unmarked.line.search(drawn[index - 1]))
                if start is None or (index and line.spaced and not is_prose):
                    opened = BlockHead(unmarked)
        elif line.role == "output" and start is None:
            opened = BlockHead(_ANY_PROSE)
        is_foreign = line.role != "output" or (is_indented and not drawn[index].startswith(" "))
        if opened or is_foreign:
            if start is not None and start < index:
                blocks.append(OutputBlock(head, range(start, index)))
            head, start = opened, index if opened else None
    if start is not None and start < len(lines):
        blocks.append(OutputBlock(head, range(start, len(lines))))
    return blocks


def prose_head(profile: Profile, first: OutputLine) -> BlockHead | None:
    """Returns the head for a block whose start was never drawn: prose, unless it is indented like a tool's
    output.
    """
    shape = next((shape for shape in profile.blocks or [_ANY_PROSE] if shape.kind == "text"), None)
    found = shape and shape.line.search(first.lead + first.text)
    return BlockHead(shape) if shape and found and group(found, "text") == first.text else None


def read_pieces(shape: BlockSpec, lines: Sequence[OutputLine], block: OutputBlock) -> list[BlockPiece]:
    pieces: list[BlockPiece] = []
    for index in block.lines:
        drawn = lines[index].lead + lines[index].text
        if block.head and shape.start and index == block.lines.start:
            below = lines[index + 1].lead + lines[index + 1].text if index + 1 < len(lines) else ""
            pieces.append(
                BlockPiece(index, "", _group_or_empty(shape.start.search(f"{drawn}\n{below}"), "text"))
            )
        elif shape.end.search(drawn):
            break
        elif piece := _read_piece(shape, index, drawn, lines[index].spaced):
            is_rest_of_another = not piece.separator and pieces and pieces[-1].line != index - 1
            if shape.kind != "tool" or not is_rest_of_another:  # such as a removed line
                pieces.append(piece)
    return pieces


def read_call(profile: Profile, dialog: Dialog) -> tuple[BlockHead, str] | None:
    """Returns the tool call for which a dialog asks permission, and its command or new text."""
    if dialog.kind != "permission":
        return None
    detail = dialog.command.searchable if dialog.command else dialog.detail
    shown = CUT_NOTE.sub("", f"{dialog.header or ''}\n{detail}")
    for shape in profile.blocks:
        if found := shape.dialog.search(shown):
            pieces = filter(None, (_read_piece(shape, 0, line) for line in shown[found.end() :].splitlines()))
            text = group(found, "text") + "".join(piece.separator + piece.text for piece in pieces)
            return _block_head(shape, found), text.strip("\n")
    return BlockHead(BlockSpec("tool"), (dialog.header or "").lower()), CUT_NOTE.sub("", detail)


def status_thought(screen: Screen, screen_state: ScreenState) -> str:
    """Returns the thought that an agent shows beside its spinner."""
    if not (screen_state.profile and screen_state.box and screen_state.state == "working"):
        return ""
    rows = screen.rows[max(screen_state.box.top - _STATUS_ROWS, 0) : screen_state.box.top]
    return _group_or_empty(
        next(filter(None, map(screen_state.profile.working.thought.search, rows)), None), "text"
    )


@lru_cache(maxsize=32)
def _head_finder(shapes: tuple[BlockSpec, ...]) -> Callable[[str, bool, frozenset[str]], BlockHead | None]:
    """Returns a function that finds a line's head.

    It caches, as most lines of a capture were in the one before.
    """

    @lru_cache(maxsize=2048)
    def find_head(two_lines: str, is_first: bool, style: frozenset[str]) -> BlockHead | None:
        possible = (
            shape for shape in shapes if (is_first or not shape.first) and shape.style in ("any", *style)
        )
        found = ((shape, shape.start.search(two_lines)) for shape in possible)
        return next(
            (_block_head(shape, match) for shape, match in found if match and match.start() == 0), None
        )

    return find_head


def _is_styled_thought(shape: BlockSpec) -> bool:
    return shape.kind == "thinking" and shape.style != "any"


def _read_piece(shape: BlockSpec, index: int, drawn: str, spaced: bool = False) -> BlockPiece | None:
    if not (found := shape.line.search(drawn)):
        return None
    if rest := group(found, "rest"):
        return BlockPiece(index, "", rest)
    return BlockPiece(index, "\n\n" if spaced and shape.kind != "tool" else "\n", group(found, "text"))


def _block_head(shape: BlockSpec, found: RegexMatch) -> BlockHead:
    return BlockHead(shape, (shape.tool or group(found, "tool")).lower(), group(found, "path").strip())


def _group_or_empty(found: RegexMatch | None, name: str) -> str:
    return group(found, name) if found else ""
