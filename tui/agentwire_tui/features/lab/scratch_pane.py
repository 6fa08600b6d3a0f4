"""Runs a private tmux server with one empty pane, in which an asciicast is rendered."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentwire_tui.features.lab.asciicast import Size
from agentwire_tui.features.lab.document import UnreadableSource
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, parse_captures
from agentwire_tui.tmux.server import TIMEOUT_SECONDS, Tmux, TmuxCommand, TmuxError

_PANE = "%1"
_HISTORY_ROWS = 50_000
# An empty pane begins in newline mode, unlike a terminal.
_RESET = b"\x1bc"
# Runs in the server's first pane, and removes the server even if this process is killed.
_CLEANUP_SCRIPT = (
    'while kill -0 "$1"; do sleep 1; done; trap "" HUP; tmux -S "$2/tmux" kill-server; rm -rf "$2"'
)


class ScratchPane:
    """A pane without a program, which shows the bytes that are written to it."""

    def __init__(self, tmux: Tmux, runner: asyncio.Runner) -> None:
        self._tmux, self._runner = tmux, runner
        self._unsent = bytearray(_RESET)

    def write(self, data: bytes) -> None:
        self._unsent += data

    def resize(self, size: Size) -> None:
        self._run(["resize-window", "-t", _PANE, "-x", str(size[0]), "-y", str(size[1])])

    def capture(self, history: int) -> Screen:
        screen, _ = parse_captures(self._run(*capture_commands(_PANE, history)))[_PANE]
        return replace(screen, dead=False)

    def _run(self, *commands: TmuxCommand) -> str:
        """Sends what was written, and runs the commands once tmux has rendered it."""
        data, self._unsent = bytes(self._unsent), bytearray()
        render = [["display-message", "-I", "-t", _PANE]] if data else []
        return self._runner.run(self._tmux.run(*render, *commands, stdin=data or None))


@contextlib.contextmanager
def open_scratch_pane(size: Size) -> Iterator[ScratchPane]:
    """Starts the server, and ends it after the block. Raises `UnreadableSource` if tmux fails."""
    if not shutil.which("tmux"):
        raise UnreadableSource("an asciicast is played through tmux, which is not installed")
    # Not in $TMPDIR, whose path may be too long for a socket.
    with (
        tempfile.TemporaryDirectory(prefix="agentwire-cast-", dir="/tmp") as folder,
        asyncio.Runner() as runner,
    ):
        tmux = Tmux(Path(folder, "tmux"))
        try:
            _start(tmux.socket)
            pane = ScratchPane(tmux, runner)
            pane.resize(size)
            yield pane
        except (TmuxError, subprocess.SubprocessError) as error:
            raise UnreadableSource(f"the asciicast could not be played through tmux: {error}") from error
        finally:
            with contextlib.suppress(TmuxError):
                runner.run(tmux.run(["kill-server"]))


def _start(socket: Path) -> None:
    cleanup = ["sh", "-c", _CLEANUP_SCRIPT, "sh", str(os.getpid()), str(socket.parent)]
    commands = [
        *("set-option", "-g", "history-limit", str(_HISTORY_ROWS), ";"),
        *("new-session", "-d", *cleanup, ";"),
        *("split-window", "-d", "", ";"),
        *("break-pane", "-d", "-s", _PANE),
    ]
    subprocess.run(
        ["tmux", "-u", "-f", os.devnull, "-S", str(socket), *commands],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=4 * TIMEOUT_SECONDS,
    )
