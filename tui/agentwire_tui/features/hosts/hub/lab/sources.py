"""Lists the hosts' sources beside our own, and finds the machines that a source is on."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.lab.search_parts import PATIENCE_SECONDS
from agentwire_tui.features.hosts.hub.targets import locate
from agentwire_tui.protocol.host_names import THIS_HOST, on_host
from agentwire_tui.protocol.lab import LabWarning, ListSources, SearchSource, SourceInfo, SourcesReply

_KINDS_IN_ORDER = ("all", "session", "pane", "recording")


class LocatedSource(NamedTuple):
    source: SearchSource  # as the machines that search it name it
    host: Host | None = None
    is_everywhere: bool = False


async def locate_source(hosts: Hosts, source: SearchSource) -> LocatedSource:
    """A file is always near. So is a malformed source, for the near lab to refuse."""
    kind, name = source.get("kind"), source.get("name")
    if kind == "all" and not (isinstance(name, str) and name.startswith("@")):
        return LocatedSource({"kind": "all"}, is_everywhere=True)
    if kind not in _KINDS_IN_ORDER or not isinstance(name, str):
        return LocatedSource(source)
    host, there = hosts.owner_of(name) if kind == "recording" else await locate(hosts, name)
    if kind == "all" and there:
        raise Refused(f"no host is called {name[1:]!r}; there are: {', '.join([*hosts.by_name, THIS_HOST])}")
    return LocatedSource({"kind": kind, "name": there}, host)


async def with_far_sources(hosts: Hosts, near: list[SourceInfo], asks_hosts: bool) -> SourcesReply:
    """Returns all sources in their usual order, and a warning for each host that has not listed its own."""
    asked = {host: hosts.context.tasks.spawn(_sources_of(host)) for host in hosts if asks_hosts}
    if asked:
        await asyncio.wait(asked.values(), timeout=PATIENCE_SECONDS)
    sources, warnings = list(_named_for(THIS_HOST, near[:1])) + near[1:], []
    for host in hosts:
        listed = asked[host].result() if host in asked and asked[host].done() else None
        if isinstance(listed, list):
            sources += _named_for(host.name, listed)
        else:
            cause = listed or f"{host.name} has not answered yet"
            warnings.append(LabWarning(kind="host", message=f"Not listed: {cause}"))
    sources.sort(key=_place_in_list)
    return {"sources": [_everything(near[0], sources), *sources], "warnings": warnings}


async def _sources_of(host: Host) -> list[SourceInfo] | str:
    """Returns a host's sources, or why it has given none."""
    try:
        return (await host.forward(ListSources()))["sources"]
    except Refused as refusal:
        return str(refusal)


def _named_for(host: str, sources: Sequence[SourceInfo]) -> Iterator[SourceInfo]:
    for info in sources:
        if (kind := info["source"]["kind"]) in _KINDS_IN_ORDER:  # never a file, which would be one of ours
            name = f"@{host}" if kind == "all" else f"{info['source'].get('name', '')}@{host}"
            label = on_host("all panes" if kind == "all" else info["label"], host)
            yield {**info, "source": {"kind": kind, "name": name}, "label": label}


def _place_in_list(info: SourceInfo) -> tuple[int, float]:
    kind = info["source"]["kind"]
    return _KINDS_IN_ORDER.index(kind), -(info["last"] or 0) if kind == "recording" else 0


def _everything(near: SourceInfo, sources: Sequence[SourceInfo]) -> SourceInfo:
    machines = [info for info in sources if info["source"]["kind"] == "all"]
    return {
        **near,
        "live": any(info["live"] for info in machines),
        "lines": sum(info["lines"] for info in machines),
        "last": max((info["last"] for info in machines if info["last"]), default=None),
    }
