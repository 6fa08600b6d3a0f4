"""Recognises the programs that are known by their command line."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import PurePath

SHELLS = frozenset({"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh"})
# These read to the end of their input, and so leave no line to the shell.
FILTERS = frozenset({"awk", "cat", "cut", "gawk", "grep", "jq", "mawk", "sed", "sort", "tee", "tr", "wc"})

_INTERPRETER = re.compile(r"(?i)python[\d.]*|node|bun|deno|ruby|lua[\d.]*")
_REPLS = frozenset({"gdb", "ghci", "ipython", "irb", "lldb", "mysql", "psql", "sqlite3"})
_PRINTS_AND_EXITS = frozenset({"-p", "--print", "-v", "-V", "--version", "-h", "--help"})
_RUNS_AND_EXITS = frozenset({"-c", "-e", "-f", "-batch", "--batch", "--version", "--help"})
_BUILTIN = re.compile(
    r"[.:]|alias|bg|case|cd|command|eval|exec|exit|export|fg|for|history|if|jobs|popd|pushd|read|set|source"
    r"|time|type|unset|until|wait|while"
)
# A path at the start; a later option, path or operator; or a second line.
_SHELL_SYNTAX = re.compile(r"^(\.{0,2}|~)/| (--?\w|\S*/|[|&;<>])|\n")


def without_interpreter(arguments: Sequence[str]) -> list[str]:
    """Turns `node --no-warnings /usr/bin/codex resume` into `codex resume`."""
    words = list(arguments)
    if words and _INTERPRETER.fullmatch(PurePath(words[0]).name):
        script = next((place for place, word in enumerate(words) if place and not word.startswith("-")), 0)
        words = words[script:]
    return [PurePath(words[0]).name, *words[1:]] if words else []


def starts_repl(arguments: Sequence[str]) -> bool:
    """Whether the command line starts a program that will show a prompt."""
    name, *options = without_interpreter(arguments) or [""]
    is_known = name in _REPLS or _INTERPRETER.fullmatch(name) is not None
    return is_known and _RUNS_AND_EXITS.isdisjoint(options)


def is_command(word: str) -> bool:
    """Whether the word names a builtin or a program."""
    path = os.path.expanduser(word)  # noqa: PTH111 (pathlib raises for an unknown user)
    return bool(_BUILTIN.fullmatch(word) or word.startswith("./") or shutil.which(path))


def looks_like_command(text: str) -> bool:
    """Whether the text begins with a builtin or an installed program, or has a shell's syntax."""
    name, *_ = text.split() or [":"]
    return bool(_BUILTIN.fullmatch(name) or _SHELL_SYNTAX.search(text) or shutil.which(name))


def starts_conversation(arguments: Sequence[str]) -> bool:
    """Whether an agent's arguments open its input box, unlike `--version` or a subcommand such as `mcp`."""
    is_subcommand = bool(arguments) and arguments[0].isalpha() and arguments[0] != "resume"
    return not is_subcommand and _PRINTS_AND_EXITS.isdisjoint(arguments)
