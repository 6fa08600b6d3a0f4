"""`watch`: prints the engine's events as JSON lines."""

import json
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Collection

from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import printable
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.wire import EngineUnavailable, Json

_Panes = dict[str, str | None]  # by id; a far pane has its recording


def run(paths: EnginePaths, arguments: Namespace) -> int:
    types = [name for word in arguments.type for name in word.split(",")]
    if unknown := [name for name in types if name not in _event_types()]:
        complain(f"no event has the type {printable(unknown[0])!r}; there are: {', '.join(_event_types())}")
        return BAD_USAGE
    # Through a pipe, our events may still end up in our own pane.
    to_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with connect(paths) as client:
        client.call(Subscribe(pane=None if to_file else own_pane(paths)))
        # After the subscription, since a new engine begins to watch at the first request that needs a pane.
        panes = _find_panes(paths, arguments.pane) if arguments.pane else None
        if types:
            complain(f"waiting for events of the type {' or '.join(types)}")
        line = b""
        for line in client.event_lines():
            event = json.loads(line) if types or panes else None
            if event is None or _is_wanted(event, types, panes):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
            if event and panes and _is_about(event, panes) and event.get("state") == "gone":
                del panes[event["pane"]]  # a later tmux server uses its id again
                if not panes:
                    complain("every pane that was named has closed")
                    return DONE
    if not line.startswith(b'{"type": "stopping"'):
        raise EngineUnavailable(
            f"the engine has gone, or cut us off for reading too slowly; its log is {paths.log}"
        )
    return DONE


def _is_wanted(event: Json, types: Collection[str], panes: _Panes | None) -> bool:
    if types and event["type"] not in types:
        return False
    if panes is None or event["type"] in ("ready", "stopping"):
        return True
    if event["type"] == "host":
        return any(split_host(pane)[1] == event["host"] for pane in panes)
    return _is_about(event, panes) and event.get("watched") is not False


def _is_about(event: Json, panes: _Panes) -> bool:
    """A host's last known panes are described first, and may be those of an earlier tmux server."""
    if event.get("pane") not in panes:
        return False
    return event["type"] != "pane" or panes[event["pane"]] in (None, event.get("recording"))


def _find_panes(paths: EnginePaths, targets: list[str]) -> _Panes:
    from agentwire_tui.protocol.panes import ListPanes
    from agentwire_tui.protocol.scripting import FindPanes

    with connect(paths) as client:
        panes: _Panes = dict.fromkeys(client.call(FindPanes(targets=targets))["panes"])
        if far := {id for id in panes if "@" in id}:
            listed = client.call(ListPanes())["panes"]
            panes |= {pane["pane"]: pane.get("recording") for pane in listed if pane["pane"] in far}
        return panes


def _event_types() -> list[str]:
    """Returns the types of the events that `watch` can get."""
    from typing import get_args, get_type_hints

    from agentwire_tui.protocol.events import DASHBOARD_ONLY, Event

    declared = {name for kind in get_args(Event) for name in get_args(get_type_hints(kind)["type"])}
    return sorted(declared - DASHBOARD_ONLY - {"wait"})
