"""Turns a message into styled pieces of plain text that fit a service's limit."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentwire_tui.features.chat.message import ChatMessage, TextForm
from agentwire_tui.text.controls import without_controls

TRUNCATED = "\n...(truncated)"
SpanStyle = Literal["plain", "bold", "code", "block"]

# Agents have rendered most of their Markdown already, and a full parser would make `__init__` bold.
_MARKDOWN = re.compile(
    r"^ *```[\w+-]*\n(?P<block>(?s:.+?))\n *```$|^#{1,6} +(?P<heading>\S.*)"
    r"|(?<![\w*])\*\*(?P<bold>[^\s*][^*\n]*)(?<!\s)\*\*(?![\w*])|(?<!`)`(?P<code>[^`\n]+)`(?!`)",
    re.MULTILINE,
)
_STYLES: dict[str | None, SpanStyle] = {"block": "block", "heading": "bold", "bold": "bold", "code": "code"}
_BREAK = "\n\n"
# Telegram drops the styles after a message's hundredth.
_MOST_STYLES = 90


class ChatSpan(NamedTuple):
    """A piece of text in one style."""

    text: str
    style: SpanStyle = "plain"


def lay_out(message: ChatMessage, limit: int) -> list[ChatSpan]:
    """Returns the message in at most `limit` UTF-16 units. The longest parts are cut first, and say so."""
    parts = [
        without_controls(part).strip("\n")
        for part in (message.title, message.text, message.detail, message.footer)
    ]
    title, text, detail, footer = _fit_parts(parts, limit - 3 * len(_BREAK))
    spans = [ChatSpan(title, "bold")] if title.strip() else []
    for part in (_styled(text, message.form), [ChatSpan(detail, "block")], [ChatSpan(footer)]):
        if any(span.text.strip() for span in part):
            if spans:
                tight = spans[-1].style != "plain" or part[0].style == "block"
                spans.append(ChatSpan("\n" if tight else _BREAK))
            spans += part
    return spans or [ChatSpan("(empty)")]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int, mark: str = TRUNCATED) -> str:
    """Shortens the text to `limit` UTF-16 units, the mark included."""
    if utf16_length(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - utf16_length(mark))].decode("utf-16-le", "ignore") + mark


def button_label(label: str, limit: int) -> str:
    return cut(" ".join(without_controls(label).split()), limit, "…")


def _fit_parts(parts: Sequence[str], room: int) -> list[str]:
    """Cuts the parts to `room` in all. What a short part does not need goes to the longer ones."""
    fitted = list(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda index: utf16_length(parts[index]))):
        fitted[index] = cut(parts[index], room // (len(parts) - done))
        room -= utf16_length(fitted[index])
    return fitted


def _styled(text: str, form: TextForm) -> list[ChatSpan]:
    if form == "prose":
        return [span for span in _markdown(text) if span.text]
    return [ChatSpan(text, "block" if form == "code" else "plain")]


def _markdown(text: str) -> Iterator[ChatSpan]:
    position = 0
    for found in list(_MARKDOWN.finditer(text))[:_MOST_STYLES]:
        yield ChatSpan(text[position : found.start()])
        yield ChatSpan(found[found.lastgroup or 0], _STYLES[found.lastgroup])
        position = found.end()
    yield ChatSpan(text[position:])
