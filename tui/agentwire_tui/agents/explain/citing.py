"""Quotes patterns and rows for an explanation. Secrets in the rows are masked."""

import re
from itertools import chain

from agentwire_tui.agents.explain.tracing import Attempt, TracedPattern
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.profile_values import BUNDLED_FOLDER
from agentwire_tui.text.redact import REDACTED, redact_rows, secret_spans
from agentwire_tui.text.screen import Screen

_LONGEST_QUOTE = 70
_SHORTEST_PART = 4  # of a secret; a shorter one is also in other text
_LONG_RUN = re.compile(r"(\W)\1{8,}")


class Citer:
    """Words references to one screen."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        text = "\n".join(screen.rows)
        self._masked = redact_rows(text, may_be_cut=True).split("\n")
        spans = zip(screen.rows, secret_spans(text, may_be_cut=True), strict=True)
        parts = {
            row[start:end] for row, found in spans for start, end in found if end - start >= _SHORTEST_PART
        }
        self._secrets = sorted(parts, key=len, reverse=True)

    def quoted(self, text: str) -> str:
        """Quotes a text that was made from the rows. A part of a secret may be known only by its row."""
        text = redact_rows(text, may_be_cut=True)
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return quoted(text)

    def row(self, index: int) -> str:
        """Returns the row's number, from 1 at the top of the pane, and its text."""
        number = index - self.screen.top + 1
        place = f"row {number}" if number > 0 else "a row that has scrolled away"
        return f"{place}, {_quoted(self._masked[index])}"

    def rows(self, indexes: range) -> str:
        first, last = (max(index - self.screen.top + 1, 1) for index in (indexes.start, indexes.stop - 1))
        return f"rows {first} to {last}" if last > first else f"row {first}"

    def text(self, text: str, offset: int = 0) -> str:
        """Cites a text as its row, if it is one. Of several lines, that is the one at `offset`."""
        rest = text[text.rfind("\n", 0, offset) + 1 :].lstrip("\n")
        if not (line := rest.partition("\n")[0]).strip():
            return self.quoted(rest) if rest.strip() else "an empty row"
        rows = list(enumerate(self.screen.rows))[::-1]
        # A dialog's patterns get its rows without their frame.
        same = (index for index, row in rows if row == line)
        framed = (index for index, row in rows if line.strip() in row)
        index = next(chain(same, framed), None)
        return self.quoted(rest) if index is None else self.row(index)

    def matched(self, attempt: Attempt) -> str:
        assert attempt.match
        if attempt.key.endswith(".title"):
            return finding(attempt.pattern, f"matches the title, {quoted(attempt.text)}")
        match = attempt.match
        offset = match.start("question") if match.groupdict().get("question") else match.start()
        return finding(attempt.pattern, f"matches {self.text(attempt.text, offset)}")

    def failed(self, attempt: Attempt) -> str:
        text = attempt.text
        where = self.quoted(text) if "\n" in text else self.text(text)
        return finding(attempt.pattern, f"does not match {where}")


def finding(pattern: SafePattern, words: str) -> str:
    """Returns the pattern's key, these words, and then its file, line and source."""
    assert isinstance(pattern, TracedPattern)
    if not pattern.source:
        return f"{pattern.key} is not given"
    origin = pattern.origin.replace(f"{BUNDLED_FOLDER}/", "bundled ") or "the default"
    words = "is switched off, as it was too slow" if pattern.timed_out else words
    return f"{pattern.key} {words} ({origin}: {pattern.source})"


def quoted(text: str) -> str:
    return _quoted(redact_rows(text, may_be_cut=True).strip("\n").replace("\n", "\\n"))


def _quoted(masked: str) -> str:
    text = _LONG_RUN.sub(r"\1\1\1…", masked)
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'
