"""`ask`: sends a message to an agent, and prints the reply of the turn that it starts."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import printable
from agentwire_tui.cli.send import message_for, read_text
from agentwire_tui.cli.waiting import Waiter
from agentwire_tui.protocol.scripting import AwaitReply


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if (text := read_text(arguments.text)) is None:
        return BAD_USAGE
    waiter, request = Waiter(paths, arguments.timeout), message_for(paths, arguments.target, text)
    request.for_reply = True
    with connect(paths) as client:  # it stays open, so that the engine does not leave between the requests
        id = client.call(request)["delivery"]["id"]
        outcome = next(waiter.outcomes(lambda _: AwaitReply(id=id)))
    if outcome["reason"]:
        complain(printable(outcome["reason"]))
    if outcome["status"] == "failed":
        return FAILED
    print(outcome["text"])
    return DONE
