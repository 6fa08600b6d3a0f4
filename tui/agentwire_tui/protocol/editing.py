"""Events and requests about listing and editing the triggers in the config files.

A trigger travels as `fields`: an object with the keys that it has in config.yaml. In replies each scalar is
text, but for `enabled`; requests may also use numbers and booleans. A key that is missing or null is not set.

`room` is a session's name. Without it, a request is about the global triggers. `version` is that of the
trigger as the client saw it: if someone has changed the trigger since, the request is refused. Leaving it out
skips that test. A refusal has written nothing, and names the cause. After an edit, the engine runs the new
config before it replies.
"""

from typing import Any, Literal, TypedDict

from agentwire_tui.protocol.request import Request

Fields = dict[str, Any]


class FieldProblem(TypedDict):
    key: str | None  # a key of `fields`, or "name"; None if it is about the whole trigger
    message: str
    blocking: bool  # it cannot run or be saved like this; otherwise a warning


class ListedTrigger(TypedDict):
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


class TriggerListing(TypedDict):
    room: str | None
    file: str  # where this scope is saved
    error: str | None  # the file is broken: these are the last good triggers, and nothing can be saved
    triggers: list[ListedTrigger]  # built-ins, then in the order of the files
    rooms: list[str]  # those in rooms.json, and the sessions that are watched now
    undo: str | None  # what `undo_trigger_edit` would undo, such as "delete oom"


class SavedTrigger(TypedDict):
    trigger: ListedTrigger | None  # None if it is gone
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
    """The cause of a lasting `warning` has been mended."""

    type: Literal["warning_cleared"]
    time: float
    message: str


Event = TriggersChanged | LooksChanged | WarningCleared
DASHBOARD_ONLY = frozenset({"triggers_changed", "looks_changed"})


class ListTriggers(Request[TriggerListing], name="triggers"):
    """Lists the global triggers, or those that hold in a room."""

    room: str | None = None


class ProblemsReply(TypedDict):
    problems: list[FieldProblem]


class CheckTrigger(Request[ProblemsReply], name="check_trigger"):
    """Lists what is wrong with a trigger. It saves nothing."""

    name: str
    fields: Fields


class SaveTrigger(Request[SavedTrigger], name="save_trigger"):
    """Creates or changes a trigger. Of an inherited one it writes only the keys that differ."""

    name: str
    fields: Fields  # the inherited ones too
    version: str | None = None  # without it, the trigger is created
    new_name: str | None = None
    room: str | None = None


class RenameTrigger(Request[SavedTrigger], name="rename_trigger"):
    """Renames a trigger. The rooms' overrides follow a global one."""

    name: str
    new_name: str
    version: str | None = None
    room: str | None = None


class DuplicateTrigger(Request[SavedTrigger], name="duplicate_trigger"):
    """Saves a copy of a trigger."""

    name: str
    new_name: str | None = None  # without it, a free name is chosen
    room: str | None = None


class EnableTrigger(Request[SavedTrigger], name="enable_trigger"):
    """Switches a trigger on or off in its file."""

    name: str
    enabled: bool
    version: str | None = None
    room: str | None = None


class DeleteTrigger(Request[SavedTrigger], name="delete_trigger"):
    """Deletes a trigger. Of an inherited one it removes only the keys that this file sets."""

    name: str
    version: str | None = None
    with_overrides: bool = False  # needed if `overridden_in` names any room
    room: str | None = None


class UndoTriggerEdit(Request[SavedTrigger], name="undo_trigger_edit"):
    """Undoes the last edit. The reply is about the edit that was undone."""


class StartersReply(TypedDict):
    starters: list[Starter]


class ListStarters(Request[StartersReply], name="starters"):
    """Lists the ready-made triggers."""

    room: str | None = None


class AddStarter(Request[SavedTrigger], name="add_starter"):
    """Saves a ready-made trigger. One that is there already is enabled."""

    name: str
    room: str | None = None
