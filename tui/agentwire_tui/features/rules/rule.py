"""Defines a stream rule, and decides to which output and which files it applies."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.config.rule_settings import InterruptMode, RepeatMode, RuleSettings
from agentwire_tui.protocol.rules import OutputKind

_TOOL = re.compile(r"(?:tool|toolcall)(?::\s*(?P<name>[\w.-]+)?\s*(?:\((?P<glob>.+)\))?)?", re.IGNORECASE)
_FILE_TOOLS = ("edit", "write", "multiedit")
MOST_GLOBS = 256  # with their braces expanded


class SlowGlob(Exception):
    """Matching a path against a glob has timed out."""


@dataclass(frozen=True)
class RuleScope:
    """A kind of output that a rule applies to, such as `text` or `tool:edit(*.py)`."""

    source: OutputKind
    tool: str = ""  # any, if empty
    glob: str = ""

    def __str__(self) -> str:
        detail = f"{self.tool}({self.glob})" if self.glob else self.tool
        return f"tool:{detail}" if detail else self.source


def read_scope(token: str) -> list[RuleScope]:
    """Returns the scopes that one item of a rule's `scope` stands for; none if it is not understood."""
    if token.lower() in ("text", "thinking"):
        return [RuleScope("text" if token.lower() == "text" else "thinking")]
    if tool := _TOOL.fullmatch(token):
        return [RuleScope("tool", (tool["name"] or "").lower(), (tool["glob"] or "").strip())]
    return [RuleScope("tool", name, token) for name in _FILE_TOOLS] if re.search(r"[*?\[]", token) else []


@dataclass(frozen=True)
class Rule:
    """Conditions to look for in an agent's output, and the instruction (`body`) to give it on a match."""

    name: str
    path: str = ""
    conditions: tuple[str, ...] = ()  # Python patterns
    body: str = ""
    scopes: tuple[RuleScope, ...] = (RuleScope("text"),)
    globs: tuple[str, ...] = ()
    needs_path: bool = False  # output with no path fails `globs`
    enabled: bool = True
    interrupt_mode: InterruptMode | None = None
    repeat_mode: RepeatMode | None = None
    problem: str = ""  # why its file cannot be used

    def covers(self, source: OutputKind, tool: str, paths: Sequence[str]) -> bool:
        """Whether the rule applies to this output. `paths` are the spellings of a tool call's file."""
        in_scope = any(
            scope.source == source
            and scope.tool in ("", tool)
            and not (scope.glob and paths and not fits_scope([scope.glob], paths))
            for scope in self.scopes
        )
        if not (in_scope and self.globs):
            return in_scope
        return fits_globs(self.globs, paths) if paths else not self.needs_path

    def interrupts(self, source: OutputKind, settings: RuleSettings) -> bool:
        """Returns whether a match in this kind of output stops the agent, and does not only remind it."""
        mode = self.interrupt_mode or settings.interrupt_mode
        return mode in ("always", "tool-only" if source == "tool" else "prose-only")


BUILT_IN = Rule(
    "multi-tool-use-parallel",
    conditions=(r"multi_tool_use\.parallel",),
    body="You printed `multi_tool_use.parallel` as text. There is no such tool, so nothing was run. "
    "Call each tool that you need by itself, as a proper tool call.",
)


def path_spellings(path: str, *folders: str) -> list[str]:
    """Returns the path whole and relative to each folder, as an agent or a glob may use either form."""
    if not (path and folders):
        return [path] if path else []
    whole = os.path.normpath(os.path.join(folders[0], os.path.expanduser(path)))  # noqa: PTH111, PTH118
    return [whole, *(whole.removeprefix(f"{folder}/") for folder in folders)]


def fits_scope(globs: Sequence[str], paths: Sequence[str]) -> bool:
    """Returns whether a path fits the glob of a scope, in which `*` also matches `/`."""
    no_folder = (each.replace("**/", "") for each in globs)  # for which `**/` may stand
    return _fits(tuple(dict.fromkeys((*globs, *no_folder))), paths, by_folder=False)


def fits_globs(globs: Sequence[str], paths: Sequence[str]) -> bool:
    """Returns whether a path fits a rule's `globs`, in which only `**` matches `/`, and `!` excludes."""
    return _fits(tuple(each.removeprefix("./") for each in globs), paths, by_folder=True)


def _fits(globs: tuple[str, ...], paths: Sequence[str], by_folder: bool) -> bool:
    wanted, unwanted = _translated(globs, by_folder)
    fits = any(wanted.search(path) and not unwanted.search(path) for path in paths)
    if wanted.timed_out or unwanted.timed_out:
        raise SlowGlob
    return fits


@lru_cache(maxsize=2048)
def _translated(globs: tuple[str, ...], by_folder: bool) -> tuple[SafePattern, SafePattern]:
    """Returns the regexes of the wanted and of the excluded paths, with a time limit.

    wcmatch itself would run them with `re`, which cannot be stopped.
    """
    from wcmatch import fnmatch, glob

    if by_folder:
        flags = glob.BRACE | glob.GLOBSTAR | glob.EXTGLOB | glob.NEGATE | glob.NEGATEALL
        wanted, unwanted = glob.translate(globs, flags=flags, limit=MOST_GLOBS)
    else:
        flags = fnmatch.BRACE | fnmatch.DOTMATCH | fnmatch.EXTMATCH
        wanted, unwanted = fnmatch.translate(globs, flags=flags, limit=MOST_GLOBS)
    return SafePattern("|".join(wanted), trusted=False), SafePattern("|".join(unwanted), trusted=False)
