"""Applies changes to the config, the rooms and the profiles while the engine runs."""

import asyncio
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from agentwire_tui.agents.profile import load_profiles
from agentwire_tui.config.fields import plain
from agentwire_tui.config.harold import harold_files
from agentwire_tui.config.load import Config, load_config
from agentwire_tui.config.patience import BROKEN_SECONDS, patience
from agentwire_tui.config.themes import themes_folder
from agentwire_tui.config.watcher import FileWatcher
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.protocol.editing import LooksChanged, TriggersChanged
from agentwire_tui.watching.scanner import QUIET_SECONDS

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine

_LOOK_AGAIN_SECONDS = 0.25
# A file that something keeps rewriting must still be applied.
_LONGEST_DOUBT_SECONDS = 10.0
_STILL_RUNNING = "; the last good {} still in use"


class Reloader:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._rules, self._audience = engine, engine.services.rules, engine.services.audience
        self.lock = asyncio.Lock()  # held from reading the files until their config runs
        self._watcher = FileWatcher(self._on_change)
        self._changed: set[Path] = set()
        self._profile_problems = self._rules.profile_problems
        self._warnings: set[str] = set()
        self._closed = False

    def start(self) -> None:
        self._publish_problems()
        self._watch()
        self._on_change({self._rules.config.path})  # it was read before the watch began

    async def close(self) -> None:
        self._closed = True
        await self._watcher.close()

    async def reload(self, wait: bool = True, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Hold `lock`. With `wait`, a file that looks half written gets time to be finished.

        No hit comes between `meanwhile` and the new config.
        """
        before = self._rules.config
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
        places = self._engine.places
        return await asyncio.to_thread(
            load_config, places.config, places.config_was_named, self._rules.config
        )

    def _watch(self) -> None:
        config = self._rules.config
        self._watcher.watch([*_files(config), config.profiles_folder, themes_folder(config.path)])

    def _on_change(self, paths: set[Path]) -> None:
        if not self._changed:
            self._engine.spawn(self._follow())
        self._changed |= paths

    async def _follow(self) -> None:
        async with self.lock:
            changed, self._changed, config = self._changed, set(), self._rules.config
            with self._engine.guarded("reloading the config"):
                if themes_folder(config.path) in changed:
                    self._audience.emit(LooksChanged(type="looks_changed", time=time.time()))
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
            self._rules.profiles, self._rules.profile_problems = profiles, problems
            for pane in self._engine.fleet.panes.values():
                pane.look()
        self._profile_problems = problems
        self._publish_problems()

    def _newly_broken(self, problems: list[str]) -> list[str]:
        skipped = {problem.partition(", line ")[0] for problem in self._rules.profile_problems}
        return [problem for problem in problems if problem.partition(", line ")[0] not in skipped]

    def _apply(self, before: Config, config: Config) -> None:
        engine, settings = self._engine, config.settings
        self._rules.config, self._rules.settings = config, settings
        engine.services.store.set_limits(settings.recording_max_bytes, settings.max_hits)
        for pane in engine.fleet.panes.values():
            with engine.guarded(f"applying the config to {pane.id}"):
                _apply_to(pane, settings.ignore_commands != before.settings.ignore_commands)
        if settings.ignore_sessions != before.settings.ignore_sessions:
            engine.services.list_panes_soon()
        for part in engine.parts:
            with engine.guarded(f"applying the config to {type(part).__name__}"):
                part.config_changed(before)
        if _files(config) != _files(before):
            self._watch()
            self._on_change(_files(config))  # they were read before their watch began
        self._publish_problems()
        engine.review_stay()
        self._audience.emit(TriggersChanged(type="triggers_changed", time=time.time()))
        if _tui_section(config) != _tui_section(before):
            self._audience.emit(LooksChanged(type="looks_changed", time=time.time()))

    def _publish_problems(self) -> None:
        kept = _STILL_RUNNING.format("form of this file is")
        warnings = {f"{p}{kept * p.fatal}": p.trigger for p in self._rules.config.problems}
        warnings |= dict.fromkeys(self._profile_problems)
        for message in self._warnings - warnings.keys():
            self._audience.withdraw(message)
        for message, trigger in warnings.items():
            if message not in self._warnings:
                self._audience.warn(message, trigger=trigger, standing=True)
        self._warnings = set(warnings)


def _apply_to(pane: WatchedPane, ignores_changed: bool) -> None:
    lanes, now = pane.lanes, asyncio.get_running_loop().time()
    known = {trigger.pattern for trigger in lanes.scanner.matcher.persistent}
    pane.reload_rules()
    is_new = any(trigger.pattern not in known for trigger in lanes.scanner.matcher.persistent)
    if is_new and lanes.streaming and now - pane.printed_at > QUIET_SECONDS:
        lanes.expect_gap(
            now
        )  # only a capture shows what is there already; a busy pane soon refills its window
    if ignores_changed:
        lanes.program_changed = True
    if is_new or ignores_changed:
        pane.look()


def _files(config: Config) -> set[Path]:
    harolds = harold_files(os.environ) if config.settings.away.harold else ()
    return {
        path for path in (config.path, config.rooms_path, config.settings.chat.atlasbridge, *harolds) if path
    }


def _patience(before: Config, after: Config) -> float:
    return max(patience(before.written.source(scope), after.written.source(scope)) for scope in (None, ""))


def _contents(config: Config) -> object:
    return [
        (source.path, source.data, source.error) for source in (config.written.config, config.written.rooms)
    ]


def _tui_section(config: Config) -> object:
    section = config.written.tui.section
    return section and plain(section.node)
