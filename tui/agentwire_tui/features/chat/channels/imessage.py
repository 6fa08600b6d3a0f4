"""iMessage: sends through Messages' AppleScript, and reads replies from its database."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, output_of
from agentwire_tui.config.away import IMessageSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
    ChatMessage,
    IncomingText,
    digest,
)
from agentwire_tui.features.chat.channels.imessage_db import (
    ATTACHMENT,
    MOST_ROWS,
    IMessageDatabase,
    IMessageRow,
)
from agentwire_tui.features.chat.channels.layout import lay_out

T = TypeVar("T")
Mark = tuple[int, str]  # the highest row before a message, and the digest of its text

OURS = "🤖"
LONGEST_TEXT = 4000
NO_ACCESS = "the program that starts the engine needs Full Disk Access"
_POLL_SECONDS = 1.0
_SEND_SECONDS = 30.0
_TWIN_SECONDS = 30.0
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
    source: str  # other settings, or another database, start afresh
    last_inbound_rowid: int
    last_self_rowid: int
    unpaired: list[tuple[str, bool, float]] = field(default_factory=list)  # a text's digest, from_me, time

    def step_past(self, row: IMessageRow) -> None:
        if row.from_me:
            self.last_self_rowid = row.id
        else:
            self.last_inbound_rowid = row.id

    def is_twin(self, row: IMessageRow) -> bool:
        """A message to oneself has two rows, one sent and one received."""
        words = digest(row.text)
        for index, (other, from_me, at) in enumerate(self.unpaired):
            if other == words and from_me != row.from_me and abs(row.time - at) <= _TWIN_SECONDS:
                del self.unpaired[index]
                return True
        self.unpaired = [*self.unpaired, (words, row.from_me, row.time)][-_MOST_REMEMBERED:]
        return False


class IMessage:
    name = "imessage"
    has_buttons = has_edits = False
    pause = 0.5

    def __init__(self, settings: IMessageSettings) -> None:
        self._settings, self._messages = settings, IMessageDatabase(settings)
        self.recipients: Sequence[str] = [settings.recipient]
        self.identity = f"imessage:{settings.recipient}"

    async def listen(self, inbox: ChannelInbox) -> None:
        cursors = await self._cursors(inbox)
        inbox.connected(self._settings.recipient)
        while True:
            rows = await self._read(
                lambda: self._messages.after(cursors.last_inbound_rowid, cursors.last_self_rowid)
            )
            for row in rows:
                await self._take(row, cursors, inbox)
            if rows:
                await inbox.keep({_CURSOR_KEY: asdict(cursors)})
            if len(rows) < MOST_ROWS:
                await asyncio.sleep(_POLL_SECONDS)

    async def send(self, recipient: str, post: ChatMessage) -> str | None:
        mark = await self.mark(post) if post.about else None
        try:
            await output_of(("osascript", "-e", _SCRIPT, rendered(post), recipient), _SEND_SECONDS)
        except CommandTimedOut as error:
            raise ChannelError(f"{error}; the message may have been sent") from None
        except CommandFailed as error:
            raise ChannelUnavailable(str(error)) from None
        # A reply in a thread names the message's id, and osascript does not tell it.
        with contextlib.suppress(ChannelError):
            for _ in range(_LOOKS_FOR_SENT):
                if guid := await self.find(recipient, mark):
                    return guid
                await asyncio.sleep(_LOOK_SECONDS)
        return None

    async def mark(self, post: ChatMessage) -> Mark | None:
        with contextlib.suppress(ChannelUnavailable):
            return await self._read(self._messages.highest_id), digest(rendered(post))
        return None

    async def find(self, recipient: str, mark: Mark | None) -> str | None:
        if mark:
            with contextlib.suppress(ChannelUnavailable):
                rows = await self._read(lambda: self._messages.after(mark[0], mark[0]))
                return next((row.guid for row in rows if row.from_me and digest(row.text) == mark[1]), None)
        raise ChannelError("Messages' database cannot be read")

    async def edit(self, recipient: str, message: str, post: ChatMessage) -> None:
        raise ChannelError("iMessage cannot be scripted to edit")

    async def close(self) -> None:
        pass

    async def _cursors(self, inbox: ChannelInbox) -> _Cursors:
        source, highest = repr(self._settings), await self._read(self._messages.highest_id)
        if (kept := await inbox.kept(_CURSOR_KEY)) and kept["source"] == source:
            cursors = _Cursors(**kept)
            if max(cursors.last_inbound_rowid, cursors.last_self_rowid) <= highest:
                return cursors
        cursors = _Cursors(source, highest, highest)
        await inbox.keep({_CURSOR_KEY: asdict(cursors)})
        return cursors

    async def _take(self, row: IMessageRow, cursors: _Cursors, inbox: ChannelInbox) -> None:
        cursors.step_past(row)
        if not row.text or row.text.startswith(OURS) or cursors.is_twin(row):
            return
        sender, cursor = self._settings.recipient, {_CURSOR_KEY: asdict(cursors)}
        incoming = IncomingText(self.name, sender, row.text, row.guid, row.reply_to, cursor, written=row.time)
        await inbox.text(replace(incoming, flaw="attachment") if ATTACHMENT in row.text else incoming)

    async def _read(self, question: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(question)
        except sqlite3.Error as error:
            raise ChannelUnavailable(
                f"{self._settings.chat_db} cannot be read ({error}); {NO_ACCESS}"
            ) from None


def rendered(post: ChatMessage) -> str:
    return f"{OURS} {''.join(span.text for span in lay_out(post, LONGEST_TEXT))}".strip()
