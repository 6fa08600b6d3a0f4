"""`setup`: prints, writes or removes what ties agentwire-tui into tmux, a shell, a login or an agent."""

import sys
from argparse import Namespace

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.grammar import SETUP_KINDS
from agentwire_tui.cli.printing import printable
from agentwire_tui.cli.setup import completion, service, skill, tmux
from agentwire_tui.cli.setup.additions import Addition, BadChoice

_PARTS = {"tmux": tmux, "completion": completion, "service": service, "skill": skill}


def run(paths: EnginePaths, arguments: Namespace) -> int:
    try:
        _check_choices(arguments)
        additions: list[Addition] = _PARTS[arguments.part].additions(paths, arguments)
    except BadChoice as error:
        complain(str(error))
        return BAD_USAGE
    if arguments.remove:
        return _remove(additions)
    if arguments.write:
        return _write(additions)
    print(additions[0].text, end="", flush=True)
    if sys.stdout.isatty():  # and not in each new shell that evaluates it
        places = " and ".join(printable(str(addition.path)) for addition in additions)
        complain(f"nothing was changed; --write puts this in {places}")
    return DONE


def _check_choices(arguments: Namespace) -> None:
    kinds = SETUP_KINDS[arguments.part]
    if arguments.kind and arguments.kind not in kinds:
        allowed = f"one of {', '.join(kinds)}" if kinds else "no KIND"
        raise BadChoice(f"`setup {arguments.part}` takes {allowed}, not {arguments.kind}")
    if arguments.part != "tmux" and (arguments.popup_key or arguments.sidebar_key):
        raise BadChoice("--popup-key and --sidebar-key are for `setup tmux`")


def _write(additions: list[Addition]) -> int:
    status = DONE
    for addition in additions:
        try:
            changed = addition.write()
        except Refused as refusal:
            complain(printable(str(refusal)))
            status = FAILED
            continue
        _report(
            f"Wrote {addition.path}" if changed else f"{addition.path} is up to date", addition.after_writing
        )
    return status


def _remove(additions: list[Addition]) -> int:
    status, removed_any = DONE, False
    for addition in additions:
        try:
            if addition.remove():
                removed_any = True
                _report(addition.removal_report, addition.after_removing)
        except Refused as refusal:
            complain(printable(str(refusal)))
            status = FAILED
    if status == DONE and not removed_any:
        print("There was nothing to remove.")
    return status


def _report(what: str, next_steps: str) -> None:
    print(printable(what))
    for line in next_steps.splitlines():
        print(f"  {printable(line)}")
