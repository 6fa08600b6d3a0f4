"""How stream rules behave in one project."""

from dataclasses import dataclass
from typing import Literal

ContextMode = Literal["discard", "keep"]
InterruptMode = Literal["always", "prose-only", "tool-only", "never"]
RepeatMode = Literal["once", "after-gap"]


@dataclass(frozen=True)
class RuleSettings:
    enabled: bool = False
    context_mode: ContextMode = "discard"
    interrupt_mode: InterruptMode = "always"
    repeat_mode: RepeatMode = "once"
    repeat_gap: int = 10
    max_retries: int = 3
