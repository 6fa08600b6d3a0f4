"""Turns values into short, safe text."""

import time
from pathlib import Path

from rich.cells import cell_len, chop_cells
from textual.content import Content

# One character for one, so that offsets into the text still hold.
_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20)},
    **dict.fromkeys([*range(0x7F, 0xA0), 0x2028, 0x2029], 0xFFFD),
    **dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),  # these reorder text
    ord("\t"): ord(" "),
    ord("\n"): ord("⏎"),
}
_LEAST_BEFORE_HOST = 4


def visible_line(text: str) -> str:
    """Returns untrusted text with its control characters made visible and harmless."""
    return text.translate(_VISIBLE)


def visible_lines(text: str) -> list[str]:
    return [visible_line(line.expandtabs(4)) for line in text.split("\n")]


def plain(text: str, style: str = "") -> Content:
    """Returns untrusted text as one line that is neither markup nor escapes."""
    return Content.styled(visible_line(text), style) if style else Content(visible_line(text))


def wrapped(content: Content, width: int) -> list[Content]:
    """Wraps at spaces where it can, with later rows indented like the first."""
    if content.cell_length <= width:
        return [content]
    text = content.plain
    indent = min(len(text) - len(text.lstrip(" ")), width // 3)
    return [row.pad_left(indent) for row in content[indent:].wrap(max(width - indent, 2))]


def folded(code: Content, width: int) -> list[Content]:
    """Wraps a command. Unlike `wrapped`, it keeps every space, because in a command each one matters."""
    text, start, cuts = code.plain, 0, []
    while cell_len(ahead := text[start : start + 2 * width]) > width or start + len(ahead) < len(text):
        row = next(iter(chop_cells(ahead, width)), ahead) or ahead
        after_space = row.rfind(" ") + 1
        start += after_space if after_space > width // 2 else len(row)
        cuts.append(start)
    return code.divide(cuts) if cuts else [code]


def paragraphs(text: str, width: int, style: str = "") -> list[Content]:
    return [row for line in visible_lines(text) for row in wrapped(plain(line, style), width)]


def fit(content: Content, width: int) -> Content:
    """Cuts or pads to exactly `width` cells."""
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else Content()


def fit_name(name: Content, width: int, host: str = "") -> Content:
    """Fits a name like `fit`, but keeps its end, which is what tells `api:1.0` from `api:2.0`.

    A far pane's name keeps its `@host`, of which only a long one is cut.
    """
    if host and name.cell_length > width > _LEAST_BEFORE_HOST + 2 and name.plain.endswith(f"@{host}"):
        own, at_host = name[: -len(host) - 1], name[-len(host) - 1 :]
        room = min(own.cell_length, max(_LEAST_BEFORE_HOST, width - at_host.cell_length))
        return fit_name(own, room) + fit_name(at_host, width - room)
    if name.cell_length <= width or width < 7:
        return fit(name, width)
    end = name[len(name) - 3 :]
    return fit(name, width - end.cell_length) + end


def cut_name(name: str, width: int, host: str) -> str:
    """Returns a far pane's name in at most `width` cells. A near one, with no `host`, is left whole."""
    return fit_name(Content(name), width, host).plain if host and cell_len(name) > width else name


def spread(left: Content, right: Content, width: int) -> Content:
    """Returns `right` at the right edge, and as much of `left` as fits."""
    if not right:
        return fit(left, width)
    return Content.assemble(fit(left, width - right.cell_length - 1), " ", right)


def dimmed(content: Content) -> Content:
    """Returns the text without its colours, for what may be out of date."""
    return Content.styled(content.plain, "$faint")


def time_of_day(moment: float, now: float) -> str:
    """Returns the time, or the date for a moment so long ago that its time would mislead."""
    return time.strftime("%H:%M:%S" if now - moment < 20 * 3600 else "%b %d  ", time.localtime(moment))


def priority_name(priority: int) -> str:
    return {-1: "high", 0: "normal", 1: "low"}.get(priority, str(priority))


def short_folder(folder: str, width: int) -> str:
    """Shortens a path from its start, because its end says most."""
    path = Path(folder)
    if path.is_relative_to(Path.home()):
        folder = str("~" / path.relative_to(Path.home()))
    parts = folder.split("/")
    while len(folder) > width and len(parts) > 1:
        parts.pop(0)
        folder = "…/" + "/".join(parts)
    return folder
