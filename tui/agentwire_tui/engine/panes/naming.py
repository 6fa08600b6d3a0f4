"""Chooses what each pane is called: the user's own name for it, made unique and kept still."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from agentwire_tui.config.settings import EDITORS_AND_PAGERS
from agentwire_tui.delivery.programs import SHELLS
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.listing import ListedPane, PaneName

LONGEST_NAME = 60
PANE_ID = re.compile(r"%\d+")
_NUMBERED = re.compile(r"(.*)/\d+")
_JOINER = "\u200d"  # holds an emoji together


@lru_cache(maxsize=1024)
def clean_name(text: str) -> str:
    """Returns a name on one line, without secrets, and without characters that hide or reorder text."""
    visible = "".join(c for c in text if c == _JOINER or unicodedata.category(c) != "Cf")
    return one_line(redact(one_line(visible, len(visible))), LONGEST_NAME).strip(_JOINER + " ")


def window_name(pane: ListedPane) -> str:
    """Returns the name that the user gave the pane's window, or an empty text.

    Where `automatic-rename` is off for all windows, a new one is still called after its shell.
    """
    name = clean_name(pane.window_name)
    return "" if name in SHELLS or PANE_ID.fullmatch(name) else name


def choose_names(
    panes: Collection[ListedPane],
    given: Mapping[str, str],
    held: Mapping[str, str],
    wrap_names: Mapping[str, str],
) -> dict[str, PaneName]:
    """Returns a different name for each pane. All the mappings are by pane id.

    A pane keeps the name that it has `held` for as long as that fits, so a newcomer takes the longer form:
    `play:auth` for a second window `auth`, and `auth/2` for a second pane in one.
    """
    namer = _Namer(panes, given, wrap_names)
    for pane in panes:
        if (name := held.get(pane.id)) and namer.still_fits(pane, name):
            namer.take(pane, name)
    for pane in sorted((pane for pane in panes if pane.id not in namer.names), key=_precedence):
        namer.take(pane, next(name for name in namer.candidates(pane) if namer.is_free(pane, name)))
    return namer.names


class _Namer:
    """Hands out names, each once."""

    def __init__(
        self, panes: Collection[ListedPane], given: Mapping[str, str], wrap_names: Mapping[str, str]
    ) -> None:
        self.names: dict[str, PaneName] = {}
        self._taken: set[str] = set()
        self._own = {pane.id: given.get(pane.id) or window_name(pane) for pane in panes}
        # What is a target already must not name another pane, or a message would go to the wrong one.
        self._meant_by: dict[str, set[str]] = defaultdict(set)
        self._sessions_using: dict[str, set[str]] = defaultdict(set)  # by the user's name
        self._windows_in: dict[str, set[str]] = defaultdict(set)  # by session
        self._stems_in_use: dict[tuple[str, str], str] = {}  # by `_stems`
        for pane in panes:
            self._sessions_using[self._own[pane.id]].add(pane.session)
            self._windows_in[pane.session].add(pane.addresses[0].window)
            for address in pane.addresses:
                for target in (pane.id, address.session, address.window, address.label):
                    self._meant_by[target].add(pane.id)
        for pane_id, name in wrap_names.items():
            self._meant_by[name].add(pane_id)

    def is_free(self, pane: ListedPane, name: str) -> bool:
        return name not in self._taken and pane.id in self._meant_by.get(name, (pane.id,))

    def still_fits(self, pane: ListedPane, name: str) -> bool:
        return self._stem_of(pane, name) is not None and self.is_free(pane, name)

    def take(self, pane: ListedPane, name: str) -> None:
        own = filter(None, (self._own[pane.id], window_name(pane)))
        self.names[pane.id] = PaneName(name, tuple(dict.fromkeys(own)))
        self._taken.add(name)
        self._stems_in_use.setdefault(self._stems(pane), self._stem_of(pane, name) or name)

    def candidates(self, pane: ListedPane) -> Iterator[str]:
        """Yields ever more names for a pane, the best first."""
        short, long = stems = self._stems(pane)
        own = self._own[pane.id]
        rivals = self._sessions_using[own] if own else self._windows_in[pane.session]
        is_clear = len(rivals) == 1 and self.is_free(pane, short)
        stem = self._stems_in_use.get(stems) or (short if is_clear else long)
        yield stem
        yield from (f"{stem}/{number}" for number in itertools.count(2))

    def _stems(self, pane: ListedPane) -> tuple[str, str]:
        """Returns a short and a long form: `auth` and `work:auth`, or else `work` and `work:1`."""
        session, own = clean_name(pane.session), self._own[pane.id]
        if own:
            return own, f"{session}:{own}"
        window = clean_name(pane.addresses[0].window)
        return session if session and not PANE_ID.fullmatch(session) else window, window

    def _stem_of(self, pane: ListedPane, name: str) -> str | None:
        numbered = _NUMBERED.fullmatch(name)
        return next((stem for stem in self._stems(pane) if stem in (name, numbered and numbered[1])), None)


def _precedence(pane: ListedPane) -> tuple[bool, int, str]:
    """Orders the panes that are named together: the oldest first, but shells and editors last."""
    return pane.command in SHELLS or pane.command in EDITORS_AND_PAGERS, len(pane.id), pane.id
