"""Tracks one pane's prompt, and announces it as it opens, changes and closes."""

import itertools
import secrets
import time
from collections.abc import Iterator
from functools import cache

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.engine.active_config import works_by_profiles
from agentwire_tui.engine.panes.pane_output import PaneOutput
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.prompt_events import prompt_as_speech, prompt_event, question_match
from agentwire_tui.protocol.events import SERIALS_PER_RUN, Prompt, PromptChanged, PromptClosed
from agentwire_tui.triggers.model import Match, Trigger

# The next tab or approval follows an answer within this time, and the user is there to see it.
_FOLLOW_UP_SECONDS = 1.5


@cache
def _serials() -> Iterator[int]:
    """Counts from a random block, so that no answer fits a prompt of another run or another host."""
    return itertools.count(secrets.randbits(28) * SERIALS_PER_RUN)


class PanePrompt:
    """The prompt that is open in a pane, if any."""

    def __init__(self, services: PaneServices, output: PaneOutput) -> None:
        self._services = services
        self._output = output
        self.dialog: Dialog | None = None
        self.event: Prompt | None = None  # None for a question that `ask_question` does not pop up
        self.attended = False  # it is an ordinary program's, and the user is in its pane
        self.opened = 0  # counts its prompts
        self._serial = 0
        self._question: Match | None = None  # the hit of `ask_question`, which disappears with the prompt
        self._handled_at = float("-inf")

    @property
    def serial(self) -> int | None:
        """A number that only the open prompt has, or None. Keep it for `is_still`."""
        return self._serial if self.dialog else None

    def is_still(self, serial: int | None) -> bool:
        """Whether the prompt that had this `serial` is open now. Ask after any wait, before acting on it.

        A dialog's id cannot tell: two equal approvals in a row have one id, and an answer to the first
        must not reach the second.
        """
        return serial is not None and serial == self.serial

    def handled(self) -> None:
        """Notes that the user has just acted on the prompt, so that the next one calls for no attention."""
        self._handled_at = time.monotonic()

    def close(self, line_number: int) -> None:
        """Announces that the prompt has left the screen."""
        if self.event:
            closed = PromptClosed(
                type="prompt_closed", time=time.time(), id=self.event["id"], pane=self.event["pane"]
            )
            self._services.events.emit(closed)
        if self._question:
            self._output.hit(self._question, "disappear", line_number)
        self.dialog = self.event = self._question = None

    def change(self, dialog: Dialog) -> None:
        """Announces a change within the open prompt, such as a ticked option. Its `serial` stays."""
        self.dialog = dialog
        if self.event:
            now = prompt_event(dialog, self._output.listed, self.event["agent"], self.attended)
            self.event = {**now, "time": self.event["time"], "serial": self._serial}
            self._services.events.emit(
                PromptChanged(type="prompt_changed", time=now["time"], prompt=self.event)
            )

    def set_attended(self, attended: bool) -> None:
        """Notes that the user has come to the pane of an ordinary program's prompt, or has left it."""
        if attended != self.attended:
            self.attended = attended
            if self.dialog:
                self.change(self.dialog)

    def open(self, dialog: Dialog, agent: str | None, found_by: Trigger | None, line_number: int) -> None:
        """Announces a new prompt, and calls for the user's attention unless it is expected or muted.

        `found_by` is the user's own trigger, if no profile found the dialog.
        """
        self.dialog = dialog
        self.opened += 1
        event = prompt_event(dialog, self._output.listed, agent, self.attended)
        event["serial"] = self._serial = next(_serials())
        trigger = found_by
        if dialog.kind == "question" and found_by is None:
            trigger = self._ask_question()
            if trigger and works_by_profiles(trigger):
                self._question = question_match(trigger, event)
                self._output.hit(self._question, "appear", line_number)
            if not (trigger and trigger.pops_up):
                return
        elif dialog.is_from_program:
            trigger = self._ask_question()
        self.event = event
        self._services.events.emit(event)
        expected = self._output.catching_up or time.monotonic() - self._handled_at < _FOLLOW_UP_SECONDS
        if self.attended:
            return
        if expected or self._services.hits.is_muted(self._output.recording, trigger.name if trigger else ""):
            return
        reader = trigger.name if trigger else None
        if any(delegate(event, reader) for delegate in self._services.desktop.delegates):
            return
        self._services.call_for_attention(event)
        if trigger and self._services.active_config.settings.speak_questions:
            listed = self._output.listed
            name = listed.mention if listed.mention != listed.label else ""
            self._services.desktop.speak(prompt_as_speech(event, name))

    def _ask_question(self) -> Trigger | None:
        trigger = self._services.active_config.ask_question(self._output.listed.session)
        return trigger if trigger and self._output.is_within(trigger) else None
