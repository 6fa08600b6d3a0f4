"""Follows a conversation's records to its present state: its turn, its waiting calls and its limit."""

from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.features.session_files.records import (
    CallEnded,
    CallMade,
    Details,
    Entry,
    LimitHit,
    Text,
    TurnState,
    UserMessage,
)
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact

_MOST_CALLS, _MOST_TURNS, _MOST_REPLY_PARTS = 50, 3, 20
_LONGEST_TITLE, _LONGEST_REDACTED = 100, 4000


@dataclass
class SessionTurn:
    """A message of the user's, and what the agent has said since its last tool call."""

    prompt: str = ""
    parts: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_REPLY_PARTS))
    hit_limit: bool = False
    is_cut: bool = False  # by an interrupt or an error
    is_refused: bool = False  # a denial has ended it
    has_calls: bool = False
    joins_turn: bool = False  # the agent took its message between two steps of the turn before
    asked_at: float = 0.0
    replied_at: float = 0.0

    @property
    def is_answered(self) -> bool:
        """Whether its reply is complete, provided that the turn has ended."""
        return bool(self.parts) and not (self.is_cut or self.hit_limit)

    @property
    def reply(self) -> str:
        return "\n\n".join(self.parts)


class Conversation:
    """What the entries of one file have said so far."""

    def __init__(self) -> None:
        self.turns = deque([SessionTurn()], maxlen=_MOST_TURNS)
        self.is_open = False  # a turn has begun, and not ended
        self.changed_at = 0.0  # when the turn last went on
        self.calls: dict[str, PendingCall | None] = {}  # without a result, by id
        self.limit: LimitHit | None = None
        self.model: str | None = None
        self.context: int | None = None
        self._title: str | None = None
        self._first_message: str | None = None

    @property
    def title(self) -> str | None:
        """The agent's own title, or else the start of the first message that is known."""
        return self._title or self._first_message

    def add(self, entry: Entry) -> None:
        turn = self.turns[-1]
        match entry.record:
            case Details(title, model, context):
                self._title, self.model = as_title(title) or self._title, as_title(model) or self.model
                self.context = context or self.context
                return
            case UserMessage(text):
                joins_turn = self.is_open and (turn.has_calls or turn.joins_turn)
                self.turns.append(SessionTurn(text, joins_turn=joins_turn, asked_at=entry.time))
                self.is_open, self.limit, self.calls = True, None, {}
                self._first_message = self._first_message or as_title(text[:_LONGEST_REDACTED])
            case Text("prose", text) if text.strip():
                if not self.is_open and self.changed_at < entry.time - 1:
                    turn.parts.clear()  # a turn that no message has begun
                turn.parts.append(text.strip())
                self.limit, turn.hit_limit, turn.is_cut, turn.replied_at = None, False, False, entry.time
            case CallMade(id, call, follows_reply):
                if not follows_reply:
                    turn.parts.clear()
                self.is_open, self.limit, turn.hit_limit, turn.has_calls = True, None, False, True
                self.calls = dict([*self.calls.items(), (id, call)][-_MOST_CALLS:])
            case CallEnded(id):
                self.calls.pop(id, None)
            case TurnState(is_open, is_cut, is_refused):
                turn.is_cut, turn.is_refused = turn.is_cut or is_cut, is_refused
                self.is_open, self.calls = is_open, self.calls if is_open else {}
            case LimitHit() as limit:
                self.is_open, self.calls, self.limit, turn.hit_limit = False, {}, limit, True
        self.changed_at = entry.time

    def end_turn_if_taken_back(self, draft: str) -> None:
        """An interrupt before the first output puts the message back in the box, and is not written down."""
        self.is_open = self.is_open and line_key(draft) != line_key(self.turns[-1].prompt)


@lru_cache(maxsize=256)
def as_title(text: str | None) -> str | None:
    return one_line(redact(text[:_LONGEST_REDACTED]), _LONGEST_TITLE) or None if text else None
