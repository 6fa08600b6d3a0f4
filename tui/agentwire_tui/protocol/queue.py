"""Requests about queued messages and the composer. `send` imports this, so it must not import `typing`."""

from __future__ import annotations

from agentwire_tui.protocol.request import Request, TypedDict
from agentwire_tui.protocol.wire import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired

    from agentwire_tui.protocol.events import Delivery, When


class MessageReply(TypedDict):
    delivery: Delivery


class SendMessage(Request[MessageReply], name="send"):
    """Queues a message for a pane, and replies once the message is on disk."""

    target: str
    text: str
    priority: int = 0  # lower goes first
    when: When = "idle"
    force: bool = False  # pass the holds that can be forced
    by_hand: bool = False  # a person has just written the text, so a slash command needs no `force`
    source: str = "user"  # who sent it, for the `delivery` event
    remember: bool = False  # add the text to the composer's history
    server: str | None = None  # refuse unless `tmux_server` in `overview` is still this
    from_pane: str | None = None  # the client's own pane; if an agent runs there, `source` names that
    from_pid: int | None = None  # the client's process, by which its pane is found without `from_pane`
    for_reply: bool = False  # refuse unless it is for an agent, and not for the one that sends it
    for_password: bool = False  # refuse unless the pane asks for a password
    id: str | None = None  # up to 32 letters and digits; a message that has it already is not queued again


class QueueReply(TypedDict):
    deliveries: list[Delivery]


class ListQueue(Request[QueueReply], name="queue"):
    """Lists the recently finished messages, then the unfinished ones in order."""


class CancelMessage(Request[MessageReply], name="cancel"):
    """Cancels a message that waits."""

    id: str


class RetryMessage(Request[MessageReply], name="retry"):
    """Queues an unconfirmed, failed or cancelled message again."""

    id: str


class ForceMessage(Request[MessageReply], name="force"):
    """Lets a message pass its hold. It is refused unless the message is `forceable`."""

    id: str


class EditMessage(Request[MessageReply], name="edit"):
    """Changes the given fields of a message. It is refused once the text has been typed."""

    id: str
    text: str | None = None
    priority: int | None = None
    when: When | None = None
    by_hand: bool = False  # as in `send`, for a new `text`


class HoldForEdit(Request[None], name="hold_for_edit"):
    """Keeps a message and those behind it waiting, until this client sends it with no `id` or leaves."""

    id: str | None = None


class MoveMessage(Request[MessageReply], name="move"):
    """Swaps a message's place and priority with its neighbour's."""

    id: str
    step: int  # -1 is sooner, 1 is later


class Forecast(TypedDict):
    """What would become of a message to one target."""

    target: str
    waits: bool
    reason: str
    secret: NotRequired[bool]  # it would be for a password prompt, and so never be stored


class ForecastReply(TypedDict):
    forecasts: list[Forecast]


class ForecastDelivery(Request[ForecastReply], name="forecast"):
    """Says for each target whether a message sent now would wait, and why. It sends nothing."""

    targets: list[str]  # at most 200
    text: str = ""
    priority: int = 0
    when: When = "idle"
    by_hand: bool = False  # as in `send`


class ComposerReply(TypedDict):
    draft: Json | None
    history: list[str]  # newest last


class GetComposer(Request[ComposerReply], name="composer"):
    """Returns the composer's saved draft, and the texts that were sent from it."""


class SaveDraft(Request[None], name="save_draft"):
    """Saves the composer's draft, unless one of its panes asks for a password."""

    draft: Json | None = None  # at most 256 KiB; without it, the draft is erased
