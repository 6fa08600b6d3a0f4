"""Recognises the lines in which a program says what its keys do."""

import re

_ARROWS = r"[↑↓←→⇆⇅↕▲▼][↑↓←→/ ]*"
_ENTER = r"[<\[]?(?:enter|return|[⏎↵])[>\]]?"
_KEY = rf"(?:{_ENTER}|[<\[]?(?:esc(?:ape)?|tab|space|(?:ctrl|shift|alt)[+-]\S+)[>\]]?|\^\w)"
_DECIDES = "select|confirm|choose|continue|accept|approve|proceed"
_HINT = re.compile(
    rf"(?i)\(?(?:(?:press|use|hit) (?:the )?(?:{_KEY}|{_ARROWS}|arrow|any key)|{_KEY}(?:/\S+)?(?::? to |: )\w"
    rf"|(?-i:(?:enter|esc|tab|space|ctrl\+\S+|shift\+\S+) [a-z])|[↑↓←⇆⇅↕⏎↵]|→[←/]|move up|use arrow)"
    rf"|.*[·•|] +(?:{_KEY}|{_ARROWS}):? \w"
)
_CHOOSES = re.compile(
    rf"(?i)(?<!\w)(?:{_ENTER}(?:/\S+)?:? +(?:to )?(?:{_DECIDES}|submit)"
    rf"|{_ARROWS}:? *(?:to )?(?:navigate|select|choose|move|toggle)|use (?:the )?arrow)"
)
_TAKES_ENTER = re.compile(
    rf"(?i)(?<!\w){_ENTER}:? +(?:to )?(?:{_DECIDES}|submit.*esc (?:to )?dismiss)|press any key"
)
# As inquirer and its relatives put one after their question.
_AT_END = re.compile(r"(?i) *(\((use|press|move)\b.*|[-›] +use arrow.*|↑/?↓ .*)$")
_LONGEST = 300


def is_hint(text: str) -> bool:
    return _HINT.match(text.strip()[:_LONGEST]) is not None


def says_how_to_choose(text: str) -> bool:
    """Whether the text names the keys of a menu."""
    return _CHOOSES.search(text[:_LONGEST]) is not None


def awaits_enter(text: str) -> bool:
    """Whether the text says that Enter decides something, and not that it sends a message."""
    return _TAKES_ENTER.search(text[:_LONGEST]) is not None and is_hint(text)


def without_hint(question: str) -> str:
    return _AT_END.sub("", question)
