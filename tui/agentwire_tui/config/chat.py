"""Settings of the chat channels."""

from dataclasses import dataclass

from agentwire_tui.config.problem import Problem
from agentwire_tui.config.tree import Entry

KEYS: tuple[str, ...] = ()  # under `tui:`


@dataclass(frozen=True)
class ChatSettings:
    pass


def read(given: dict[str, Entry], problems: list[Problem]) -> ChatSettings:
    return ChatSettings()
