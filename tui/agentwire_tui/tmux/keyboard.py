"""Typing into one pane, and into no other."""

import re
import secrets

from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture
from agentwire_tui.tmux.server import SERVER_IDENTITY, Command, Tmux, TmuxError, when

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class PaneTerminal:
    """A pane of one particular server: after a restart, the same pane id is another pane."""

    def __init__(self, tmux: Tmux, server: str, pane: str, history: int = 0) -> None:
        self._tmux, self._server, self._pane, self._history = tmux, server, pane, history

    async def look(self) -> Screen:
        screens = await capture(self._tmux, {self._pane: self._history})
        if self._pane not in screens:
            raise TmuxError("the pane has gone")
        return screens[self._pane]

    async def press(self, key: str) -> None:
        """`key` is a tmux key name, from a profile and never from pane text."""
        send: Command = ["send-keys", "-t", self._pane, "--", key]
        try:
            await self._type([send], unless="#{pane_synchronized}")
        except _Synchronized:
            # synchronize-panes would copy the key to every pane of the window.
            option = ["set-option", "-p", "-t", self._pane]
            own = (
                await self._tmux.run(["show-options", "-pqv", "-t", self._pane, "synchronize-panes"])
            ).strip()
            restore = [*option, "synchronize-panes", own] if own else [*option, "-u", "synchronize-panes"]
            await self._type([[*option, "synchronize-panes", "off"], send, restore])

    async def paste(self, text: str) -> None:
        buffer = f"agentwire-{secrets.token_hex(6)}"
        await self._tmux.run(
            ["load-buffer", "-b", buffer, "-"], stdin=_CONTROL.sub("", text).encode(errors="replace")
        )
        try:
            await self._type([["paste-buffer", "-p", "-d", "-b", buffer, "-t", self._pane]])
        except TmuxError:
            await self._tmux.run(["delete-buffer", "-b", buffer])
            raise

    async def _type(self, commands: list[Command], unless: str = "0") -> None:
        obstacle = (
            f"#{{?#{{!=:{SERVER_IDENTITY} #{{pane_id}},{self._server} {self._pane}}},the pane has gone,"
            "#{?pane_dead,the pane's program has ended,"
            "#{?pane_in_mode,the pane is in #{pane_mode},"
            "#{?pane_input_off,the pane's input is switched off,"
            f"#{{?#{{!=:{unless},0}},synchronized,}}}}}}}}}}"
        )
        report = ["display-message", "-p", "-t", self._pane, obstacle]
        reason = (await self._tmux.run(when(self._pane, obstacle, [report], commands))).strip()
        if reason:
            raise _Synchronized(reason) if reason == "synchronized" else TmuxError(reason)


class _Synchronized(TmuxError):
    pass
