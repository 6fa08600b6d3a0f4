"""Tells `doctor` about each host. A mistake in a host's entry is one of the config's own problems."""

from argparse import Namespace
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from agentwire_tui import __version__
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.plurals import counted
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import Config
from agentwire_tui.features.finding import Finding
from agentwire_tui.features.hosts.setup.host_process import HostFailed
from agentwire_tui.features.hosts.setup.probe import check_host

_STARTING_SECONDS = 10.0  # on top of the host's `timeout`, for the login and for Python


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    return ()


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    if hosts := config.settings.hosts:
        with ThreadPoolExecutor(len(hosts)) as side_by_side:
            yield from side_by_side.map(_examine, hosts.keys(), hosts.values())


def _examine(name: str, host: HostSettings) -> Finding:
    try:
        facts = check_host(name, host, host.timeout + _STARTING_SECONDS)
    except HostFailed as error:
        return Finding("FAIL", "host", str(error))
    panes = counted(facts.panes, "pane") if facts.panes else "no tmux server running"
    found, add = f"{name}: agentwire-tui {facts.version}, {panes}", f"`agentwire-tui hosts add {name}`"
    if facts.engine_version not in (None, facts.version):
        return Finding(
            "note", "host", f"{found}, but its engine is {facts.engine_version}; {add} restarts it"
        )
    if facts.version != __version__:
        return Finding("note", "host", f"{found}; this is {__version__}, and upgrading the older is best")
    if facts.needs_shared:
        return Finding(
            "note", "host", f"{found}; it is reached only while your shared ssh connection is open"
        )
    return Finding("ok", "host", found)
