"""Settings of finished turns and presence."""

from dataclasses import dataclass

from agentwire_tui.config.problem import Problem
from agentwire_tui.config.tree import Entry

KEYS: tuple[str, ...] = ()  # under `tui:`


@dataclass(frozen=True)
class AwaySettings:
    pass


def read(given: dict[str, Entry], problems: list[Problem]) -> AwaySettings:
    return AwaySettings()
