"""The keys that the user has given to actions. It is one a process, as the action table is."""

from collections.abc import Hashable

remapped: dict[Hashable, tuple[str, ...]] = {}  # by Action
