"""Replaces secrets in text with [REDACTED]. Lines are never added or removed."""

from agentwire_tui.text.redact import lines
from agentwire_tui.text.redact.blocks import Block
from agentwire_tui.text.redact.lines import REDACTED, redact
from agentwire_tui.text.redact.unfinished import secret_start

__all__ = ["REDACTED", "redact", "redact_lines", "secret_start"]


def redact_lines(block: str, in_key: bool) -> tuple[str, bool]:
    block, carry = lines.redact_lines(block, lines.Carry(Block.PRIVATE_KEY if in_key else None))
    return block, carry.block is Block.PRIVATE_KEY
