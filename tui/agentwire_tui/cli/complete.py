"""Answers a shell that asks what can follow on a command line. It reads the grammar, and starts no engine.

The lines of `setup completion` run `agentwire-tui --complete SHELL LINE [WORD]`. LINE ends at the cursor, and
WORD is the end of it that bash will replace.
"""

import argparse
import contextlib
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from agentwire_tui.base.paths import APP, EnginePaths, find_tmux_socket
from agentwire_tui.cli import BAD_USAGE, DONE, grammar
from agentwire_tui.protocol.host_names import THIS_HOST

WANTS_FILES = 3  # the exit status that leaves the word to the shell's own completion of files

Candidates = dict[str, str]  # each word, with its description

_FILE_METAVARS = ("FILE", "FOLDER", "PATH", "COMMAND")


def run(arguments: Sequence[str]) -> int:
    if len(arguments) not in (2, 3):
        return BAD_USAGE
    shell, line, replaced = (*arguments, "")[:3]
    words, open_quote = _split(line)
    start = next((at for at, word in enumerate(words[:-1]) if Path(word).name == APP), 0)
    found = candidates(words[start + 1 : -1], words[-1])
    if found is None:
        return WANTS_FILES
    # Bash breaks words at `:` and `=`, and replaces only the last piece.
    kept = len(words[-1]) - len(_split(open_quote + replaced)[0][-1])
    for word, description in found.items():
        description = "".join(filter(str.isprintable, description))
        if shell == "bash":
            entry = _quoted_for_bash(word[kept:], open_quote)
        elif shell == "zsh":
            entry = ":".join(re.sub(r"[\\:]", r"\\\g<0>", part) for part in (word, description) if part)
        else:
            entry = f"{word}\t{description}"
        sys.stdout.buffer.write(os.fsencode(f"{entry}\n"))
    return DONE


def candidates(words: Sequence[str], partial: str) -> Candidates | None:
    """Returns what can follow these arguments and begins with `partial`, or None for a file's name."""
    line = _Line(words)
    flag, equals, _ = partial.partition("=")
    lead, found = "", None
    if partial.startswith("--") and equals and flag in line.flags:
        lead, found = flag + equals, line.values_of(line.flags[flag], partial.removeprefix(flag + equals))
    elif partial.startswith("-") and not line.flags_have_ended:
        found = line.flag_names()
    elif action := line.next_action:
        found = line.values_of(action, partial)
    elif line.command is None:
        found = {name: command.summary for name, command in grammar.COMMANDS.items()}
    else:
        found = line.flag_names()
    if found is None:
        return None
    return {
        lead + word: description
        for word, description in found.items()
        if (lead + word).startswith(partial) and word.isprintable()
    }


class _Line:
    """The arguments so far, read as argparse would read them, except that they may be unfinished."""

    def __init__(self, words: Sequence[str]) -> None:
        self.command: str | None = None
        self.flags_have_ended = False
        self._given: dict[str, str] = {}  # the last value of each argument
        self._open_flag: argparse.Action | None = None  # it takes the next word
        self._declare()
        for word in words:
            self._take(word)

    @property
    def next_action(self) -> argparse.Action | None:
        return self._open_flag or next(iter(self._positionals), None)

    def flag_names(self) -> Candidates:
        return {
            name: (action.help or "").replace("%%", "%")
            for name, action in self.flags.items()
            if action.help != argparse.SUPPRESS and not self.flags_have_ended
        }

    def values_of(self, action: argparse.Action, partial: str) -> Candidates | None:
        if action.dest == "kind" and self.command == "setup":
            return dict.fromkeys(grammar.SETUP_KINDS.get(self._given["part"], ()), "")
        if action.dest == "name" and self.command == "hosts":
            return _host_names(self._given.get("config"))
        if action.choices:
            return dict.fromkeys(map(str, action.choices), "")
        if action.metavar == "TARGET":
            from agentwire_tui.cli.complete_targets import targets  # other words do without its imports

            path = os.path.expanduser(self._given.get("socket_path", ""))  # noqa: PTH111
            found = targets(find_tmux_socket(self._given.get("socket_name"), path), partial)
            if "@" in partial and not found:  # with no engine, the far panes are not known
                name, hosts = partial.rpartition("@")[0], [*_host_names(self._given.get("config")), THIS_HOST]
                return {f"{name}@{host}": "" for host in hosts}
            return found
        if action.dest in ("socket_name", "far_socket_name"):
            with contextlib.suppress(OSError):
                beside_default = find_tmux_socket("default", None).parent.iterdir()
                return {path.name: "" for path in beside_default if path.is_socket()}
        return None if action.metavar in _FILE_METAVARS else {}

    def _declare(self) -> None:
        actions = grammar.parser_of(self.command)._actions  # argparse has no public list of them
        self.flags = {name: action for action in actions for name in action.option_strings}
        self._positionals = [action for action in actions if not action.option_strings]

    def _take(self, word: str) -> None:
        if word == "--" and not self.flags_have_ended:
            self.flags_have_ended, self._open_flag = True, None
        elif word.startswith("-") and len(word) > 1 and not self.flags_have_ended:
            name, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
            flag = self.flags.get(name)
            self._open_flag = flag if flag and flag.nargs != 0 and not value else None
            if flag and value:
                self._given[flag.dest] = value
        elif action := self.next_action:
            self._given[action.dest] = word
            if action.nargs == argparse.REMAINDER:
                self.flags_have_ended = True
            elif action.nargs not in ("+", "*"):
                self._open_flag = None
                self._positionals = [each for each in self._positionals if each is not action]
        elif self.command is None and word in grammar.COMMANDS:
            self.command = word
            self._declare()


def _host_names(config: str | None) -> Candidates:
    from agentwire_tui.config.load import load_config  # other words do without its imports

    path = EnginePaths(find_tmux_socket(None, None), Path(config) if config else None).config
    return {name: "".join(host.ssh[-1:]) for name, host in load_config(path).settings.hosts.items()}


def _split(line: str) -> tuple[list[str], str]:
    """Returns a line's words, and the quote that is open. The last word is unfinished, and may be empty."""
    for quote in ("", "'", '"'):
        with contextlib.suppress(ValueError):
            *words, last = shlex.split(f"{line}.{quote}")  # the dot makes a word of an empty end
            return [*words, last.removesuffix(".")], quote
    return [""], ""


def _quoted_for_bash(text: str, open_quote: str) -> str:
    """Quotes a word, since bash inserts it as it is and a window's name may hold anything."""
    if not open_quote:
        return re.sub(r"[^\w%:=@.,/+-]", r"\\\g<0>", text)
    if open_quote == "'":
        quoted = text.replace("'", "'\\''")
    else:
        quoted = re.sub(r'[\\"$`]', r"\\\g<0>", text).replace("!", '"\\!"')
    # Bash closes the quote itself, unless the word already ends in one.
    return quoted + open_quote if quoted.endswith(open_quote) else quoted
