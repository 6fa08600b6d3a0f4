"""iMessage: sends through Messages' AppleScript, and reads replies from its database."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from agentwire_tui.channels.channel import ChannelError, Inbox, Incoming, Post, Unavailable
from agentwire_tui.channels.command import CommandFailed, CommandTimedOut, output_of
from agentwire_tui.channels.imessage_db import MOST_ROWS, Messages, Row
from agentwire_tui.channels.layout import lay_out
from agentwire_tui.config.away import IMessageSettings

T = TypeVar("T")

OURS = "🤖"
LONGEST_TEXT = 4000
NO_ACCESS = "the program that starts the engine needs Full Disk Access"
_POLL_SECONDS = 1.0
_SEND_SECONDS = 30.0
_TWIN_SECONDS = 30.0
_MOST_REMEMBERED = 20
_LOOKS_FOR_SENT, _LOOK_SECONDS = 10, 0.2
_CURSOR_KEY, _BEGUN_KEY = "imessage.cursors", "imessage.begun"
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

    def step_past(self, row: Row) -> None:
        if row.from_me:
            self.last_self_rowid = row.id
        else:
            self.last_inbound_rowid = row.id

    def is_twin(self, row: Row) -> bool:
        """A message to oneself has two rows, one sent and one received."""
        digest = _digest(row.text)
        for index, (other, from_me, at) in enumerate(self.unpaired):
            if other == digest and from_me != row.from_me and abs(row.time - at) <= _TWIN_SECONDS:
                del self.unpaired[index]
                return True
        self.unpaired = [*self.unpaired, (digest, row.from_me, row.time)][-_MOST_REMEMBERED:]
        return False


class IMessage:
    name = "imessage"
    has_buttons = has_edits = False
    pause = 0.5

    def __init__(self, settings: IMessageSettings) -> None:
        self._settings, self._messages = settings, Messages(settings)
        self.recipients: Sequence[str] = [settings.recipient]
        self.identity = f"imessage:{settings.recipient}"
        self._inbox: Inbox | None = None

    async def listen(self, inbox: Inbox) -> None:
        self._inbox = inbox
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

    async def send(self, recipient: str, post: Post) -> str | None:
        text, before = rendered(post), await self._newest()
        after = before.id if before else 0
        if post.key and self._inbox:
            # The engine may have been killed between sending it and noting that.
            begun: dict[str, tuple[int, str]] = await self._inbox.kept(_BEGUN_KEY) or {}
            if post.key in begun and (guid := await self._guid_of(*begun[post.key], looks=1)):
                return guid
            begun[post.key] = (after, _digest(text))
            await self._inbox.keep({_BEGUN_KEY: dict([*begun.items()][-_MOST_REMEMBERED:])})
        try:
            await output_of(("osascript", "-e", _SCRIPT, text, recipient), _SEND_SECONDS)
        except CommandTimedOut as error:
            raise ChannelError(f"{error}; the message may have been sent") from None
        except CommandFailed as error:
            raise Unavailable(str(error)) from None
        return await self._guid_of(after, _digest(text), _LOOKS_FOR_SENT) if post.about else None

    async def edit(self, recipient: str, message: str, post: Post) -> None:
        raise ChannelError("iMessage cannot be scripted to edit")

    async def close(self) -> None:
        pass

    async def _cursors(self, inbox: Inbox) -> _Cursors:
        source, highest = repr(self._settings), await self._read(self._messages.highest_id)
        if (kept := await inbox.kept(_CURSOR_KEY)) and kept["source"] == source:
            cursors = _Cursors(**kept)
            if max(cursors.last_inbound_rowid, cursors.last_self_rowid) <= highest:
                return cursors
        cursors = _Cursors(source, highest, highest)
        await inbox.keep({_CURSOR_KEY: asdict(cursors)})
        return cursors

    async def _take(self, row: Row, cursors: _Cursors, inbox: Inbox) -> None:
        cursors.step_past(row)
        if not row.text or row.text.startswith(OURS) or cursors.is_twin(row):
            return
        sender, cursor = self._settings.recipient, {_CURSOR_KEY: asdict(cursors)}
        await inbox.text(
            Incoming(self.name, sender, row.text, row.guid, row.reply_to, cursor, written=row.time)
        )

    async def _guid_of(self, after: int, digest: str, looks: int) -> str | None:
        """A reply in a thread names it, and osascript does not tell it."""
        for _ in range(looks):
            try:
                rows = await self._read(lambda: self._messages.after(after, after))
            except Unavailable:
                return None
            if sent := [row.guid for row in rows if row.from_me and _digest(row.text) == digest]:
                return sent[0]
            await asyncio.sleep(_LOOK_SECONDS)
        return None

    async def _newest(self) -> Row | None:
        try:
            return await self._read(self._messages.newest)
        except Unavailable:
            return None

    async def _read(self, question: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(question)
        except sqlite3.Error as error:
            raise Unavailable(f"{self._settings.chat_db} cannot be read ({error}); {NO_ACCESS}") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def rendered(post: Post) -> str:
    return f"{OURS} {''.join(span.text for span in lay_out(post, LONGEST_TEXT))}".strip()
