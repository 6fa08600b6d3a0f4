"""A line that can still change, and what has fired on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import Carry
from agentwire_tui.text.screen import ShownLine
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.text_origin import PLAIN, TextOrigin

# How long the matches of a removed line are credited to whatever takes its place.
REPAINT_SECONDS = 1.0
# How long an agent may draw earlier lines before it gives back one that it showed early.
BACKLOG_SECONDS = 10.0


class Credit(NamedTuple):
    """A match that has fired, and so must not fire again when it is drawn again."""

    match: Match
    lapses: float | None = None  # set once the match has left its line


@dataclass(eq=False, slots=True)
class LiveLine:
    """A line on the screen. It keeps its identity as it moves and grows."""

    text: str = ""
    key: str = ""
    echo: bool = False  # the user's own words
    finished: bool = False
    being_written: bool = False  # the cursor is on it, or its agent is still at work on it
    gone_since: float | None = None
    carry_in: Carry = NOTHING  # what the line above says of a secret that may go on in this one
    from_agent: bool = False
    origin: TextOrigin = PLAIN
    blanks_above: int = 0
    margin: int | None = None  # the column at which an agent's reply or tool output starts its lines
    indent: int = 0  # from that margin, as `text` has none in an agent's pane
    identity: int = field(default_factory=count(1).__next__)

    # Kept by the scanner.
    carry_out: Carry | None = None  # the next line's `carry_in`, once this one is redacted
    number: int | None = None
    recorded: str | None = None
    recorded_origin: TextOrigin = PLAIN
    fired_on: bool = False  # a hit names `number`, so what is recorded there has to stay
    origins: Sequence[int] = ()  # where its text was recorded before it had an identity
    old_key: str | None = None  # while it has this key or its start, recording it would repeat old text
    omitted: str = ""  # the key of its start, which was forgotten or recorded by an earlier engine
    repeats: set[int] = field(default_factory=set)  # recorded lines whose matches it may only draw again
    noted: set[int] = field(default_factory=set)  # those that the recording knows of; its own, for an echo
    old_text: str | None = None  # text from before we looked, whose matches count as fired
    is_old: bool = False  # it had that text when it was first searched
    searched: tuple[Matcher, str] | None = None  # by which triggers, and its text then
    credits: list[Credit] = field(default_factory=list)
    waiting: list[Match] = field(default_factory=list)

    @classmethod
    def old(cls, text: str, echo: bool = False, origins: Sequence[int] = ()) -> "LiveLine":
        """Returns a line that was there before, whose matches count as fired."""
        key = line_key(text)
        return cls(text, key, echo, old_text=None if echo else text, origins=origins, old_key=key)

    @property
    def places(self) -> Sequence[int]:
        """The numbers under which the recording has it."""
        return self.origins if self.number is None else (self.number,)

    def has_just_vanished(self, now: float) -> bool:
        """Whether it left the screen so lately that it may be about to be drawn again."""
        return self.gone_since is not None and now - self.gone_since <= REPAINT_SECONDS

    def lay_out(self, shown: ShownLine, above: "LiveLine | None") -> None:
        """Takes its blank lines and its indent. A marker, such as a bullet, sets a new margin."""
        column = len(shown.lead)
        is_first = above is None or above.margin is None or shown.lead.strip(" │")
        self.margin = column if is_first else min(column, (above and above.margin) or 0)
        self.blanks_above, self.indent = shown.blanks_above, column - self.margin

    @property
    def may_grow(self) -> bool:
        return not self.finished and (self.being_written or self.from_agent)

    def rewrite(self, text: str) -> None:
        self.text, self.key = text, line_key(text)
