"""`setup service`: a systemd or launchd unit that runs the engine from login on."""

import os
import plistlib
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from agentwire_tui.base.paths import APP, EnginePaths, find_tmux_socket, xdg_folder
from agentwire_tui.cli import BAD_USAGE
from agentwire_tui.cli.setup.additions import SIGNATURE, Addition, BadChoice, OwnFile
from agentwire_tui.cli.setup.program import program_words

# A service gets none of a shell's variables. These find the user's programs and files, and hold no secret.
_VARIABLES = ("PATH", "LANG", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
_NOTICE = f"{SIGNATURE}, which replaces or removes the whole file."


def additions(paths: EnginePaths, arguments: Namespace) -> list[Addition]:
    command = [*program_words(paths), "-S", str(paths.tmux_socket)]
    variables = {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}
    if odd := [text for text in (*command, *variables.values()) if not text.isprintable()]:
        raise BadChoice(f"a unit cannot hold the characters in {odd[0]!r}")
    is_default = paths.tmux_socket == find_tmux_socket("default", None).resolve()
    name = APP if is_default else f"{APP}-{paths.state.name}"
    if (arguments.kind or ("launchd" if sys.platform == "darwin" else "systemd")) == "launchd":
        return [_launchd_agent(name, command, variables)]
    return [_systemd_unit(name, command, variables)]


def _systemd_unit(name: str, command: list[str], variables: dict[str, str]) -> OwnFile:
    # systemd expands `$NAME` in arguments, but not in the program's path.
    program = " ".join(map(_systemd_word, [command[0], *(word.replace("$", "$$") for word in command[1:])]))
    environment = "".join(f"Environment={_systemd_word('='.join(pair))}\n" for pair in variables.items())
    folder = xdg_folder("XDG_CONFIG_HOME", ".config") / "systemd/user"
    return OwnFile(
        folder / f"{name}.service",
        f"# {_NOTICE}\n"
        "[Unit]\n"
        "Description=agentwire-tui, which watches the agents in tmux\n\n"
        "[Service]\n"
        f"{environment}"
        "# Take over from an engine that a command has started.\n"
        f"ExecStartPre=-{program} stop\n"
        f"ExecStart={program} serve\n"
        "KillMode=mixed\n"
        "Restart=on-failure\n"
        "RestartSec=5\n"
        f"RestartPreventExitStatus={BAD_USAGE}\n\n"
        "[Install]\n"
        "WantedBy=default.target\n",
        after_writing=f"Start it: systemctl --user daemon-reload && systemctl --user enable --now {name}",
        after_removing=f"If it runs, end it with: systemctl --user stop {name}",
        leftovers=[folder / f"default.target.wants/{name}.service"],
    )


def _systemd_word(word: str) -> str:
    if re.fullmatch(r"[\w/.:=+@-]+", word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _launchd_agent(name: str, command: list[str], variables: dict[str, str]) -> OwnFile:
    label = f"local.{name}"
    path = Path.home() / f"Library/LaunchAgents/{label}.plist"
    agent = {
        "Label": label,
        # It takes over from an engine that a command has started.
        "ProgramArguments": ["/bin/sh", "-c", '"$@" stop; exec "$@" serve', APP, *command],
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
    }
    return OwnFile(
        path,
        plistlib.dumps(agent, sort_keys=False).decode().replace("<plist", f"<!-- {_NOTICE} -->\n<plist", 1),
        after_writing=f"Start it: launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}",
        after_removing=f"If it runs, end it with: launchctl bootout gui/{os.getuid()}/{label}",
    )
