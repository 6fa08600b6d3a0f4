"""The rulebook of each folder in which an agent works, kept up to date."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from agentwire_tui.config.rulebook import Rulebook, load_rulebook
from agentwire_tui.config.steering import Layer
from agentwire_tui.config.watcher import FileWatcher
from agentwire_tui.engine.services import Services
from agentwire_tui.protocol.steering import RuleState, StreamRule, StreamRules
from agentwire_tui.steering.rule import Rule


class Rulebooks:
    def __init__(self, services: Services, on_change: Callable[[], None]) -> None:
        self._services, self._audience, self._on_change = services, services.audience, on_change
        self._own: Layer = {}
        self._folders: dict[str, str] = {}  # by pane
        self._books: dict[str | None, Rulebook] = {}
        self._told: set[str] = set()
        self._watcher = FileWatcher(self._files_changed)

    @property
    def enabled(self) -> bool:
        return any(book.settings.enabled for book in self._books.values())

    def of(self, pane: str) -> Rulebook | None:
        return self._books[self._folders[pane]] if pane in self._folders else None

    def configure(self, own: Layer) -> None:
        self._own = own
        self._load([None, *self._folders.values()])

    def place(self, pane: str, folder: str | None) -> None:
        """Where the pane's agent works; None if it has none."""
        if folder != self._folders.get(pane):
            self._folders.pop(pane, None)
            self._folders |= {pane: folder} if folder else {}
            self._load([] if folder is None or folder in self._books else [folder])

    def look_again(self, pane: str) -> None:
        """No file is watched while stream rules are off, so each turn asks whether they still are."""
        if not self.enabled and (folder := self._folders.get(pane)):
            self._load([None, folder])

    def event(self, even_if_off: bool = False) -> StreamRules:
        listed: dict[tuple[str, str], StreamRule] = {}
        for folder, book in self._books.items():
            if even_if_off and not book.rules:
                book = load_rulebook(folder, self._own, even_if_off=True)
            panes = [pane for pane, its_folder in self._folders.items() if its_folder == folder]
            for rule in book.rules:
                entry = listed.setdefault((rule.name, rule.path), _listed(rule))
                if entry["state"] in ("off", "active") and book.settings.enabled:
                    entry["state"], entry["panes"] = "active", entry["panes"] + panes
        rules = [listed[key] for key in sorted(listed)]
        return StreamRules(type="stream_rules", time=time.time(), enabled=self.enabled, rules=rules)

    async def close(self) -> None:
        await self._watcher.close()

    def _files_changed(self, paths: set[Path]) -> None:
        self._load([folder for folder, book in self._books.items() if not paths.isdisjoint(book.sources)])

    def _load(self, folders: Iterable[str | None]) -> None:
        was_enabled, wanted = self.enabled, {None, *self._folders.values()}
        fresh = {folder: Rulebook(folder) for folder in folders}
        self._books = {folder: book for folder, book in (self._books | fresh).items() if folder in wanted}
        for book in fresh.values():
            book.read_settings(self._own)
        self._watcher.watch(path for book in self._books.values() if self.enabled for path in book.sources)
        for book in fresh.values():
            if book.settings.enabled:
                book.read_rules()
        self._tell_problems()
        if was_enabled or self.enabled:
            self._on_change()

    def _tell_problems(self) -> None:
        books = self._books.values()
        problems = {str(problem) for book in books for problem in book.problems}
        problems |= {f"{r.problem}; the rule is skipped" for book in books for r in book.rules if r.problem}
        notices = {book.opt_in_notice for book in books if book.opt_in_notice}
        if not self._audience.dashboards:  # a warning alone might be seen by nobody
            for notice in notices - self._told:
                self._services.hits.actions.notify_outside("A project switched stream rules on", notice)
        problems |= notices
        for problem in sorted(problems - self._told):
            self._audience.warn(problem, standing=True)
        for problem in self._told - problems:
            self._audience.withdraw(problem)
        self._told = problems


def _listed(rule: Rule) -> StreamRule:
    state: RuleState = "invalid" if rule.problem else "off" if rule.enabled else "disabled"
    return StreamRule(
        name=rule.name,
        path=rule.path,
        conditions=list(rule.conditions),
        scope=[str(scope) for scope in rule.scopes],
        globs=list(rule.globs),
        body=rule.body,
        state=state,
        problem=rule.problem,
        panes=[],
    )
