"""Names the program that a job runs, where its process is only called `node` or the like."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

_JAVASCRIPT = re.compile(r"(node(js)?|bun|deno)[\d.]*")
_INTERPRETER = re.compile(rf"(?i){_JAVASCRIPT.pattern}|(python|pypy|ruby|perl)[\d.]*")
# These show a program that runs on another machine or terminal.
_CARRIER = re.compile(
    r"(auto)?ssh(pass)?|mosh(-client)?|et|tsh|telnet|docker(-compose)?|podman|nerdctl|kubectl|oc|lxc|incus"
    r"|gh|gcloud|aws|devcontainer|vagrant|limactl|orb|wsl(\.exe)?|su|tmux|screen|zellij|dtach|abduco|script"
    r"|asciinema|agentwire[-_](tui|pty)"
)
# These only start the program that follows them in the job.
_LAUNCHER = re.compile(
    r"(ba|z|da|k|fi)?sh|env|sudo|doas|nice|time|timeout|caffeinate|np[mx](-cli)?|pn(pm|px)|yarn|bunx|uvx?|pipx"
)
_FLAGS_WITH_VALUE = frozenset({"-r", "--require", "--import", "--loader", "--env-file", "-W", "-X"})
_FLAGS_WITH_CODE = frozenset({"-c", "-e", "--eval", "-p", "--print", "-"})
_SUBCOMMANDS = frozenset({"run", "x"})
_SCRIPT_SUFFIX = re.compile(r"\.([cm]?[jt]s|py[cz]?|rb|pl)$")
_PACKAGE = re.compile(r".*\bnode_modules/(?:@[^/]+/)?([^./@][^/]*)/")
_PACKAGE_SUFFIX = re.compile(r"-(cli|code|ai|coding-agent)$")  # which the command's name lacks
_NAMES_NOTHING = frozenset({"cli", "index", "main", "__main__", "app", "bin", "dist", "build", "src", "lib"})


def is_interpreter(name: str) -> bool:
    return _INTERPRETER.fullmatch(name) is not None


def is_javascript(name: str) -> bool:
    return _JAVASCRIPT.fullmatch(name) is not None


def names_a_program(name: str) -> bool:
    """Whether a process or script of this name draws its pane itself, as `ssh` and a bare `node` may not."""
    return bool(name) and not any(kind.fullmatch(name) for kind in (_INTERPRETER, _LAUNCHER, _CARRIER))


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
    """Returns the name of the file's npm package, else its own, else that of a folder above a `cli.js`."""
    names = [_SCRIPT_SUFFIX.sub("", part) for part in reversed(path.parts)]
    if package := _PACKAGE.match(str(path)):
        names.insert(0, package[1])
    name = next((name for name in names if name not in _NAMES_NOTHING), "")
    return name if names[:1] == [path.name] == [name] else _PACKAGE_SUFFIX.sub("", name)
