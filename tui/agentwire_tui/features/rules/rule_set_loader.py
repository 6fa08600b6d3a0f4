"""The rulebook of each folder in which an agent works, kept up to date.

Files are read on a thread, so that no project can hold up the engine.
"""

import asyncio
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from agentwire_tui.config.rule_settings import RuleSettingsLayer
from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.watcher import FileWatcher
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.rules.rule import Rule
from agentwire_tui.features.rules.rule_set import RuleSet, has_consent, load_rule_set
from agentwire_tui.protocol.rules import RuleState, StreamRule, StreamRules, UntrustedProject

Books = dict[str | None, RuleSet]  # by folder
_MOST_WARNINGS = 20  # for one folder


class RuleSetLoader:
    def __init__(self, context: EngineContext, on_change: Callable[[], None]) -> None:
        self._events, self._on_change = context.events, on_change
        self._own: RuleSettingsLayer = {}
        self._folders: dict[str, str] = {}  # by pane
        self._by_folder: Books = {}
        self._stale: set[str | None] = set()
        self._changed_paths: set[Path] = set()
        self._loading: asyncio.Task[None] | None = None
        self._told: set[str] = set()
        self._watcher = FileWatcher(self._files_changed)

    @property
    def enabled(self) -> bool:
        return any(rule_set.settings.enabled for rule_set in self._by_folder.values())

    @property
    def is_wanted(self) -> bool:
        """Whether stream rules are on anywhere, or would be with consent."""
        return any(rule_set.is_wanted for rule_set in self._by_folder.values())

    def of(self, pane: str) -> RuleSet | None:
        """None for a pane with no agent, and until its folder has been read."""
        return self._by_folder.get(self._folders[pane]) if pane in self._folders else None

    def has_consent(self, rule_path: str) -> bool:
        return has_consent(rule_path, self._own)

    def configure(self, own: RuleSettingsLayer) -> None:
        self._own = own
        self.reload()

    def reload(self) -> None:
        self._load_soon([None, *self._folders.values()])

    def place(self, pane: str, folder: str | None) -> None:
        """Where the pane's agent works; None if it has none."""
        if folder != self._folders.get(pane):
            self._folders.pop(pane, None)
            is_new = folder and folder not in self._folders.values()
            self._folders |= {pane: folder} if folder else {}
            self._load_soon([folder] if is_new else [])

    def look_again(self, pane: str) -> None:
        """No file is watched while stream rules are off, so each turn asks whether they still are."""
        if (rule_set := self.of(pane)) and (not self.is_wanted or rule_set.has_gained_consent):
            self._load_soon([None, rule_set.folder])

    async def loaded(self) -> None:
        """Returns once every change that is known has been read."""
        if self._loading:
            await asyncio.wait([self._loading])

    def event(self) -> StreamRules:
        return self._describe(self._by_folder)

    async def event_with_unused_rules(self) -> StreamRules:
        """Also reads the rule files of folders in which stream rules are off."""
        await self.loaded()
        off, own = [folder for folder, rule_set in self._by_folder.items() if not rule_set.rules], self._own
        read = await asyncio.to_thread(lambda: {f: load_rule_set(f, own, even_if_off=True) for f in off})
        return self._describe(self._by_folder | read)

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
        await self._watcher.close()

    def _describe(self, rule_sets: Books) -> StreamRules:
        listed: dict[tuple[str, str], StreamRule] = {}
        untrusted: dict[Path, UntrustedProject] = {}
        for folder, rule_set in rule_sets.items():
            panes = [pane for pane, its_folder in self._folders.items() if its_folder == folder]
            for rule in rule_set.rules:
                entry = listed.setdefault((rule.name, rule.path), _listed(rule, "off"))
                if entry["state"] in ("off", "active") and rule_set.settings.enabled:
                    entry["state"], entry["panes"] = "active", entry["panes"] + panes
            if not (whole := rule_set.with_consent):
                continue
            for rule in whole.rules:
                state: RuleState = "off" if self.has_consent(rule.path) else "untrusted"
                listed.setdefault((rule.name, rule.path), _listed(rule, state))
            if project := rule_set.awaits_consent:
                active = set(rule_set.active)
                added = [_listed(rule, "untrusted") for rule in whole.active if rule not in active]
                offer = UntrustedProject(folder=str(project), panes=[], rules=added)
                untrusted.setdefault(project, offer)["panes"] += panes
        return StreamRules(
            type="stream_rules",
            time=time.time(),
            enabled=self.enabled,
            rules=[listed[key] for key in sorted(listed)],
            untrusted=[untrusted[project] for project in sorted(untrusted)],
        )

    def _files_changed(self, paths: set[Path]) -> None:
        self._changed_paths |= paths
        self._load_soon([])

    def _load_soon(self, folders: Iterable[str | None]) -> None:
        self._stale.update(folders)
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._load_all_stale())

    async def _load_all_stale(self) -> None:
        while True:
            paths, self._changed_paths = self._changed_paths, set()
            changed = (
                folder
                for folder, rule_set in self._by_folder.items()
                if not paths.isdisjoint(rule_set.sources)
            )
            folders, self._stale = self._stale.union(changed), set()
            await self._load(folders)
            if not (self._stale or self._changed_paths):
                return

    async def _load(self, folders: Iterable[str | None]) -> None:
        own, fresh = self._own, {folder: RuleSet(folder) for folder in folders}
        for rule_set in fresh.values():
            await asyncio.to_thread(rule_set.read_settings, own)
        rule_sets = self._in_use(self._by_folder | fresh).values()
        is_wanted = any(rule_set.is_wanted for rule_set in rule_sets)
        self._watcher.watch(path for rule_set in rule_sets if is_wanted for path in rule_set.sources)
        for rule_set in fresh.values():
            if rule_set.is_wanted:
                await asyncio.to_thread(rule_set.read_rules)
        was_wanted, self._by_folder = self.is_wanted, self._in_use(self._by_folder | fresh)
        self._tell_problems()
        if was_wanted or self.is_wanted:
            self._on_change()

    def _in_use(self, rule_sets: Books) -> Books:
        folders = {None, *self._folders.values()}
        return {folder: rule_set for folder, rule_set in rule_sets.items() if folder in folders}

    def _tell_problems(self) -> None:
        problems = {warning for rule_set in self._by_folder.values() for warning in _warnings(rule_set)}
        for problem in sorted(problems - self._told):
            self._events.warn(problem, sticky=True)
        for problem in self._told - problems:
            self._events.withdraw(problem)
        self._told = problems


def _warnings(rule_set: RuleSet) -> list[str]:
    warnings = [rule_set.consent_notice] if rule_set.awaits_consent else []
    warnings += map(str, rule_set.problems)
    warnings += (f"{rule.problem}; the rule is skipped" for rule in rule_set.rules if rule.problem)
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    cause = f"its stream rules have {len(warnings) - _MOST_WARNINGS} more problems, which `check` lists there"
    return [*warnings[:_MOST_WARNINGS], str(Problem(Location(rule_set.folder or "~"), cause))]


def _listed(rule: Rule, state: RuleState) -> StreamRule:
    """`state` is that of a sound rule."""
    return StreamRule(
        name=rule.name,
        path=rule.path,
        conditions=list(rule.conditions),
        scope=[str(scope) for scope in rule.scopes],
        globs=list(rule.globs),
        body=rule.body,
        state="invalid" if rule.problem else state if rule.enabled else "disabled",
        problem=rule.problem,
        panes=[],
    )
