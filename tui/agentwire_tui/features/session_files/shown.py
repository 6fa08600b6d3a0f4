"""Keeps what a pane has shown of its conversation, which is the evidence for its session file."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from agentwire_tui.agents.output import opens_message
from agentwire_tui.agents.profile import Profile
from agentwire_tui.text.line_key import line_key
from agentwire_tui.watching.frame import Frame, FrameLine

_MOST_MESSAGES = 20
# An agent writes a message down when it takes it, which can be a moment before it draws it.
_EARLIEST_SECONDS = 3.0
_REPLY_SECONDS = 5.0  # output that comes later does not answer a draft that has left the box
_LONG_MESSAGE_LETTERS, _END_LETTERS = 60, 30


@dataclass(eq=False)
class ShownMessage:
    """A message of the user's, as the pane has shown it."""

    key: str
    sent_at: float | None  # the earliest that it can have come; None if it is older than the engine
    first_line: int = 0  # of the recording, after it
    is_matched: bool = False  # the session file has been found to have it
    noticed_at: float = field(default_factory=time.time)

    def likeness(self, key: str, written: float) -> int:
        """Returns 2 if a message in a file is this one, 1 if it may be with a part left out, and else 0."""
        if self.sent_at is not None and written < self.sent_at - _EARLIEST_SECONDS:
            return 0
        if key == self.key:
            return 2
        has_same_ends = key.startswith(self.key[:_END_LETTERS]) and key.endswith(self.key[-_END_LETTERS:])
        is_shorter = _LONG_MESSAGE_LETTERS <= len(self.key) < len(key)
        return int(is_shorter and (self.key in key or has_same_ends))


class ShownConversation:
    """The user's last messages in one pane, and the lines of its last frame."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.messages: deque[ShownMessage] = deque(maxlen=_MOST_MESSAGES)
        self._frame: Frame | None = None
        self._by_identity: dict[int | None, ShownMessage] = {}
        self._draft: ShownMessage | None = None  # the last one in an idle box
        self._draft_left_at = inf

    @property
    def has_unmatched_message(self) -> bool:
        return bool(self.messages) and not self.messages[-1].is_matched

    def add_frame(self, frame: Frame, sent_at: float | None, next_line: int) -> bool:
        """Takes a frame, and returns whether it has a new message. Without `sent_at`, all of it is old."""
        if frame.conversation is None:
            return False
        is_first, self._frame = self._frame is None, frame
        if is_first or any(line.is_new and line.is_echo for line in frame.conversation):
            has_new = self._take_messages(frame, sent_at, next_line, is_first)
        else:
            has_new = False
        return self._follow_draft(frame, has_new) or has_new

    def begin_anew(self) -> None:
        """Forgets all but the messages in view, as the conversation may be another one now."""
        self.messages.clear()
        self._by_identity, self._draft = {}, None

    def known_messages(self) -> list[ShownMessage]:
        """Returns the messages that were seen to come, or else those in view. The last is the newest."""
        if self.messages or not self._frame:
            return list(self.messages)
        lines = self._frame.conversation or ()
        return [
            ShownMessage(key, None)
            for indexes, key in self._messages_in(self._frame)
            if lines[indexes[-1]].identity
        ]

    def output_keys(self) -> list[str]:
        """Returns the keys of the agent's lines in view. The history may have another conversation."""
        lines = self._frame.conversation if self._frame else None
        return [line_key(line.shown.text) for line in lines or () if line.identity and not line.is_echo]

    def has_end_of(self, text: str) -> bool:
        return line_key(text.rstrip()[-_END_LETTERS:]) in "".join(self.output_keys())

    def match(self, text: str, written: float) -> ShownMessage | None:
        """Returns the oldest message that the file has not had yet and that this one is, and marks it."""
        key = line_key(text)
        found = next(
            (one for one in self.messages if not one.is_matched and one.likeness(key, written)), None
        )
        if found := found or self._take_steering_message(key, written):
            found.is_matched = True
        return found

    def match_all(self) -> None:
        for message in self.messages:
            message.is_matched = True

    def _follow_draft(self, frame: Frame, has_new_message: bool) -> bool:
        """Takes the draft that has left the box for a message if a reply follows. Returns whether it did.

        A quick reply can push the message out of view before any frame shows it.
        """
        screen_state, sending, now = frame.screen_state, self._profile.sending, time.time()
        if text := screen_state.draft:
            is_message = not (sending.command.search(text) or sending.folded.search(text))
            is_idle = screen_state.state == "idle"
            self._draft = ShownMessage(line_key(text), now) if is_message and is_idle else None
            self._draft_left_at = inf
            return False
        self._draft_left_at = min(self._draft_left_at, now)
        reply = [line.number or 0 for line in frame.conversation or () if line.is_new and not line.is_echo]
        if not ((draft := self._draft) and (has_new_message or reply)):
            return False
        self._draft = None
        if now > self._draft_left_at + _REPLY_SECONDS:
            return False
        if not has_new_message:
            draft.first_line, draft.noticed_at = reply[0], now
            self.messages.append(draft)
        elif self.messages[-1].key == draft.key:
            self.messages[-1].sent_at = draft.sent_at  # the frames may be read long after they were drawn
        return not has_new_message

    def _take_steering_message(self, key: str, written: float) -> ShownMessage | None:
        """Takes the last message in view, if it has this key and follows a known one without being known.

        Codex first draws a message that is sent in mid-turn as a part of the one before, so it is never new.
        """
        lines = self._frame.conversation if self._frame else None
        if not (self._frame and lines) or len(in_view := self._messages_in(self._frame)) < 2:
            return None
        before, last = (lines[indexes.start] for indexes, _ in in_view[-2:])
        if (
            in_view[-1][1] != key
            or before.identity not in self._by_identity
            or last.identity in self._by_identity
        ):
            return None
        self.messages.append(ShownMessage(key, written, last.number or 0))
        self._by_identity[last.identity] = self.messages[-1]
        return self.messages[-1]

    def _take_messages(self, frame: Frame, sent_at: float | None, next_line: int, is_first: bool) -> bool:
        lines, has_new = frame.conversation or (), False
        for indexes, key in self._messages_in(frame):
            first = lines[indexes.start]
            if known := self._by_identity.get(first.identity):
                known.key = max(known.key, key, key=len)
            elif sent_at is not None and (first.is_new or is_first):
                after = (line.number for line in lines[indexes.stop :] if line.number is not None)
                self.messages.append(ShownMessage(key, sent_at, min(after, default=next_line)))
                self._by_identity[first.identity or 0] = self.messages[-1]
                has_new = True
        self._by_identity = {id: one for id, one in self._by_identity.items() if one in self.messages}
        return has_new

    def _messages_in(self, frame: Frame) -> list[tuple[range, str]]:
        """Returns each message's lines and key. A slash command is none."""
        lines: Sequence[FrameLine] = frame.conversation or ()
        spec = self._profile.transcript
        starts = [
            i
            for i, line in enumerate(lines)
            if line.is_echo and opens_message(spec, frame.screen, line.shown)
        ]
        messages = []
        for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
            stop = next((index for index in range(start, limit) if not lines[index].is_echo), limit)
            text = "\n".join(line.shown.text for line in lines[start:stop])
            is_shell = frame.screen.rows[lines[start].shown.row].startswith("!")
            if not (is_shell or self._profile.sending.command.search(text)):
                messages.append((range(start, stop), line_key(text)))
        return messages
