"""Requests and events behind `wait`, `ask` and `read`."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

WaitGoal = Literal["idle", "blocked", "exit"]
WaitStatus = Literal["waiting", "done", "failed"]


class WaitProgress(TypedDict):
    """How a `wait` or `await_reply` stands for one pane. Only the client that asked gets it."""

    type: Literal["wait"]
    time: float
    pane: str
    name: str
    status: WaitStatus
    reason: str  # what it waits for, why it has failed, or a remark on its success
    text: str  # once it is done: the line that matched, or the reply


Event = WaitProgress


class WaitReply(TypedDict):
    waits: list[WaitProgress]  # one for each pane; `wait` events follow for those that are `waiting`


class WaitFor(Request[WaitReply], name="wait"):
    """Waits for each pane to print a pattern and then to reach a state, until this client leaves."""

    targets: list[str]  # at most 200
    until: WaitGoal | None = None  # `idle`, unless there is a pattern
    pattern: str | None = None  # searched in new output, as a trigger's is
    from_pane: str | None = None  # the client's own pane, which cannot be waited for


class AwaitReply(Request[WaitReply], name="await_reply"):
    """Waits for the reply of the turn that a message starts, until this client leaves."""

    id: str  # the message's


class FoundPanesReply(TypedDict):
    panes: list[str]  # their ids, each once


class FindPanes(Request[FoundPanesReply], name="find"):
    """Finds the panes that these targets name. It is refused unless each names one."""

    targets: list[str]  # at most 200


class PaneTextReply(TypedDict):
    lines: list[str]


class ReadPane(Request[PaneTextReply], name="read"):
    """Returns a pane's last lines, redacted."""

    target: str
    lines: int | None = None  # at most 100,000; without it, up to 100 that tmux holds
