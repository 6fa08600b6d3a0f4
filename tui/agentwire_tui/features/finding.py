"""Declares what a feature tells `check` and `doctor`. Each does so in its `diagnosis.py`."""

import contextlib
from argparse import Namespace
from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import Config
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.wire import EngineUnavailable

_ENGINE_SECONDS = 10.0


class Finding(NamedTuple):
    """One line of `doctor`."""

    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


class FeatureDiagnosis(Protocol):
    """What a feature's `diagnosis` module has."""

    def check(self, paths: EnginePaths, config: Config) -> Iterable[Finding]:
        """Finds what the files alone show."""

    def doctor(self, paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
        """Finds the same, and what the machine and the running engine show."""


def ask_running_engine(paths: EnginePaths, request: Request[ReplyT]) -> ReplyT | None:
    """Returns the reply, or None if no engine gives one. `doctor` has a finding of its own for that."""
    with contextlib.suppress(OSError, ValueError, Refused, EngineUnavailable):
        if connection := connect_if_running(paths):
            connection.settimeout(_ENGINE_SECONDS)
            with Client(connection) as client:
                return client.call(request)
    return None
