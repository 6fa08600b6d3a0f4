"""Sets a border's titles only if they differ.

Textual repaints on each assignment, and behind a dialog any repaint is one of the whole terminal.
"""

from textual.content import Content
from textual.widget import Widget


def set_title(widget: Widget, title: Content | str) -> None:
    if widget.border_title != (content := _content(title)).markup:
        widget.border_title = content


def set_subtitle(widget: Widget, subtitle: Content | str) -> None:
    if widget.border_subtitle != (content := _content(subtitle)).markup:
        widget.border_subtitle = content


def _content(text: Content | str) -> Content:
    return Content(text) if isinstance(text, str) else text
