"""Gives a pane's agent, state and dialog, once its frames have settled on them."""

from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.general.live_dialog import LiveDialog
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.protocol.events import PaneState
from agentwire_tui.watching.settled import Settled

_OPEN_SECONDS = 0.012
# Longer than the blank between two repaints.
_CLOSE_SECONDS = 0.25
_STATE_SECONDS: dict[str, float] = {"working": 0, "blocked": 0, "idle": 0.25, "unknown": 0.75}
_LIVE_SECONDS, _DOUBT_SECONDS = 0.1, 0.75
# A program that is no agent counts as working for this long after it has printed.
BUSY_SECONDS = 2.0


class Status:
    """What several frames in a row say of a pane. A single one may be half drawn."""

    def __init__(self) -> None:
        self.dialog: Dialog | None = None
        self._dialog_id: Settled[str | None] = Settled(None)
        # The general reader's dialog. It is no prompt until the terminal's modes agree.
        self.live: LiveDialog | None = None
        self._live_id: Settled[str | None] = Settled(None)
        self._doubt = Settled(False)
        self._agent: Settled[tuple[str | None, PaneState, bool]] = Settled((None, "idle", False))

    @property
    def agent(self) -> str | None:
        return self._agent.value[0]

    @property
    def may_need_you(self) -> bool:
        return self._doubt.value and not (self.dialog or self.live)

    @property
    def shows_dialog(self) -> bool:
        """Whether the screen shows a dialog or what may be one, so that any change must be read."""
        return bool(self.dialog or self.live or self._doubt.value)

    @property
    def is_agent(self) -> bool:
        """Whether the pane has an agent, with a profile or without."""
        return self._agent.value[2]

    @property
    def look_again(self) -> float | None:
        """When a frame is needed to confirm a change, or None."""
        times = (each.look_again for each in (self._dialog_id, self._live_id, self._doubt, self._agent))
        return min((time for time in times if time is not None), default=None)

    def state(self, printing: bool) -> PaneState:
        _, state, is_agent = self._agent.value
        if self.dialog:
            return "blocked"
        if not is_agent:
            return "working" if printing else "idle"
        return "unknown" if state == "blocked" else state

    def observe(
        self, screen_state: ScreenState, now: float, transcript_grows: bool, first: bool = False
    ) -> None:
        self._observe_general(screen_state, now, first)
        dialog = None if screen_state.live else screen_state.dialog
        self._dialog_id.observe(
            dialog.id if dialog else None, now, _OPEN_SECONDS if dialog else _CLOSE_SECONDS
        )
        if self._dialog_id.value is None:
            self.dialog = None
        elif dialog and dialog.id == self._dialog_id.value:
            self.dialog = _with_known_options(dialog, self.dialog)
        state: PaneState = "unknown" if screen_state.live else screen_state.state
        if state == "idle" and screen_state.draft and transcript_grows and self._agent.value[1] == "working":
            state = "working"  # a draft can hide the only sign of work
        if dialog:
            # What the agent was doing stands in until the prompt has settled, and after it has closed.
            state = "working"
        patience = (
            0
            if first or (screen_state.is_agent and not self.is_agent and (state != "unknown" or self.live))
            else _STATE_SECONDS[state]
        )
        if not dialog or self.dialog or first:
            self._agent.observe((screen_state.agent, state, screen_state.is_agent), now, patience)
        else:  # a change that is overdue would ask for frames without end
            self._agent.reset(self._agent.value)

    def answered(self) -> None:
        """Closes the dialog. If the same one shows now, it is a new one."""
        self.dialog = self.live = None
        self._dialog_id.reset(None)
        self._live_id.reset(None)

    def _observe_general(self, screen_state: ScreenState, now: float, first: bool) -> None:
        live, has_doubt = screen_state.live, screen_state.may_need_you
        self._doubt.observe(has_doubt, now, 0 if first else _DOUBT_SECONDS if has_doubt else _CLOSE_SECONDS)
        id = live.dialog.id if live else None
        self._live_id.observe(id, now, 0 if first else _CLOSE_SECONDS if self.live else _LIVE_SECONDS)
        if self._live_id.value in (None, id):
            self.live = live if self._live_id.value else None


def _with_known_options(dialog: Dialog, known: Dialog | None) -> Dialog:
    """Returns the dialog with the options that have scrolled out of view too."""
    if not (dialog.more and known and known.id == dialog.id):
        return dialog
    options = {option.number: option for option in (*known.options, *dialog.options)}
    return replace(dialog, options=tuple(options[number] for number in sorted(options)), more=known.more)
