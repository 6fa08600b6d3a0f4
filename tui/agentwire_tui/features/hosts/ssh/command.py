"""Builds the command lines that run agentwire-tui on a host, with or without ssh."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.base.far_shell import INSTALL_FOLDER, far_command_line
from agentwire_tui.base.paths import APP
from agentwire_tui.config.hosts import HostSettings

# What `hosts add` has installed comes first, since it is there because any other would not do.
FIND_PRODUCT = f'ours="$HOME/{INSTALL_FOLDER}/current/bin/{APP}"; test -x "$ours" || ours={APP}'

# For each option, ssh takes the first value that it is given. These therefore override the user's.
_ONLY_OUR_COMMAND = (
    *("RemoteCommand=none", "RequestTTY=no", "PermitLocalCommand=no", "ControlMaster=no"),
    *("ClearAllForwardings=yes", "Tunnel=no", "ForwardX11=no"),
)
_NEVER_ASK = ("BatchMode=yes", "AddKeysToAgent=no")
# These come after the host's `ssh` list, so they override only the user's ssh config.
_UNLESS_LISTED = ("ForwardAgent=no", "LogLevel=INFO")
_CONNECT_SECONDS = 20
# OpenSSH before 8.7 lacks the last three, and would stop at them.
_IF_KNOWN = ("IgnoreUnknown=*", "SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no")
# A jump host's ssh gets none of our options, but ssh starts it by its own argv[0], through a shell. Without
# BatchMode it would send empty passwords, and as a master it would end the user's sessions with the link.
_SSH_WITH_JUMP_OPTIONS = "ssh -oBatchMode=yes -oControlMaster=no -oPermitLocalCommand=no"


class HostCommand(NamedTuple):
    """What to start: `Popen(arguments, executable=program, env=environment)`."""

    arguments: list[str]
    program: str
    environment: dict[str, str]


def bridge_command(host: HostSettings, shared: bool = False) -> HostCommand:
    return product_command(host, ["bridge"], shared)


def master_check_command(host: HostSettings) -> HostCommand:
    """Returns a command that succeeds if the user's ControlMaster for the host runs. It does not log in."""
    command = ssh_command(host, "", shared=True)
    return command._replace(arguments=["ssh", "-Ocheck", *command.arguments[1:-1]])


def product_command(host: HostSettings, words: Sequence[str], shared: bool = False) -> HostCommand:
    """Returns the command that runs `agentwire-tui WORDS` for the host's tmux server, and never asks.

    Start it in a session of its own, so that it has no terminal to ask on.
    """
    if host.socket:  # `~/` counts only at the start of a word
        server = ["-S", host.socket] if host.socket.startswith("~/") else [f"-S{host.socket}"]
    else:
        server = [f"-L{host.socket_name or 'default'}"]
    if not host.ssh:
        return local_command(
            [*(host.command or (sys.executable, "-P", "-m", "agentwire_tui")), *server, *words]
        )
    if host.command:
        line = far_command_line([*host.command, *server, *words])
    else:
        line = far_command_line([*server, *words], f'{FIND_PRODUCT}; exec "$ours" "$@"')
    return ssh_command(host, line, shared=shared)


def local_command(words: Sequence[str]) -> HostCommand:
    """Returns a command for another tmux server of this machine, which must not take our pane for its own."""
    arguments = list(map(with_our_home, words))
    environment = {name: value for name, value in os.environ.items() if name not in ("TMUX", "TMUX_PANE")}
    return HostCommand(arguments, arguments[0], environment)


def ssh_command(host: HostSettings, line: str, *, shared: bool = False, may_ask: bool = False) -> HostCommand:
    """Returns the ssh that runs a line there, and does nothing else. Host keys are left to the user's config.

    It makes a connection of its own, so a stale or hung control socket cannot stop it, and the user's own
    session can end without waiting for it. `shared` lets it use the user's ControlMaster instead, which is
    the only way in to a host that wants a second factor.
    """
    *listed, destination = host.ssh
    first = (*_ONLY_OUR_COMMAND, *(() if may_ask else _NEVER_ASK))
    last = (
        *_UNLESS_LISTED,
        *(() if shared else ("ControlPath=none",)),
        *(() if may_ask else (f"ConnectTimeout={max(_CONNECT_SECONDS, round(host.timeout))}",)),
        *_IF_KNOWN,
    )
    arguments = [
        "ssh" if may_ask else _SSH_WITH_JUMP_OPTIONS,
        *(f"-o{option}" for option in first),
        *map(with_our_home, listed),
        *(f"-o{option}" for option in last),
        *("--", destination, line),
    ]
    # OpenSSH reads the first from 8.4 on. Before that, an askpass program that fails has the same effect.
    no_askpass = {} if may_ask else {"SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false"}
    return HostCommand(arguments, "ssh", {**os.environ, **no_askpass})


def with_our_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") else word  # noqa: PTH111 (Path drops a last `/`)
