"""Finds the stream rules and their settings for the folder in which an agent works.

A project's files count only with the user's consent: for that folder, or for all by `tui.ttsr`. Without it
they can switch stream rules off there, and nothing else.
"""

import os
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from time import thread_time
from typing import NamedTuple

from agentwire_tui.config.rule_settings import RuleSettings, RuleSettingsLayer, read_ttsr
from agentwire_tui.configfile.files import read_tree
from agentwire_tui.configfile.json_tree import parse_json
from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigNode, bare_key
from agentwire_tui.features.rules.rule import BUILT_IN, Rule
from agentwire_tui.features.rules.trust import is_trusted, project_folders, records_folder

MOST_FILES_IN_A_FOLDER = 500
# For the user's own rules, and again for each folder of a project, so that it cannot use up theirs.
MOST_SECONDS = 3.0  # of processor time
MOST_CHARACTERS = 1_000_000
_MOST_SETTINGS = 100
_SETTINGS_FILES = ("oh-my-opencode.jsonc", "oh-my-opencode.json")
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])")


class _RuleFolder(NamedTuple):
    path: Path
    omp: bool  # its rules have oh-my-pi's defaults
    project: Path | None  # None for the user's own


@dataclass
class _ReadingCost:
    seconds: float = 0.0
    characters: int = 0


