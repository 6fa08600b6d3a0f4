"""Types into the agent's PTY, for the wrapper's own queue and for the engine in turn."""

import asyncio
import re
import time

from agentwire_tui.agents.keymaps.key_names import extended_sequence
from agentwire_tui.delivery.modes import ModeMemory, TerminalModes, read_modes_async
from agentwire_tui.delivery.screen_check import ExpectedScreen, NotTyped, ScreenChanged
from agentwire_tui.mirror.emulator import APPLICATION_CURSOR_KEYS, BRACKETED_PASTE
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.screen import Screen
from agentwire_tui.wrap.agent_input import AgentInput
from agentwire_tui.wrap.child import ChildProcess
from agentwire_tui.wrap.output_follower import OutputFollower

_POLL_SECONDS = 0.02
_PLAIN_KEYS = {"enter": "\r", "escape": "\x1b", "tab": "\t", "btab": "\x1b[Z", "space": " ", "bspace": "\x7f"}
_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FUNCTION_KEYS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED_KEYS = {
    "ic": 2,
    "dc": 3,
    "ppage": 5,
    "pageup": 5,
    "pgup": 5,
    "npage": 6,
    "pagedown": 6,
    "pgdn": 6,
    **{f"f{key}": code for key, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)},
}
_MODIFIERS = {"S": 1, "M": 2, "C": 4}
_KEY_NAME = re.compile(r"((?:[SMC]-)*)(.+)", re.DOTALL)


class PtyTerminal:
    """The wrapped program's `TerminalIO`."""

    def __init__(self, child: ChildProcess, agent_input: AgentInput, follower: OutputFollower) -> None:
        self.child, self.agent_input, self._follower = child, agent_input, follower
        self.lock_owner: object | None = None
        self.suspended = False
        self._memory = ModeMemory()
        self._typed_at = float("-inf")
        self._expected: ExpectedScreen | None = None

    async def lock_typing(self, lock_owner: object, seconds: float) -> None:
        """Raises `NotTyped` if the turn does not come in time."""
        deadline = time.monotonic() + seconds
        while self.suspended or self.lock_owner or not self.agent_input.hold_user_keys():
            if self.suspended:
                raise NotTyped("the agent is suspended")
            if time.monotonic() >= deadline:
                raise NotTyped("another message is being typed" if self.lock_owner else "the user is typing")
            await asyncio.sleep(_POLL_SECONDS)
        self.lock_owner = lock_owner

    def unlock_typing(self, lock_owner: object) -> None:
        if self.lock_owner is lock_owner:
            self.lock_owner = None
            self.agent_input.release_user_keys()

    def quiet_seconds(self) -> float:
        """Returns the seconds since anything was printed or typed."""
        passthrough = self._follower.passthrough
        last = max(passthrough.printed_at, self._typed_at, self.agent_input.user_typed_at)
        return 0.0 if passthrough.has_backlog else time.monotonic() - last

    async def capture(self) -> Screen:
        return self._follower.current_screen()

    async def modes(self) -> TerminalModes:
        bracketed = self._follower.emulator.mode(BRACKETED_PASTE)
        return self._memory.complete(await read_modes_async(self.child.device, self.child.pid, bracketed))

    def expect(self, expected: ExpectedScreen) -> None:
        self._expected = expected

    async def press(self, key: str) -> None:
        application_cursor_keys = self._follower.emulator.mode(APPLICATION_CURSOR_KEYS)
        self._type(b"".join(key_bytes(name, application_cursor_keys) for name in key.split() or [key]))

    async def paste(self, text: str, is_secret: bool = False) -> None:
        text = without_controls(text)
        data = text.replace("\n", "\r").encode()
        self._type(b"\x1b[200~%s\x1b[201~" % data if self._follower.emulator.mode(BRACKETED_PASTE) else data)
        if is_secret:
            return
        self._memory.pasted(text)
        if not self._follower.screen_state.agent:
            self._follower.commands.expect_echo(text)

    def _type(self, data: bytes) -> None:
        expected, self._expected = self._expected, None
        if expected and not expected.is_met(self._follower.current_screen()):
            raise ScreenChanged
        if self.suspended:
            raise NotTyped("the agent is suspended")
        if self.agent_input.is_stuck:
            raise NotTyped("the agent is not reading its input")
        if not self.agent_input.type(data):
            raise NotTyped("the user is typing")
        self._typed_at = time.monotonic()


def key_bytes(key: str, application_cursor_keys: bool) -> bytes:
    """Returns the bytes of a key that has tmux's name.

    As in tmux, what is not a key's name is typed as text.
    """
    if sequence := extended_sequence(key):
        return sequence.encode()
    found = _KEY_NAME.fullmatch(key)
    modifiers, name = (set(found[1][::2]), found[2]) if found else (set(), "")
    modifier, word = 1 + sum(_MODIFIERS[letter] for letter in modifiers), name.lower()
    if letter := (_CURSOR_KEYS | _FUNCTION_KEYS).get(word):
        prefix = (
            f"[1;{modifier}"
            if modifiers
            else "O"
            if application_cursor_keys or word in _FUNCTION_KEYS
            else "["
        )
        return f"\x1b{prefix}{letter}".encode()
    if word in _NUMBERED_KEYS:
        return f"\x1b[{_NUMBERED_KEYS[word]}{f';{modifier}' if modifiers else ''}~".encode()
    text = _PLAIN_KEYS.get("btab" if word == "tab" and "S" in modifiers else word, name)
    if "C" in modifiers and len(text) == 1:
        text = chr(ord(text) & 0x1F)
    return (f"\x1b{text}" if "M" in modifiers else text).encode(errors="replace")
