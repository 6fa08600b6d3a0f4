"""`queue`: lists the queued messages, or changes one."""

import time
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.queue import CancelMessage, ForceMessage, ListQueue, RetryMessage

_CHANGES: dict[str, type[CancelMessage | RetryMessage | ForceMessage]] = {
    "cancel": CancelMessage,
    "retry": RetryMessage,
    "force": ForceMessage,
}
_TEXT_COLUMNS = 40
_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if arguments.change and arguments.id is None:
        complain(f"queue {arguments.change} needs an ID; `agentwire-tui queue` lists them")
        return BAD_USAGE
    with connect(paths) as client:
        if arguments.change:
            deliveries = [client.call(_CHANGES[arguments.change](id=arguments.id))["delivery"]]
        else:
            deliveries = client.call(ListQueue())["deliveries"]
    if arguments.json:
        print_json_lines(deliveries)
    elif not deliveries:
        complain("the queue is empty")
    elif not arguments.change:
        rows = [("ID", "FROM", "TO", "STATUS", "AGE", "TEXT", "REASON"), *map(_row, deliveries)]
        all_are_users = all(delivery["source"] == "user" for delivery in deliveries)
        print_table([(id, *rest) for id, _, *rest in rows] if all_are_users else rows)
    return DONE


def _row(delivery: Delivery) -> tuple[str, ...]:
    seconds, text = max(0, int(time.time() - delivery["created"])), " ".join(delivery["text"].split())
    age = next((f"{seconds // size}{unit}" for unit, size in _UNITS if seconds >= size), f"{seconds}s")
    text = text if len(text) <= _TEXT_COLUMNS else text[: _TEXT_COLUMNS - 1] + "…"
    reason = delivery["reason"] + (" (can be forced)" if delivery["forceable"] else "")
    return delivery["id"], delivery["source"], delivery["name"], delivery["status"], age, text, reason
