"""Saving a draft, also when someone else has changed the trigger meanwhile."""

import json
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import FieldProblem, Fields, Listed
from agentwire_tui.protocol.wire import Json
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.lab.draft import TriggerDraft

LONGEST_SHOWN = 160


class SaveConflict(NamedTuple):
    question: str
    theirs: Listed | None  # None if it was deleted
    merged: Fields  # the user's changes over theirs


async def obstacle(engine: EngineClient, draft: TriggerDraft) -> FieldProblem | None:
    """The first reason why it cannot be saved."""
    for row in draft.rows():
        if row.entry and (fault := row.entry.fault):
            return FieldProblem(key=row.entry.key.name, message=fault, blocking=True)
    if draft.has_pattern and not draft.pattern.text:
        return FieldProblem(key="pattern", message="it needs a pattern", blocking=True)
    if not draft.name.text.strip():
        return FieldProblem(key="name", message="it needs a name", blocking=True)
    reply = await engine.request("check_trigger", name=draft.name.text.strip(), fields=draft.fields())
    return next((problem for problem in reply["problems"] if problem["blocking"]), None)


async def save(
    engine: EngineClient, draft: TriggerDraft, fields: Fields, over: Listed | None
) -> Json | SaveConflict:
    """`over` is the saved form that it replaces. Any other refusal is raised."""
    name = draft.name.text.strip()
    known = {"name": over["name"], "version": over["version"]} if over else {"name": name}
    known |= {"new_name": name} if name != known["name"] else {}
    try:
        return await engine.request("save_trigger", room=draft.room, fields=fields, **known)
    except Refused:
        if not over:
            raise
        listing = await engine.request("triggers", room=draft.room)
        theirs = next((each for each in listing["triggers"] if each["name"] == over["name"]), None)
        if listing["error"] or (theirs and theirs["version"] == over["version"]):
            raise
        return _conflict(over, fields, theirs)


def _conflict(base: Listed, mine: Fields, theirs: Listed | None) -> SaveConflict:
    if not theirs:
        return SaveConflict(
            f"{base['name']} was deleted or renamed while you edited it. Save it anew?", None, mine
        )
    old, new = base["fields"], theirs["fields"]
    changed_by_me = _changed(old, mine)
    lines = [f"{base['name']} was changed in its file while you edited it. Nothing is saved yet.", ""]
    for key in _changed(old, new):
        if key in changed_by_me and mine.get(key) != new.get(key):
            lines += [f"{key} is now {_shown(new.get(key))}", f"  yours replaces it: {_shown(mine.get(key))}"]
        else:
            lines.append(f"{key} is now {_shown(new.get(key))}, which stays")
    merged = new | {key: mine.get(key) for key in changed_by_me}
    merged = {key: value for key, value in merged.items() if value is not None}
    return SaveConflict("\n".join([*lines, "", "Save your changes on top?"]), theirs, merged)


def _changed(old: Fields, new: Fields) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _shown(value: object) -> str:
    text = (
        "not set"
        if value is None
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )
    return text[:LONGEST_SHOWN] + "…" * (len(text) > LONGEST_SHOWN)
