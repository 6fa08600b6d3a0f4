"""Hands the terminal to the user's own tool, in a pane's folder."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from textual.app import SuspendNotSupported

from agentwire_tui.base.git_branches import branch_of
from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.review_keys import folder_is_elsewhere
from agentwire_tui.ui.services import AppServices

_GIT_TOOLS = (("lazygit",), ("gitui",), ("tig", "status"))
_OPEN_NO_FOLDER = ("nano", "pico", "ed", "micro", "joe", "mcedit")


def open_tool(services: AppServices, pane: Pane) -> None:
    if problem := run_tool(services, pane):
        services.toasts.reply(problem, "error")


def run_tool(services: AppServices, pane: Pane) -> str:
    """Runs `tui.review_command` or the default tool, and returns what went wrong, if anything.

    It blocks, so that nothing paints over the tool.
    """
    if refusal := folder_is_elsewhere(ViewSelection(services.state, pane, None)):
        return refusal
    try:
        command = services.appearance.settings.review_command or default_command(pane["folder"])
        return _run_in(pane["folder"], command, services)
    except SuspendNotSupported:
        return "This terminal cannot be handed to another program."
    except ValueError as error:
        return f"$VISUAL or $EDITOR is no command: {error}."


def default_command(folder: str) -> Sequence[str]:
    """Returns an installed interface to git, else the user's editor, else their shell."""
    for tool in _GIT_TOOLS if branch_of(folder) else ():
        if shutil.which(tool[0]):
            return tool
    editor = shlex.split(os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", ""))
    if editor and Path(editor[0]).name not in _OPEN_NO_FOLDER:
        return [*editor, "."]
    return [os.environ.get("SHELL") or "sh"]


def _run_in(folder: str, command: Sequence[str], services: AppServices) -> str:
    """Runs the command until it ends, and returns what went wrong, if anything."""
    # Found before the change of folder, so that a `.` in PATH cannot choose one of the repository's files.
    if (program := shutil.which(command[0])) is None:
        return f"{command[0]} was not found. Set tui.review_command to your tool."
    if not (folder and Path(folder).is_dir()):
        return f"The pane's folder is not there: {folder or 'tmux names none'}."
    with services.app.suspend():
        # ctrl+c is for the tool. The dashboard would quit on it, once it runs again.
        handler, wakeup = signal.signal(signal.SIGINT, lambda *_: None), signal.set_wakeup_fd(-1)
        try:
            arguments, environment = (
                [str(Path(program).absolute()), *command[1:]],
                os.environ | {"PWD": folder},
            )
            status = subprocess.run(arguments, cwd=folder, env=environment, check=False).returncode
        except OSError as error:
            return f"{command[0]} could not be run: {error.strerror}."
        finally:
            signal.set_wakeup_fd(wakeup)
            signal.signal(signal.SIGINT, handler)
    return f"{command[0]} exited with status {status}." if status not in (0, -signal.SIGINT, 130) else ""
