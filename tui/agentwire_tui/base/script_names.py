"""Names the program that a job runs, where its process is only called `node` or the like."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

_INTERPRETER = re.compile(r"(?i)(node(js)?|bun|deno|python|pypy|ruby|perl)[\d.]*")
# These only start the program that follows them in the job.
_LAUNCHER = re.compile(
    r"(ba|z|da|k|fi)?sh|env|sudo|doas|nice|time|timeout|caffeinate|np[mx](-cli)?|pn(pm|px)|yarn|bunx|uvx?|pipx"
)
_FLAGS_WITH_VALUE = frozenset({"-r", "--require", "--import", "--loader", "--env-file", "-W", "-X"})
_FLAGS_WITH_CODE = frozenset({"-c", "-e", "--eval", "-p", "--print", "-"})
_SUBCOMMANDS = frozenset({"run", "x"})
_SCRIPT_SUFFIX = re.compile(r"\.([cm]?[jt]s|py[cz]?|rb|pl)$")
_NAMES_NOTHING = frozenset({"cli", "index", "main", "__main__", "app", "bin", "dist", "build", "src", "lib"})


def is_interpreter(name: str) -> bool:
    return _INTERPRETER.fullmatch(name) is not None


def script_behind(job: Iterable[int]) -> str:
    """Returns what a job runs, from the ids of its processes, with parents before their children."""
    return script_in(map(_arguments_of, job))


def script_in(job: Iterable[Sequence[str]]) -> str:
    """Returns the first program in a job's command lines that is no mere launcher.

    It is "" if there is none, or if it is the leader's own name, which tmux gives.
    """
    for position, arguments in enumerate(job):
        name = _process_name(arguments)
        is_script = is_interpreter(name)
        name = _script_named_by(arguments[1:]) if is_script else name
        if name and not _LAUNCHER.fullmatch(name):
            return name if is_script or position else ""
    return ""


def _arguments_of(process: int) -> list[str]:
    import psutil  # slow to import, and `wrap` must start fast

    try:
        return psutil.Process(process).cmdline()
    except psutil.Error:
        return []


def _process_name(arguments: Sequence[str]) -> str:
    if not arguments:
        return ""
    # A program that sets its own title, as npm does, has all its words in the first argument.
    first = arguments[0] if any(arguments[1:]) else arguments[0].partition(" ")[0]
    return PurePath(first).name.lstrip("-")


def _script_named_by(arguments: Sequence[str]) -> str:
    words = iter(arguments)
    for word in words:
        if word in _FLAGS_WITH_CODE:
            break
        if word == "-m":
            return next(words, "").partition(".")[0]
        if word in _FLAGS_WITH_VALUE:
            next(words, "")
        elif not (word.startswith("-") or word in _SUBCOMMANDS):
            return _name_of_script(PurePath(word))
    return ""


def _name_of_script(path: PurePath) -> str:
    """Returns the file's name, or that of its package if the file has one such as `cli.js`."""
    names = (_SCRIPT_SUFFIX.sub("", part) for part in reversed(path.parts))
    return next((name for name in names if name not in _NAMES_NOTHING), "")
