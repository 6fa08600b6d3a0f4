"""`wait`: returns once panes are idle, ask, have exited, or have printed a match."""

from argparse import Namespace
from collections.abc import Sequence

from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.printing import printable
from agentwire_tui.cli.waiting import Waiter
from agentwire_tui.protocol.scripting import WaitFor


def run(paths: EnginePaths, arguments: Namespace) -> int:
    def request(left: Sequence[str]) -> WaitFor:
        targets = list(left or arguments.targets)
        return WaitFor(
            targets=targets, until=arguments.goal, pattern=arguments.match, from_pane=own_pane(paths)
        )

    if arguments.match is not None and (problem := _pattern_problem(arguments.match)):
        complain(problem)
        return BAD_USAGE
    for outcome in Waiter(paths, arguments.timeout).outcomes(request):
        if outcome["reason"]:
            complain(printable(outcome["reason"]))
        if outcome["status"] == "failed":
            if not arguments.any:
                return FAILED
            continue
        name = printable(outcome["name"])
        if arguments.match:
            for line in outcome["text"].split("\n"):
                print(f"{name}: " if len(arguments.targets) > 1 else "", printable(line), sep="", flush=True)
        elif arguments.any:
            print(name)
        if arguments.any:
            return DONE
    return FAILED if arguments.any else DONE


def _pattern_problem(pattern: str) -> str | None:
    from agentwire_tui.triggers.syntax import BadPattern, parse  # slow to import

    try:
        parse(pattern)
    except BadPattern as error:
        return f"the pattern is invalid: {printable(str(error))}"
    return None if pattern else "the pattern is empty"
