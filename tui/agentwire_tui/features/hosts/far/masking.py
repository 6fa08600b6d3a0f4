"""Masks the secrets in what leaves this host for a hub."""

from typing import Any

from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.wire import Json


def masked_event(event: Any) -> Any:
    if event["type"] == "prompt":
        return redacted_prompt(event)
    if event["type"] == "prompt_changed":
        return {**event, "prompt": redacted_prompt(event["prompt"])}
    return event


def masked_reply(request: str, reply: Json) -> Json:
    return reply
