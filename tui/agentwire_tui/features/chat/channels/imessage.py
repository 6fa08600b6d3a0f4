"""The iMessage client. It sends through Messages' AppleScript, and reads replies from its database."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, output_of
from agentwire_tui.config.away import IMessageSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelClient,
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
)
from agentwire_tui.features.chat.channels.imessage_db import (
    ATTACHMENT,
    MOST_ROWS,
    IMessageDatabase,
    IMessageRow,
)
from agentwire_tui.features.chat.channels.layout import lay_out
from agentwire_tui.features.chat.message import ChatMessage, IncomingText, digest

T = TypeVar("T")
Fingerprint = tuple[int, str]  # the highest row before a message, and the digest of its text

OUR_PREFIX = "🤖"
LONGEST_TEXT = 4000
NO_ACCESS = "the program that starts the engine needs Full Disk Access"
_POLL_SECONDS = 1.0
_SEND_SECONDS = 30.0
_DUPLICATE_SECONDS = 30.0
_MOST_REMEMBERED = 20
_LOOKS_FOR_SENT, _LOOK_SECONDS = 10, 0.2
_CURSOR_KEY = "imessage.cursors"
# The text and the recipient are arguments, so neither is ever read as AppleScript.
_SCRIPT = """on run argv
tell application "Messages" to send (item 1 of argv) to buddy (item 2 of argv) of \
(1st service whose service type = iMessage)
end run"""


@dataclass
class _Cursors:
    """How far the received and the sent rows have been read. The field names are stored."""

    source: str  # other settings, or another database, start afresh
    last_inbound_rowid: int
    last_self_rowid: int
    unpaired: list[tuple[str, bool, float]] = field(default_factory=list)  # a text's digest, from_me, time

    def step_past(self, row: IMessageRow) -> None:
        if row.from_me:
            self.last_self_rowid = row.id
        else:
            self.last_inbound_rowid = row.id

    def is_duplicate(self, row: IMessageRow) -> bool:
        """Whether this row repeats an earlier one. A message to oneself has two rows, one sent and one
        received.
        """
        words = digest(row.text)
        for index, (other, from_me, at) in enumerate(self.unpaired):
            if other == words and from_me != row.from_me and abs(row.time - at) <= _DUPLICATE_SECONDS:
                del self.unpaired[index]
                return True
        self.unpaired = [*self.unpaired, (words, row.from_me, row.time)][-_MOST_REMEMBERED:]
        return False


class IMessageClient(ChannelClient):
    """Talks to the one recipient that the settings name."""

    def __init__(self, settings: IMessageSettings) -> None:
        self._settings, self._database = settings, IMessageDatabase(settings)

    async def listen(self, inbox: ChannelInbox) -> None:
        cursors = await self._load_cursors(inbox)
        inbox.report_connected(self._settings.recipient)
        while True:
            rows = await self._read(
                lambda: self._database.after(cursors.last_inbound_rowid, cursors.last_self_rowid)
            )
            for row in rows:
                await self._handle_row(row, cursors, inbox)
            if rows:
                await inbox.save_cursor({_CURSOR_KEY: asdict(cursors)})
            if len(rows) < MOST_ROWS:
                await asyncio.sleep(_POLL_SECONDS)

    async def send(self, recipient: str, message: ChatMessage) -> str | None:
        fingerprint = await self.fingerprint(message) if message.pane else None
        try:
            await output_of(("osascript", "-e", _SCRIPT, rendered(message), recipient), _SEND_SECONDS)
        except CommandTimedOut as error:
            raise ChannelError(f"{error}; the message may have been sent") from None
        except CommandFailed as error:
            raise ChannelUnavailable(str(error)) from None
        # A reply in a thread names the message's id, and osascript does not tell it.
        with contextlib.suppress(ChannelError):
            for _ in range(_LOOKS_FOR_SENT):
                if guid := await self.find_sent(recipient, fingerprint):
                    return guid
                await asyncio.sleep(_LOOK_SECONDS)
        return None

    async def fingerprint(self, message: ChatMessage) -> Fingerprint | None:
        with contextlib.suppress(ChannelUnavailable):
            return await self._read(self._database.highest_id), digest(rendered(message))
        return None

    async def find_sent(self, recipient: str, fingerprint: Fingerprint | None) -> str | None:
        if fingerprint:
            with contextlib.suppress(ChannelUnavailable):
                rows = await self._read(lambda: self._database.after(fingerprint[0], fingerprint[0]))
                return next(
                    (row.guid for row in rows if row.from_me and digest(row.text) == fingerprint[1]), None
                )
        raise ChannelError("Messages' database cannot be read")

    async def _load_cursors(self, inbox: ChannelInbox) -> _Cursors:
        """Returns the stored cursors if they fit this database, else new ones at its end."""
        source, highest = repr(self._settings), await self._read(self._database.highest_id)
        if (kept := await inbox.load_cursor(_CURSOR_KEY)) and kept["source"] == source:
            cursors = _Cursors(**kept)
            if max(cursors.last_inbound_rowid, cursors.last_self_rowid) <= highest:
                return cursors
        cursors = _Cursors(source, highest, highest)
        await inbox.save_cursor({_CURSOR_KEY: asdict(cursors)})
        return cursors

    async def _handle_row(self, row: IMessageRow, cursors: _Cursors, inbox: ChannelInbox) -> None:
        cursors.step_past(row)
        if not row.text or row.text.startswith(OUR_PREFIX) or cursors.is_duplicate(row):
            return
        sender, cursor = self._settings.recipient, {_CURSOR_KEY: asdict(cursors)}
        incoming = IncomingText(
            "imessage", sender, row.text, row.guid, row.reply_to, cursor, written_at=row.time
        )
        await inbox.handle_text(replace(incoming, flaw="attachment") if ATTACHMENT in row.text else incoming)

    async def _read(self, question: Callable[[], T]) -> T:
        """Runs a query in a thread. A database that cannot be read makes the channel unavailable."""
        try:
            return await asyncio.to_thread(question)
        except sqlite3.Error as error:
            raise ChannelUnavailable(
                f"{self._settings.chat_db} cannot be read ({error}); {NO_ACCESS}"
            ) from None


def rendered(message: ChatMessage) -> str:
    """Returns the message as plain text, behind the prefix by which we know our own messages."""
    return f"{OUR_PREFIX} {''.join(span.text for span in lay_out(message, LONGEST_TEXT))}".strip()


def create_client(settings: IMessageSettings) -> ChannelClient:
    return IMessageClient(settings)
