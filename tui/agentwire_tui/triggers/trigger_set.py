"""Holds the triggers that run on one tmux server, and picks those of a session."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from agentwire_tui.triggers.model import Trigger


@dataclass(frozen=True, eq=False)
class TriggerSet:
    """The global triggers and each room's overrides, by name. None means that it does not run there."""

    everywhere: Mapping[str, Trigger | None]
    rooms: Mapping[str, Mapping[str, Trigger | None]]
    on_standby: frozenset[str]  # the names that an action may enable
    hubs_timers: frozenset[str] = frozenset()  # a hub fires these for no pane, so this engine does not

    def __iter__(self) -> Iterator[Trigger]:
        """Yields every version of every trigger."""
        for scope in (self.everywhere, *self.rooms.values()):
            yield from filter(None, scope.values())

    def in_session(self, session: str, standby: bool = False) -> tuple[Trigger, ...]:
        """Returns the triggers that run in a session. `standby` adds those that an action may enable."""
        room = self.rooms.get(session) or self.rooms.get(as_tmux_names_it(session), {})
        return tuple(
            trigger
            for trigger in {**self.everywhere, **room}.values()
            if trigger
            and (trigger.enabled or (standby and trigger.name in self.on_standby))
            and any(fnmatchcase(session, glob) for glob in trigger.sessions or ("*",))
        )


def as_tmux_names_it(room: str) -> str:
    """Replaces the characters that tmux replaces in a session's name."""
    return room.replace(".", "_").replace(":", "_")
