"""Finished turns, presence and replies."""

from collections.abc import Mapping

from agentwire_tui.channels.channel import Incoming
from agentwire_tui.engine.part import Part


class Away(Part):
    @property
    def is_away(self) -> bool:
        """A `presence` event tells of each change."""
        return False

    def follow_presence(self, needed: bool) -> None:
        """Presence is only looked at while announcing is on, or a channel needs it."""

    async def accept(self, reply: Incoming, keep: Mapping[str, object] | None = None) -> bool:
        """True once it is on the disk, now or earlier. `keep`, such as a cursor, shares the commit."""
        return False

    def note_asked(self, recording: str) -> None:
        """The user has been told that this pane waits, so a reply with no address may be for it."""
