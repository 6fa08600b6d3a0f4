"""Fires a block once although it is both on an agent's screen and in its session file.

`twins.py` does the same for a match within one line.
"""

from collections.abc import Container

from agentwire_tui.triggers.block_search import Block
from agentwire_tui.triggers.text_origin import HitSource
from agentwire_tui.watching.lines.twins import ComparedText

_MOST_FIRED = 200
_FEWEST_LETTERS = 4


class BlockTwins:
    """The blocks of an agent's current turn that have come from only one source so far."""

    def __init__(self) -> None:
        self._fired: dict[HitSource, list[Block]] = {"screen": [], "session": []}

    def is_repeat(self, block: Block) -> bool:
        """Whether the block has fired from the other source. If not, it counts as fired from now on."""
        origin, name = block.match.origin, block.match.trigger.name
        if not origin.from_agent:
            return False
        others = self._fired["screen" if origin.source == "session" else "session"]
        candidates = [other for other in others if other.match.trigger.name == name]
        for is_twin in (_is_equal, Block.has_text_of, _has_like_lines):
            if twin := next((other for other in candidates if is_twin(block, other)), None):
                others.remove(twin)
                return True
        self._fired[origin.source].append(block)
        del self._fired[origin.source][:-_MOST_FIRED]
        return False

    def drop(self, numbers: Container[int]) -> None:
        """Lets the blocks that begin on these lines stand for no other."""
        for fired in self._fired.values():
            fired[:] = [block for block in fired if block.line_number not in numbers]

    def copy(self) -> "BlockTwins":
        other = BlockTwins()
        other._fired = {source: list(fired) for source, fired in self._fired.items()}
        return other


def _is_equal(one: Block, other: Block) -> bool:
    return one.key == other.key


def _has_like_lines(one: Block, other: Block) -> bool:
    """Whether each line of one is like a line of the other, as an agent may cut, number or render them."""
    written = one if one.match.origin.source == "session" else other
    is_verbatim = written.match.origin.kind == "output"
    these, those = _lines(one), _lines(other)
    return any(
        bool(part) and all(any(line.is_like(each, is_verbatim) for each in whole) for line in part)
        for part, whole in ((these, those), (those, these))
    )


def _lines(block: Block) -> list[ComparedText]:
    lines = (ComparedText(text, block.match.origin.kind) for text in block.match.text.split("\n"))
    return [line for line in lines if len(line.key) >= _FEWEST_LETTERS]
