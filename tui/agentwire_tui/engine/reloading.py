"""Applies changes to the config, the rooms and the profiles while the engine runs."""

import asyncio
import os
import time
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.base.topic import Topic
from agentwire_tui.config.fields import plain_data
from agentwire_tui.config.harold import harold_files
from agentwire_tui.config.load import Config, load_config
from agentwire_tui.config.themes import themes_folder
from agentwire_tui.configfile.settling import BROKEN_SECONDS, settle_seconds
from agentwire_tui.configfile.watcher import FileWatcher
from agentwire_tui.engine.faults import FaultGuard
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.protocol.editing import LooksChanged, TriggersChanged

_LOOK_AGAIN_SECONDS = 0.25
# A file that something keeps rewriting must still be applied.
_LONGEST_DOUBT_SECONDS = 10.0
_STILL_RUNNING = "; the last good {} still in use"


class Reloader:
    """Watches the config's files, and applies them when they change."""

    def __init__(
        self,
        services: PaneServices,
        paths: EnginePaths,
        panes: PaneRegistry,
        tasks: TaskSet,
        faults: FaultGuard,
        recheck_idle_exit: Callable[[], None],
    ) -> None:
        self._services, self._paths, self._panes = services, paths, panes
        self._tasks, self._faults, self._recheck_idle_exit = tasks, faults, recheck_idle_exit
        self._active, self._events = services.active_config, services.events
        self.config_changed: Topic[[Config]] = Topic()  # with the config that it replaced
        self.lock = asyncio.Lock()  # held from reading the files until their config runs
        self._watcher = FileWatcher(self._on_change)
        self._changed: set[Path] = set()
        self._profile_problems = self._active.profile_problems
        self._warnings: set[str] = set()
        self._closed = False

    def start(self) -> None:
        self._publish_problems()
        self._watch()
        self._on_change({self._active.config.path})  # it was read before the watch began

    async def close(self) -> None:
        self._closed = True
        await self._watcher.close()

    async def reload(self, wait: bool = True, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Loads the config again and applies it. The caller holds `lock`.

        With `wait`, a file that looks half written gets time to be finished. No hit comes between `meanwhile`
        and the new config.
        """
        before = self._active.config
        config = await self._load()
        loop = asyncio.get_running_loop()
        began = changed_at = loop.time()
        while wait and loop.time() < min(
            changed_at + _patience(before, config), began + _LONGEST_DOUBT_SECONDS
        ):
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            earlier, config = config, await self._load()
            if _contents(config) != _contents(earlier):
                changed_at = loop.time()
        if (config, _contents(config)) != (before, _contents(before)) and not self._closed:
            meanwhile()
            self._apply(before, config)

    async def _load(self) -> Config:
        paths = self._paths
        return await asyncio.to_thread(load_config, paths.config, paths.config_was_named, self._active.config)

    def _watch(self) -> None:
        config = self._active.config
        self._watcher.watch([*_files(config), config.profiles_folder, themes_folder(config.path)])

    def _on_change(self, paths: set[Path]) -> None:
        if not self._changed:
            self._tasks.spawn(self._follow())
        self._changed |= paths

    async def _follow(self) -> None:
        async with self.lock:
            changed, self._changed, config = self._changed, set(), self._active.config
            with self._faults.guard("reloading the config"):
                if themes_folder(config.path) in changed:
                    self._events.emit(LooksChanged(type="looks_changed", time=time.time()))
                if config.profiles_folder in changed:
                    await self._reload_profiles(config.profiles_folder)
                if changed & _files(config):
                    await self.reload()

    async def _reload_profiles(self, folder: Path) -> None:
        profiles, problems = await asyncio.to_thread(load_profiles, folder)
        if self._newly_broken(problems):
            await asyncio.sleep(BROKEN_SECONDS)
            profiles, problems = await asyncio.to_thread(load_profiles, folder)
        if broken := self._newly_broken(problems):
            kept = _STILL_RUNNING.format("profiles are")
            problems = [p.rpartition("; ")[0] + kept if p in broken else p for p in problems]
        else:
            self._active.profiles, self._active.profile_problems = profiles, problems
            for pane in self._panes.by_id.values():
                pane.look()
        self._profile_problems = problems
        self._publish_problems()

    def _newly_broken(self, problems: list[str]) -> list[str]:
        skipped = {problem.partition(", line ")[0] for problem in self._active.profile_problems}
        return [problem for problem in problems if problem.partition(", line ")[0] not in skipped]

    def _apply(self, before: Config, config: Config) -> None:
        settings = config.settings
        self._active.config, self._active.settings = config, settings
        self._services.store.set_limits(settings.recording.max_bytes, settings.max_hits)
        for pane in self._panes.by_id.values():
            with self._faults.guard(f"applying the config to {pane.id}"):
                pane.reload_rules()
                if settings.ignore.commands != before.settings.ignore.commands:
                    pane.reader.doubt_program()
        if settings.ignore.sessions != before.settings.ignore.sessions:
            self._services.list_panes_soon()
        self.config_changed.publish(before)
        if _files(config) != _files(before):
            self._watch()
            self._on_change(_files(config))  # they were read before their watch began
        self._publish_problems()
        self._recheck_idle_exit()
        self._events.emit(TriggersChanged(type="triggers_changed", time=time.time()))
        if _tui_section(config) != _tui_section(before):
            self._events.emit(LooksChanged(type="looks_changed", time=time.time()))

    def _publish_problems(self) -> None:
        kept = _STILL_RUNNING.format("form of this file is")
        warnings = {f"{p}{kept if p.fatal else ''}": p.trigger for p in self._active.config.problems}
        warnings |= dict.fromkeys(self._profile_problems)
        for message in self._warnings - warnings.keys():
            self._events.withdraw(message)
        for message, trigger in warnings.items():
            if message not in self._warnings:
                self._events.warn(message, trigger=trigger, sticky=True)
        self._warnings = set(warnings)


def _files(config: Config) -> set[Path]:
    harolds = harold_files(os.environ) if config.settings.harold else ()
    return {path for path in (config.path, config.rooms_path, config.settings.atlasbridge, *harolds) if path}


def _patience(before: Config, after: Config) -> float:
    return max(
        settle_seconds(before.sources.source(scope), after.sources.source(scope)) for scope in (None, "")
    )


def _contents(config: Config) -> object:
    return [
        (source.path, source.data, source.error) for source in (config.sources.config, config.sources.rooms)
    ]


def _tui_section(config: Config) -> object:
    section = config.sources.tui.section
    return section and plain_data(section.node)
