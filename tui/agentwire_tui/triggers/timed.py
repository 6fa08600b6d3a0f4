"""Runs one trigger's pattern for real, without letting it stall everything else."""

from collections.abc import Callable
from functools import cached_property
from time import monotonic, thread_time

import regex

from agentwire_tui.triggers.dialect import for_regex, interruptible
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.partial_match import END, probe
from agentwire_tui.triggers.syntax import parse

Found = regex.Match[str]
Span = tuple[int, int]

# Seconds of this thread's processor time, which a busy machine or a suspended process does not use up.
FIRST_TRY = 0.02
TIMEOUT = 0.05
TIMEOUT_PER_CHARACTER = 0.4e-6
MOST_TRIES = 5
LONG_TEXT = 20_000  # characters
MOST_MATCHES = 1000  # in one text

# A search that is slow, even if it ends in time, runs up a debt. Too much debt pauses the trigger.
FREE_PER_SEARCH = 500e-6
FREE_PER_CHARACTER = 1e-6
DEBT_PER_TIMEOUT = 0.2
MOST_DEBT = 0.5
FORGIVEN_PER_SECOND = 0.02
FIRST_PAUSE = 30
LONGEST_PAUSE = 600


class TimedPattern:
    """A trigger's pattern, run with a time limit. One that keeps timing out is paused."""

    def __init__(
        self,
        trigger: Trigger,
        on_timeout: Callable[[Trigger, str], None],
        any_lookbehind: bool = False,
        called: str = "Trigger",
    ) -> None:
        self.trigger = trigger
        is_block = trigger.mode == "block"
        # Without arguments, the tree comes from the cache that the config's reader has filled.
        is_usual = not (any_lookbehind or is_block)
        self.syntax = parse(trigger.pattern) if is_usual else parse(trigger.pattern, any_lookbehind, is_block)
        self._on_timeout = on_timeout
        self._called = called  # what its warnings call the pattern's owner
        self._last_probed = ("", 0)
        self._debt = 0.0
        self._charged_at = 0.0
        self._paused_until = 0.0
        self._next_pause = FIRST_PAUSE

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(for_regex(self.syntax.nodes), regex.VERSION0)

    @cached_property
    def _interruptible(self) -> regex.Pattern[str]:
        return regex.compile(interruptible(self.syntax.nodes), regex.VERSION0)

    @cached_property
    def _probe(self) -> regex.Pattern[str]:
        return regex.compile(probe(self.syntax.nodes), regex.VERSION0)

    @property
    def paused(self) -> bool:
        return self._paused_until > 0 and monotonic() < self._paused_until

    def run(self, text: str, *, first_only: bool = False) -> tuple[list[Found], bool]:
        """Returns the matches found, and whether the search came to its end."""
        return self._run(text, first_only, None)

    def first_between(self, text: str, start: int, stop: int) -> Found | None:
        """Returns the first match in this part of the text that is not empty."""
        found, _ = self._run(text, True, (start, stop))
        return found[0] if found else None

    def reads_to_end(self, text: str, start: int, stop: int) -> bool:
        """Whether a match at `start` depends on what would follow if the text ended at `stop`."""
        try:
            found = self._probe.match(text, start, stop, concurrent=False, timeout=TIMEOUT)
        except (TimeoutError, MemoryError):
            return True
        return found is None or found[END] is not None

    def _run(self, text: str, first_only: bool, part: Span | None) -> tuple[list[Found], bool]:
        found: list[Found] = []
        if self.paused:
            return found, False
        compiled = self._compiled if len(text) < LONG_TEXT else self._interruptible
        timeout = FIRST_TRY
        for attempt in range(MOST_TRIES):
            started = thread_time()
            found, finished = _attempt(compiled, text, first_only, timeout, part)
            spent = thread_time() - started
            if len(found) > MOST_MATCHES and sum(bool(match[0]) for match in found) > MOST_MATCHES:
                what = (
                    f"matches more than {MOST_MATCHES:,} times in a line; the rest of that line was skipped"
                )
                self._on_timeout(self.trigger, f"{self._called} {self.trigger.name} {what}.")
                return found[:-1], False
            if finished:
                if spent > FREE_PER_SEARCH:
                    self._charge(
                        min(spent - FREE_PER_SEARCH - FREE_PER_CHARACTER * len(text), DEBT_PER_TIMEOUT)
                    )
                return found, True
            # The library's clock also counts other threads. Believe it only if the time was spent here.
            if attempt and spent >= timeout / 2:
                break
            timeout = TIMEOUT + TIMEOUT_PER_CHARACTER * len(text)
        self._warn(f"timed out on {len(text):,} characters of output, so it may have missed a hit there")
        self._charge(DEBT_PER_TIMEOUT)
        return found, False

    def settled_until(self, line: str) -> int:
        """Matches that start before this index stay as they are, whatever is added to the line."""
        if line != self._last_probed[0]:
            found, _ = _attempt(self._probe, line, False, FIRST_TRY)
            unsettled = (match.start() for match in found if match[END] is not None)
            self._last_probed = line, next(unsettled, found[-1].end() if found else 0)
        return self._last_probed[1]

    def _charge(self, seconds: float) -> None:
        if seconds <= 0:
            return
        now = monotonic()
        self._debt = max(0.0, self._debt - (now - self._charged_at) * FORGIVEN_PER_SECOND) + seconds
        self._charged_at = now
        if self._debt > MOST_DEBT:
            if now - self._paused_until > LONGEST_PAUSE:
                self._next_pause = FIRST_PAUSE
            self._debt, self._paused_until = 0.0, now + self._next_pause
            self._warn(f"is too slow and is paused for {self._next_pause} s")
            self._next_pause = min(self._next_pause * 2, LONGEST_PAUSE)

    def _warn(self, what: str) -> None:
        advice = "Avoid a leading .* and nested repeats such as (a+)+."
        self._on_timeout(self.trigger, f"{self._called} {self.trigger.name} {what}. {advice}")


def _attempt(
    compiled: regex.Pattern[str], text: str, first_only: bool, timeout: float, part: Span | None = None
) -> tuple[list[Found], bool]:
    """Runs the pattern once. Within a `part`, it leaves out empty matches."""
    start, stop = part or (0, len(text))
    found: list[Found] = []
    left = MOST_MATCHES
    try:
        # Not concurrent: taking the interpreter's lock back would cost far more than a usual search.
        for match in compiled.finditer(text, start, stop, concurrent=False, timeout=timeout):
            if part and match.end() == match.start():
                continue
            found.append(match)
            # Empty matches make no hit.
            if first_only or (left := left - (1 if match.end() > match.start() else 0)) < 0:
                break
    except (TimeoutError, MemoryError):
        return found, False
    return found, True
