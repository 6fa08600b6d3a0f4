"""Typing into one pane, and into no other."""

import re
import secrets
from collections.abc import Sequence

from agentwire_tui.delivery.courier import NotTyped
from agentwire_tui.delivery.message import without_controls
from agentwire_tui.delivery.modes import ModeMemory, Modes, PasteMode, read_modes
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, run_per_pane
from agentwire_tui.tmux.server import SERVER_IDENTITY, Command, Tmux, TmuxError, when

_SAFE_IN_A_FORMAT = re.compile(r"[\w.-]+", re.ASCII)


class KeysRefused(TmuxError, NotTyped):
    pass


class PaneTerminal:
    """A pane of one particular server: after a restart, the same pane id is another pane."""

    def __init__(
        self,
        tmux: Tmux,
        server: str,
        pane: str,
        history: int = 0,
        paste_mode: PasteMode | None = None,
        memory: ModeMemory | None = None,
    ) -> None:
        self._tmux, self._server, self._pane, self._history = tmux, server, pane, history
        self._paste_mode = paste_mode or PasteMode()
        self._memory = memory or ModeMemory()
        self._command = ""  # at the last look
        self._device: list[str] = []

    async def look(self) -> Screen:
        device: Command = ["display-message", "-p", "-t", self._pane, "#{pane_pid} #{pane_tty}"]
        commands = [*capture_commands(self._pane, self._history), device]
        if not (captured := (await run_per_pane(self._tmux, {self._pane: commands})).get(self._pane)):
            raise TmuxError("the pane has gone")
        screen, after = captured
        self._command, self._device = screen.command, after.split()
        return screen

    async def modes(self) -> Modes:
        if not self._device:
            await self.look()
        if len(self._device) != 2:
            return Modes()
        modes = read_modes(self._device[1], int(self._device[0]), self._paste_mode.bracketed)
        return self._memory.complete(modes)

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
        """In one tmux call, so that no buffer stays behind even if we are killed."""
        buffer = f"agentwire-{secrets.token_hex(6)}"
        paste = ["paste-buffer", "-p", "-d", "-b", buffer, "-t", self._pane]
        guarded = self._guarded([paste], otherwise=[["delete-buffer", "-b", buffer]])
        data = without_controls(text).encode()
        _raise_refusal(await self._tmux.run(["load-buffer", "-b", buffer, "-"], guarded, stdin=data))
        self._memory.pasted(text)

    async def _type(self, commands: list[Command], unless: str = "0") -> None:
        _raise_refusal(await self._tmux.run(self._guarded(commands, unless)))

    def _guarded(
        self, commands: list[Command], unless: str = "0", otherwise: Sequence[Command] = ()
    ) -> Command:
        """Runs the commands, or prints why not."""
        is_known = _SAFE_IN_A_FORMAT.fullmatch(self._command)
        replaced = f"#{{!=:#{{pane_current_command}},{self._command}}}" if is_known else "#{==:0,1}"
        obstacle = (
            f"#{{?#{{!=:{SERVER_IDENTITY} #{{pane_id}},{self._server} {self._pane}}},the pane has gone,"
            "#{?pane_dead,the pane's program has ended,"
            f"#{{?{replaced},the pane runs another program now,"
            "#{?pane_in_mode,the pane is in #{pane_mode},"
            "#{?pane_input_off,the pane's input is switched off,"
            f"#{{?#{{!=:{unless},0}},synchronized,}}}}}}}}}}}}"
        )
        report = ["display-message", "-p", "-t", self._pane, obstacle]
        return when(self._pane, obstacle, [report, *otherwise], commands)


class _Synchronized(TmuxError):
    pass


def _raise_refusal(output: str) -> None:
    if reason := output.strip():
        raise _Synchronized(reason) if reason == "synchronized" else KeysRefused(reason)
