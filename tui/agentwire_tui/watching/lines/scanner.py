"""Redacts, records and matches a pane's lines, and fires each match once."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from math import inf
from typing import NamedTuple, Protocol

from agentwire_tui.text.line_key import line_key, without_start
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import Carry, redact_line, redact_lines
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.block_search import Block
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.triggers.text_origin import PLAIN, TextOrigin
from agentwire_tui.watching.lines.blocks import BlockWatch
from agentwire_tui.watching.lines.echoes import Echoes
from agentwire_tui.watching.lines.held_hits import HeldHit, HeldHits
from agentwire_tui.watching.lines.line import BACKLOG_SECONDS, REPAINT_SECONDS, Credit, LiveLine
from agentwire_tui.watching.lines.notes import Notes, RecordingNote
from agentwire_tui.watching.lines.twins import Twins

# Longer than an agent's pause between two words.
QUIET_SECONDS = 0.3
_COMMIT_ID = re.compile(r"(?<![\w=+/-])[0-9a-f]{40}$")


class Sink(Protocol):
    """Where a pane's hits, lines and warnings go."""

    def hit(self, match: Match, edge: Edge, line_number: int) -> None: ...
    def record(self, first_line: int, block: str) -> None: ...
    def revise(self, line_number: int, text: str) -> None: ...
    def warn(self, message: str) -> None: ...


class _Replaced(NamedTuple):
    """Each changed row of a frame replaces the same lines, hundreds perhaps, so they are sifted once."""

    lines: Sequence[LiveLine] = ()
    telling: Sequence[LiveLine] = ()  # those that have matches to hand on, or may yet get some
    other_places: frozenset[int] = frozenset()


