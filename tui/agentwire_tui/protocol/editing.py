"""The trigger editor's requests, replies and events.

A trigger travels as `fields`: a JSON map with the keys that it has in config.yaml. In replies each scalar is
text, but for `enabled`; requests may also use numbers and booleans. A key that is missing or null is not set.

Every request takes `room`, a session's name. Without it, it is about the global triggers. `version` is that
of the `Listed` which the client saw: if someone has changed that trigger since, the request is refused.
Where it is optional, leaving it out skips that test. A refusal has written nothing, and names the cause.

| Request | Fields | Reply |
|---|---|---|
| `triggers` | | `Listing` |
| `check_trigger` | `name`, `fields` | `problems` (`FieldProblem`s). Saves nothing. |
| `save_trigger` | `name`; `fields` (inherited ones too); `version` (none creates); `new_name` | `Saved` |
| `rename_trigger` | `name`, `new_name`; `version` | `Saved`. The rooms' overrides follow a global one. |
| `duplicate_trigger` | `name`; `new_name` (default: a free one) | `Saved` |
| `enable_trigger` | `name`, `enabled`; `version` | `Saved` |
| `delete_trigger` | `name`; `version`; `with_overrides` (needed if `overridden_in` is set) | `Saved` |
| `undo_trigger_edit` | | `Saved`, about the edit that was undone |
| `starters` | | `starters` (`Starter`s) |
| `add_starter` | `name` | `Saved`. One that is there already is enabled. |

Saving an inherited trigger writes only the keys that differ from `inherited`. Deleting removes them.
The engine runs the new config before it replies.
"""

from typing import Any, Literal, TypedDict

Fields = dict[str, Any]


class FieldProblem(TypedDict):
    key: str | None  # a key of `fields`, or "name"; None if it is about the whole trigger
    message: str
    blocking: bool  # it cannot run or be saved like this; otherwise a warning


class Listed(TypedDict):
    name: str
    room: str | None  # as asked for
    origin: Literal["builtin", "global", "room"]  # where it is first defined
    fields: Fields  # `own` over `inherited`
    own: Fields  # what this scope's file says
    inherited: Fields  # from the built-in or, in a room, the global trigger
    overridden_in: list[str]  # the rooms that override a global trigger
    enabled: bool
    running: bool  # false if it is disabled, or broken with no last good form
    muted: bool
    problems: list[FieldProblem]
    file: str
    line: int | None  # None if this scope's file does not mention it
    locked: str | None  # why it cannot be saved, such as an environment variable that sets it
    hits: int  # in this room, or everywhere
    last_fired: float | None
    version: str


class Listing(TypedDict):
    room: str | None
    file: str  # where this scope is saved
    error: str | None  # the file is broken: these are the last good triggers, and nothing can be saved
    triggers: list[Listed]  # built-ins, then in the order of the files
    rooms: list[str]  # those in rooms.json, and the sessions that are watched now
    undo: str | None  # what `undo_trigger_edit` would undo, such as "delete oom"


class Saved(TypedDict):
    trigger: Listed | None  # None if it is gone
    room: str | None
    done: str  # for a toast, such as "Saved oom to config.yaml"
    undo: str | None


class Starter(TypedDict):
    name: str
    group: str  # such as "Builds and tests"
    description: str
    fields: Fields  # with `examples`
    added: bool  # this scope has a trigger of that name
    enabled: bool  # and it is on


class TriggersChanged(TypedDict):
    """The config was saved or reloaded, so list again. Counts do not send it: follow `hit` for those."""

    type: Literal["triggers_changed"]
    time: float


class LooksChanged(TypedDict):
    """Something in the themes folder or under `tui:` has changed."""

    type: Literal["looks_changed"]
    time: float


class WarningCleared(TypedDict):
    """The cause of a standing `warning` has been mended."""

    type: Literal["warning_cleared"]
    time: float
    message: str


Event = TriggersChanged | LooksChanged | WarningCleared
DASHBOARD_ONLY = frozenset({"triggers_changed", "looks_changed"})
