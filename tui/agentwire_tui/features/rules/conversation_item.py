"""One message, thought or tool call of an agent: the buffer on which rules run."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import cast

from agentwire_tui.agents.output_blocks import BlockHead
from agentwire_tui.protocol.rules import Source

LONGEST_TEXT = 100_000  # characters, from the end


@dataclass(slots=True)
class ItemLine:
    separator: str
    text: str
    is_new: bool  # printed in this turn, while we watched


@dataclass(eq=False)
class ConversationItem:
    head: BlockHead
    lines: dict[Hashable, ItemLine] = field(default_factory=dict)  # by the identity of the line on the screen
    is_open: bool = False  # its last line may still grow
    matched_rules: set[str] = field(default_factory=set)  # the rules that have matched it

    @classmethod
    def whole(cls, head: BlockHead, text: str) -> "ConversationItem":
        return cls(head, {None: ItemLine("", text, is_new=True)})

    @property
    def source(self) -> Source:
        return cast(Source, self.head.shape.kind)

    @property
    def is_new(self) -> bool:
        return any(line.is_new for line in self.lines.values())

    def text(self, old_too: bool = False) -> str:
        parts = (line.separator + line.text for line in self.lines.values() if line.is_new or old_too)
        return "".join(parts).lstrip("\n")[-LONGEST_TEXT:]
