"""Defines a message, and the verdicts on its delivery."""

import re
import secrets
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from agentwire_tui.protocol.events import DeliveryStatus, When
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.redact.lines import redact

LONGEST_TEXT_BYTES = 64 << 10
HIDDEN = "[REDACTED]"
FINISHED: frozenset[DeliveryStatus] = frozenset({"delivered", "unconfirmed", "failed", "cancelled"})

# How far the text has got. `doubtful`: an earlier try may have left it in the input box.
Stage = Literal["new", "doubtful", "pasted", "entered"]

_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(\s|\Z)")
_redact_cached = lru_cache(maxsize=64)(redact)


class MessageRejected(Exception):
    """The message was not queued, or not changed. The text is for the user."""


class AutomaticTypingOff(MessageRejected):
    """Automatic typing is paused, or this is a dry run. The log of keystrokes has the text."""


@dataclass(frozen=True)
class DeliveryVerdict:
    """A message's status, and the reason for it."""

    status: DeliveryStatus
    reason: str = ""
    forceable: bool = False  # the hold is only doubt
    passable: bool = False  # a later message that is free to go need not wait for this one


@dataclass(eq=False)
class Message:
    """A text for one terminal, with its addressee and how far it has got. The field names are stored."""

    text: str
    priority: int = 0
    when: When = "idle"
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    created: float = field(default_factory=time.time)
    source: str = "user"
    verdict: DeliveryVerdict = DeliveryVerdict("queued")
    order: int = 0  # among equal priorities; the queue sets it
    stage: Stage = "new"
    forced: bool = False
    by_hand: bool = False  # the user wrote it in the composer, so a slash command in it is meant as one
    # Whom it is for, which `addressee` sets. Nothing that takes their place in the terminal gets it.
    agent: str | None = None
    program: str | None = None
    shell: bool = False
    job: int | None = None  # the addressee's process group, or its own process under a script
    prompt: str | None = None  # which of the program's prompts: behind `ssh`, a shell's or a REPL's
    question: str | None = None  # the id of what the program was asking
    question_row: int | None = None  # tells that question from the same words asked again
    addressee_ended: bool = False
    secret: bool = False  # it was written for a password prompt, so it is never stored or shown
    masked: bool = False  # it came from the store with its secrets masked, so it cannot be typed again
    # A trigger's reply is for one dialog (its id) or one prompting line, and for nothing else.
    dialog: str | None = None
    line: str | None = None
    is_choice: bool = False  # the text names an option of that dialog, and is never free text
    approved: str = ""  # the fingerprint of the one command that it may allow there
    closing_question: str | None = None  # the end of a reply, which a trigger's bare answer is for
    marker: str = ""  # what the input box showed in the text's place, right after our own paste
    line_start: str | None = None  # what a program showed before its cursor when we pasted
    displaced: str = ""  # the prompt that our interrupt put back in the input box, and we took out
    steers: bool = False  # the agent ignored the interrupt key, and takes it once this is submitted
    cause: str = ""  # of an automatic message: the line that matched, for the log of keystrokes

    @property
    def shown_text(self) -> str:
        """The text for events, logs and the composer's history."""
        return HIDDEN if self.secret else _redact_cached(self.text)

    @property
    def stored_text(self) -> str:
        """The text for the store, which keeps a key in it only until the message is finished."""
        return self.shown_text if self.secret or self.finished else self.text

    @property
    def is_automatic(self) -> bool:
        return self.source.startswith(("trigger:", "rule:"))

    @property
    def is_wanted_slash_command(self) -> bool:
        return self.by_hand and _SLASH_COMMAND.match(self.text) is not None

    @property
    def finished(self) -> bool:
        return self.verdict.status in FINISHED

    @property
    def typed(self) -> bool:
        return self.stage in ("pasted", "entered")

    @property
    def is_reply(self) -> bool:
        return self.dialog is not None or self.line is not None


def checked_text(text: str, may_be_empty: bool = False) -> str:
    """Returns the text as it will be typed. Its last line break is the Enter that every message gets."""
    text = without_controls(text).rstrip("\n")
    if not (text.strip() or may_be_empty):
        raise MessageRejected("the message is empty")
    if len(text.encode()) > LONGEST_TEXT_BYTES:
        raise MessageRejected(f"a message may be at most {LONGEST_TEXT_BYTES >> 10} KiB; name a file instead")
    return text
