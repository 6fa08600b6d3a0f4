"""Builds the command line that starts `bridge` on a host."""

import shlex
import sys

from agentwire_tui.config.hosts import HostSettings


def bridge_command(host: HostSettings) -> list[str]:
    server = [f"-S{host.socket}"] if host.socket else [f"-L{host.socket_name or 'default'}"]
    if not host.ssh:
        return [*(host.command or (sys.executable, "-P", "-m", "agentwire_tui")), *server, "bridge"]
    *options, destination = host.ssh
    far_command = shlex.join([*(host.command or ("agentwire-tui",)), *server, "bridge"])
    return ["ssh", "-T", "-oBatchMode=yes", *options, "--", destination, far_command]
