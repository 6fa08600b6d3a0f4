"""What the engine and its search process tell each other, pickled, over a pair of private pipes."""

import pickle
import struct
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from agentwire_tui.protocol.lab import LabWarning, Selection
from agentwire_tui.triggers.model import Trigger

HEADER = struct.Struct("<Q")  # a message's size
UNRECORDED = "This pane is not recorded, so only its scrollback is searched."


class SearchSpec(NamedTuple):
    number: int
    selection: Selection
    trigger: Trigger | None  # None while there is no pattern
    first_page: int
    warnings: Sequence[LabWarning] = ()
    variables: Mapping[str, str] = {}


class WorkerRequest(NamedTuple):
    client: int
    search: int
    kind: Literal["search", "close", "page", "lines"]
    arguments: tuple[Any, ...] = ()
    ref: int | None = None


class WorkerReply(NamedTuple):
    client: int
    search: int
    ref: int | None  # None for results, which are an encoded event
    body: Any  # None if the search has been replaced


def framed(message: WorkerRequest | WorkerReply) -> bytes:
    data = pickle.dumps(message)
    return HEADER.pack(len(data)) + data
