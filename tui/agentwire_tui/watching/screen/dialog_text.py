"""Searches the text of an agent's dialog, which repeats the transcript and is then repeated by it."""

from collections.abc import Sequence
from itertools import takewhile

from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.text_origin import TextOrigin
from agentwire_tui.watching.lines.line import Credit, LiveLine
from agentwire_tui.watching.lines.scanner import Scanner

# The tool call that a dialog asks about is in the last few lines above it.
_LINES_ABOVE = 3
# An agent prints what was approved within this time.
_CREDIT_SECONDS = 2.0


class DialogText:
    """Fires a dialog's matches once, whether they show first in the dialog or in the transcript."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._fired = LiveLine()
        self._lapses: float | None = None

    def opened(
        self,
        lines: Sequence[str],
        origin: TextOrigin,
        window: Sequence[LiveLine],
        now: float,
        fire: bool,
        record: bool,
    ) -> None:
        """Records and searches a new dialog's lines, less what the end of the transcript has fired on."""
        transcript = [line for line in window if line.gone_since is None]
        # Half of an agent's first dialog looks like any program's output, and may have been searched as such.
        first_half = [line for line in window if not line.from_agent and line.has_just_vanished(now)]
        above: list[Credit] = []
        for line in transcript[-_LINES_ABOVE:]:
            above = [] if line.echo else [*above, *self._scanner.credits_of(line)]
        above += (credit for line in first_half for credit in line.credits)
        seen = {(credit.match.trigger.name, squeeze(credit.match.text)) for credit in above}
        block = redact("\n".join(lines))
        first = self._scanner.next_number
        if record:
            self._scanner.scan_block(block, fire=False, origin=origin)
            if fire:
                self._scanner.blocks.add_lines(first, block, origin)
        self._fired, self._lapses = LiveLine(origins=range(first, self._scanner.next_number)), None
        asked_about = takewhile(lambda line: not line.echo, reversed(transcript[-_LINES_ABOVE:]))
        repeated = [number for line in (*asked_about, *first_half) for number in line.places]
        for number in self._fired.origins:
            self._scanner.notes.repeat(number, [*repeated, *self._fired.origins])
        for match in self._scanner.matcher.find(block):
            if match.trigger.sees(origin) and (key := (match.trigger.name, squeeze(match.text))) not in seen:
                seen.add(key)
                self._fired.credits.append(Credit(match))
                if fire:
                    self._scanner.report(match._replace(origin=origin), "appear", first + match.line_index)

    def closed(self, now: float) -> None:
        self._lapses = now + _CREDIT_SECONDS
        self._scanner.notes.erase(self._fired.origins, now)

    def replaced(self, now: float) -> list[LiveLine]:
        """Returns the dialog as a line, for as long as a new line of the transcript may repeat it."""
        return [self._fired] if self._fired.origins and (self._lapses is None or now < self._lapses) else []
