"""Tries a host with the command that a hub uses, which never asks."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.setup.host_process import HostFailed, HostProcess
from agentwire_tui.features.hosts.ssh.command import bridge_command, master_check_command, product_command
from agentwire_tui.features.hosts.ssh.failure import Failure, explain_greeting
from agentwire_tui.protocol.control import GetStatus, Stay, Stop
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.wire import Json, encode
from agentwire_tui.text.controls import one_line

_ENGINE_SECONDS = 60.0  # the far engine may have to start
_MASTER_SECONDS = 20.0
_LONGEST_VERSION = 40


class HostFacts(NamedTuple):
    """What `bridge --check` has found."""

    version: str
    engine_version: str | None  # of the engine that runs there, if one does
    panes: int
    needs_shared: bool  # it lets us in only over a connection that the user has opened


def check_host(name: str, host: HostSettings, seconds: float = _ENGINE_SECONDS) -> HostFacts:
    """Logs in and looks, but starts nothing there. Raises `HostFailed`."""
    try:
        return _check(name, host, seconds, shared=False)
    except HostFailed as error:
        if error.failure.cause != "key" or not _has_shared_connection(host):
            raise
    return _check(name, host, seconds, shared=True)


def reach_engine(name: str, host: HostSettings, shared: bool, restart: bool) -> str:
    """Talks to the host's engine over a bridge, and returns its version. Raises `HostFailed`.

    With `restart`, the engine that runs is stopped, and a new one stays in its place.
    """
    if restart:
        _ask_engine(name, host, shared, Stop())
        _ask_engine(name, host, shared, Stay())
    return _version(_ask_engine(name, host, shared, GetStatus()).get("version"))


def _ask_engine(name: str, host: HostSettings, shared: bool, request: Request[Any], tries: int = 3) -> Json:
    """Makes one request over a new bridge. An idle engine may leave just then, so that is tried again."""
    with HostProcess(name, host, bridge_command(host, shared)) as process:
        messages = _messages(process, _ENGINE_SECONDS)
        _greeting(name, messages)
        try:
            reply = _call(name, process, messages, request)
        except HostFailed as error:
            if tries == 1 or error.failure.cause != "other":
                raise
            return _ask_engine(name, host, shared, request, tries - 1)
        if isinstance(request, Stop):
            _await_end(messages)
        return reply


def _has_shared_connection(host: HostSettings) -> bool:
    arguments, program, environment = master_check_command(host)
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        done = subprocess.run(
            arguments, executable=program, env=environment, timeout=_MASTER_SECONDS, **quiet
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def _check(name: str, host: HostSettings, seconds: float, shared: bool) -> HostFacts:
    with HostProcess(name, host, product_command(host, ["bridge", "--check"], shared)) as process:
        greeting = _greeting(name, _messages(process, seconds))
    engine, panes = greeting.get("engine_version"), greeting.get("panes")
    return HostFacts(
        version=_version(greeting.get("version")),
        engine_version=None if engine is None else _version(engine),
        panes=panes if isinstance(panes, int) else 0,
        needs_shared=shared,
    )


def _messages(process: HostProcess, seconds: float) -> Iterator[Json]:
    """Yields the lines that are messages, and skips the rest, such as a login shell's banner."""
    for line in process.lines(seconds):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(message, dict):
            yield message


def _greeting(name: str, messages: Iterator[Json]) -> Json:
    greeting = next(message for message in messages if message.get("type") == "bridge")
    if "error" in greeting:
        raise HostFailed(name, explain_greeting(greeting))
    return greeting


def _call(name: str, process: HostProcess, messages: Iterator[Json], request: Request[Any]) -> Json:
    process.send(encode(request.to_wire()))
    reply = next(message for message in messages if message.get("type") == "reply")
    if reply.get("ok") is not True:
        refusal = one_line(str(reply.get("error")), 300)
        raise HostFailed(name, Failure("other", f"its engine refused `{request.wire_name}`: {refusal}"))
    return reply


def _await_end(messages: Iterator[Json]) -> None:
    """Returns once the engine has closed the connection, which it does last of all."""
    try:
        for _ in messages:
            pass
    except HostFailed as end:
        if end.failure.cause != "other":
            raise


def _version(value: object) -> str:
    return one_line(str(value), _LONGEST_VERSION)
