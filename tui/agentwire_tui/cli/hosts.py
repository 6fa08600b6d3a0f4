"""`hosts`: lists the hosts, or removes one. hosts_add.py adds one."""

import contextlib
import json
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table, printable
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import load_config
from agentwire_tui.configfile.problem import quoted, suggestion
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.hosts import HostHealth, ListHosts
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.text.durations import duration

_HEADINGS = ("HOST", "STATE", "WHERE", "VERSION", "PANES", "")
_PATIENCE_SECONDS = 45.0


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if arguments.change == "add":
        from agentwire_tui.cli.hosts_add import add_host  # listing does without its imports

        return add_host(paths, arguments)
    if arguments.change == "remove":
        return _remove(paths, arguments.name)
    return _list(paths, arguments.json)


def _list(paths: EnginePaths, as_json: bool) -> int:
    config = load_config(paths.config, must_exist=paths.config_was_named)
    with connect(paths) as client:
        hosts = client.call(ListHosts())["hosts"]
        panes = Counter(pane["host"] for pane in client.call(ListPanes())["panes"]) if hosts else Counter()
    for problem in config.problems:
        if problem.subject.startswith("tui.hosts"):
            complain(str(problem))
    if as_json:
        print_json_lines({**host, "panes": panes[host["host"]]} for host in hosts)
    elif hosts:
        settings = config.settings.hosts
        print_table(
            [_HEADINGS, *(_row(host, settings.get(host["host"]), panes[host["host"]]) for host in hosts)]
        )
    else:
        complain("no hosts; `agentwire-tui hosts add NAME DESTINATION` adds one")
    return DONE


def _row(host: HostHealth, settings: HostSettings | None, panes: int) -> tuple[str, ...]:
    where = host["ssh"][-1] if host["ssh"] else "this machine"
    if settings and (settings.socket or settings.socket_name):
        where += f" -S {settings.socket}" if settings.socket else f" -L {settings.socket_name}"
    heard = f"last heard {duration(time.time() - host['last_heard'])} ago" if host["last_heard"] else ""
    notes = "; ".join(filter(None, (heard, host["reason"])))
    count = str(panes) if panes or host["state"] == "up" else ""
    return host["host"], host["state"], where, host["version"] or "", count, notes


def _remove(paths: EnginePaths, name: str) -> int:
    """An engine tells a host that leaves the config to forget this hub, so one must be linked just then."""
    from agentwire_tui.features.hosts.setup.config_entry import HostEntry  # listing does without its imports

    entry = HostEntry(paths.config, name)
    if not entry.exists:
        hint = f"; {suggestion(name, entry.all_names)}" if entry.all_names else ""
        raise Refused(f"{paths.config} has no host {quoted(name)}{hint}")
    with contextlib.ExitStack() as open_until_told:
        linked = None
        with contextlib.suppress(EngineUnavailable, Refused):
            client = open_until_told.enter_context(connect(paths))
            client.call(ListHosts())  # which makes it try a host that is down again
            client.call(Subscribe())
            linked = client if _comes_up(client, entry.name) else None
        HostEntry(paths.config, name).save(None)
        was_told = linked is not None and _await_removal(linked, entry.name)
    print(f"Removed {printable(entry.name)} from {paths.config}.")
    if not was_told:
        complain(
            f"{printable(entry.name)} could not be told. If it has your triggers, it keeps them for up to 14 "
            "days, or until you add it again and remove it while it can be reached."
        )
    return DONE


def _comes_up(client: Client, name: str) -> bool:
    """Waits for the engine's first attempt at the host. One with a mistake in its entry is never tried."""
    is_listed = False
    for event in _events(client):
        if event["type"] == "host" and event["host"] == name:
            if event["state"] != "connecting":
                return bool(event["state"] == "up")
            is_listed = True
        elif event["type"] == "ready" and not is_listed:
            break
    return False


def _await_removal(client: Client, name: str) -> bool:
    """Returns whether the engine has dropped the host in time. It says goodbye to the host as it does so."""
    return any(e["type"] == "host" and e["host"] == name and e["removed"] for e in _events(client))


def _events(client: Client) -> Iterator[Json]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with contextlib.suppress(EngineUnavailable):
        while (left := deadline - time.monotonic()) > 0 and (line := client.next_line(left)):
            yield json.loads(line)
