"""Checks the fields of the requests about messages, and puts them into a `Message`."""

from collections.abc import Callable, Mapping

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import HIDDEN, Message, checked_text
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.sender import sending_agent
from agentwire_tui.protocol.queue import EditMessage, SendMessage
from agentwire_tui.protocol.wire import LARGEST_PRIORITY, Json
from agentwire_tui.text.controls import without_controls

_LONGEST_SOURCE = 100
_LONGEST_ID = 32


def new_message(request: SendMessage) -> Message:
    """Returns the request's message, which has no addressee yet."""
    message = Message(
        checked_text(request.text),
        checked_priority(request.priority),
        request.when,
        source=without_controls(request.source)[:_LONGEST_SOURCE],
        forced=request.force,
        by_hand=request.by_hand,
    )
    if request.id is not None:
        if not (request.id.isascii() and request.id.isalnum() and len(request.id) <= _LONGEST_ID):
            raise Refused(f"`id` must be up to {_LONGEST_ID} letters and digits")
        message.id = request.id
    return message


def name_sender(
    message: Message, request: SendMessage, panes: Mapping[str, WatchedPane]
) -> WatchedPane | None:
    """Returns the pane of the agent that has sent the request, if one has, and makes that the `source`."""
    sender = sending_agent(panes, request.from_pane, request.from_pid)
    if sender and message.source == "user":
        message.source = f"agent:{sender.listed.mention}"[:_LONGEST_SOURCE]
    return sender


def apply_edit(message: Message, request: EditMessage, check_room: Callable[[int], None]) -> None:
    """Changes the message, or raises and changes nothing. `check_room` gets the characters that it gains."""
    text = message.text if request.text in (None, message.shown_text) else checked_text(request.text or "")
    if text != message.text and message.text != message.shown_text and HIDDEN in text:
        raise Refused(f"{HIDDEN} stands for a secret that is not shown; write it again, or take that out")
    priority = message.priority if request.priority is None else checked_priority(request.priority)
    check_room(len(text) - len(message.text))
    if text != message.text:
        message.forced, message.stage = False, "new"
        message.by_hand = request.by_hand
    message.text, message.priority, message.when = text, priority, request.when or message.when


def checked_priority(priority: int) -> int:
    if abs(priority) > LARGEST_PRIORITY:
        raise Refused(f"`priority` must be between -{LARGEST_PRIORITY} and {LARGEST_PRIORITY}")
    return priority


def checked_step(step: int) -> int:
    if step not in (1, -1):
        raise Refused("`step` must be 1 or -1")
    return step


def panes_of_draft(draft: Json) -> list[str]:
    """Returns the ids of the panes that the composer's draft is for."""
    targets = draft.get("targets")
    ids = [t.get("pane") for t in targets if isinstance(t, dict)] if isinstance(targets, list) else []
    return [id for id in ids if isinstance(id, str)]
