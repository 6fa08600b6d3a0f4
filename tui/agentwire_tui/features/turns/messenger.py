"""Declares what announcing a turn needs of a chat. The chat feature supplies it."""

from typing import Protocol


class Messenger(Protocol):
    """Reaches a user who is away."""

    @property
    def channel_names(self) -> list[str]:
        """The channels that are on. With none, a turn is spoken."""

    @property
    def is_left_to_hub(self) -> bool:
        """Whether a hub has every channel that is on, so that only it can send a turn."""

    async def send_turn(self, text: str, recording: str | None, label: str, key: str) -> bool:
        """Returns whether some recipient has the text. While a service is down it waits, until cancelled.

        A reply goes to the pane with this recording. A text whose `key` was sent before is not sent again.
        """
