"""Requests behind `record`."""

from typing import TypedDict

from agentwire_tui.protocol.request import Request

RecordedEvent = tuple[float, str, str]
ENDED_BY_CLIENT = "its client has ended it"


class RecordingBegun(TypedDict):
    name: str  # the pane's
    width: int
    height: int
    profiles: str  # the folder of the user's profiles


class RecordPane(Request[RecordingBegun], name="record"):
    """Keeps a pane's screen and its later output for this client, in place of the last pane's."""

    target: str


class RecordedOutput(TypedDict):
    events: list[RecordedEvent]  # as in an asciicast: seconds, `o` or `r`, and the output or size
    command: str
    script: str  # what an interpreter such as `node` runs
    agent: str | None
    state: str
    ended: str | None  # why no more will come


class TakeRecorded(Request[RecordedOutput], name="take_recorded"):
    """Returns what `record` has kept since the last call. As in a preview, secrets are not masked.

    A far pane's output is masked on its host, and so comes only once the recording has ended.
    """

    last: bool = False  # end the recording; ask again until the reply has `ended`
