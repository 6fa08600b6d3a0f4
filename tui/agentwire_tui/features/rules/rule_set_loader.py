"""Keeps a `RuleSet` up to date for each folder in which an agent works.

Files are read on a thread, so that no project can hold up the engine.
"""

import asyncio
import time
from collections.abc import Iterable
from pathlib import Path

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.base.topic import Topic
from agentwire_tui.config.rule_settings import RuleSettingsLayer
from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.watcher import FileWatcher
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.rules.rule import Rule
from agentwire_tui.features.rules.rule_set import RuleSet, has_consent, load_rule_set
from agentwire_tui.protocol.rules import RuleState, StreamRule, StreamRules, UntrustedProject

_ByFolder = dict[str | None, RuleSet]  # None for the rules that apply everywhere
_MOST_WARNINGS = 20  # for one folder


class RuleSetLoader:
    """The rule set of each agent's folder, loaded again when its files change."""

    def __init__(self, events: EventBus) -> None:
        self._events = events
        self.changed = Topic[[]]()  # after each load, unless stream rules are and were unwanted
        self._tasks = TaskSet()
        self._own: RuleSettingsLayer = {}  # what `tui.ttsr` sets
        self._folders: dict[str, str] = {}  # by pane
        self._by_folder: _ByFolder = {}
        self._stale: set[str | None] = set()
        self._changed_paths: set[Path] = set()
        self._loading: asyncio.Task[None] | None = None
        self._warned: set[str] = set()
        self._watcher = FileWatcher(self._files_changed)

    @property
    def enabled(self) -> bool:
        return any(rule_set.settings.enabled for rule_set in self._by_folder.values())

    @property
    def is_wanted(self) -> bool:
        """Whether stream rules are on anywhere, or would be with consent."""
        return any(rule_set.is_wanted for rule_set in self._by_folder.values())

    def for_pane(self, pane: str) -> RuleSet | None:
        """Returns the pane's rule set. It is None without an agent, and until the folder has been read."""
        return self._by_folder.get(self._folders[pane]) if pane in self._folders else None

    def has_consent(self, rule_path: str) -> bool:
        return has_consent(rule_path, self._own)

    def configure(self, own: RuleSettingsLayer) -> None:
        self._own = own
        self.reload()

    def reload(self) -> None:
        self._load_soon([None, *self._folders.values()])

    def set_folder(self, pane: str, folder: str | None) -> None:
        """Notes the folder in which the pane's agent works, or None if the pane has no agent."""
        if folder != self._folders.get(pane):
            self._folders.pop(pane, None)
            is_new = folder and folder not in self._folders.values()
            if folder:
                self._folders[pane] = folder
            self._load_soon([folder] if is_new else [])

    def recheck(self, pane: str) -> None:
        """Reads the pane's settings again if they may have changed unseen.

        No file is watched while stream rules are off, so this is called at each turn.
        """
        if (rule_set := self.for_pane(pane)) and (not self.is_wanted or rule_set.has_gained_consent):
            self._load_soon([None, rule_set.folder])

    async def loaded(self) -> None:
        """Returns once every change that is known has been read."""
        if self._loading:
            await asyncio.wait([self._loading])

    def event(self) -> StreamRules:
        return self._describe(self._by_folder)

    async def event_with_unused_rules(self) -> StreamRules:
        """Returns the `stream_rules` event, with the rules of folders in which they are off too."""
        await self.loaded()
        off, own = [folder for folder, rule_set in self._by_folder.items() if not rule_set.rules], self._own
        read = await asyncio.to_thread(lambda: {f: load_rule_set(f, own, even_if_off=True) for f in off})
        return self._describe(self._by_folder | read)

    async def close(self) -> None:
        self._tasks.cancel()
        await self._watcher.close()

    def _describe(self, rule_sets: _ByFolder) -> StreamRules:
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
            self._loading = self._tasks.spawn(self._load_all_stale())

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
        self._warn_of_problems()
        if was_wanted or self.is_wanted:
            self.changed.publish()

    def _in_use(self, rule_sets: _ByFolder) -> _ByFolder:
        folders = {None, *self._folders.values()}
        return {folder: rule_set for folder, rule_set in rule_sets.items() if folder in folders}

    def _warn_of_problems(self) -> None:
        """Warns of each new problem, and withdraws the warnings of those that are mended."""
        problems = {warning for rule_set in self._by_folder.values() for warning in _warnings(rule_set)}
        for problem in sorted(problems - self._warned):
            self._events.warn(problem, sticky=True)
        for problem in self._warned - problems:
            self._events.withdraw(problem)
        self._warned = problems


def _warnings(rule_set: RuleSet) -> list[str]:
    warnings = [rule_set.consent_notice] if rule_set.awaits_consent else []
    warnings += map(str, rule_set.problems)
    warnings += (f"{rule.problem}; the rule is skipped" for rule in rule_set.rules if rule.problem)
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    cause = f"its stream rules have {len(warnings) - _MOST_WARNINGS} more problems, which `check` lists there"
    return [*warnings[:_MOST_WARNINGS], str(Problem(Location(rule_set.folder or "~"), cause))]


def _listed(rule: Rule, state: RuleState) -> StreamRule:
    """Describes a rule for clients. `state` applies unless the rule is invalid or disabled."""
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
