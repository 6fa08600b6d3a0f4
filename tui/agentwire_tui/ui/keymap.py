"""Holds the keys that the user has given to actions. There is one keymap, as there is one action table."""

from typing import Any

remapped: dict[Any, tuple[str, ...]] = {}  # by Action
