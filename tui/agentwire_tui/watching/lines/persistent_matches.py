"""Fires a pane's persistent triggers as their matches appear and disappear."""

from math import inf
from typing import NamedTuple

from agentwire_tui.text.redact.lines import redact_rows
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.triggers.persistent import WINDOW_LINES, PersistentWatch
from agentwire_tui.triggers.text_origin import PLAIN, TOOL_OUTPUT
from agentwire_tui.watching.lines.scanner import QUIET_SECONDS, Scanner


class _Pending(NamedTuple):
    until: float
    edge: Edge
    match: Match


class PersistentMatches:
    """Searches the pane's last lines, and waits a moment where the text may be half drawn."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._watch = PersistentWatch()
        self._finished = ""  # the last finished lines
        self._window = ""
        self._painted = self._unfinished = self._from_agent = False
        self._pending: dict[str, _Pending] = {}  # by trigger

    @property
    def needed(self) -> bool:
        return bool(self._scanner.matcher.persistent or self._watch.present)

    @property
    def deadline(self) -> float:
        return min(pending.until for pending in self._pending.values()) if self._pending else inf

    def add_lines(self, block: str, now: float) -> None:
        """Takes finished, redacted lines of the stream, which the scanner has just numbered."""
        if not self.needed:
            return
        first = self._scanner.next_number - block.count("\n") - 1
        changes = self._watch.advance(self._scanner.matcher, self._finished, block)
        for edge, match in changes:
            name = match.trigger.name
            if edge == "appear" and self._watch.present.get(name) is match:
                del self._watch.present[name]  # it is judged below, with all the lines that it has by now
            else:
                self._pending.pop(name, None)
                self._scanner.report(
                    match, edge, max(0, first + (match.line_index if edge == "appear" else 0))
                )
        self._window = self._finished = _last_lines(self._finished, block)
        self._painted = self._unfinished = False
        if changes or self._pending:
            self._judge(now)

    def show_unfinished(self, line: str, now: float) -> None:
        if self.needed:
            self._window = _last_lines(self._finished, line) if line else self._finished
            self._painted, self._unfinished = False, bool(line)
            self._judge(now)

    def show_screen(self, finished: list[str], rest: list[str], from_agent: bool, now: float) -> None:
        """Takes a screen: the lines above the cursor's line, and those from there on."""
        lines = redact_rows("\n".join(finished + rest), may_be_cut=from_agent).split("\n")
        self._finished = _last_lines("", "\n".join(lines[: len(finished)]))
        self._window = _last_lines("", "\n".join(lines).rstrip("\n"))
        self._painted, self._from_agent = True, from_agent
        self._judge(now)

    def adopt(self) -> None:
        """Follows a change of triggers. An edited or renamed one keeps its state; others end silently."""
        triggers, present = self._scanner.matcher.persistent, self._watch.present
        by_name = {trigger.name: trigger for trigger in triggers}
        by_pattern = {trigger.pattern: trigger for trigger in triggers if trigger.name not in present}
        self._watch.present = {
            heir.name: match._replace(trigger=heir)
            for name, match in present.items()
            if (heir := by_name.get(name) or by_pattern.get(match.trigger.pattern))
        }
        self._pending = {name: pending for name, pending in self._pending.items() if name in by_name}
        if not self.needed:  # the window is not kept up meanwhile
            self._finished = self._window = ""

    def tick(self, now: float) -> None:
        if self.deadline <= now:
            self._judge(now)

    def end(self) -> None:
        self._window, self._painted = "", False
        self._judge(0)
        self._scanner.notes.end(self._scanner.next_number)

    def _judge(self, now: float) -> None:
        trial = PersistentWatch()
        trial.present = dict(self._watch.present)
        changes = trial.update(self._scanner.matcher, self._window)
        earlier, self._pending = self._pending, {}
        for edge, match in changes:
            name, until = match.trigger.name, now + QUIET_SECONDS
            if name in earlier and not _has_grown(earlier[name].match, match):
                until = earlier[name].until
            if now < until and self._may_be_half_drawn(edge, match):
                self._pending[name] = _Pending(until, edge, match)
        for name, pending in earlier.items():
            if pending.edge == "appear" and name not in trial.present and name not in self._watch.present:
                changes += [
                    ("appear", pending.match),
                    ("disappear", pending.match),
                ]  # it left while we waited
        for edge, match in changes:
            if match.trigger.name not in self._pending:
                self._fire(edge, match)

    def _may_be_half_drawn(self, edge: Edge, match: Match) -> bool:
        if edge == "disappear":
            return self._painted
        # A menu is finished only when no further option follows.
        at_open_end = (self._unfinished or match.trigger.pops_up) and self._window.endswith(match.line)
        return (self._painted or at_open_end) and self._scanner.matcher.can_grow(match)

    def _fire(self, edge: Edge, match: Match) -> None:
        lines_after = 0
        if edge == "appear":
            self._watch.present[match.trigger.name] = match
            lines_after = (
                0
                if self._painted
                else max(0, self._window.count("\n") - match.line_index - (1 if self._unfinished else 0))
            )
        else:
            del self._watch.present[match.trigger.name]
        match = match._replace(origin=TOOL_OUTPUT if self._painted and self._from_agent else PLAIN)
        self._scanner.report(match, edge, max(0, self._scanner.next_number - 1 - lines_after))


def _has_grown(old: Match, new: Match) -> bool:
    return new.text != old.text and new.text.startswith(old.text)


def _last_lines(before: str, lines: str) -> str:
    text = f"{before}\n{lines}" if before else lines
    return "\n".join(text.rsplit("\n", WINDOW_LINES)[-WINDOW_LINES:])
