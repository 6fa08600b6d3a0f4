"""Finished turns, presence and replies."""

from typing import Literal

from agentwire_tui.channels.channel import Incoming
from agentwire_tui.engine.pane import WatchedPane
from agentwire_tui.engine.part import Part


class Away(Part):
    @property
    def is_away(self) -> bool:
        """A `presence` event tells of each change."""
        return False

    async def presence_at(self, pane: WatchedPane) -> Literal["session", "desk", "away"]:
        return "desk"

    async def reply_received(self, incoming: Incoming) -> None:
        """Returns once it is on the disk, now or earlier."""

    def note_asked(self, pane: WatchedPane) -> None:
        """The user has been told that this pane waits, so a reply with no address may be for it."""
