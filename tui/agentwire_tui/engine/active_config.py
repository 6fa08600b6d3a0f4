"""Applies the loaded config and profiles to one pane."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.config.builtins import ASK_QUESTION
from agentwire_tui.config.load import Config
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.trigger_set import TriggerSet

# How a dashboard's top row begins, whichever server or host it belongs to.
_DASHBOARD = " agentwire  "


class ActiveConfig:
    """The config and profiles that are in force. A reload changes them in place."""

    def __init__(self, config: Config, on_timeout: Callable[[Trigger, str], None]) -> None:
        self.config, self.settings = config, config.settings
        self.profiles, self.profile_problems = load_profiles(config.profiles_folder)
        self.combine: Callable[[Config], TriggerSet] | None = None  # adds the triggers that hubs have sent
        self.own_names: tuple[str, ...] = ()  # those in `tui.hosts` that stand for this very server
        self._named: tuple[Config, tuple[str, ...], TriggerSet] | None = None
        self._timed_out: set[str] = set()
        # Most sessions have the same triggers, and so share a matcher.
        self._matcher = lru_cache(maxsize=64)(lambda triggers: Matcher(triggers, on_timeout))

    @property
    def triggers(self) -> TriggerSet:
        """The triggers that run on this server. Those in `config` are only the ones in its files."""
        return self.combine(self.config) if self.combine else self.own_triggers

    @property
    def own_triggers(self) -> TriggerSet:
        """Those of the config's triggers whose `hosts` fit this server."""
        if not self.own_names:
            return self.config.local_triggers
        if self._named is None or self._named[0] is not self.config or self._named[1] != self.own_names:
            self._named = self.config, self.own_names, self.config.triggers_on(THIS_HOST, *self.own_names)
        return self._named[2]

    def matcher(self, session: str, awaited: Iterable[Trigger] = ()) -> Matcher:
        triggers = (*self.triggers.in_session(session, standby=True), *awaited)
        return self._matcher(tuple(t for t in triggers if t.pattern and not works_by_profiles(t)))

    def has_banner(self, text: str) -> bool:
        """Whether the text has the banner of an agent whose session files may be read."""
        return self.settings.session_files and any(one.hints.banner.search(text) for one in self.profiles)

    def new_profile_timeouts(self) -> set[str]:
        messages = {
            f"{origin}: this pattern is too slow and has been switched off"
            for profile in self.profiles
            for origin in profile.timed_out()
        }
        new, self._timed_out = messages - self._timed_out, messages
        return new

    def ask_question(self, session: str) -> Trigger | None:
        return next((t for t in self.triggers.in_session(session) if t.name == ASK_QUESTION.name), None)

    def ignores_session(self, pane: ListedPane) -> bool:
        globs = self.settings.ignore.sessions
        return bool(globs) and _matches([address.session for address in pane.addresses], globs)

    def ignores_command(self, command: str) -> bool:
        return _matches([command], self.settings.ignore.commands)

    def ignores_job(self, programs: Iterable[str]) -> bool:
        return _matches(programs, self.settings.ignore.commands)

    def ignores_screen(self, screen: Screen) -> bool:
        return self.ignores_command(screen.command) or (
            screen.alternate and screen.rows[0].startswith(_DASHBOARD)
        )

    def records(self, pane: ListedPane) -> bool:
        names = [name for address in pane.addresses for name in (address.session, address.label)]
        return self.settings.recording.enabled and not _matches(names, self.settings.recording.exclude)


def works_by_profiles(trigger: Trigger) -> bool:
    return (trigger.name, trigger.pattern) == (ASK_QUESTION.name, ASK_QUESTION.pattern)


def _matches(names: Iterable[str], globs: Iterable[str]) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for name in names for glob in globs)
