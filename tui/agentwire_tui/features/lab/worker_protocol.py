"""Defines the messages between the engine and the lab's worker, which are pickled over private pipes."""

import pickle
import struct
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from agentwire_tui.protocol.lab import LabWarning, ResolvedSource
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.pane_identity import PaneIdentity

HEADER = struct.Struct("<Q")  # the size of the message that follows
UNRECORDED = "This pane is not recorded, so only its scrollback is searched."
WorkerQuery = Literal["page", "counts", "lines"]


class SearchSpec(NamedTuple):
    """Says what to search for, and where."""

    number: int
    selection: ResolvedSource
    trigger: Trigger | None  # None while there is no pattern
    first_page: int  # how many matches go with each `lab_results` event
    warnings: Sequence[LabWarning] = ()
    variables: Mapping[str, str] = {}
    identities: Mapping[str, PaneIdentity] = {}  # of the open panes, by recording


class WorkerRequest(NamedTuple):
    """Starts or closes a client's search, or asks for a page of its matches or of its lines."""

    client: int
    search: int
    kind: Literal["search", "close"] | WorkerQuery
    arguments: tuple[Any, ...] = ()
    ref: int | None = None  # comes back in the reply


class WorkerReply(NamedTuple):
    """Answers a request, or brings a search's new results."""

    client: int
    search: int
    ref: int | None  # None for results, which are an encoded event
    body: Any  # None if the search has been replaced


def framed(message: WorkerRequest | WorkerReply) -> bytes:
    data = pickle.dumps(message)
    return HEADER.pack(len(data)) + data
