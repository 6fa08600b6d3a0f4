"""Finds the process of a pane's agent, whose environment and folder say where its files are."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

import psutil

from agentwire_tui.agents.profile import Profile
from agentwire_tui.base.script_names import is_javascript, script_in

_REMOTE = frozenset({"ssh", "mosh-client", "et", "docker", "podman", "kubectl"})


class AgentOutOfReach(Exception):
    """The agent's process, and so its files, cannot be had. The message says why, for `explain`."""


class AgentProcess(NamedTuple):
    """The process of an agent that runs on this machine."""

    id: int
    started: float
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]

    def home(self, variable: str, default: str) -> Path:
        """Returns the folder that this variable names, or else `default` in the process's own home."""
        named = self.environment.get(variable)
        return self.folder / (named or Path(self.environment.get("HOME") or Path.home(), default))

    def is_running(self) -> bool:
        try:
            return bool(psutil.Process(self.id).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED))
        except psutil.Error:
            return False


def find_agent_process(first_process: int, profile: Profile) -> AgentProcess:
    """Returns the agent among a pane's first process and its descendants, or raises `AgentOutOfReach`."""
    reason = f"no process of {profile.agent} runs in this pane"
    for process in _with_descendants(first_process):
        try:
            arguments = process.cmdline()
            if arguments and (name := PurePath(arguments[0]).name) in _REMOTE:
                reason = f"it runs behind {name}, where its files cannot be read"
                if process.pid == first_process:
                    break  # keys ask for this often, and a search for descendants reads every process
            elif _is_agent(arguments, profile) and process.status() != psutil.STATUS_STOPPED:
                return AgentProcess(
                    process.pid, process.create_time(), arguments, Path(process.cwd()), process.environ()
                )
        except psutil.AccessDenied:
            reason = "it runs as another user, whose files cannot be read"
        except psutil.NoSuchProcess:
            continue
    raise AgentOutOfReach(reason)


def _with_descendants(id: int) -> Iterator[psutil.Process]:
    """Yields the process first, since finding its descendants takes a look at every process."""
    with suppress(psutil.Error):
        yield (first := psutil.Process(id))
        yield from first.children(recursive=True)


def _is_agent(arguments: list[str], profile: Profile) -> bool:
    program = (
        PurePath(arguments[0].partition(" ")[0] if len(arguments) == 1 else arguments[0])
        if arguments
        else PurePath()
    )
    if any(map(profile.hints.command.search, filter(None, (program.name, script_in([arguments]))))):
        return True
    script = next((PurePath(word) for word in arguments[1:] if not word.startswith("-")), PurePath())
    names = (profile.agent, f"{profile.agent}.js", f"{profile.agent}-cli", f"{profile.agent}-code")
    if not is_javascript(program.name):
        return False
    # A package manager's link may have any name.
    target = PurePath(os.path.realpath(script)) if script.is_absolute() else script
    return any(part in names for part in (*script.parts[-3:], *target.parts[-3:]))
