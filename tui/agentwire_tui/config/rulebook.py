"""Finds the stream rules and their settings for the folder in which an agent works."""

import contextlib
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import thread_time

from agentwire_tui.config.files import read_tree
from agentwire_tui.config.json_tree import parse_json
from agentwire_tui.config.problem import Place, Problem
from agentwire_tui.config.steering import Layer, bare, read_ttsr
from agentwire_tui.config.tree import Node, Reader
from agentwire_tui.steering.rule import BUILT_IN, Rule
from agentwire_tui.steering.settings import RuleSettings

MOST_FILES_IN_A_FOLDER = 500
MOST_SECONDS = 3.0  # of processor time, to read the rules of one project
_SETTINGS_FILES = ("oh-my-opencode.jsonc", "oh-my-opencode.json")
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])")


@dataclass
class Rulebook:
    """`folder` is None for what applies everywhere."""

    folder: str | None
    settings: RuleSettings = field(default_factory=RuleSettings)
    configured: bool = False  # some file speaks of stream rules
    switched_off_by: str = ""
    switched_on_by: Path | None = None  # a project's file, where the user's own leave stream rules off
    rules: list[Rule] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # with the settings and the folders
    notes: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.projects = _projects(Path(self.folder)) if self.folder else []

    @property
    def active(self) -> list[Rule]:
        return [rule for rule in self.rules if self.settings.enabled and rule.enabled and not rule.problem]

    @property
    def opt_in_notice(self) -> str:
        if self.switched_on_by is None:
            return ""
        return (
            f"{self.switched_on_by} switches stream rules on: agents in that project will be interrupted, "
            "and its rules typed into them. In config.yaml, `tui: {ttsr: false}` forbids this, "
            "and `true` accepts it everywhere"
        )

    @property
    def sources(self) -> list[Path]:
        """Every file and folder that it depends on, whether or not it exists."""
        files = [folder / name for folder in self._settings_folders() for name in _SETTINGS_FILES]
        return files + [folder for folder, _ in self._rule_folders()]

    def read_settings(self, own: Layer) -> None:
        """`own` is what `tui.ttsr` sets. It overrides the home's file, and a project's overrides both."""
        files = [_settings_file(folder) for folder in self._settings_folders()]
        home, *projects = map(self._read_layer, files)
        layers = [home, own, *projects]
        self.configured = any(layers)
        self.settings = RuleSettings(**{key: value for layer in layers for key, value in layer.items()})
        if own.get("enabled") is False:  # the user's way to keep a checkout from switching them on
            self.switched_off_by = "`tui.ttsr`"
        if self.switched_off_by:
            self.settings = replace(self.settings, enabled=False)
        if self.settings.enabled and not (home | own).get("enabled"):
            opting = (file for file, layer in zip(files[1:], projects, strict=True) if layer.get("enabled"))
            self.switched_on_by = next(opting)

    def read_rules(self) -> None:
        from agentwire_tui.config.rule_files import read_rule

        rules, deadline = {BUILT_IN.name: BUILT_IN}, thread_time() + MOST_SECONDS
        for folder, omp in self._rule_folders():
            for path in self._files(folder, (".md", ".mdc") if omp else (".md", ".ttsr")):
                if thread_time() > deadline:
                    cause = "the rule files take too long to read; the rest of this folder was skipped"
                    self.problems.append(Problem(Place(str(path)), cause))
                    break
                if not self._is_device(path) and (rule := read_rule(path, omp, self.notes)):
                    if (earlier := rules.get(rule.name)) and earlier.path not in ("", rule.path):
                        self.notes.append(Problem(Place(earlier.path), f"is replaced by {rule.path}"))
                    rules[rule.name] = rule
        self.rules = list(rules.values())

    def _settings_folders(self) -> list[Path]:
        return [Path.home() / ".config/opencode", *(project / ".opencode" for project in self.projects)]

    def _rule_folders(self) -> list[tuple[Path, bool]]:
        """A later one wins. With each, whether it is oh-my-pi's, among whose folders the first wins."""
        home, nearest_first = Path.home(), self.projects[::-1]
        omp = [project / ".omp/rules" for project in nearest_first] + [home / ".omp/agent/rules"]
        omp += [base / name / "rules" for base in (*nearest_first, home) for name in (".agent", ".agents")]
        ours = [p / name / "rules" for p in self.projects for name in (".claude", ".opencode", ".sisyphus")]
        return [(f, True) for f in reversed(omp)] + [(f, False) for f in (*ours, home / ".claude/rules")]

    def _is_device(self, path: Path) -> bool:
        """A checkout can hold a link to a terminal, which would be read for ever."""
        with contextlib.suppress(OSError):  # reading it will say why
            if path.is_char_device() and not path.samefile(os.devnull):
                self.problems.append(Problem(Place(str(path)), "is a device, not a file"))
                return True
        return False

    def _read_layer(self, path: Path | None) -> Layer:
        if path is None or self._is_device(path):
            return {}
        keys = {
            bare(entry.key): entry for entry in read_tree(path, _parse_jsonc, False, self.problems).as_map()
        }
        hooks = keys["disabledhooks"].node.as_list() if "disabledhooks" in keys else []
        if any(bare(hook.scalar or "") == "ttsr" for hook in hooks):
            self.switched_off_by = f"`disabled_hooks` in {path}"
        return read_ttsr(keys.get("ttsr"), Reader(self.problems, "ttsr"))

    def _files(self, folder: Path, endings: tuple[str, ...]) -> list[Path]:
        try:
            paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in endings)
            paths = [path for path in paths if not (path.name.startswith(".") or path.is_dir())]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.problems.append(Problem(Place(str(folder)), f"cannot be read: {error.strerror}"))
            return []
        if len(paths) > MOST_FILES_IN_A_FOLDER:
            cause = f"only its first {MOST_FILES_IN_A_FOLDER} rule files were read"
            self.problems.append(Problem(Place(str(folder)), cause))
        return paths[:MOST_FILES_IN_A_FOLDER]


def load_rulebook(folder: str | None, own: Layer, even_if_off: bool = False) -> Rulebook:
    book = Rulebook(folder)
    book.read_settings(own)
    if book.settings.enabled or even_if_off:
        book.read_rules()
    return book


def _settings_file(folder: Path) -> Path | None:
    return next((folder / name for name in _SETTINGS_FILES if os.path.exists(folder / name)), None)  # noqa: PTH110


def _projects(folder: Path) -> list[Path]:
    """The top of its checkout, if it lies deeper in one, and the folder itself."""
    top = next((path for path in (folder, *folder.parents) if os.path.exists(path / ".git")), folder)  # noqa: PTH110
    return [folder] if top in (folder, Path.home()) else [top, folder]


def _parse_jsonc(text: str, file: str) -> Node:
    """Comments and trailing commas are taken out with the lines kept, so that a message can name its line."""
    text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    text = _TRAILING_COMMA.sub(lambda found: found[1] or "", text)
    return parse_json(text, file) if text.strip() else Node(Place(file))
