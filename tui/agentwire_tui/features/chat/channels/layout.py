"""A post as styled pieces of plain text that fit a service's limit."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentwire_tui.features.chat.channels.client import ChatMessage, TextForm
from agentwire_tui.text.controls import without_controls

TRUNCATED = "\n...(truncated)"
Style = Literal["plain", "bold", "code", "block"]

# Agents have rendered most of their Markdown already, and a full parser would make `__init__` bold.
_MARKDOWN = re.compile(
    r"^ *```[\w+-]*\n(?P<block>(?s:.+?))\n *```$|^#{1,6} +(?P<heading>\S.*)"
    r"|(?<![\w*])\*\*(?P<bold>[^\s*][^*\n]*)(?<!\s)\*\*(?![\w*])|(?<!`)`(?P<code>[^`\n]+)`(?!`)",
    re.MULTILINE,
)
_STYLES: dict[str | None, Style] = {"block": "block", "heading": "bold", "bold": "bold", "code": "code"}
_BREAK = "\n\n"
# Telegram drops the styles after a message's hundredth.
_MOST_STYLES = 90


class ChatSpan(NamedTuple):
    text: str
    style: Style = "plain"


def lay_out(post: ChatMessage, limit: int) -> list[ChatSpan]:
    """At most `limit` UTF-16 units in all. The longest parts give way first, and say so."""
    parts = [without_controls(part).strip("\n") for part in (post.title, post.text, post.detail, post.footer)]
    title, text, detail, footer = _share(parts, limit - 3 * len(_BREAK))
    spans = [ChatSpan(title, "bold")] if title.strip() else []
    for part in (_styled(text, post.form), [ChatSpan(detail, "block")], [ChatSpan(footer)]):
        if any(span.text.strip() for span in part):
            if spans:
                tight = spans[-1].style != "plain" or part[0].style == "block"
                spans.append(ChatSpan("\n" if tight else _BREAK))
            spans += part
    return spans or [ChatSpan("(empty)")]


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int, mark: str = TRUNCATED) -> str:
    """To `limit` UTF-16 units, the mark included."""
    if units(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - units(mark))].decode("utf-16-le", "ignore") + mark


def button_label(label: str, limit: int) -> str:
    return cut(" ".join(without_controls(label).split()), limit, "…")


def _share(parts: Sequence[str], room: int) -> list[str]:
    fitted = list(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda index: units(parts[index]))):
        fitted[index] = cut(parts[index], room // (len(parts) - done))
        room -= units(fitted[index])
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
