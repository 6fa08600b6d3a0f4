"""`send`: queues a message for a pane, and can wait for its outcome."""

from __future__ import annotations

import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable

from agentwire_tui.base.paths import EnginePaths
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
# Whatever it holds, a text of this length fits in a request, and the engine then names its own limit.
_LONGEST_TEXT = LONGEST_REQUEST // 8


def run(paths: EnginePaths, arguments: Namespace) -> int:
    timeout = arguments.timeout
    if timeout is not None and not 0 <= timeout < 1e9:
        complain("--timeout must be a number of seconds, from 0 on")
        return BAD_USAGE
    if abs(arguments.priority) > LARGEST_PRIORITY:
        complain(f"--priority must be between -{LARGEST_PRIORITY} and {LARGEST_PRIORITY}")
        return BAD_USAGE
    text = arguments.text
    try:
        text = sys.stdin.buffer.read(4 * _LONGEST_TEXT).decode() if text == "-" else text
        text.encode()
    except UnicodeError:
        complain("the message is not UTF-8 text, or is far too long")
        return BAD_USAGE
    with connect(paths) as client:
        request = SendMessage(
            target=arguments.target,
            text=text[:_LONGEST_TEXT],
            priority=arguments.priority,
            when=arguments.when or "idle",
            force=arguments.force,
        )
        delivery = client.call(request)["delivery"]
        print(delivery["id"], flush=True)
        if not arguments.wait and timeout is None:
            return _report_interrupt(paths, delivery) if arguments.when == "interrupt" else DONE
        outcome = _wait(paths, delivery, None if timeout is None else time.monotonic() + timeout)
    if outcome is None:
        return FAILED
    status, reason = outcome["status"], printable(outcome["reason"])
    if status in _UNFINISHED:
        complain(f"timed out; the message stays in the queue, {_with_reason(status, reason)}")
    elif status != "delivered" or reason:
        complain(f"{status}: {reason}")
    return DONE if status == "delivered" else FAILED


def _report_interrupt(paths: EnginePaths, delivery: Delivery) -> int:
    """Waits for the first try, so that the sender hears of an agent that did not stop."""
    outcome = _wait(paths, delivery, time.monotonic() + _INTERRUPT_SECONDS, until=_has_been_tried)
    if outcome is None:
        return FAILED
    status, reason = outcome["status"], printable(outcome["reason"])
    if status != "delivered":
        complain(_with_reason(status, reason))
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
) -> Delivery | None:
    """Returns the message's state once `until` holds or the time is up, or None if the engine is told to
    stop.

    An engine that is killed meanwhile is started again.
    """
    while not until(delivery) and (deadline is None or time.monotonic() < deadline):
        connection = connect_or_start(paths)
        try:
            with Client(connection) as client:
                connection.settimeout(_left(deadline))
                client.call(Subscribe(delivery=delivery["id"]))
                for line in client.event_lines():
                    event = json.loads(line)
                    if event["type"] == "stopping":
                        complain("the engine was stopped")
                        complain("not delivered: `queue` starts it again")
                        return None
                    delivery = (
                        event if event["type"] == "delivery" and event["id"] == delivery["id"] else delivery
                    )
                    if until(delivery) or (deadline and time.monotonic() > deadline):
                        break
                    connection.settimeout(_left(deadline))
        except (TimeoutError, EngineUnavailable):
            continue
    return delivery


def _left(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0.001)
