"""Says where a line has come from and what kind of text it is, which decides the triggers that see it."""

from typing import Literal, NamedTuple, get_args

HitSource = Literal["screen", "session"]
LineKind = Literal["prose", "commands", "output"]
LINE_KINDS: tuple[LineKind, ...] = get_args(LineKind)


class TextOrigin(NamedTuple):
    """Where a line was read, and its kind."""

    source: HitSource
    kind: LineKind
    from_agent: bool = True


PLAIN = TextOrigin("screen", "output", from_agent=False)
TOOL_OUTPUT = TextOrigin("screen", "output")
