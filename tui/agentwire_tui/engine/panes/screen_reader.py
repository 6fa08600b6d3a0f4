"""Reads one pane's captures, and decides whose each is: an agent's, an ignored program's, or plain output."""

import time
from collections.abc import Callable
from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog, dialog_from_groups
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.delivery.agent_exit import AgentExitDetector
from agentwire_tui.delivery.modes import TerminalModes, is_cooked, read_modes
from agentwire_tui.engine.active_config import works_by_profiles
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.protocol.events import Preview
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.jobs import Jobs
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import popup_parts
from agentwire_tui.watching.lanes import Lanes
from agentwire_tui.watching.own_popup import OwnPopup

# A program prints nothing when it starts to read, so a dialog that nobody reads is looked at this often.
_READER_SECONDS = 0.5


class ScreenReader:
    """Reads one pane's captures through the profiles, and keeps the last one."""

    def __init__(
        self, services: PaneServices, pane: str, device: Callable[[], tuple[str, int]], lanes: Lanes
    ) -> None:
        """`device` returns the terminal that the pane's program reads, and that terminal's first process."""
        self._services, self._pane, self._device, self._lanes = services, pane, device, lanes
        self.screen: Screen | None = None
        self.screen_state: ScreenState | None = None
        self.jobs = Jobs()
        self.ignored = False
        self.preview_requested = False
        self.agent_exit = AgentExitDetector()
        self._own_popup: OwnPopup | None = None

    def _read(self, screen: Screen) -> ScreenState:
        screen_state = read_screen(self._services.active_config.profiles, screen, self.screen_state)
        modes = self._cooked_modes() if screen_state.dialog or self._own_popup else None
        # An agent reads single keys, also through ssh. Another program may read a line, now or in a moment.
        if modes and screen_state.dialog and (screen_state.agent or modes.busy):
            self._lanes.look(time.monotonic() + _READER_SECONDS)
            screen_state = ScreenState()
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
        if screen_state.agent:
            return screen_state
        return replace(
            screen_state, exited=self.agent_exit.exited_agent(screen, self._services.active_config.profiles)
        )

    def read_and_keep(self, screen: Screen, wrapped_command: str | None) -> ScreenState:
        """Reads a capture of the watching loop, and keeps the result as `screen_state`.

        `wrapped_command` is needed because, to tmux, a wrapped agent's command is the wrapper.
        """
        config = self._services.active_config
        screen = screen if wrapped_command is None else replace(screen, command=wrapped_command)
        self.ignored = config.ignores_screen(screen)
        self.screen_state = ScreenState() if self.ignored else self._read(screen)
        is_agent = self.screen_state.agent and self.screen_state.state != "unknown"
        if not is_agent and config.ignores_job(self.jobs.foreground):
            self._lanes.program_changed |= self.screen is not None and self.screen.command != screen.command
            self.ignored, self.screen_state = True, ScreenState()
        self.agent_exit.observe(screen, self.screen_state)
        self._lanes.screen_lane.departure.suspended = self.jobs.suspended
        return self.screen_state

    def publish_preview(self, screen: Screen) -> bool:
        """Keeps the capture as `screen`, and sends it to the clients that preview the pane.

        Returns whether it differs from the last one.
        """
        last, self.screen = self.screen, screen
        changed = last is not None and screen.styled_rows[screen.top :] != last.styled_rows[last.top :]
        if changed or last is None or self.preview_requested:
            for subscriber in self._services.events.previewers(self._pane):
                rows = screen.visible_styled_rows
                subscriber.peer.send(Preview(type="preview", time=time.time(), pane=self._pane, rows=rows))
        self.preview_requested = False
        return changed

    def watch_for_popup(self, match: Match, now: float) -> None:
        """Makes a prompt of a match of the user's own `popup` trigger, while its text shows."""
        if match.trigger.pops_up and not works_by_profiles(match.trigger):
            header, question, options = popup_parts(match)
            if question:
                dialog = dialog_from_groups(header, question, options)
                self._own_popup = OwnPopup(match.trigger, dialog, match.line)
                self._lanes.look(now)

    def forget_popup(self) -> None:
        self._own_popup = None

    def trigger_that_found(self, dialog: Dialog) -> Trigger | None:
        """Returns the user's own trigger that found the dialog, or None if a profile did."""
        own = self._own_popup
        return own.trigger if own and own.dialog is dialog else None
