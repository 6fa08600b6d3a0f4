"""Follows the engine's waits for `wait` and `ask`, and says on stderr what they wait for."""

import json
import time
from collections.abc import Callable, Iterator, Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import printable
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.scripting import WaitProgress, WaitReply
from agentwire_tui.protocol.wire import EngineLeft, EngineUnavailable

_REMARK_SECONDS = 1.0  # a shorter wait is not worth a line
_MOST_ENGINES = 5

# Takes the panes that are still waited for, which are none at first.
MakeRequest = Callable[[Sequence[str]], Request[WaitReply]]


class Waiter:
    """One command's waits. An engine that is killed meanwhile is started again."""

    def __init__(self, paths: EnginePaths, timeout: float | None) -> None:
        self._paths = paths
        self._deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        self._waiting: dict[str, str] = {}  # the reason, by pane
        self._said: dict[str, str] = {}

    def outcomes(self, make_request: MakeRequest) -> Iterator[WaitProgress]:
        """Yields each wait as it ends. Raises `Refused` once the time is up."""
        for _ in range(_MOST_ENGINES):
            with connect(self._paths) as client:
                try:
                    yield from self._take(client.call(make_request(list(self._waiting)))["waits"])
                    say_at = time.monotonic() + _REMARK_SECONDS
                    while self._waiting:
                        line = client.next_line(min(say_at, self._deadline) - time.monotonic())
                        if line is not None:
                            yield from self._take([json.loads(line)])
                        elif time.monotonic() >= self._deadline:
                            reasons = ", and for ".join(self._waiting.values())
                            raise Refused(f"timed out waiting for {printable(reasons)}")
                        if time.monotonic() >= say_at:
                            self._say_what_is_new()
                            say_at = time.monotonic() + _REMARK_SECONDS
                    return
                except EngineLeft:
                    continue
        raise EngineUnavailable(f"the engine keeps stopping; its log is {self._paths.log}")

    def _take(self, events: Sequence[WaitProgress]) -> Iterator[WaitProgress]:
        if any(event["type"] != "wait" for event in events):
            raise EngineUnavailable("the engine was stopped")
        for event in events:
            self._waiting.pop(event["pane"], None)
            if event["status"] == "waiting":
                self._waiting[event["pane"]] = event["reason"]
        return (event for event in events if event["status"] != "waiting")

    def _say_what_is_new(self) -> None:
        for pane, reason in self._waiting.items():
            if self._said.get(pane) != reason:
                self._said[pane] = reason
                complain(f"waiting for {printable(reason)}")
