"""Reads one pane's screens, and decides whose each is: an agent's, an ignored program's, or plain output."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog, dialog_from_groups
from agentwire_tui.agents.pending_call import PendingCall, with_pending_call
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.delivery.agent_exit import AgentExitDetector
from agentwire_tui.delivery.modes import TerminalModes, has_line_editor, is_cooked, read_modes
from agentwire_tui.delivery.programs import SHELLS
from agentwire_tui.engine.active_config import works_by_profiles
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import popup_parts
from agentwire_tui.watching.frame_reader import Program
from agentwire_tui.watching.own_popup import OwnPopup

# A program prints nothing when it starts to read, so a dialog that nobody reads is looked at this often.
_READER_SECONDS = 0.5
_IGNORED = ScreenState(ignored=True)


class ScreenReader:
    """Reads one pane's screens through the profiles, and keeps the last result."""

    def __init__(
        self,
        services: PaneServices,
        pane: str,
        device: Callable[[], tuple[str, int]],
        look: Callable[[float], None],
    ) -> None:
        """`device` returns the terminal that the pane's program reads, and that terminal's first process.

        `look` has the screen read again at a time.
        """
        self._services, self._device, self._look = services, device, look
        self._pane = pane
        self.is_left_out = False  # a feature has had the last frame ignored
        self.screen_state = ScreenState()
        self.pending_calls: Sequence[PendingCall] | None = None  # None where no session file is in reach
        self.agent_exit = AgentExitDetector()
        self._own_popup: OwnPopup | None = None
        self._program = Program()

    def _read(self, screen: Screen) -> ScreenState:
        script = self._program.script if screen.command == self._program.command else ""
        screen_state = read_screen(self._services.active_config.profiles, screen, self.screen_state, script)
        # Only a new box is doubted, since an agent's last frames can be read after its shell is back.
        is_new_box = screen_state.box and not self.screen_state.is_agent
        if is_new_box and screen.command in SHELLS and has_line_editor(self._device()[0]):
            screen_state = ScreenState()  # a prompt's theme
        asks = screen_state.dialog or screen_state.may_need_you
        modes = self._cooked_modes() if asks or self._own_popup else None
        # An agent reads single keys, also through ssh. Another program may read a line, now or in a moment.
        if modes and asks and (screen_state.agent or screen_state.look.found or modes.busy):
            self._look(time.monotonic() + _READER_SECONDS)
            has_answered = screen_state.on_screen and screen_state.on_screen.letters  # and it works on
            working = replace(screen_state, state="working", dialog=None, on_screen=None)
            screen_state = working if has_answered else ScreenState()
        if screen_state.dialog and self.pending_calls is not None:
            screen_state = replace(
                screen_state, dialog=with_pending_call(screen_state.dialog, self.pending_calls)
            )
        if self._own_popup:
            screen_state = self._own_popup.added_to(screen_state, screen)
        return (
            replace(screen_state, needs_enter=True)
            if modes and modes.reading and modes.echo
            else screen_state
        )

    def _cooked_modes(self) -> TerminalModes | None:
        """Returns the terminal's modes if its program gets no key before Enter, or else None."""
        tty, first_process = self._device()
        return read_modes(tty, first_process, None) if is_cooked(tty) else None

    def read(self, screen: Screen) -> ScreenState:
        """Reads a screen that was captured in order to type, and adds whether an agent has exited to it."""
        screen_state = self._read(screen)
        self.agent_exit.observe(screen, screen_state)
        if screen_state.is_agent:
            return screen_state
        return replace(
            screen_state, exited=self.agent_exit.exited_agent(screen, self._services.active_config.profiles)
        )

    def read_and_keep(self, screen: Screen, program: Program) -> ScreenState:
        """Reads a frame of the pane, and keeps the result as `screen_state`."""
        config, self._program = self._services.active_config, program
        self.is_left_out = any(ask(self._pane, screen, program) for ask in self._services.left_out.screens)
        screen_state = _IGNORED if self.is_left_out or config.ignores_screen(screen) else self._read(screen)
        is_agent = screen_state.agent and not screen_state.is_unfamiliar
        if not is_agent and config.ignores_job(program.foreground):
            screen_state = _IGNORED
        self.agent_exit.observe(screen, screen_state)
        self.screen_state = screen_state
        return screen_state

    def watch_for_popup(self, match: Match, now: float) -> None:
        """Makes a prompt of a match of the user's own `popup` trigger, while its text shows."""
        if match.trigger.pops_up and not works_by_profiles(match.trigger):
            header, question, options = popup_parts(match)
            if question:
                dialog = dialog_from_groups(header, question, options)
                self._own_popup = OwnPopup(match.trigger, dialog, match.line)
                self._look(now)

    def forget_popup(self) -> None:
        self._own_popup = None

    def trigger_that_found(self, dialog: Dialog) -> Trigger | None:
        """Returns the user's own trigger that found the dialog, or None if a profile did."""
        own = self._own_popup
        return own.trigger if own and own.dialog is dialog else None
