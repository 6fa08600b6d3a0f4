"""Events and requests of the lab, which tries a pattern on recorded output.

A client has one search at a time, and only that client gets its events. Matches are ordered newest first, so
`offset` 0 is the newest, and offsets grow as a live pane prints. `lab_page` and `lab_lines` are refused for a
search that was replaced.

With hosts, each machine searches its own recordings, and the results are merged.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.request import Request

SourceKind = Literal["all", "session", "pane", "recording", "file"]
WarningKind = Literal["slow", "empty", "broad", "mode", "template", "field", "source", "host"]
SearchState = Literal["loading", "searching", "done", "timed_out", "failed"]

PAGE_MATCHES = 50  # the default `count`
MOST_PAGE_MATCHES = 500
MOST_TIMES = 500
CONTEXT_LINES = 2
SPARKLINE_BUCKETS = 120


class SearchSource(TypedDict):
    kind: SourceKind
    # A session's name, a pane's TARGET, a recording's key (as in a `hit`), or the absolute path of a text
    # file or an asciicast (`~` is expanded). All but a path may end in `@HOST`. For `all` it is left out, or
    # is `@HOST` or `@local` for one machine's panes.
    name: NotRequired[str]


class ResolvedSource(TypedDict):
    """A source as the engine has resolved it, for a program that reads the store itself."""

    kind: Literal["all", "session", "recording", "unrecorded", "file"]
    name: str
    names: list[str]  # an unrecorded pane's id, session and label
    live: list[str]  # the recordings whose panes are still in tmux
    recorded_rows: int  # how much of a pane's earlier history the engine records


class SourceInfo(TypedDict):
    """Listed in this order: all, the sessions, the live panes, the closed ones (the latest first)."""

    source: SearchSource
    label: str
    live: bool
    lines: int  # recorded ones
    last: float | None  # when the last of them came


class FieldError(TypedDict):
    field: str  # `pattern`: a fault in another key is only a warning
    message: str
    column: int | None  # an index into the pattern, from 0; it may equal the pattern's length


class LabWarning(TypedDict):
    kind: WarningKind
    message: str


class SearchStarted(TypedDict):
    error: FieldError | None
    group_names: list[str | None]  # one for each group; None for one without a name


class LabMatch(TypedDict):
    id: str  # stays the same while the source grows
    recording: str  # with `line_number`, its place for `lab_lines`
    line_number: int  # negative in scrollback from before the recording began
    pane: str  # empty for a file
    session: str
    label: str  # a file's name
    time: float | None  # to the second; None in a text file and in old scrollback
    edge: Literal["appear", "disappear"]
    source: Literal["screen", "session"]
    fires: (
        bool  # unless left out by the trigger's `on`, `sessions`, `windows`, `agents`, `folders` or `hosts`
    )
    line: str  # several lines if a persistent match spans them; a very long one is cut around the match
    start: int  # the match within `line`
    end: int
    spans: list[tuple[int, int] | None]  # each group within `line`; None if it took no part
    text: str
    groups: list[str | None]
    named: dict[str, str | None]
    before: list[str]  # up to CONTEXT_LINES on each side
    after: list[str]
    actions: list[tuple[str, str]]  # each action's kind, and what it would say, type or show


class PaneCount(TypedDict):
    recording: str
    pane: str
    label: str
    count: int


class Sparkline(TypedDict):
    """Matches in up to SPARKLINE_BUCKETS equal steps from `start` to `end`."""

    axis: Literal["time", "lines"]  # Unix seconds, or line numbers in a source without times
    start: float
    end: float
    counts: list[int]


class ExampleVerdict(TypedDict):
    line: str
    must_match: bool
    passed: bool


class LabResults(TypedDict):
    """The whole state of a search, replacing the one before. More follow `done` while a pane prints."""

    type: Literal["lab_results"]
    time: float
    search: int
    state: SearchState
    message: str  # why it is `loading`, `timed_out` or `failed`, or the hosts that `searching` waits for
    count: int  # so far; for a persistent trigger, edges of both kinds
    lines: int  # searched so far
    total_lines: int
    seconds: float  # of processor time, spent matching
    last: NotRequired[float | None]  # when the source's latest line came
    matches: list[LabMatch]  # the first page
    panes: list[PaneCount]  # those with matches, the most first
    sparkline: Sparkline | None
    examples: list[ExampleVerdict]
    warnings: list[LabWarning]


class MatchPage(TypedDict):
    offset: int
    count: int  # of the whole search, so far
    matches: list[LabMatch]


class SourceLines(TypedDict):
    """`before` and `after` (20 each) lines around `line_number`. By default, the end of the latest output."""

    recording: str
    label: str
    first: int
    lines: list[str]
    from_session: list[int]  # the numbers of those that are from an agent's session file
    matches: list[LabMatch]  # those in these lines, oldest first


class Proposal(TypedDict):
    pattern: str
    name: str  # one that no trigger has yet
    line: str  # the line as triggers see it, to keep as a must-match example


Event = LabResults
DASHBOARD_ONLY: frozenset[str] = frozenset()


class SourcesReply(TypedDict):
    sources: list[SourceInfo]
    warnings: NotRequired[list[LabWarning]]  # one for each host whose sources are missing


class ListSources(Request[SourcesReply], name="lab_sources"):
    """Lists what can be searched: all panes, the sessions, the live panes, then the closed ones."""

    near_only: bool = False  # wait for no host


class SelectionReply(TypedDict):
    selection: ResolvedSource
    hosts: NotRequired[list[str]]  # those that have a part of the source, which is not in this store


class SelectSource(Request[SelectionReply], name="lab_select"):
    """Resolves a source for a program that reads the store itself, once all output so far is stored.

    A far source is refused.
    """

    source: SearchSource


class StartSearch(Request[SearchStarted], name="lab_search"):
    """Starts a search in place of the client's last one, and replies before any matching.

    `lab_results` events follow. If the reply has an `error`, the last search goes on. An empty pattern is no
    error: it has no matches, and `lab_lines` shows the source. A source that cannot be named is refused; one
    that cannot be read gives results with the state `failed`.
    """

    search: int  # any number; the events and later requests carry it
    source: SearchSource
    fields: Fields  # the trigger, with the keys that it has in config.yaml
    name: str | None = None  # the trigger's name
    count: int = PAGE_MATCHES  # matches in the first page, at most 500


class GetMatches(Request[MatchPage], name="lab_page"):
    """Returns a page of a search's matches."""

    search: int
    offset: int = 0
    match: str | None = None  # start at the match with this `id`, wherever it now is
    count: int = PAGE_MATCHES  # at most 500
    older_than: int | None = None  # count `offset` from the first match before this Unix second


class MatchCounts(TypedDict):
    counts: list[int]  # one for each time


class CountMatches(Request[MatchCounts], name="lab_count"):
    """Counts a search's matches of each given time or later. A match without a time counts as of 0."""

    search: int
    since: list[int]  # up to 500 Unix seconds


class GetLines(Request[SourceLines], name="lab_lines"):
    """Returns the source's lines around one line or, by default, the end of the latest output."""

    search: int
    recording: str | None = None
    line_number: int | None = None
    before: int = 20  # at most 1,000
    after: int = 20  # at most 1,000


class ProposePattern(Request[Proposal], name="lab_propose"):
    """Proposes a pattern that matches a line, and a name for its trigger."""

    line: str
    also: Sequence[str] = ()  # up to 200 further lines, which it is widened to match
    never: Sequence[str] = ()  # up to 200 lines that widening should not bring in


class CloseSearch(Request[None], name="lab_close"):
    """Ends the client's search. Leaving the socket does too."""
