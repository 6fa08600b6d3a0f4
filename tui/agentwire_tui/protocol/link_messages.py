"""How a hub hands a message to a host, once. docs/dev/hosts.md describes it."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from agentwire_tui.protocol.events import Delivery, DeliveryStatus, When
from agentwire_tui.protocol.request import Request


class Addressee(TypedDict):
    """Whom a message is for. The fields are those of `Message`."""

    agent: str | None
    program: str | None
    shell: bool
    job: int | None
    prompt: str | None
    question_id: str | None
    question_row: int | None
    secret: bool


class Recipient(TypedDict):
    """A pane, and whom a message for it would be for."""

    pane: str
    recording: str
    session: str
    label: str
    name: str
    addressee: Addressee


class TargetNames(TypedDict):
    """All by which a target can name a pane, without the host's name."""

    addresses: list[tuple[int, str, str]]  # each a session's number, its name, and the pane's label in it
    window: str
    name: str
    own: list[str]
    wrap: str | None
    in_tmux: bool
    is_agent: bool


class PaneAddressed(TypedDict):
    """What a hub needs to address a pane while the link is down. It follows a `pane` event, if it is new."""

    type: Literal["pane_addressed"]
    recipient: Recipient
    names: TargetNames
    agent: str | None  # this and `command` are as in the `pane` event that it belongs to
    command: str


class AddressMessage(Request[Recipient], name="link_address"):
    """Finds a pane, and says whom a message for it would be for. It changes nothing."""

    target: str


class Fate(TypedDict):
    status: DeliveryStatus
    reason: str


class HandedOver(TypedDict):
    delivery: Delivery | None  # if the message is in the host's queue
    fate: Fate | None  # otherwise; with `held`, the hub keeps it and tries again


class HandOver(Request[HandedOver], name="link_hand_over"):
    """Queues a hub's message, unless the host has had it before or its addressee has gone."""

    id: str
    attempt: int  # rises only when the user retries a message that has ended on the hub
    recording: str
    addressee: Addressee
    text: str
    priority: int
    when: When
    force: bool
    by_hand: bool
    source: str
    created: float
    is_late: bool  # it has waited on the hub, so it answers nothing that the pane asks now
    sent_after: float | None = (
        None  # if it may have been sent before: a time, by the host's clock, before that
    )


class QueueReview(TypedDict):
    deliveries: list[Delivery]
    fates: list[tuple[str, Fate]]  # of the messages asked for that have left the queue's list
    clock: float


class ReviewQueue(Request[QueueReview], name="link_queue"):
    """Lists the host's own messages, and what has become of those that a hub has lost sight of."""

    ids: Sequence[str]
