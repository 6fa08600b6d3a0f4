"""Types into one pane. tmux checks in the same call that it is still the pane that was looked at."""

import re
import secrets

from agentwire_tui.agents.keymaps.key_names import extended_sequence
from agentwire_tui.delivery.modes import ModeMemory, PasteMode, TerminalModes, read_modes_async
from agentwire_tui.delivery.screen_check import ExpectedScreen, NotTyped, ScreenChanged
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, run_per_pane
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux, TmuxCommand, TmuxError, when

_SAFE_IN_A_FORMAT = re.compile(r"[\w.-]+", re.ASCII)
_TYPED, _REFUSED, _SYNCHRONIZED = "typed", "refused:", "synchronized"
_CHANGED = "changed"
_ASCII_SIGNS = re.compile(r"[!-/:-@[-`{-~]")
_TRIES = 3  # a refusal with no reason means that tmux ran out of time, and typed nothing


class KeysRefused(TmuxError, NotTyped):
    """tmux has found that the pane must not get the keys, and has typed nothing."""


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
        self._expected = ExpectedScreen()

    async def capture(self) -> Screen:
        device: TmuxCommand = ["display-message", "-p", "-t", self._pane, "#{pane_pid} #{pane_tty}"]
        commands = [*capture_commands(self._pane, self._history), device]
        if not (captured := (await run_per_pane(self._tmux, {self._pane: commands})).get(self._pane)):
            raise TmuxError("the pane has gone")
        screen, after = captured
        self._command, self._device = screen.command, after.split()
        return screen

    async def modes(self) -> TerminalModes:
        if not self._device:
            await self.capture()
        if len(self._device) != 2:
            return TerminalModes()
        modes = await read_modes_async(self._device[1], int(self._device[0]), self._paste_mode.bracketed)
        return self._memory.complete(modes)

    def expect(self, expected: ExpectedScreen) -> None:
        """Makes the next key or paste depend on the screen still being as expected."""
        self._expected = expected

    async def press(self, key: str) -> None:
        """Presses a key. `key` is a tmux key name, from a profile or a keymap and never from pane text."""
        keys = [extended_sequence(name) or name for name in key.split() or [key]]
        try:
            send = [*await self._tmux.send_keys_command(self._server), "-t", self._pane, "--", *keys]
        except TmuxError as error:
            raise KeysRefused(str(error)) from error
        try:
            await self._type([send], unless_synchronized=True)
        except _Synchronized:
            # synchronize-panes would copy the key to every pane of the window.
            option = ["set-option", "-p", "-t", self._pane]
            own = (
                await self._tmux.run(["show-options", "-pqv", "-t", self._pane, "synchronize-panes"])
            ).strip()
            restore = [*option, "synchronize-panes", own] if own else [*option, "-u", "synchronize-panes"]
            await self._type([[*option, "synchronize-panes", "off"], send, restore])

    async def paste(self, text: str) -> None:
        """Pastes the text in one tmux call, so that no buffer stays behind even if we are killed."""
        await self._paste(text, ["-p"])
        self._memory.pasted(text)

    async def type(self, text: str) -> None:
        """Types the text as plain keys. With `send-keys` it would show in `ps` and in tmux's own messages."""
        await self._paste(text, [])

    async def check(self) -> None:
        """Raises `KeysRefused` if the pane would take no key now."""
        await self._type([])

    async def _paste(self, text: str, flags: list[str]) -> None:
        buffer = f"agentwire-{secrets.token_hex(6)}"
        paste = ["paste-buffer", *flags, "-d", "-b", buffer, "-t", self._pane]
        if data := without_controls(text).encode(errors="replace"):  # tmux makes no buffer of nothing
            await self._type([paste], buffer=(buffer, data))

    async def _type(
        self,
        commands: list[TmuxCommand],
        unless_synchronized: bool = False,
        buffer: tuple[str, bytes] | None = None,
    ) -> None:
        """Runs the commands if tmux finds no obstacle in the same call. `buffer` is loaded for them first."""
        obstacles = self._obstacles() | ({"pane_synchronized": _SYNCHRONIZED} if unless_synchronized else {})
        is_clear, reason = "1", ""
        expected, self._expected = self._expected, ExpectedScreen()
        obstacles |= _changes(expected)
        for obstacle, words in reversed(obstacles.items()):
            is_clear, reason = f"#{{?{obstacle},0,{is_clear}}}", f"#{{?{obstacle},{words},{reason}}}"
        load = [["load-buffer", "-b", buffer[0], "-"]] if buffer else []
        unload = [["delete-buffer", "-b", buffer[0]]] if buffer else []
        typed = [*commands, ["display-message", "-p", _TYPED]]
        # display-message would read a pane id such as %12 as a field of strftime.
        refused = [["display-message", "-p", "-t", self._pane, _REFUSED + reason.replace("%", "%%")], *unload]
        guarded = when(self._pane, is_clear, typed, refused)
        for _ in range(_TRIES):
            verdict = (await self._tmux.run(*load, guarded, stdin=buffer[1] if buffer else None)).strip()
            if verdict.startswith(_TYPED):
                return
            if not verdict.startswith(_REFUSED):
                raise TmuxError("tmux did not say whether it had typed")
            if why := verdict.removeprefix(_REFUSED):
                if why == _SYNCHRONIZED:
                    self._expected = expected  # for the second try
                    raise _Synchronized(why)
                raise ScreenChanged if why == _CHANGED else KeysRefused(why)
        raise KeysRefused("tmux is too busy to check the pane")

    def _obstacles(self) -> dict[str, str]:
        """Returns each tmux condition that forbids typing, with the reason to give for it."""
        obstacles = {
            f"#{{!=:{SERVER_IDENTITY} #{{pane_id}},{self._server} {self._pane}}}": "the pane has gone",
            "pane_dead": "the pane's program has ended",
        }
        if _SAFE_IN_A_FORMAT.fullmatch(self._command):
            replaced = f"#{{!=:#{{pane_current_command}},{self._command}}}"
            obstacles[replaced] = "the pane runs another program now"
        return obstacles | {
            "pane_in_mode": "the pane is in #{pane_mode}",
            "pane_input_off": "the pane's input is switched off",
        }


def _changes(expected: ExpectedScreen) -> dict[str, str]:
    """Returns the tmux conditions under which the screen is not as expected."""
    conditions = []
    if expected.cursor:
        conditions.append(f"#{{!=:#{{cursor_x}} #{{cursor_y}} #{{history_size}},{expected.cursor}}}")
    if expected.column is not None:
        conditions.append(f"#{{!=:#{{cursor_x}},{expected.column}}}")
    if expected.row:
        # The row is the pane's text, so none of its signs may reach a format or the regex.
        conditions.append(f"#{{==:#{{C/r:^{_ASCII_SIGNS.sub('.', expected.row)}$}},0}}")
    return dict.fromkeys(conditions, _CHANGED)


class _Synchronized(TmuxError):
    """The pane's window has `synchronize-panes` on, so the key was not pressed."""
