"""Reads a list whose option is chosen by typing its number, as the shell's `select` prints it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.agents.general.wording import TypedChoice

# `select` sets a long list in columns, with tabs or several spaces between them.
_ITEM = re.compile(r"(?:^ *(?:[*+] *)?|\t *|  +)(?:\[(\d{1,3})\]|(\d{1,3})(?:\)|[.:]))[ ]+(?=\S)")
_SELECT_ITEM = re.compile(r" *\d+\) ")
_ASKS_FOR_NUMBER = re.compile(
    r"(?i)\b(choice|choose|select\w*|pick|option|number|which|what now)\b|[\[(]\d+ *(-|\.\.) *\d+"
)
_NO_WORDS = re.compile(r" *(#\?|\?#|[?>:]) *")
_ENDS_AS_PROMPT = re.compile(r".*[:?>\])] *")
_MOST_LINES = 200


class NumberedMenu(NamedTuple):
    """The options, and the index of the line on which they begin."""

    choices: tuple[TypedChoice, ...]
    start: int


def has_no_words(prompt: str) -> bool:
    return _NO_WORDS.fullmatch(prompt) is not None


def is_select_prompt(prompt: str) -> bool:
    return prompt.strip() in ("#?", "?#")


def find_numbered_menu(above: Sequence[str], prompt: str) -> NumberedMenu | None:
    """Returns the menu that the prompt asks about. `above` is the lines that its program has printed."""
    if not (is_select_prompt(prompt) or _ENDS_AS_PROMPT.fullmatch(prompt)):
        return None
    asks_for_number = has_no_words(prompt) or _ASKS_FOR_NUMBER.search(prompt)
    # A loop asks again without printing its list again.
    earlier = [index for index, line in enumerate(above) if line.startswith(prompt.rstrip())]
    for end in (len(above), *reversed(earlier[-_MOST_LINES:])):
        if menu := _menu_ending_at(above, end):
            return menu if asks_for_number or _SELECT_ITEM.match(above[menu.start]) else None
    return None


def _menu_ending_at(lines: Sequence[str], end: int) -> NumberedMenu | None:
    while end and not lines[end - 1].strip():
        end -= 1
    labels: dict[int, str] = {}
    start = end
    while start and end - start < _MOST_LINES and (items := _items_in(lines[start - 1])):
        if labels.keys() & items.keys():
            break
        labels |= items
        start -= 1
    numbers = sorted(labels)
    if len(numbers) < 2 or numbers[0] > 1 or numbers[-1] - numbers[0] != len(numbers) - 1:
        return None
    # Options are numbered from 1, so a list that begins with 0 shows its own numbers beside them.
    choices = (TypedChoice(str(n), labels[n], "" if numbers[0] else f"{n} in the pane") for n in numbers)
    return NumberedMenu(tuple(choices), start)


def _items_in(line: str) -> dict[int, str]:
    found = list(_ITEM.finditer(line))
    if not found or found[0].start():
        return {}
    ends = [*(item.start() for item in found[1:]), len(line)]
    return {
        int(item[1] or item[2]): " ".join(line[item.end() : end].split())
        for item, end in zip(found, ends, strict=True)
    }
