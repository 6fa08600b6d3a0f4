"""Tells whether two engines have the same trigger, or read the same config file."""

import hashlib
import json
import os
import socket
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from agentwire_tui.config.load import Config
from agentwire_tui.triggers.model import Trigger

Version = tuple[str | None, str]  # a room, or None for a global trigger, and the trigger's name

_NOT_COMPARED = ("examples", "folders")  # `folders_as_written` is


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def versions_in(config: Config) -> dict[Version, Trigger]:
    scopes: dict[str | None, tuple[Trigger, ...]] = {None: config.triggers}
    scopes.update(config.rooms.items())
    return {(room, trigger.name): trigger for room, triggers in scopes.items() for trigger in triggers}


def trigger_digests(config: Config) -> dict[Version, str]:
    """Returns a digest of each whole trigger. It covers secrets, so a hub never sends one to a host."""
    home = f"{Path.home()}/"
    return {version: digest_of(_plain(trigger, home)) for version, trigger in versions_in(config).items()}


class OwnDigests:
    """Keeps the `trigger_digests` of the engine's config until that is reloaded."""

    def __init__(self) -> None:
        self._last: tuple[Config, dict[Version, str]] | None = None

    def of(self, config: Config) -> dict[Version, str]:
        if self._last is None or self._last[0] is not config:
            self._last = config, trigger_digests(config)
        return self._last[1]


def config_digest(config: Config) -> str:
    """Names the config's file. Its folder's inode tells apart two machines that have one name."""
    path = Path(os.path.realpath(config.path))
    try:
        folder = path.parent.stat()
    except OSError:
        return ""
    # A symbolic link to the file can have rooms of its own beside it.
    rooms = os.path.realpath(config.rooms_path) if config.path.is_symlink() and config.rooms else ""
    return digest_of([socket.gethostname(), str(path), folder.st_dev, folder.st_ino, rooms])


def _plain(value: Any, home: str) -> object:
    """Leaves out defaults, which another release may have more of, and the name of the home folder."""
    if is_dataclass(value):
        given = {
            field.name: _plain(getattr(value, field.name), home)
            for field in fields(value)
            if field.name not in _NOT_COMPARED and getattr(value, field.name) != field.default
        }
        return [getattr(value, "kind", ""), given]
    if isinstance(value, tuple):
        return [_plain(item, home) for item in value]
    if isinstance(value, str) and value.startswith(home):
        return f"~/{value.removeprefix(home)}"
    return value
