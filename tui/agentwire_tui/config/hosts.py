"""Declares and reads `tui.hosts`, the other tmux servers that this engine shows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agentwire_tui.configfile.problem import BadValue, quoted
from agentwire_tui.configfile.schema import SchemaReader, setting
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode
from agentwire_tui.protocol.host_names import THIS_HOST

MOST_HOSTS = 100

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")


def problem_with_name(name: str) -> str | None:
    """Returns why a host cannot have this name, or None if it can."""
    if name.lower() == THIS_HOST:
        return "stands for this engine's own tmux server"
    if not _NAME.fullmatch(name):
        return "must be up to 40 letters, digits, dots, _ and -, with a letter or digit first"
    return None


def _read_ssh(node: ConfigNode) -> tuple[str, ...]:
    """Reads a list of ssh's arguments, or one destination, which must not pass for an option."""
    if node.items is not None:
        return node.texts()
    destination = node.text().strip()
    if destination.startswith("-") or len(destination.split()) != 1:
        raise BadValue(node.location, "must be a destination such as me@host, or a list of ssh's arguments")
    return (destination,)


@dataclass(frozen=True)
class HostSettings:
    ssh: tuple[str, ...] = setting(
        (),
        "The destination, such as `me@build.example.com`, or a list of ssh's arguments that ends in it. "
        "Without it, the host is another tmux server on this machine.",
        is_switch=True,
        read=_read_ssh,
    )
    socket_name: str | None = setting(None, "The tmux server there, as for `tmux -L`.")
    socket: str | None = setting(None, "The tmux server there, as for `tmux -S`.")
    command: tuple[str, ...] = setting(
        (),
        "How to run `agentwire-tui` there. Without it, the usual places are searched.",
        read=lambda node: tuple(node.words()),
    )
    timeout: float = setting(
        20, "The seconds of silence after which the link counts as down.", limits=(1, 3600)
    )


def read_hosts(section: ConfigEntry, reader: SchemaReader) -> Mapping[str, HostSettings]:
    """Reads `tui.hosts`. A host with any mistake is left out, as a default could mean another server."""
    hosts: dict[str, HostSettings] = {}
    reader = reader.within("hosts")
    for name, entry in reader.names(section).items():
        problems_before = len(reader.problems)
        host = reader.subsection(HostSettings, entry)
        if len(reader.problems) > problems_before:
            continue
        if cause := problem_with_name(name) or _problem_with(host, name, hosts):
            reader.note(entry.location, f"the host {quoted(name)} {cause}", outcome="it is left out")
        else:
            hosts[name] = host
    return hosts


def _problem_with(host: HostSettings, name: str, others: Mapping[str, HostSettings]) -> str | None:
    if host.socket and host.socket_name:
        return "may have `socket` or `socket_name`, but not both"
    if not (host.ssh or host.socket or host.socket_name):
        return "needs `ssh`, `socket_name` or `socket`"
    for other_name, other in others.items():
        if (other.ssh, other.socket_name, other.socket) == (host.ssh, host.socket_name, host.socket):
            return f"is the same server as {quoted(other_name)}"
        if other_name.lower() == name.lower():
            return f"differs from {quoted(other_name)} only in letter case"
    return f"is past the limit of {MOST_HOSTS} hosts" if len(others) >= MOST_HOSTS else None
