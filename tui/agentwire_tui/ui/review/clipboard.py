"""Puts text on the clipboard in each way that may work here."""

import asyncio
import os
import subprocess
import sys
from typing import Any

from textual.app import App

_SECONDS = 3.0


async def copy_text(app: App[Any], text: str) -> list[str]:
    """Copies the text, and returns the programs that have taken it. The terminal gives no answer.

    With its default settings, tmux does not pass a pane's OSC 52 on. It does send its own for a buffer.
    """
    app.copy_to_clipboard(text)
    return [command[0] for command in _commands() if await asyncio.to_thread(_takes, command, text)]


def _commands() -> list[list[str]]:
    commands = [["tmux", "load-buffer", "-w", "-"]] if os.environ.get("TMUX") else []
    if sys.platform == "darwin":
        commands.append(["pbcopy"])
    if os.environ.get("WAYLAND_DISPLAY"):
        commands.append(["wl-copy"])
    elif os.environ.get("DISPLAY"):
        commands += [["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]]
    return commands


def _takes(command: list[str], text: str) -> bool:
    try:
        subprocess.run(
            command,
            input=text.encode(errors="replace"),
            stdout=subprocess.DEVNULL,  # xclip and wl-copy stay, and would hold a pipe open
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
