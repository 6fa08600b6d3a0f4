"""Replaces secrets in text with [REDACTED]. Lines are never added or removed."""

from agentwire_tui.text.redact.lines import (
    NOTHING,
    REDACTED,
    Carry,
    redact,
    redact_line,
    redact_lines,
    redact_rows,
    secret_spans,
)
from agentwire_tui.text.redact.unfinished import secret_start
from agentwire_tui.text.redact.wrapped import splits_secret

__all__ = [
    "NOTHING",
    "REDACTED",
    "Carry",
    "redact",
    "redact_line",
    "redact_lines",
    "redact_rows",
    "secret_spans",
    "secret_start",
    "splits_secret",
]
