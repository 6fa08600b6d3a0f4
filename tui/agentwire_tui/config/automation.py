"""Settings of the portal and of automatic typing."""

from dataclasses import dataclass

from agentwire_tui.config.problem import Problem
from agentwire_tui.config.tree import Entry

KEYS: tuple[str, ...] = ()  # under `tui:`


@dataclass(frozen=True)
class AutomationSettings:
    pass


def read(given: dict[str, Entry], problems: list[Problem]) -> AutomationSettings:
    return AutomationSettings()
