"""`prompts`: lists the open prompts."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, printable
from agentwire_tui.cli.stale import StaleMarks
from agentwire_tui.protocol.events import AS_DRAWN, Prompt
from agentwire_tui.protocol.panes import ListPrompts


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        reply = client.call(ListPrompts())
    prompts, stale = reply["prompts"], StaleMarks(reply.get("hosts_not_up", ()))
    if arguments.json:
        print_json_lines(stale.added_to(prompts))
    elif prompts:
        described = (_lines(prompt, stale.note_for(prompt["pane"])) for prompt in prompts)
        print("\n\n".join("\n".join(map(printable, lines)) for lines in described))
    else:
        complain("no pane is asking anything")
    sys.stdout.flush()
    stale.explain()
    return DONE


def _lines(prompt: Prompt, stale: str) -> Iterator[str]:
    place = f"{prompt['name']}  {prompt['label']} ({prompt['pane']})"
    yield f"{place}  {prompt['header'] or prompt['kind']}  id {prompt['id']}  {stale}".rstrip()
    yield from (f"  │ {line}" for line in prompt.get("command_as_drawn", prompt["detail"]).splitlines())
    if "command_as_drawn" in prompt:
        if prompt["command"] is None:
            yield f"  ({AS_DRAWN})"
        yield from (f"    {line}" for line in prompt["description"].splitlines() if line)
    yield f"  {prompt['question']}" + ("  (choose any)" if prompt["multi"] else "")
    for option in prompt["options"]:
        note = "answer with --text" if option["free_text"] else option["description"]
        yield f"    {option['number']}. {option['label']}" + (f"  ({note})" if note else "")
    if prompt["kind"] == "text":
        default = prompt.get("default")
        yield "    answer with --text" + (f"; an empty one gives {default}" if default else "")
    elif prompt.get("echoes"):
        yield "    the program would show the password, so type it in the pane"
    elif prompt["kind"] == "secret":
        yield "    answer with --text -, which reads the password without showing it"
    if prompt["more"]:
        yield "    … and more, out of view"
