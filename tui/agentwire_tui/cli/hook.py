"""`hook`: an agent's stop hook. Whatever happens, it prints nothing and exits 0 within about a second."""

import contextlib
import json
import os
import select
import signal
import sys
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.protocol.turns import NO_HOOK

_WAIT_SECONDS = 1.0
_GIVE_UP_SECONDS = 40
_LONGEST_INPUT = 32 << 20


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if arguments.install or arguments.uninstall:
        return _change_settings(paths, arguments.install or arguments.uninstall, bool(arguments.install))
    if arguments.payload is None and os.isatty(0):
        complain("`hook` is for an agent to run; `agentwire-tui hook --install` sets that up")
    elif not os.environ.get(NO_HOOK):
        with contextlib.suppress(OSError):
            _report_in_background(paths, arguments.payload)
    return DONE


def _report_in_background(paths: EnginePaths, payload: str | None) -> None:
    """Reports from a child process, and waits a moment so that the report comes before the screen's."""
    finished, held_open = os.pipe()
    if os.fork():
        os.close(held_open)
        select.select([finished], [], [], _WAIT_SECONDS)
        return
    try:
        os.setsid()
        signal.alarm(_GIVE_UP_SECONDS)
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 1)  # an agent waits until these are closed
        os.dup2(nowhere, 2)
        given = sys.stdin.buffer.read(_LONGEST_INPUT) if payload is None else os.fsencode(payload)
        os.dup2(nowhere, 0)
        _report(paths, json.loads(given.decode("utf-8-sig", errors="replace")))
    finally:
        os._exit(DONE)


def _report(paths: EnginePaths, payload: object) -> None:
    from agentwire_tui.cli.connection import connect
    from agentwire_tui.features.turns.hook_input import turn_request

    if request := turn_request(payload, own_pane(paths)):
        with connect(paths) as client:
            client.call(request)


def _change_settings(paths: EnginePaths, which: str, install: bool) -> int:
    from agentwire_tui.features.turns.hook_settings import (
        HOOK_AGENTS,
        BadHookSettings,
        hook_command,
        set_hook,
    )

    command = hook_command(paths.config if paths.config_was_named else None) if install else None
    agents = [agent for agent in HOOK_AGENTS if which == agent.name or (which == "all" and agent.is_present)]
    if install and not agents:
        complain("neither Claude Code nor Codex was found; name one, as in `hook --install claude`")
        return FAILED
    status = DONE
    for agent in agents:
        try:
            changed = set_hook(agent, command)
        except BadHookSettings as error:
            complain(f"{error}; it was left as it is")
            status = BAD_USAGE
            continue
        done, unchanged = ("added to", "is already in") if install else ("taken out of", "is not in")
        print(f"{agent.title}: the hook {f'was {done}' if changed else unchanged} {agent.settings}")
        if changed:
            print(f"  A {agent.title} that is running may need a restart.")
    return status
