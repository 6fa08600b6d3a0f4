"""How a hub gives a host its triggers, their state and its typing mode. docs/dev/hosts.md describes it."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.automation import TypingMode
from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.request import Request


class SentTrigger(TypedDict):
    """One version of a trigger, cut down to what the host must know."""

    name: str
    room: str | None
    fields: Fields | None  # as in the config, with only the host's actions; None if it does not run there
    hub_actions: str  # `outside` if one of the others acts outside, `typing` if one types, else empty
    id: str  # which its hits give back as `trigger_id`
    copy_digest: str | None  # the host's own digest, if its own trigger is identical to this one


class SentTriggers(TypedDict):
    """The document `triggers`."""

    triggers: list[SentTrigger]
    on_standby: list[str]
    variables: dict[str, str]  # those of `tui.variables` that the host's actions name
    config_digest: str  # the same at both ends only if they read one file


class SentValue(TypedDict):
    """What a `set`, `enable` or `disable` has done everywhere."""

    name: str
    value: str | bool  # a variable's text, or whether a trigger is on
    by: str
    serial: str  # changes each time that it is set
    is_echo: bool  # the host has done it itself


class SentState(TypedDict):
    """The document `state`."""

    muted: list[str]
    values: list[SentValue]


class OwnTrigger(TypedDict):
    name: str
    room: str | None
    digest: str


class OwnTriggers(TypedDict):
    triggers: list[OwnTrigger]


class OwnTriggersChanged(TypedDict):
    """The host's own triggers have been edited, so the hub should compare them again."""

    type: Literal["own_triggers_changed"]


class ListOwnTriggers(Request[OwnTriggers], name="link_own_triggers"):
    """Gives a digest of each trigger in the host's own config, so that the hub need send none of its own."""


class SendDocument(Request[None], name="link_triggers"):
    """Gives the host a part of a JSON document. It takes effect as a whole, with its last part."""

    document: Literal["triggers", "state"]
    offset: int
    text: str
    is_last: bool


class HeldTyping(TypedDict):
    mode: TypingMode  # that now holds on the host


class HoldTyping(Request[HeldTyping], name="link_typing"):
    """Gives the host one engine's typing mode. The strictest of all such modes and its own holds there."""

    engine: str
    name: str  # of the hub, for the user
    mode: TypingMode


class TypedForTrigger(TypedDict):
    ok: bool
    text: str


class TypeForTrigger(Request[TypedForTrigger], name="link_trigger_text"):
    """Queues the text of a trigger that has fired on another host, and checks it like any trigger's."""

    id: str
    trigger: str
    target: str
    text: str
    delay: float
    origin: str  # stands for the pane of the hit, for the loop breaker; empty for a timer
    cause: str
    has_pattern: bool
    is_trial: bool


class CallOffText(Request[None], name="link_trigger_call_off"):
    """Drops the text of a `link_trigger_text`, if its delay has not run out."""

    id: str


class ResumeTrigger(Request[None], name="link_trigger_resume"):
    """Lets a trigger of another host type again, after the loop breaker has stopped it here."""

    trigger: str
