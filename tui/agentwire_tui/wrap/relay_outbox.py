"""Reads the messages that an agent writes as files, and announces with `->relay-file:ID`."""

import contextlib
import json
import logging
import re
import time
from collections.abc import Iterator
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.protocol.wire import Json
from agentwire_tui.wrap import relay_syntax

LARGEST_FILE = 1 << 20

log = logging.getLogger(__name__)


class RelayOutbox:
    """The folder that `--outbox` names."""

    def __init__(self, folder: Path, sender: str) -> None:
        self._folder, self._sender = folder.absolute(), sender
        self._reported: set[tuple[str, float]] = set()

    def take(self, id: str, raw: str) -> Json | None:
        """Reads and removes one message's file. A file that cannot be understood stays where it is."""
        try:
            path = next((p for p in (self._folder / id, self._folder / f"{id}.json") if p.is_file()), None)
            if path is None:
                raise ValueError("there is no such file")
            if path.is_symlink() or path.stat().st_size > LARGEST_FILE:
                raise ValueError("it must be a plain file of at most 1 MiB")
            text = read_regular(path, LARGEST_FILE).decode(errors="replace")
            command = self._command(_fields(re.sub(r"\r\n?", "\n", text)), raw)
            path.unlink()
        except (OSError, ValueError, RecursionError) as error:
            log.warning("outbox message %s was not sent: %s", id, error)
            return None
        return command

    def newly_stale(self, seconds: float) -> list[Json]:
        now = time.time()
        stale = {(name, written) for name, written in self._files() if now - written >= seconds}
        new, self._reported = stale - self._reported, stale
        return [
            {
                "type": "stale_outbox_file",
                "file": name,
                "path": str(self._folder / name),
                "age_seconds": int(now - written),
                "agent": self._sender,
            }
            for name, written in sorted(new)
        ]

    def _files(self) -> Iterator[tuple[str, float]]:
        with contextlib.suppress(OSError):
            for path in self._folder.iterdir():
                with contextlib.suppress(OSError):  # it was taken meanwhile
                    if path.is_file() and not path.name.startswith("."):
                        yield path.name, path.stat().st_mtime

    def _command(self, fields: dict[str, str], raw: str) -> Json:
        def required(key: str) -> str:
            if not fields.get(key):
                raise ValueError(f"it has no {key.upper()}")
            return fields[key]

        body = fields.get("body", "").strip()
        match fields.get("kind", "message").lower():
            case "message":
                return relay_syntax.message_command(
                    self._sender, required("to"), body, raw, fields.get("thread")
                )
            case "spawn":
                folder = {"spawn_cwd": fields["cwd"]} if fields.get("cwd") else {}
                return (
                    relay_syntax.spawn_command(self._sender, required("name"), required("cli"), body, raw)
                    | folder
                )
            case "release":
                return relay_syntax.release_command(self._sender, required("name"), raw)
            case "continuity" if (action := required("action").lower()) in ("save", "load", "uncertain"):
                return {"type": "continuity", "action": action, "content": body}
        raise ValueError("its KIND or ACTION is unknown")


def _fields(text: str) -> dict[str, str]:
    if text.lstrip().startswith("{"):
        return {key: value for key, value in json.loads(text).items() if isinstance(value, str)}
    head, _, body = text.lstrip().partition("\n\n")
    headers = (line.partition(":") for line in head.split("\n"))
    return {key.strip().lower(): value.strip() for key, _, value in headers} | {"body": body}
