"""Turns our messages into Slack's blocks, and Slack's markup into what the user typed."""

import html
import re
from itertools import groupby
from typing import Any

from agentwire_tui.features.chat.channels.layout import ChatSpan, button_label, lay_out
from agentwire_tui.features.chat.message import ChatButton, ChatMessage, digest

SlackBlock = dict[str, Any]

_LONGEST_TEXT = 3000
# An edit fails above 4000 bytes, and escaping can make one character five.
_LONGEST_NOTIFICATION = 700
_LONGEST_LABEL = 75
_BUTTONS_IN_A_BLOCK = 25
_MOST_BLOCKS = 50
_LINK = re.compile(r"<(?P<sign>[@#!]?)(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")
_ENTITY = re.compile(r"&(?:amp|lt|gt);")


def message_of(message: ChatMessage) -> SlackBlock:
    """Returns the arguments that send the message. It uses rich text, in which a mention stays plain text."""
    buttons = [_button(button) for row in message.buttons for button in row]
    name = {"block_id": block_id(message)} if message.key else {}
    blocks = [
        {"type": "rich_text", "elements": _rich_text(lay_out(message, _LONGEST_TEXT)), **name},
        *(
            {"type": "actions", "elements": buttons[start : start + _BUTTONS_IN_A_BLOCK]}
            for start in range(0, len(buttons), _BUTTONS_IN_A_BLOCK)
        ),
    ]
    notification = "".join(span.text for span in lay_out(message, _LONGEST_NOTIFICATION))
    return {"blocks": blocks[:_MOST_BLOCKS], "text": html.escape(notification, quote=False), "parse": "none"}


def block_id(message: ChatMessage) -> str:
    """Returns the id of the message's first block, by which it can be found in the conversation."""
    return digest(message.key)


def typed_text(text: str) -> str:
    """Returns what the user typed. Slack turns `setup.py` into a link, and `&` into an entity."""

    def shown(link: re.Match[str]) -> str:
        label, target = link["label"], link["target"]
        if link["sign"]:
            return link["sign"].replace("!", "@") + (label or target).removeprefix("@")
        return target if not label else label if label in target else f"{label} ({target})"

    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _LINK.sub(shown, text))


def _rich_text(spans: list[ChatSpan]) -> list[SlackBlock]:
    elements = []
    for is_block, group in groupby(spans, lambda span: span.style == "block"):
        run = list(group)
        if is_block or any(span.text.strip() for span in run):
            kind = "rich_text_preformatted" if is_block else "rich_text_section"
            elements.append({"type": kind, "elements": [_text(span) for span in run]})
    return elements


def _text(span: ChatSpan) -> SlackBlock:
    style = {"style": {span.style: True}} if span.style in ("bold", "code") else {}
    return {"type": "text", "text": span.text, **style}


def _button(button: ChatButton) -> SlackBlock:
    label = {"type": "plain_text", "text": button_label(button.label, _LONGEST_LABEL), "emoji": False}
    style = {"style": button.style} if button.style else {}
    return {"type": "button", "text": label, "action_id": button.data, "value": button.data, **style}
