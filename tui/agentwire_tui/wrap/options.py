"""Holds the wrapper's flags, in the units of its command line."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WrapOptions:
    """One field for each flag of `wrap`."""

    name: str
    program: list[str]
    socket: Path | None
    prompt_pattern: str | None
    idle_timeout: int  # milliseconds
    queue_max: int
    json_output: bool
    max_retries: int
    retry_delay: int  # milliseconds
    log_level: str | None
    rows: int | None
    cols: int | None
    log_file: Path | None
    outbox: Path | None
    stale_outbox_timeout: int  # seconds, like the next three
    seen_ttl: int | None
    cleanup_interval: int
    auto_enter_timeout: int
    route: bool


def default_socket(name: str) -> Path:
    if workspace := os.environ.get("WORKSPACE_ID"):
        return Path(f"/tmp/relay/{workspace}/sockets/{name}.sock")
    return Path(f"/tmp/relay-pty-{name}.sock")
