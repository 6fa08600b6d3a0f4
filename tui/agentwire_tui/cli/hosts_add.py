"""`hosts add`: logs in, installs what is missing, checks the link, and only then writes the config."""

import contextlib
import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.far_shell import INSTALL_FOLDER
from agentwire_tui.base.paths import EnginePaths, find_tmux_socket
from agentwire_tui.base.plurals import counted
from agentwire_tui.cli import DONE
from agentwire_tui.cli.printing import printable
from agentwire_tui.config.hosts import HostSettings, problem_with_name
from agentwire_tui.configfile.problem import quoted
from agentwire_tui.features.finding import ask_running_engine
from agentwire_tui.features.hosts.setup.config_entry import HostEntry, HostFields
from agentwire_tui.features.hosts.setup.host_process import HostFailed
from agentwire_tui.features.hosts.setup.probe import HostFacts, check_host, reach_engine
from agentwire_tui.features.hosts.setup.session import SetupSession, Survey
from agentwire_tui.features.hosts.setup.wheel import build_wheel
from agentwire_tui.protocol.hosts import ListHosts
from agentwire_tui.protocol.wire import BadConfig

_OLDEST_TMUX = (3, 2)
_FIRST_WITH_BRIDGE = (0, 3)
_FILE_OPTIONS = ("-i", "-F")


def add_host(paths: EnginePaths, arguments: Namespace) -> int:
    if cause := problem_with_name(arguments.name):
        raise BadConfig(f"the name {quoted(arguments.name)} {cause}")
    entry = HostEntry(paths.config, arguments.name)
    name, fields = entry.name, _fields(entry, arguments)
    host = entry.settings_with(fields)
    was_installed = bool(host.ssh) and _log_in_and_install(name, host, arguments.yes)
    facts = _check(name, host)
    is_outdated = facts.engine_version is not None and (
        was_installed or _numbers(facts.engine_version) < _numbers(facts.version)
    )
    if is_outdated:
        _say("Restarting its engine, which keeps its hits and queued messages.")
    version = reach_engine(name, host, facts.needs_shared, restart=is_outdated)
    panes = counted(facts.panes, "pane") if facts.panes else "no tmux server yet"
    _say(f"{name} works: agentwire-tui {version}, {panes}.")
    if facts.needs_shared:
        _say("No key lets us in, so it is linked only while your shared ssh connection to it is open.")
    if not host.ssh and _socket_of(host) == paths.tmux_socket:
        _say(
            "It is the server that this command is for, so only other servers' dashboards list it as a host."
        )
    if HostEntry(paths.config, name).save(fields):
        _say(f"Saved in {paths.config}. Name a pane there as TARGET@{name}.")
    else:
        ask_running_engine(paths, ListHosts())  # which makes it try again now
    return DONE


def _fields(entry: HostEntry, arguments: Namespace) -> HostFields:
    """Returns the host's keys: those that it has, changed by the command line."""
    fields, ssh = entry.fields, entry.fields.get("ssh")
    if arguments.destination:
        before = ssh[-1] if isinstance(ssh, list) and ssh else ssh
        if entry.exists and before != arguments.destination:
            raise Refused(f"{entry.name} is another host already; remove it first, or choose another name")
        options = _with_absolute_files(arguments.ssh_arguments)
        if options or not entry.exists:
            fields["ssh"] = [*options, arguments.destination] if options else arguments.destination
    if arguments.far_socket or arguments.far_socket_name:
        fields = {key: value for key, value in fields.items() if key not in ("socket", "socket_name")}
    if arguments.far_socket_name:
        fields["socket_name"] = arguments.far_socket_name
    if socket := arguments.far_socket:
        is_relative_here = "ssh" not in fields and not socket.startswith("~/")
        fields["socket"] = str(Path(socket).absolute()) if is_relative_here else socket
    if arguments.far_command:
        fields["command"] = arguments.far_command
    if not fields.keys() & {"ssh", "socket", "socket_name"}:
        raise BadConfig(
            "give a DESTINATION such as me@host, or --socket-name or --socket for another tmux server on "
            "this machine; -L and -S name the hub's own server"
        )
    return fields


def _with_absolute_files(options: list[str]) -> list[str]:
    """The engine runs ssh in another folder, where `-i key` would be another file."""
    return [
        str(Path(word).absolute()) if before in _FILE_OPTIONS and Path(word).exists() else word
        for before, word in zip(["", *options], options, strict=False)
    ]


