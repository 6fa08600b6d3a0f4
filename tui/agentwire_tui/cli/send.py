"""`send`: queues a message for one pane or several, and can wait for its outcome."""

from __future__ import annotations

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import printable
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.launch import connect_or_start
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.protocol.wire import LARGEST_PRIORITY, LONGEST_REQUEST, EngineUnavailable

TYPE_CHECKING = False  # see protocol/request.py
if TYPE_CHECKING:
    from agentwire_tui.protocol.events import Delivery

_UNFINISHED = ("queued", "held", "injecting")
_INTERRUPT_SECONDS = 30.0
_REMARK_SECONDS = 1.0  # a shorter wait is not worth a line
# Whatever it holds, a text of this length fits in a request, and the engine then names its own limit.
_LONGEST_TEXT = LONGEST_REQUEST // 8


class _EngineStopped(Exception):
    """The engine was told to stop while we waited."""


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if abs(arguments.priority) > LARGEST_PRIORITY:
        complain(f"--priority must be between -{LARGEST_PRIORITY} and {LARGEST_PRIORITY}")
        return BAD_USAGE
    if (text := read_text(arguments.text)) is None:
        return BAD_USAGE
    with connect(paths) as client:
        targets, deliveries = _targets(client, arguments), []
        for target in targets:
            request = message_for(paths, target, text)
            request.priority, request.when, request.force = (
                arguments.priority,
                arguments.when or "idle",
                arguments.force,
            )
            try:
                deliveries.append(client.call(request)["delivery"])
                print(deliveries[-1]["id"], flush=True)
            except Refused as refusal:
                complain(str(refusal))
        deadline = None if arguments.timeout is None else time.monotonic() + arguments.timeout
        statuses = [DONE if len(deliveries) == len(targets) else FAILED]
        try:
            for delivery in deliveries:
                subject = f"{printable(delivery['name'])}: " if arguments.to else ""
                if arguments.wait or deadline is not None:
                    statuses.append(_report_outcome(paths, delivery, deadline, subject))
                elif arguments.when == "interrupt":
                    statuses.append(_report_interrupt(paths, delivery, subject))
                elif delivery["status"] == "held" and "@" in delivery["id"]:
                    complain(f"{subject}held: {printable(delivery['reason'])}")
        except _EngineStopped:
            complain("the engine was stopped")
            complain("not delivered: `queue` starts it again")
            return FAILED
    return max(statuses)


def read_text(argument: str) -> str | None:
    """Returns the message's text, from stdin for `-`. If it is no text, it complains and returns None."""
    if argument == "-" and sys.stdin.isatty():
        complain("reading the message from the terminal; ctrl+d ends it")
    try:
        text = sys.stdin.buffer.read(4 * _LONGEST_TEXT).decode() if argument == "-" else argument
        text.encode()
    except UnicodeError:
        complain("the message is not UTF-8 text, or is far too long")
        return None
    return text[:_LONGEST_TEXT]


def message_for(paths: EnginePaths, target: str, text: str) -> SendMessage:
    """Returns the request. It says where this command runs, in case that is an agent's pane."""
    return SendMessage(target=target, text=text, from_pane=own_pane(paths), from_pid=os.getpid())


def _targets(client: Client, arguments: Namespace) -> list[str]:
    """Returns the targets. Several are all found first, so that a wrong name sends nothing to any."""
    if not arguments.to:
        return [arguments.target]
    from agentwire_tui.protocol.scripting import FindPanes  # it imports `typing`

    return client.call(FindPanes(targets=[arguments.target, *arguments.to]))["panes"]


def _report_outcome(paths: EnginePaths, delivery: Delivery, deadline: float | None, subject: str) -> int:
    outcome = _wait(paths, delivery, deadline)
    status, reason = outcome["status"], printable(outcome["reason"])
    if status in _UNFINISHED:
        complain(f"{subject}timed out; the message stays in the queue, {_with_reason(status, reason)}")
    elif status != "delivered" or reason:
        complain(f"{subject}{status}: {reason}")
    return DONE if status == "delivered" else FAILED


def _report_interrupt(paths: EnginePaths, delivery: Delivery, subject: str) -> int:
    """Waits for the first try, so that the sender hears of an agent that did not stop."""
    outcome = _wait(paths, delivery, time.monotonic() + _INTERRUPT_SECONDS, until=_has_been_tried)
    status, reason = outcome["status"], printable(outcome["reason"])
    if status != "delivered":
        complain(subject + _with_reason(status, reason))
    return DONE if status in ("delivered", *_UNFINISHED) else FAILED


def _with_reason(status: str, reason: str) -> str:
    return f"{status}: {reason}" if reason else status


def _is_finished(delivery: Delivery) -> bool:
    return delivery["status"] not in _UNFINISHED


def _has_been_tried(delivery: Delivery) -> bool:
    return _is_finished(delivery) or bool(delivery["reason"])


def _wait(
    paths: EnginePaths,
    delivery: Delivery,
    deadline: float | None,
    until: Callable[[Delivery], bool] = _is_finished,
) -> Delivery:
    """Returns the message's state once `until` holds or the time is up, and says what holds it up.

    An engine that is killed meanwhile is started again. The state is fetched once even if the time is up
    already, as it may be for the last of several messages.
    """
    said, say_at, is_current = "", time.monotonic() + _REMARK_SECONDS, False
    while not until(delivery) and (not is_current or _left(deadline) > 0):
        connection, is_current = connect_or_start(paths), True
        try:
            with Client(connection) as client:
                connection.settimeout(None if deadline is None else max(_left(deadline), _REMARK_SECONDS))
                client.call(Subscribe(delivery=delivery["id"]))
                is_ready = False
                while not until(delivery) and (not is_ready or _left(deadline) > 0):
                    line = client.next_line(
                        min(_REMARK_SECONDS / 4, _left(deadline)) if is_ready else _REMARK_SECONDS
                    )
                    event = json.loads(line) if line else {"type": "ready"}
                    is_ready |= event["type"] == "ready"
                    if event["type"] == "stopping":
                        raise _EngineStopped
                    if event["type"] == "delivery" and event["id"] == delivery["id"]:
                        delivery = event  # type: ignore[assignment]
                    elif time.monotonic() > say_at and delivery["reason"] not in ("", said):
                        said = delivery["reason"]
                        complain(f"waiting to deliver message {delivery['id']}: {printable(said)}")
        except (TimeoutError, EngineUnavailable):
            continue
    return delivery


def _left(deadline: float | None) -> float:
    return float("inf") if deadline is None else deadline - time.monotonic()