@dataclass
class RuleSet:
    """The settings and rules for an agent in `folder`, or those that apply everywhere if that is None."""

    folder: str | None
    projects: list[Path] = field(default_factory=list)  # the checkout's top first
    # Those of them with and without consent. Both are empty if the user has agreed to all projects.
    trusted: list[Path] = field(default_factory=list)
    untrusted: list[Path] = field(default_factory=list)
    settings: RuleSettings = field(default_factory=RuleSettings)
    configured: bool = False  # some file speaks of stream rules
    switched_off_by: str = ""
    rules: list[Rule] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # with the settings and the folders
    notes: list[Problem] = field(default_factory=list)
    with_consent: "RuleSet | None" = None  # what it would be, if some folder has none
    _contributing: set[Path] = field(default_factory=set)  # the projects that have settings or a rule

    @property
    def active(self) -> list[Rule]:
        return [rule for rule in self.rules if self.settings.enabled and rule.enabled and not rule.problem]

    @property
    def is_wanted(self) -> bool:
        """Whether stream rules are on, or would be with consent."""
        return self.settings.enabled or bool(self.with_consent and self.with_consent.settings.enabled)

    @property
    def awaits_consent(self) -> Path | None:
        """The folder to trust, if that would bring a project's rules or settings into force."""
        if not (self.with_consent and self.with_consent.settings.enabled):
            return None
        return next((p for p in reversed(self.untrusted) if p in self.with_consent._contributing), None)

    @property
    def consent_notice(self) -> str:
        """The warning that tells the user how to agree, or "" if nothing awaits consent."""
        if not (folder := self.awaits_consent):
            return ""
        cause = (
            "has stream rules or settings that are not used until you agree: "
            f"in the dashboard, or with `agentwire-tui trust {shlex.quote(str(folder))}`"
        )
        return str(Problem(Location(str(folder)), cause))

    @property
    def has_gained_consent(self) -> bool:
        """Whether a folder has been trusted since the settings were read."""
        return any(map(is_trusted, self.untrusted))

    @property
    def has_lost_consent(self) -> bool:
        return not all(map(is_trusted, self.trusted))

    @property
    def sources(self) -> list[Path]:
        """Every file and folder that it depends on, whether or not it exists."""
        folders = [_own_settings_folder(), *(project / ".opencode" for project in self.projects)]
        files = [folder / name for folder in folders for name in _SETTINGS_FILES]
        return [*files, *(folder.path for folder in _rule_folders(self.projects)), records_folder()]

    def read_settings(self, own: RuleSettingsLayer) -> None:
        """Finds the projects, and merges their settings with the user's.

        `own` is what `tui.ttsr` sets. It overrides the file in the home folder, and a project's overrides
        both.
        """
        self.projects = project_folders(Path(self.folder)) if self.folder else []
        for project in [] if _agrees_to_all(own) else self.projects:
            (self.trusted if is_trusted(project) else self.untrusted).append(project)
        self._read_layers(own)
        if self.untrusted:
            self.with_consent = RuleSet(self.folder, self.projects)
            self.with_consent._read_layers(own)

    def read_rules(self, even_if_off: bool = False) -> None:
        """Reads the rule files, after `read_settings`. A rule replaces an earlier one of the same name."""
        if self.with_consent:
            self.with_consent.read_rules(even_if_off)
        if not (self.settings.enabled or even_if_off):
            return
        rules = {BUILT_IN.name: BUILT_IN}
        spent: dict[Path | None, _ReadingCost] = defaultdict(_ReadingCost)
        for folder in _rule_folders([p for p in self.projects if p not in self.untrusted]):
            for rule in self._read_folder(folder, spent[folder.project]):
                if (earlier := rules.get(rule.name)) and earlier.path not in ("", rule.path):
                    self.notes.append(Problem(Location(earlier.path), f"is replaced by {rule.path}"))
                rules[rule.name] = rule
                if folder.project and not rule.problem:
                    self._contributing.add(folder.project)
        self.rules = list(rules.values())

    def _read_layers(self, own: RuleSettingsLayer) -> None:
        layers = [self._read_layer(_own_settings_folder(), self.problems), own]
        for project in self.projects:
            if project in self.untrusted:
                is_off = self._read_layer(project / ".opencode", []).get("enabled") is False
                layers.append({"enabled": False} if is_off else {})
            elif layer := self._read_layer(project / ".opencode", self.problems):
                layers.append(layer)
                self._contributing.add(project)
        self.configured = any(layers)
        self.settings = RuleSettings(**{key: value for layer in layers for key, value in layer.items()})
        if own.get("enabled") is False:  # it overrules even a trusted project
            self.switched_off_by = "`tui.ttsr`"
        if self.switched_off_by:
            self.settings = replace(self.settings, enabled=False)

    def _read_layer(self, folder: Path, problems: list[Problem]) -> RuleSettingsLayer:
        paths = (folder / name for name in _SETTINGS_FILES)
        if (path := next(filter(os.path.exists, paths), None)) is None:
            return {}
        keys = {
            bare_key(entry.key): entry for entry in read_tree(path, _parse_jsonc, False, problems).as_map()
        }
        hooks = keys["disabledhooks"].node.as_list() if "disabledhooks" in keys else []
        if any(bare_key(hook.scalar or "") == "ttsr" for hook in hooks):
            self.switched_off_by = f"`disabled_hooks` in {path}"
        if (ttsr := keys.get("ttsr")) and len(ttsr.node.entries or ()) > _MOST_SETTINGS:
            problems.append(
                Problem(ttsr.location, f"ttsr has more than {_MOST_SETTINGS} keys, and is ignored")
            )
            return {}
        return read_ttsr(ttsr, SchemaReader(problems, "ttsr"))

    def _read_folder(self, folder: _RuleFolder, spent: _ReadingCost) -> list[Rule]:
        from agentwire_tui.features.rules.rule_files import read_rule

        rules = []
        for path in self._files(folder):
            if spent.seconds > MOST_SECONDS or spent.characters > MOST_CHARACTERS:
                excess = "take too long to read" if spent.seconds > MOST_SECONDS else "hold too much text"
                cause = f"the rule files {excess}; the rest of this folder was skipped"
                self.problems.append(Problem(Location(str(path)), cause))
                break
            began = thread_time()
            if rule := read_rule(path, folder.omp, self.notes):
                rules.append(rule)
                texts = (rule.body, rule.problem, *rule.conditions, *rule.globs, *map(str, rule.scopes))
                spent.characters += sum(map(len, texts))
            spent.seconds += thread_time() - began
        return rules

    def _files(self, folder: _RuleFolder) -> list[Path]:
        endings, location = (".md", ".mdc") if folder.omp else (".md", ".ttsr"), Location(str(folder.path))
        try:
            paths = sorted(path for path in folder.path.iterdir() if not path.name.startswith("."))
            files = [path for path in paths if path.suffix.lower() in endings and not path.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.problems.append(Problem(location, f"cannot be read: {error.strerror}"))
            return []
        if len(files) > MOST_FILES_IN_A_FOLDER:
            self.problems.append(
                Problem(location, f"only its first {MOST_FILES_IN_A_FOLDER} rule files were read")
            )
        return files[:MOST_FILES_IN_A_FOLDER]

    def unread_rule_files(self) -> list[Problem]:
        """Finds the stream rules that are never read, as they lie in a subfolder or have another ending."""
        from agentwire_tui.features.rules.rule_files import read_rule

        found = []
        for folder in {each.path: each for each in _rule_folders(self.projects)}.values():
            endings = ".md and .mdc" if folder.omp else ".md and .ttsr"
            read = set(RuleSet(None)._files(folder))
            others = (Path(top, name) for top, _, names in os.walk(folder.path) for name in sorted(names))
            for path in islice(others, 2 * MOST_FILES_IN_A_FOLDER):
                is_candidate = path.suffix.lower() in (".md", ".mdc", ".ttsr") and path not in read
                if is_candidate and (rule := read_rule(path, folder.omp, [])) and rule.conditions:
                    cause = f"is not used: only {endings} files directly in {folder.path} are read"
                    found.append(Problem(Location(str(path)), cause))
        return found


def load_rule_set(folder: str | None, own: RuleSettingsLayer, even_if_off: bool = False) -> RuleSet:
    rule_set = RuleSet(folder)
    rule_set.read_settings(own)
    rule_set.read_rules(even_if_off)
    return rule_set


def has_consent(rule_path: str, own: RuleSettingsLayer) -> bool:
    """Whether the rule in this file is built in, the user's own, or of a folder that they trust."""
    folder = Path(rule_path).parent
    if not rule_path or _agrees_to_all(own) or any(folder == each.path for each in _rule_folders([])):
        return True
    return is_trusted(folder.parent.parent)


def _agrees_to_all(own: RuleSettingsLayer) -> bool:
    """Returns whether the user has agreed to every project's rules.

    Only config.yaml can say so. oh-my-opencode's file in the home folder was written for another program.
    """
    return own.get("enabled") is True


def _own_settings_folder() -> Path:
    return Path.home() / ".config/opencode"


def _rule_folders(projects: list[Path]) -> list[_RuleFolder]:
    """Returns the folders that hold rules, the one that wins last.

    Where the project is the home folder, the user's own folders stay theirs.
    """
    home, real_home = Path.home(), Path(os.path.realpath(Path.home()))

    def of_projects(omp: bool, *names: str) -> list[_RuleFolder]:
        return [
            _RuleFolder(project / name / "rules", omp, project)
            for project in projects
            for name in names
            if not (project == real_home and name in (".agents", ".agent", ".claude"))
        ]

    return [
        *(_RuleFolder(home / name / "rules", True, None) for name in (".agents", ".agent")),
        *of_projects(True, ".agents", ".agent"),
        _RuleFolder(home / ".omp/agent/rules", True, None),
        *of_projects(True, ".omp"),
        *of_projects(False, ".claude", ".opencode", ".sisyphus"),
        _RuleFolder(home / ".claude/rules", False, None),
    ]


def _parse_jsonc(text: str, file: str) -> ConfigNode:
    """Parses JSON with comments and trailing commas. Line numbers are kept, for the messages."""
    text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    text = _TRAILING_COMMA.sub(lambda found: found[1] or "", text)
    return parse_json(text, file) if text.strip() else ConfigNode(Location(file))