def _log_in_and_install(name: str, host: HostSettings, has_agreed: bool) -> bool:
    """Returns whether it has installed anything."""
    _say(f"Connecting to {host.ssh[-1]}.")
    with contextlib.ExitStack() as stack:
        session = stack.enter_context(SetupSession(name, host, _show_error if _has_terminal() else None))
        survey = _survey(name, host, session)
        if survey is None:
            return False
        _require_tmux(name, survey)
        if host.command or (survey.product and _numbers(survey.product) > _numbers(__version__)):
            return False
        wheel = build_wheel()
        if survey.product == __version__ and survey.digest in (None, wheel.digest):
            return False
        obstacle = _lacking_python(survey) or _lacking_consent(name, survey, has_agreed)
        if obstacle is None:
            _say(f"Sending agentwire-tui {__version__}.")
            session.install(wheel, lambda step: _say(f"{name} is {step}."))
            return True
    if survey.product is None or _numbers(survey.product) < _FIRST_WITH_BRIDGE:
        has = (
            f"has agentwire-tui {survey.product}, which is too old"
            if survey.product
            else "lacks agentwire-tui"
        )
        raise Refused(f"{name} {has}, and {obstacle}")
    _say(f"{name} keeps agentwire-tui {survey.product}, as {obstacle}.")
    return False


def _survey(name: str, host: HostSettings, session: SetupSession) -> Survey | None:
    """Returns None for a host that lets nobody in here, but may over the user's shared connection."""
    try:
        return session.survey()
    except HostFailed as error:
        if error.failure.cause == "unknown host key":
            advice = "answer ssh's question with yes" if _has_terminal() else "run this in a terminal"
            raise Refused(f"{name}: its host key is not known; {advice}, or put it in known_hosts") from None
        if error.failure.cause == "key" and not _has_terminal():
            return None
        raise


def _require_tmux(name: str, survey: Survey) -> None:
    needed = "install tmux {}.{} or newer there".format(*_OLDEST_TMUX)
    if survey.tmux is None:
        raise Refused(f"{name}: tmux is not installed there; {needed}")
    if () < _numbers(survey.tmux) < _OLDEST_TMUX and not survey.tmux.startswith("openbsd"):
        raise Refused(f"{name}: its tmux {survey.tmux} is too old; {needed}")


def _lacking_python(survey: Survey) -> str | None:
    if survey.python_fits:
        return None
    has = f"its Python is {survey.python}" if survey.python else "it has no Python"
    return (
        f"installing needs Python 3.11 or newer, but {has}. Install that with its package manager, such as "
        "`apt install python3-venv`, or without root by `uv python install`"
    )


def _lacking_consent(name: str, survey: Survey, has_agreed: bool) -> str | None:
    if has_agreed:
        return None
    if not (sys.stdin and sys.stdin.isatty()):
        return f"there is no terminal to ask on; --yes installs {__version__} there"
    has = "no agentwire-tui" if survey.product is None else f"agentwire-tui {survey.product}"
    _say(f"{name} has {'another build of ' if survey.product == __version__ else ''}{has}.")
    try:
        answer = input(f"Install {__version__} there, in ~/{INSTALL_FOLDER}? [Y/n] ")
    except EOFError:
        answer = "no"
    return None if answer.strip().lower() in ("", "y", "yes") else "you have declined the install"


def _check(name: str, host: HostSettings) -> HostFacts:
    try:
        return check_host(name, host)
    except HostFailed as error:
        if error.failure.cause != "key":
            raise
        raise Refused(
            f"{name} was not added: a link never asks, so it needs a key that works without a question.\n"
            f"  ssh says that {error.failure.problem}.\n"
            "  If your key has a passphrase, load it into your agent: ssh-add\n"
            f"  If it has none of your keys, put one there: ssh-copy-id {printable(host.ssh[-1])}\n"
            "  If you have no key yet, make one first: ssh-keygen\n"
            "Then run this command again."
        ) from None


def _socket_of(host: HostSettings) -> Path:
    return find_tmux_socket(host.socket_name, host.socket).expanduser().resolve()


def _numbers(version: str) -> tuple[int, ...]:
    found = re.search(r"[0-9]{1,9}(\.[0-9]{1,9})+", version)
    return tuple(map(int, found[0].split("."))) if found else ()


def _has_terminal() -> bool:
    """Whether ssh could ask, which it does on the controlling terminal."""
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))
    except OSError:
        return False
    return True


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _show_error(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
