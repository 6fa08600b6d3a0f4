"""What a person has written on a channel, on its way to an agent."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Incoming:
    """Only from an allowed user, and never a message of our own."""

    channel: str
    key: str  # the same when the service delivers it again
    text: str
    chat: str = ""  # with `message`, where the outcome is told
    message: str = ""
    recording: str | None = None  # the pane of the message that it replies to
    prompt: str | None = None  # the id of the prompt that it replies to
