"""What an agent asks, as the user is shown it."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from agentwire_tui.text.screen import squeeze

Kind = Literal["question", "permission", "plan", "trust"]


@dataclass(frozen=True)
class Option:
    number: int
    label: str
    description: str = ""
    free_text: bool = False
    checked: bool = False


@dataclass(frozen=True)
class Tab:
    label: str
    answered: bool
    current: bool


@dataclass(frozen=True)
class Dialog:
    id: str
    kind: Kind
    header: str | None
    question: str
    detail: str
    multi: bool
    options: tuple[Option, ...]
    more: bool = False  # some options are out of view
    tabs: tuple[Tab, ...] = ()


def fingerprint(*parts: str) -> str:
    """The same for the same words, however they are wrapped."""
    return hashlib.sha256("\0".join(map(squeeze, parts)).encode(errors="replace")).hexdigest()[:12]
