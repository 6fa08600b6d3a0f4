"""The keys that the user has given to actions. It is one a process, as the action table is."""

from typing import Any

remapped: dict[Any, tuple[str, ...]] = {}  # by Action
