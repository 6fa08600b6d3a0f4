"""Keeps the Esc that Textual drops before a sign or a control key, which a pane that is typed into needs.

A terminal sends alt+enter as Esc and Enter, and tmux joins vim's Esc and `:` in the same way. Textual has no
public way to see that, so this extends its parser. If the method is renamed, only that Esc is lost again.
"""

from collections.abc import Iterable

from textual import events
from textual.drivers import linux_driver

_ESC = "\x1b"
_ATTRIBUTE = "character_after_escape"


def character_after_escape(key: events.Key) -> str:
    """Returns the character that followed the Esc, if the terminal has sent this key as those two."""
    return str(getattr(key, _ATTRIBUTE, ""))


class EscapeKeepingParser(linux_driver.XTermParser):  # type: ignore[name-defined,misc]
    """Gives the same keys as Textual's own, and says which had an Esc before them."""

    _follows_escape = False

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if sequence == _ESC:  # of a held alt key, which Textual would turn into `^`
            self._follows_escape = True
            return
        alt, self._follows_escape = alt or self._follows_escape, False
        following = sequence if alt else sequence[1:] if len(sequence) == 2 else ""
        for key in super()._sequence_to_key_events(sequence, alt):
            setattr(key, _ATTRIBUTE, following)
            yield key


def keep_escapes() -> None:
    """Call it before the app starts."""
    linux_driver.XTermParser = EscapeKeepingParser  # type: ignore[attr-defined]
