"""Encodes the wire's format: one JSON object a line, which is a request, a reply or an event."""

import json
from collections.abc import Mapping

from agentwire_tui.base.errors import OutcomeUnknown, Refused

TYPE_CHECKING = False  # short commands import this, and `typing` would add a tenth to their time
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

LONGEST_REQUEST = 1 << 20
LARGEST_PRIORITY = 2**31 - 1


class EngineUnavailable(Exception):
    """No engine answers. The message is for the user."""


class EngineLeft(EngineUnavailable):
    """The engine closed the connection without an answer."""


class BadConfig(EngineUnavailable):
    """The engine would not start on its config. The message names the file, line and cause."""


_to_json = json.JSONEncoder(ensure_ascii=False).encode


def encode(message: Mapping[str, object]) -> bytes:
    return _to_json(message).encode(errors="replace") + b"\n"


def unwrap(reply: Json) -> Json:
    """Returns the reply, or raises `Refused` if it is a refusal."""
    if not reply["ok"]:
        raise (OutcomeUnknown if reply.get("outcome_unknown") else Refused)(reply["error"])
    return reply