class Scanner:
    """Searches finished blocks once, and live lines at each change. A match that may still grow waits."""

    def __init__(
        self,
        matcher: Matcher,
        sink: Sink,
        next_number: int = 0,
        note: Callable[[RecordingNote], None] = lambda _: None,
        before_plain_text: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._before_plain_text = before_plain_text
        self.matcher, self.sink, self.next_number = matcher, sink, next_number
        self.echoes = Echoes()
        self.blocks, self._write_note = BlockWatch(matcher, self._report_block), note
        self.notes = Notes(self._note, QUIET_SECONDS)
        self.twins, self.held = Twins(self.notes), HeldHits()
        self._quiet_at: dict[LiveLine, float] = {}
        self._replaced = _Replaced()

    @property
    def deadline(self) -> float:
        return min(min(self._quiet_at.values(), default=inf), self.blocks.deadline)

    def report(self, match: Match, edge: Edge, line_number: int) -> None:
        """Gives a match to the sink, if its trigger sees the line and no twin has fired it."""
        origin, trigger = match.origin, match.trigger
        if not trigger.sees(origin):
            return
        if origin.source == "screen" and not self.held.passes(HeldHit(match, edge, line_number)):
            return
        may_have_twin = origin.from_agent and trigger.mode == "transient"
        if not (may_have_twin and self.twins.is_repeat(match, line_number)):
            self.sink.hit(match, edge, line_number)

    def search_blocks(self, now: float, quiet_after: float = QUIET_SECONDS) -> None:
        """Searches the lines that have been recorded for block triggers. Call it after each batch of them."""
        self.blocks.search(now + quiet_after)

    def _report_block(self, block: Block) -> None:
        self.report(block.match, "appear", block.line_number)

    def _note(self, note: RecordingNote) -> None:
        self.blocks.take_note(note)
        self._write_note(note)

    def expect_agent(self) -> None:
        """Prepares for an agent that has a session file, and may resume a conversation as it starts."""
        self.twins.is_on = True
        if not self.held.holds_plain:
            self.release_held(self.next_number)

    def release_held(self, hold_from: float, old: range = range(0)) -> None:
        """Fires the held hits before line `hold_from`, but for those on the `old` lines."""
        if old:
            self.notes.old(old)
            self.twins.drop(old)
        for hit in self.held.release(hold_from, old):
            self.report(*hit)

    def scan_block(
        self, block: str, carry: Carry = NOTHING, fire: bool = True, origin: TextOrigin = PLAIN
    ) -> tuple[str, Carry]:
        """Searches and records finished lines that are new. Returns what `redact_lines` does."""
        if fire and not origin.from_agent:
            self._before_plain_text(block)
        block, carry = redact_lines(block, carry)
        first = self.next_number
        self.next_number += block.count("\n") + 1
        echoed = self.echoes.in_block(block)
        for match in self.matcher.find(block) if fire else ():
            if match.line_index not in echoed:
                self.report(match._replace(origin=origin), "appear", first + match.line_index)
        self.sink.record(first, block)
        if origin.from_agent:
            self._note_agent_lines(range(first, self.next_number), origin)
            for number, text in enumerate(block.split("\n"), first):
                self.twins.add_screen_line(number, text, origin.kind)
        for index in echoed:
            self.notes.echo(first + index)
        if echoed:
            for index, text in enumerate(block.split("\n")):
                self.blocks.add_line(first + index, text, origin if fire and index not in echoed else None)
        elif fire:
            self.blocks.add_lines(first, block, origin)
        else:
            self.blocks.add_break()
        return block, carry

    def scan_line(
        self,
        line: LiveLine,
        now: float,
        replaced: Sequence[LiveLine] = (),
        quiet_after: float = QUIET_SECONDS,
    ) -> str:
        """Searches a new or changed line, which may be in the place of others. Returns it redacted."""
        if not line.origin.from_agent:
            self._before_plain_text(line.text)
        if line.old_text is not None and line.number is None and not line.repeats:
            line.is_old = line_key(line.old_text) == line.key
        quiet_at = self._quiet_at.pop(line, None)
        # A spinner that turns beside the match does not keep it waiting.
        if quiet_at is None or not line.waiting or line_key(line.waiting[0].line) != line.key:
            quiet_at = now + quiet_after
        if line.origin.from_agent:
            self._await_early_lines(now + quiet_after)
        text, may_be_secret = self._redact(line)
        self.echoes.notice(line, text)
        _, replaced, other_places = self._sift(replaced)
        line.repeats.update(other_places, *(other.places for other in replaced))
        if not may_be_secret:
            self._resolve(line, text, replaced, now)
        if may_be_secret or line.waiting:
            self._quiet_at[line] = quiet_at
        return text

    def _await_early_lines(self, until: float) -> None:
        """Keeps a half-written line that was taken back waiting, while its agent draws those before it."""
        for line, quiet_at in self._quiet_at.items():
            if line.being_written and line.gone_since is not None:
                self._quiet_at[line] = max(quiet_at, min(until, line.gone_since + BACKLOG_SECONDS))

    def record_line(self, line: LiveLine, text: str) -> None:
        """Adds the line to the recording, or revises it there. `text` is its redacted text."""
        if line.omitted and not (text := without_start(text, line.omitted)) and line.number is None:
            return
        origin = None if self.echoes.is_echo(line) else line.origin
        is_open = line.may_grow or line in self._quiet_at  # as when its end is masked for the time being
        if line.number is None or _is_overwritten(line, text):
            earlier, line.number, line.fired_on = line.places, self.next_number, False
            self.next_number += 1
            self.sink.record(line.number, text)
            line.recorded_origin = PLAIN
            line.repeats.update(earlier)
            line.noted = set()
            self.notes.overwrite(line.number, earlier)
            self.notes.margin(line.number, line.blanks_above, line.indent)
            is_old, line.is_old = line.is_old or line.old_text is not None, False
            self.blocks.add_line(line.number, text, None if is_old else origin, is_open)
        else:
            if text != line.recorded:
                self.sink.revise(line.number, text)
            self.blocks.revise(line.number, text, origin, is_open)
        if line.origin != line.recorded_origin:
            self._note_agent_lines(range(line.number, line.number + 1), line.origin)
        if line.origin.from_agent and (text, line.origin) != (line.recorded, line.recorded_origin):
            self.twins.add_screen_line(line.number, text, line.origin.kind)
        line.recorded, line.recorded_origin = text, line.origin
        self._write_notes(line, line.number)

    def _note_agent_lines(self, numbers: range, origin: TextOrigin) -> None:
        self.notes.origin(numbers, origin)
        self.held.note_agent_line(numbers.start)

    def _write_notes(self, line: LiveLine, number: int) -> None:
        if line.repeats:
            self.notes.repeat(number, line.repeats - line.noted)
            line.noted, line.repeats = line.noted | line.repeats, set()
        if self.echoes.is_echo(line) and number not in line.noted:
            line.noted.add(number)
            self.notes.echo(number)

    def tick(self, now: float) -> None:
        self.settle([line for line, quiet_at in self._quiet_at.items() if quiet_at <= now], now)
        self.search_blocks(now)
        self.blocks.settle(now)

    def settle_all(self, now: float, but: LiveLine | None = None) -> None:
        self.settle([line for line in self._quiet_at if line is not but], now)

    def settle_whole(self, numbers: Container[int | None], now: float) -> None:
        """Stops waiting for the lines with these numbers, which are known to be whole."""
        self.settle([line for line in self._quiet_at if line.number in numbers], now)

    def settle(self, lines: Iterable[LiveLine], now: float) -> None:
        """Stops waiting for these lines to grow, and fires their matches."""
        for line in lines:
            del self._quiet_at[line]
            text, may_be_secret = self._redact(line)
            if may_be_secret:
                # Half a key stays masked for as long as the other half can follow.
                if not line.being_written or _COMMIT_ID.search(line.text[-41:]):
                    text = _redacted(line, line.text)
                self._resolve(line, text, (), now)
                self.record_line(line, text)
            self._fire(line, line.waiting)
            line.waiting = []

    def credits_of(self, line: LiveLine) -> list[Credit]:
        """Returns the line's matches that count as fired."""
        if line.old_text is not None:
            text = _redacted(line, line.old_text)
            line.credits += map(Credit, self.matcher.find(text))
            line.searched, line.old_text = (self.matcher, text), None
        return line.credits

    def redacted(self, line: LiveLine) -> str:
        return self._redact(line)[0]

    def carry_from(self, line: LiveLine) -> Carry:
        """Returns what `line` says of a secret that may go on in the next line."""
        if line.carry_out is None:
            self._redact(line)
        return line.carry_out or NOTHING

    def _sift(self, lines: Sequence[LiveLine]) -> _Replaced:
        if lines is not self._replaced.lines:
            telling, places = [], set[int]()
            for line in lines:
                searched = line.searched and line.searched[0] is self.matcher
                if searched and line.gone_since and not (line.credits or line.waiting or line.old_text):
                    places.update(line.places)
                else:
                    telling.append(line)
            self._replaced = _Replaced(lines, telling, frozenset(places))
        return self._replaced

    def _redact(self, line: LiveLine) -> tuple[str, bool]:
        """Returns the line's masked text, and whether its end may be a secret that is still being printed."""
        text, line.carry_out, may_be_secret = redact_line(
            line.text, line.carry_in, may_grow=not line.finished, may_be_cut=line.from_agent
        )
        return text, may_be_secret

    def _resolve(self, line: LiveLine, text: str, replaced: Sequence[LiveLine], now: float) -> None:
        """Sorts the line's matches into those that have fired before, those that wait, and new ones."""
        matches = [match for match in self.matcher.find(text) if match.trigger.sees(line.origin)]
        sources = (line, *replaced)
        self._credit_new_triggers(sources)
        for source in sources:
            self._fire_overwritten(source, line, matches)
        kept, fresh = [], []
        for match in matches:
            if any(self._use_credit(source, line, match, now) for source in sources):
                kept.append(Credit(match))
            elif not line.finished and self.matcher.can_grow(match):
                line.waiting.append(match)
            else:
                fresh.append(match)
        unused = (Credit(c.match, c.lapses or now + REPAINT_SECONDS) for c in self.credits_of(line))
        line.credits = kept + [credit for credit in unused if now < (credit.lapses or 0)]
        line.searched = (self.matcher, text)
        self._fire(line, fresh)

    def _credit_new_triggers(self, lines: Iterable[LiveLine]) -> None:
        """Counts as fired what a trigger matches in text that is older than that trigger."""
        for line in lines:
            if line.searched and line.searched[0] is not self.matcher:
                (earlier, text), line.searched = line.searched, None
                line.credits += (
                    Credit(match)
                    for match in self.matcher.find(text)
                    if (match.trigger.name, match.trigger.pattern) not in earlier.transient
                    and not any(_same_trigger(match, waiting) for waiting in line.waiting)
                )

    def _fire_overwritten(self, source: LiveLine, line: LiveLine, matches: list[Match]) -> None:
        """Fires a waiting match that has left the screen, unless it lives on in `line`."""
        if not source.waiting:
            return
        waiting, source.waiting = source.waiting, []
        if any(_same_line(line.key, line_key(old.line)) for old in waiting):
            return
        gone = [old for old in waiting if not any(_same_text(old, new) for new in matches)]
        if source is line:
            self._fire(source, gone)
        else:
            source.waiting = gone

    def _use_credit(self, source: LiveLine, line: LiveLine, match: Match, now: float) -> bool:
        credits = self.credits_of(source)
        for index, (old, lapses) in enumerate(credits):
            if old.trigger.name != match.trigger.name or (lapses and lapses <= now):
                continue
            if _same_text(old, match) or (
                line_key(match.line).startswith(line_key(old.line)) and self.matcher.can_grow(old)
            ):
                del credits[index]
                return True
        return False

    def _fire(self, line: LiveLine, matches: Sequence[Match]) -> None:
        for match in matches:
            line.credits.append(Credit(match))
            if not self.echoes.covers(line, match):
                is_moving = line.fired_on and _is_overwritten(line, without_start(match.line, line.omitted))
                number = self.next_number if line.number is None or is_moving else line.number
                self.report(match._replace(origin=line.origin), "appear", number)
                self.record_line(line, match.line)
                line.fired_on = True


def _is_overwritten(line: LiveLine, text: str) -> bool:
    """Returns whether the text would replace a recorded one that a hit names, and so needs a new number."""
    return line.fired_on and not line_key(text).startswith(line_key(line.recorded or ""))


def _redacted(line: LiveLine, text: str) -> str:
    return redact_line(text, line.carry_in, may_grow=False, may_be_cut=line.from_agent)[0]


def _same_trigger(one: Match, other: Match) -> bool:
    """Whether two matches are of one trigger, which may have been edited or renamed between them."""
    return one.trigger.name == other.trigger.name or one.trigger.pattern == other.trigger.pattern


def _same_text(one: Match, other: Match) -> bool:
    return one.trigger.name == other.trigger.name and squeeze(one.text) == squeeze(other.text)


def _same_line(key: str, other: str) -> bool:
    """Whether one key is the other, grown or cut back."""
    return bool(key) and (key.startswith(other) or other.startswith(key))
