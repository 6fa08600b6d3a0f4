"""Declares and reads the arguments of `hosts`."""

import argparse
from collections.abc import Sequence

_WORDS = ("change", "name", "destination")
_CHANGES = ("add", "remove")
_ONLY_FOR_ADD = ("destination", "far_socket_name", "far_socket", "far_command", "yes", "ssh_arguments")


def add_hosts_flags(hosts: argparse.ArgumentParser) -> None:
    add = hosts.add_argument
    add("change", nargs="?", choices=_CHANGES, help="`add` again checks a host, and upgrades it")
    add("name", metavar="NAME", nargs="?", help="what you call the host, as in api@NAME")
    add(
        "destination",
        metavar="DESTINATION",
        nargs="?",
        help="as for ssh, whose other arguments go after --; leave it out for a server on this machine",
    )
    server = hosts.add_mutually_exclusive_group().add_argument
    server("--socket-name", dest="far_socket_name", metavar="NAME", help="the host's tmux server, as for -L")
    server("--socket", dest="far_socket", metavar="PATH", help="the host's tmux server, as for -S")
    add("--command", dest="far_command", metavar="COMMAND", help="how to run agentwire-tui there")
    add("--yes", action="store_true", help="install or upgrade agentwire-tui there without asking")
    add("--json", action="store_true", help="one object a line")


def parse_hosts(
    parser: argparse.ArgumentParser, hosts: argparse.ArgumentParser, words: Sequence[str]
) -> argparse.Namespace:
    """Reads the whole command line. argparse alone takes no optional word that follows a flag."""
    end = words.index("--") if "--" in words else len(words)
    arguments, left_over = parser.parse_known_args(words[:end])
    arguments.ssh_arguments = list(words[end + 1 :])
    if flags := [word for word in left_over if word.startswith("-")]:
        hosts.error(f"unrecognized arguments: {' '.join(flags)}; ssh's own go after --")
    for word in _WORDS:
        if left_over and getattr(arguments, word) is None:
            setattr(arguments, word, left_over.pop(0))
    if left_over:
        hosts.error(f"unrecognized arguments: {' '.join(left_over)}")
    if arguments.change and not arguments.name:
        hosts.error(f"`{arguments.change}` needs a NAME")
    if arguments.change != "add" and any(getattr(arguments, each) for each in _ONLY_FOR_ADD):
        hosts.error("only `add` takes a DESTINATION, --socket-name, --socket, --command, --yes or --")
    if arguments.ssh_arguments and not arguments.destination:
        hosts.error("put the DESTINATION before --, and only ssh's options after it")
    if arguments.change and arguments.json:
        hosts.error("--json is only for the list")
    return arguments
