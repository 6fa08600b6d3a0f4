"""Rules out, in one pass over a screen, all the profiles that it cannot belong to.

Most panes have no agent, and they must not pay for each profile.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.rows import last_filled, unframe
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.prefilter import Prefilter, searchable
from agentwire_tui.triggers.syntax import BadPattern, parse

# With a `.` in it, its clue would be cut off from the row's start, and be found in any decimal number.
_NUMBERED_ROW = r"^ *(?:[^\w\s] *)?(?:\[\S\] )?(?:\[ \] )?\d\d?\."
_ANYTHING = ""
# `re`, whose parser finds the clues, reads POSIX classes and fuzzy matching as plain text.
_ONLY_IN_REGEX = re.compile(r"\[:\^?\w+:\]|\{[^}]*[deis][^}]*\}")
_DIALOG_ROWS = 200  # of the history, for a dialog that is taller than its screen
_LAST_ROWS = 12
_MOST_INDEXES = 8


class ProfileIndex:
    """Finds profiles by their name, by a title, or by the text of a screen."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = tuple(profiles)
        self.by_agent = {profile.agent: profile for profile in profiles}
        self.agents_with_title = lru_cache(maxsize=256)(self._agents_with_title)
        self.with_plain_box = lru_cache(maxsize=256)(self._with_plain_box)

    def possible(self, screen: Screen, script: str) -> list[Profile]:
        """Returns the profiles that may have enough evidence on this screen. It misses none that has."""
        owners, prefilter = self._clues
        rows = screen.rows[max(screen.top - _DIALOG_ROWS, 0) :]
        stop = last_filled(rows) + 1
        # A dialog's patterns are written for rows without the frame round them.
        framed = (row for row in rows[max(stop - _LAST_ROWS, 0) : stop] if "│" in row or "\xa0" in row)
        unframed = (unframe(0, row, screen.width).text for row in framed)
        text = "\n".join([screen.command, script, screen.title, *rows, *unframed])
        found = {owners[index] for index in prefilter.candidates(searchable(text))}
        return [self._profiles[index] for index in sorted(found)]

    @cached_property
    def _clues(self) -> tuple[list[int], Prefilter]:
        pairs = [
            (index, source if _has_clues(source) else _ANYTHING)
            for index, profile in enumerate(self._profiles)
            for source in _needed_patterns(profile)
        ]
        return [index for index, _ in pairs], Prefilter([source for _, source in pairs], multiline=False)

    def _with_plain_box(self, command: str) -> list[Profile]:
        plain = (profile for profile in self._profiles if profile.input_box.plain_prompt)
        return [profile for profile in plain if profile.hints.command.search(command)]

    def _agents_with_title(self, title: str) -> frozenset[str]:
        return frozenset(profile.agent for profile in self._profiles if profile.hints.title.search(title))


_indexes: dict[tuple[int, ...], ProfileIndex] = {}


def index_of(profiles: Sequence[Profile]) -> ProfileIndex:
    """Returns the index of these profiles, which all panes share. It keeps them alive, so ids are unique."""
    key = tuple(map(id, profiles))
    if (index := _indexes.get(key)) is None:
        if len(_indexes) >= _MOST_INDEXES:
            _indexes.clear()
        index = _indexes[key] = ProfileIndex(profiles)
    return index


def _needed_patterns(profile: Profile) -> Iterator[str]:
    """Yields patterns of which one must match for the profile to be chosen."""
    hints, menus = profile.hints, profile.menus
    patterns = [hints.command, hints.title, hints.banner, *hints.marks]
    if not hints.marks:  # its box or a dialog is enough
        box = profile.input_box
        patterns += box.prompt, box.side, box.plain_prompt, menus.line, menus.side, menus.buttons
        if any(shape.footer or shape.button for shape in profile.dialogs):
            patterns += menus.footer, menus.bottom
        if any(not shape.footer for shape in profile.dialogs):
            patterns.append(menus.plain_option)
            yield _NUMBERED_ROW
    yield from (pattern.source for pattern in patterns if pattern)


def _has_clues(source: str) -> bool:
    try:
        parse(source)
    except BadPattern:
        return False
    return not _ONLY_IN_REGEX.search(source)
