"""Answers the trigger editor's requests, which protocol/editing.py describes."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.editor.hit_counts import HitCounts
from agentwire_tui.protocol.editing import (
    AddStarter,
    CheckTrigger,
    DeleteTrigger,
    DuplicateTrigger,
    EnableTrigger,
    ListedTrigger,
    ListStarters,
    ListTriggers,
    ProblemsReply,
    RenameTrigger,
    SavedTrigger,
    SaveTrigger,
    StartersReply,
    TriggerListing,
    UndoTriggerEdit,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.triggers.trigger_set import as_tmux_names_it

if TYPE_CHECKING:  # what only the editor needs is imported when it is first used
    from agentwire_tui.features.editor.catalog import TriggerCatalog
    from agentwire_tui.features.editor.edits import EditPlanner, TriggerEdit
    from agentwire_tui.features.editor.history import EditHistory

_TRIES = 3


class EditorFeature(Feature):
    """Answers the requests that list and edit triggers, and reloads the config after each edit."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._reloader = context.reloader
        self._counts = HitCounts(self.context.store, context.tasks.spawn)
        self._history: EditHistory | None = None

    def add_requests(self, router: Router) -> None:
        router.add(ListTriggers, self._list_triggers)
        router.add(CheckTrigger, self._check_trigger)
        router.add(SaveTrigger, self._save_trigger)
        router.add(RenameTrigger, self._rename_trigger)
        router.add(DuplicateTrigger, self._duplicate_trigger)
        router.add(EnableTrigger, self._enable_trigger)
        router.add(DeleteTrigger, self._delete_trigger)
        router.add(UndoTriggerEdit, self._undo_trigger_edit)
        router.add(ListStarters, self._list_starters)
        router.add(AddStarter, self._add_starter)

    async def start(self) -> None:
        await self._counts.load()
        self.context.events.emitted.subscribe(self._counts.notice)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        if recordings is None:
            self._counts.reset(None)
            await self._counts.save()

    async def close(self) -> None:
        await self._counts.save()

    async def _list_triggers(self, request: ListTriggers) -> TriggerListing:
        catalog = self._catalog(_checked_room(request.room))
        source = self.config.sources.source(catalog.room)
        sessions = {pane.listed.session for pane in self.context.panes.by_id.values()}
        return TriggerListing(
            room=catalog.room,
            file=str(source.path),
            error=str(source.error) if source.error else None,
            triggers=[self._listed(catalog, name) for name in catalog.names],
            rooms=sorted(sessions | self.config.sources.room_keys.keys()),
            undo=self._next_undo,
        )

    async def _check_trigger(self, request: CheckTrigger) -> ProblemsReply:
        from agentwire_tui.features.editor.edits import problems_of

        return {"problems": await asyncio.to_thread(problems_of, request.name, request.fields)}

    async def _save_trigger(self, request: SaveTrigger) -> SavedTrigger:
        name, fields = request.name, request.fields
        version, new_name = request.version, request.new_name
        if version is None:
            return await self._edit(request.room, lambda editor: editor.create(new_name or name, fields))
        return await self._edit(request.room, lambda editor: editor.save(name, fields, version, new_name))

    async def _rename_trigger(self, request: RenameTrigger) -> SavedTrigger:
        name, new_name, version = request.name, request.new_name, request.version
        return await self._edit(request.room, lambda editor: editor.rename(name, new_name, version))

    async def _duplicate_trigger(self, request: DuplicateTrigger) -> SavedTrigger:
        name, new_name = request.name, request.new_name
        return await self._edit(request.room, lambda editor: editor.duplicate(name, new_name))

    async def _enable_trigger(self, request: EnableTrigger) -> SavedTrigger:
        name, enabled, version = request.name, request.enabled, request.version
        return await self._edit(request.room, lambda editor: editor.enable(name, enabled, version))

    async def _delete_trigger(self, request: DeleteTrigger) -> SavedTrigger:
        name, version, with_overrides = request.name, request.version, request.with_overrides
        return await self._edit(request.room, lambda editor: editor.delete(name, version, with_overrides))

    async def _undo_trigger_edit(self, request: UndoTriggerEdit) -> SavedTrigger:
        return await self._write(lambda history, config: history.undo(config))

    async def _list_starters(self, request: ListStarters) -> StartersReply:
        from agentwire_tui.features.editor.starters import starters_in

        return {"starters": starters_in(self._catalog(_checked_room(request.room)))}

    async def _add_starter(self, request: AddStarter) -> SavedTrigger:
        return await self._edit(request.room, lambda editor: editor.add_starter(request.name))

    async def _edit(self, room: str | None, plan: Callable[["EditPlanner"], "TriggerEdit"]) -> SavedTrigger:
        from agentwire_tui.features.editor.edits import EditPlanner

        room = _checked_room(room)
        return await self._write(
            lambda history, config: history.apply(config, plan(EditPlanner(config, room)))
        )

    async def _write(self, write: Callable[["EditHistory", Config], "TriggerEdit"]) -> SavedTrigger:
        from agentwire_tui.configfile.editing.disk import ChangedMeanwhile
        from agentwire_tui.features.editor.history import EditHistory

        self._history = self._history or EditHistory()
        async with self._reloader.lock:
            for tries_left in reversed(range(_TRIES)):
                await self._reloader.reload()
                try:
                    edit = await asyncio.to_thread(write, self._history, self.config)
                    break
                except ChangedMeanwhile:
                    if not tries_left:
                        raise
            await self._reloader.reload(wait=False, meanwhile=lambda: self._follow_name(edit))
        catalog = self._catalog(edit.room)
        trigger = self._listed(catalog, edit.new_name) if edit.new_name in catalog.names else None
        return SavedTrigger(trigger=trigger, room=edit.room, done=edit.done, undo=self._next_undo)

    def _follow_name(self, edit: "TriggerEdit") -> None:
        """Moves the count and the mute along with a renamed trigger, and clears them for a new one."""
        hits = self.context.hits
        if edit.name and edit.new_name and edit.name != edit.new_name:
            self._counts.rename(edit.name, edit.new_name, edit.room)
            hits.set_mute("trigger", edit.new_name, ("trigger", edit.name) in hits.mutes)
        elif edit.is_new and edit.new_name:
            self._counts.reset(edit.new_name, edit.room)
        else:
            return
        if edit.room is None:
            hits.set_mute("trigger", edit.name or edit.new_name, False)

    @property
    def _next_undo(self) -> str | None:
        return self._history.next_undo if self._history else None

    def _catalog(self, room: str | None) -> "TriggerCatalog":
        from agentwire_tui.features.editor.catalog import TriggerCatalog

        return TriggerCatalog(self.config, room)

    def _listed(self, catalog: "TriggerCatalog", name: str) -> ListedTrigger:
        hits, last_fired = self._counts.of(name, catalog.room)
        muted = ("trigger", name) in self.context.hits.mutes
        return {**catalog.listed(name), "hits": hits, "last_fired": last_fired, "muted": muted}


def _checked_room(room: str | None) -> str | None:
    if room is not None and not (room and room.isprintable()):
        raise Refused("`room` must be a session's name")
    return room and as_tmux_names_it(room)
