"""Running tmux commands.

libtmux waits without a timeout and decodes by the locale, so the engine's calls do not go through it.
"""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from agentwire_tui.tmux import process

Command = Sequence[str]

SERVER_IDENTITY = "#{pid}-#{start_time}"
TIMEOUT_SECONDS = 5.0
_ABSENT = ("no server running", "error connecting to", "server exited", "lost server", "no current target")


class TmuxError(Exception):
    """`output` is what the commands before the failed one printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class TmuxAbsent(TmuxError):
    pass


class TmuxTimeout(TmuxError):
    pass


class TmuxNotRun(TmuxError):
    """It says nothing of the server or its panes."""


class Tmux:
    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self._environment = {k: v for k, v in os.environ.items() if k not in ("TMUX", "TMUX_PANE")}

    async def run(self, *commands: Command, stdin: bytes | None = None, inside: str | None = None) -> str:
        """Run the commands in one call. tmux reads no pane output between them, and stops at a failure.

        With `inside`, tmux takes them as typed in that pane.
        """
        environment = self._environment | {"TMUX_PANE": inside} if inside else self._environment
        arguments = [word for command in commands for word in (";", *map(_protect_semicolon, command))][1:]
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                status, out, err = await process.run(
                    ["tmux", "-u", "-N", "-S", str(self.socket), *arguments], stdin, environment
                )
        except TimeoutError:
            raise TmuxTimeout(f"tmux did not answer within {TIMEOUT_SECONDS:g} seconds") from None
        except FileNotFoundError:
            raise TmuxAbsent("tmux is not installed") from None
        except OSError as error:
            raise TmuxNotRun(f"tmux could not be run: {error.strerror}") from error
        output, message = out.decode(errors="replace"), err.decode(errors="replace").strip()
        if status:
            raise (TmuxAbsent if message.startswith(_ABSENT) else TmuxError)(message or "tmux failed", output)
        return output


def when(pane: str, condition: str, then: Sequence[Command], otherwise: Sequence[Command] = ()) -> Command:
    """A command that tests a format and acts on it with nothing in between."""
    return ["if-shell", "-F", "-t", pane, condition, _script(then), _script(otherwise)]


def literal(text: str) -> str:
    """Text for an argument that tmux expands as a format, where `#(…)` would run a command."""
    # tmux leaves a run of # alone before `[`, so part them with an empty expansion.
    return text.replace("%", "%%").replace("#", "##").replace("#[", "##{l:}[")


def _script(commands: Sequence[Command]) -> str:
    return " ; ".join(" ".join("'" + w.replace("'", "'\\''") + "'" for w in command) for command in commands)


def _protect_semicolon(word: str) -> str:
    return word[:-1] + "\\;" if word.endswith(";") else word
