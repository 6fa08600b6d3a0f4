"""Finds the prompt of an agent that reads its input with a line editor, as a shell does.

A prompt that has been submitted stays on the screen just as it was, so only the cursor tells the live one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.agents.input_box import InputBoxOnScreen
from agentwire_tui.agents.profile import InputBoxSpec
from agentwire_tui.text.screen import Screen


class SubmittedRows(NamedTuple):
    """Where a screen has earlier prompts."""

    prompts: set[int]
    firsts: set[int]  # those of them that begin a message
    heads: set[int]  # from the opening row down to the prompt


def find_input_line(spec: InputBoxSpec, screen: Screen) -> InputBoxOnScreen | None:
    """Finds the run of prompts that holds the cursor. Only an indented list may follow it."""
    column, cursor = screen.cursor[0], screen.top + screen.cursor[1]
    if screen.alternate or not screen.cursor_visible or cursor >= len(screen.rows):
        return None
    if not (prompt := spec.prompt.search(screen.rows[cursor])) or column < prompt.end():
        return None
    rows, texts = zip(*screen.lines(), strict=True)
    first = stop = sum(row <= cursor for row in rows) - 1
    while first and spec.prompt.search(texts[first - 1]):
        first -= 1
    while stop < len(texts) and spec.prompt.search(texts[stop]):
        stop += 1
    top = _opening_line(spec, texts, first)
    if top is None or stop == first or any(text[:1].strip() for text in texts[stop:]):
        return None
    draft = "\n".join(
        text[found.end() :] for text in texts[first:stop] if (found := spec.prompt.search(text))
    )
    return InputBoxOnScreen(rows[top], draft.strip(), "\n".join(texts[stop:]).rstrip(), rows[first])


def submitted_rows(spec: InputBoxSpec, screen: Screen) -> SubmittedRows:
    """Finds the earlier prompts. A program's output may begin like one too, but has no opening row."""
    found = SubmittedRows(set(), set(), set())
    if not spec.line:
        return found
    rows, texts = zip(*screen.lines(), strict=True)
    for index, text in enumerate(texts):
        if not (text and spec.prompt.search(text)):
            continue
        if index and rows[index - 1] in found.prompts:
            found.prompts.add(rows[index])
        elif (top := _opening_line(spec, texts, index)) is not None:
            found.prompts.add(rows[index])
            found.firsts.add(rows[index])
            found.heads.update(rows[top:index])
    return found


def _opening_line(spec: InputBoxSpec, texts: Sequence[str], first: int) -> int | None:
    """Returns the line that heads a prompt. A prompt on the very first line may have lost it."""
    for index in range(first - 1, max(first - 2 - spec.gap, -1), -1):
        text = texts[index]
        if spec.opening.search(text):
            return index
        # A resize can leave a copy of the empty prompt behind.
        is_submitted = (prompt := spec.prompt.search(text)) and prompt.end() < len(text)
        if is_submitted or not (text or spec.opening.search(texts[index - 1])):
            return None
    return None if first else 0
