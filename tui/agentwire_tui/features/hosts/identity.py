"""Names a hub, an engine and a host's tmux server, each in a way that outlasts a restart."""

import fcntl
import getpass
import hashlib
import json
import os
import socket
from pathlib import Path

from agentwire_tui.base.paths import make_private_folder, state_root
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.engine.context import EngineContext

_ID_LENGTH = 32


def hub_id() -> str:
    """Returns the id by which hosts know this hub. It is random, since a laptop's name can change."""
    with os.fdopen(os.open(hosts_folder() / "hub-id", os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if len(id := file.read(_ID_LENGTH)) != _ID_LENGTH or not id.isalnum():
            file.seek(0)
            file.write(id := os.urandom(_ID_LENGTH // 2).hex().encode())
        return id.decode()


def hub_name() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container may have no name for its user
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"


def engine_id(context: EngineContext) -> str:
    """Tells this engine from those of other machines and tmux servers. It is the same for each run."""
    return f"{hub_id()}/{context.paths.state.name}"


def server_key(settings: HostSettings) -> str:
    """Returns a name for the tmux server that these settings lead to."""
    address = json.dumps([settings.ssh, settings.socket, settings.socket_name])
    return hashlib.sha256(address.encode()).hexdigest()[:16]


def hosts_folder() -> Path:
    """Returns the folder that all engines of this user and machine share."""
    make_private_folder(folder := state_root() / "hosts")
    return folder
