"""Runs tmux commands.

libtmux waits without a timeout and decodes by the locale, so the engine's calls do not go through it.
"""

import asyncio
import os
import re
from collections.abc import Sequence
from pathlib import Path

from agentwire_tui.base.errors import TerminalError
from agentwire_tui.base.paths import path_to_find_tmux
from agentwire_tui.tmux import process

TmuxCommand = Sequence[str]

SERVER_IDENTITY = "#{pid}-#{start_time}"
TIMEOUT_SECONDS = 5.0
# tmux exits with 1 for every failure, so only its words tell that there is no server.
_ABSENT = ("no server running", "error connecting to", "server exited", "lost server", "no current target")


class TmuxError(TerminalError):
    """A tmux call has failed. `output` is what the commands before the failed one printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class TmuxAbsent(TmuxError):
    """No server runs on the socket, or tmux is not installed."""


class TmuxTimeout(TmuxError):
    """The server did not answer in time. It may still carry the commands out."""


class TmuxNotRun(TmuxError):
    """The call could not be made. That says nothing about the server or its panes."""


class FormatTimedOut(TmuxNotRun):
    """tmux 3.7 gave up on a format and printed nothing in its place."""

    def __init__(self) -> None:
        super().__init__("tmux was too busy to answer in full")


class Tmux:
    """The tmux server on one socket. It never starts a server."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self.clients_out_of_sight: frozenset[str] = frozenset()  # by name; these stand for no user
        self._environment = {k: v for k, v in os.environ.items() if k not in ("TMUX", "TMUX_PANE")}
        self._environment["PATH"] = path_to_find_tmux()
        self._send_keys: dict[str, TmuxCommand] = {}  # by server

    def has_user(self, clients: str) -> bool:
        """Whether somebody may be at one of the clients in a list such as `session_attached_list`."""
        return bool(clients) and not self.clients_out_of_sight.issuperset(clients.split(","))

    async def send_keys_command(self, server: str) -> TmuxCommand:
        """Returns `send-keys`, with the flag that keeps it working while someone is attached read-only.

        tmux 3.7 refuses it if the client that was last used is read-only, unless `-c` names another, which
        need not exist. Before 3.4 there is no `-c`.
        """
        if server not in self._send_keys:
            usage = await self.run(["list-commands", "-F", "#{command_list_usage}", "send-keys"])
            if not usage.strip():
                raise FormatTimedOut
            no_client = ["-c", "agentwire-no-client"] if "[-c " in usage else []
            self._send_keys = {server: ["send-keys", *no_client]}
        return self._send_keys[server]

    async def run(self, *commands: TmuxCommand, stdin: bytes | None = None, inside: str | None = None) -> str:
        """Runs the commands in one call. tmux reads no pane output between them, and stops at a failure.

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


def when(
    pane: str, condition: str, then: Sequence[TmuxCommand], otherwise: Sequence[TmuxCommand] = ()
) -> TmuxCommand:
    """Returns a command that tests a format and acts on it with nothing in between.

    Once a format has taken 100 ms, tmux 3.7 expands whatever is nested in it to nothing, and finds two
    nothings equal. The 1 is expanded last, so it proves that the whole condition was read in time.
    `otherwise` must therefore be harmless even if the condition is true.
    """
    return ["if-shell", "-F", "-t", pane, f"#{{?{condition},1,0}}", _script(then), _script(otherwise)]


def when_set(pane: str, variable: str, then: Sequence[TmuxCommand]) -> TmuxCommand:
    """Does what `when` does, for one variable. Nothing is nested, so it holds however slow tmux is."""
    return ["if-shell", "-F", "-t", pane, f"#{{{variable}}}", _script(then)]


def shell_path(path: Path) -> str:
    """Quotes a path for a shell command that tmux runs. In octal, it means nothing to formats or to sh."""
    escaped = re.sub(rb"[^\w/.]", lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(path)).decode()
    return f"\"$(printf '{escaped}')\""


def literal(text: str) -> str:
    """Escapes text for an argument that tmux expands as a format, where `#(…)` would run a command."""
    # tmux leaves a run of # alone before `[`, so part them with an empty expansion.
    return text.replace("%", "%%").replace("#", "##").replace("#[", "##{l:}[")


def _script(commands: Sequence[TmuxCommand]) -> str:
    return " ; ".join(" ".join("'" + w.replace("'", "'\\''") + "'" for w in command) for command in commands)


def _protect_semicolon(word: str) -> str:
    return word[:-1] + "\\;" if word.endswith(";") else word
