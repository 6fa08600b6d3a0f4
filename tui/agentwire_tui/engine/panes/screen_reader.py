"""What one pane's last capture shows, and whose it is: an agent's, an ignored program's, or plain output."""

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
    def __init__(
        self, services: PaneServices, pane: str, device: Callable[[], tuple[str, int]], lanes: Lanes
    ) -> None:
        """`device` gives the terminal that the pane's program reads, and that terminal's first process."""
        self._services, self._pane, self._device, self._lanes = services, pane, device, lanes
        self.screen: Screen | None = None
        self.screen_state: ScreenState | None = None
        self.jobs = Jobs()
        self.ignored = False
        self.preview_owed = False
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
        """The terminal's modes, if its program gets no key before Enter."""
        tty, first_process = self._device()
        return read_modes(tty, first_process, None) if is_cooked(tty) else None

    def read(self, screen: Screen) -> ScreenState:
        """Reads a look of a typist's, who must also know whether an agent has left this shell behind."""
        screen_state = self._read(screen)
        self.agent_exit.observe(screen, screen_state)
        if screen_state.agent:
            return screen_state
        return replace(
            screen_state, exited=self.agent_exit.exited_agent(screen, self._services.active_config.profiles)
        )

    def judge(self, screen: Screen, wrapped_command: str | None) -> ScreenState:
        """Reads a capture and keeps the reading. To tmux, a wrapped agent's command is the wrapper."""
        rules = self._services.active_config
        screen = screen if wrapped_command is None else replace(screen, command=wrapped_command)
        self.ignored = rules.ignores_screen(screen)
        self.screen_state = ScreenState() if self.ignored else self._read(screen)
        is_agent = self.screen_state.agent and self.screen_state.state != "unknown"
        if not is_agent and rules.ignores_job(self.jobs.foreground):
            self._lanes.program_changed |= self.screen is not None and self.screen.command != screen.command
            self.ignored, self.screen_state = True, ScreenState()
        self.agent_exit.observe(screen, self.screen_state)
        self._lanes.screen_lane.departure.suspended = self.jobs.suspended
        return self.screen_state

    def keep(self, screen: Screen) -> bool:
        """Sends it to those who preview the pane. Returns whether it looks unlike the last one."""
        last, self.screen = self.screen, screen
        changed = last is not None and screen.styled_rows[screen.top :] != last.styled_rows[last.top :]
        if changed or last is None or self.preview_owed:
            for subscriber in self._services.events.previewers(self._pane):
                rows = screen.visible_styled_rows
                subscriber.peer.send(Preview(type="preview", time=time.time(), pane=self._pane, rows=rows))
        self.preview_owed = False
        return changed

    def watch_for_popup(self, match: Match, now: float) -> None:
        if match.trigger.pops_up and not works_by_profiles(match.trigger):
            header, question, options = popup_parts(match)
            if question:
                dialog = dialog_from_groups(header, question, options)
                self._own_popup = OwnPopup(match.trigger, dialog, match.line)
                self._lanes.look(now)

    def forget_popup(self) -> None:
        self._own_popup = None

    def finder_of(self, dialog: Dialog) -> Trigger | None:
        """The user's own trigger, if no profile found the dialog."""
        own = self._own_popup
        return own.trigger if own and own.dialog is dialog else None
