"""Saves a draft, and merges it with any change that was made to the trigger's file meanwhile."""

import json
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import (
    CheckTrigger,
    FieldProblem,
    Fields,
    ListedTrigger,
    ListTriggers,
    SavedTrigger,
    SaveTrigger,
)
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.lab.draft import TriggerDraft

LONGEST_SHOWN = 160


class SaveConflict(NamedTuple):
    """The trigger was changed or deleted in its file while the user edited it."""

    question: str
    theirs: ListedTrigger | None  # None if it was deleted
    merged: Fields  # the user's changes over theirs


async def first_problem(engine: EngineClient, draft: TriggerDraft) -> FieldProblem | None:
    """Returns the first reason why the draft cannot be saved, if there is one."""
    for row in draft.rows():
        if row.entry and (problem := row.entry.problem):
            return FieldProblem(key=row.entry.key.name, message=problem, blocking=True)
    if draft.fires_on_output and not draft.pattern.text:
        return FieldProblem(key="pattern", message="it needs a pattern", blocking=True)
    if not draft.name.text.strip():
        return FieldProblem(key="name", message="it needs a name", blocking=True)
    reply = await engine.call(CheckTrigger(name=draft.name.text.strip(), fields=draft.fields()))
    return next((problem for problem in reply["problems"] if problem["blocking"]), None)


async def save(
    engine: EngineClient, draft: TriggerDraft, fields: Fields, over: ListedTrigger | None
) -> SavedTrigger | SaveConflict:
    """Saves `fields` in place of the trigger `over`, if any. Any refusal but a conflict is raised."""
    name = draft.name.text.strip()
    request = SaveTrigger(name=name, room=draft.room, fields=fields)
    if over:
        request.name, request.version = over["name"], over["version"]
    if name != request.name:
        request.new_name = name
    try:
        return await engine.call(request)
    except Refused:
        if not over:
            raise
        listing = await engine.call(ListTriggers(room=draft.room))
        theirs = next((each for each in listing["triggers"] if each["name"] == over["name"]), None)
        if listing["error"] or (theirs and theirs["version"] == over["version"]):
            raise
        return _conflict(over, fields, theirs)


def _conflict(base: ListedTrigger, mine: Fields, theirs: ListedTrigger | None) -> SaveConflict:
    if not theirs:
        return SaveConflict(
            f"{base['name']} was deleted or renamed while you edited it. Save it anew?", None, mine
        )
    old, new = base["fields"], theirs["fields"]
    changed_by_me = _changed_keys(old, mine)
    lines = [f"{base['name']} was changed in its file while you edited it. Nothing is saved yet.", ""]
    for key in _changed_keys(old, new):
        if key in changed_by_me and mine.get(key) != new.get(key):
            lines += [f"{key} is now {_shown(new.get(key))}", f"  yours replaces it: {_shown(mine.get(key))}"]
        else:
            lines.append(f"{key} is now {_shown(new.get(key))}, which stays")
    merged = new | {key: mine.get(key) for key in changed_by_me}
    merged = {key: value for key, value in merged.items() if value is not None}
    return SaveConflict("\n".join([*lines, "", "Save your changes on top?"]), theirs, merged)


def _changed_keys(old: Fields, new: Fields) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _shown(value: object) -> str:
    if value is None:
        return "not set"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_SHOWN] + "…" if len(text) > LONGEST_SHOWN else text
