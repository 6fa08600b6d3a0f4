"""`read`: prints a pane's recent text, or its agent's last reply."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, FAILED, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import printable
from agentwire_tui.protocol.review import ONLY_SHOWN, GetLastReply
from agentwire_tui.protocol.scripting import ReadPane


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        if not arguments.reply:
            lines = client.call(ReadPane(target=arguments.target, lines=arguments.lines))["lines"]
        elif reply := client.call(GetLastReply(target=arguments.target))["reply"]:
            lines = reply["text"].split("\n")[-(arguments.lines or 0) :]
            if not reply["whole"]:
                complain(ONLY_SHOWN)
        else:
            complain(f"no reply of an agent is known for {printable(arguments.target)}")
            return FAILED
    if lines:
        print("\n".join(lines))
    return DONE
