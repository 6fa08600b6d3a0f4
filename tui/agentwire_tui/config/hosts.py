"""Declares and reads `tui.hosts`, the other tmux servers that this engine shows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agentwire_tui.config.ssh_arguments import problem_with_ssh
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
    if node.entries is not None:
        raise node.mismatch("a destination such as me@host, or a list of ssh's arguments")
    words = _on_one_line(node, node.texts() if node.items is not None else (node.text().strip(),))
    if node.items is None and (words[0].startswith("-") or len(words[0].split()) != 1):
        raise node.mismatch("a destination such as me@host, or a list such as [-p, 2222, me@host]")
    if cause := problem_with_ssh(words):
        raise BadValue(node.location, cause)
    return words


def _read_socket_name(node: ConfigNode) -> str | None:
    if node.empty:
        return None
    (name,) = _on_one_line(node, (node.text().strip(),))
    if not name or "/" in name:
        raise BadValue(node.location, "must be a name such as work; a path goes in `socket`")
    return name


def _read_socket(node: ConfigNode) -> str | None:
    if node.empty:
        return None
    (path,) = _on_one_line(node, (node.text().strip(),))
    if not path.startswith(("/", "~/")):
        raise BadValue(node.location, "must be a path that starts with / or ~/; a name goes in `socket_name`")
    return path


def _read_command(node: ConfigNode) -> tuple[str, ...]:
    words = _on_one_line(node, node.words())
    if words and re.match(r"-|\w+=|$", words[0]):
        raise BadValue(node.location, "must start with a program; to set a variable, start with `env`")
    return words


def _on_one_line(node: ConfigNode, words: tuple[str, ...]) -> tuple[str, ...]:
    if any(re.search(r"[\x00-\x1f\x7f]", word) for word in words):
        raise BadValue(node.location, "holds a line break or another control character")
    return words


@dataclass(frozen=True)
class HostSettings:
    ssh: tuple[str, ...] = setting(
        (),
        "The destination, such as `me@build.example.com`, or a list of ssh's arguments that ends in it. "
        "Without it, the host is another tmux server on this machine.",
        is_switch=True,
        read=_read_ssh,
    )
    socket_name: str | None = setting(
        None, "The tmux server there, as for `tmux -L`.", read=_read_socket_name
    )
    socket: str | None = setting(
        None, "The tmux server there, as for `tmux -S`. `~/` is the home there.", read=_read_socket
    )
    command: tuple[str, ...] = setting(
        (),
        "How to run `agentwire-tui` there, as a list or a string. Without it, the usual places are searched.",
        read=_read_command,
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
