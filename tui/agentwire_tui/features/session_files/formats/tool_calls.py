"""Makes the records of the tool calls that all agents have: a command, a change of a file, and any other."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.features.session_files.records import CallMade, Record, Text
from agentwire_tui.text.redact.lines import redact

_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.*)", re.MULTILINE)
_MOST_COMPARED_LINES = 2000
_LONGEST_ARGUMENTS = 2000


def command_call(id: str, command: str) -> Iterator[Record]:
    yield CallMade(id, PendingCall(command))
    yield Text("commands", command)


def change_call(
    id: str, tool: str, path: str, changes: Sequence[tuple[str, str]], note: str = ""
) -> Iterator[Record]:
    """Yields a call that replaces each old text with a new one. `note` heads each part of its diff."""
    hunks = [f"@@ {note}".rstrip() + "\n" + "\n".join(_diff_lines(old, new)) for old, new in changes]
    yield from diff_call(id, tool, path, "\n".join(hunks))


def patch_call(id: str, tool: str, patch: str) -> Iterator[Record]:
    """Yields a call whose change is in the form of OpenAI's `apply_patch`."""
    body = patch.strip().removeprefix("*** Begin Patch").removesuffix("*** End Patch").strip("\n")
    yield from diff_call(id, tool, next(iter(_PATCHED_FILE.findall(patch)), ""), f"@@\n{body}")


def diff_call(id: str, tool: str, path: str, diff: str) -> Iterator[Record]:
    yield CallMade(id, PendingCall(path=path, diff=diff))
    yield Text("commands", f"{tool}({path})")
    yield Text("output", "\n".join(line[1:] for line in diff.split("\n") if line.startswith("+")))


def other_call(id: str, tool: str, arguments: object) -> Iterator[Record]:
    """Yields a call as one line, with its arguments' texts. One with a `command` may run anything."""
    values = arguments if isinstance(arguments, dict) else {}
    texts = ", ".join(_masked(name, value) for name, value in values.items() if isinstance(value, str))
    yield CallMade(id, PendingCall() if "command" in values else None)
    yield Text("commands", f"{tool}({' '.join(texts.split())[:_LONGEST_ARGUMENTS]})")


def _masked(name: str, value: str) -> str:
    """Returns an argument without its secrets. Only its name may show that it is one."""
    label = f'{name}: "'
    return redact(f'{label}{value[: 2 * _LONGEST_ARGUMENTS]}"').removeprefix(label).removesuffix('"')


def _diff_lines(old: str, new: str) -> list[str]:
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    if len(before) + len(after) > _MOST_COMPARED_LINES:  # comparing takes quadratic time
        return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return list(unified_diff(before, after, n=_MOST_COMPARED_LINES, lineterm=""))[3:]
