"""Decides when the popup opens, which prompt it shows, and when it closes."""

import time
from typing import TYPE_CHECKING

from textual import events
from textual.screen import ModalScreen
from textual.timer import Timer

from agentwire_tui.ui import key_tables, views
from agentwire_tui.ui.popup.requests import PromptRequests
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.prompts import OpenPrompt
from agentwire_tui.ui.widgets.text_field import TextField

if TYPE_CHECKING:
    from agentwire_tui.ui.popup.screen import Popup

# No popup opens by itself this soon after a key.
QUIET_SECONDS = 1.0
# How long a closed prompt waits for its pane's next one, so that the two feel like one popup.
SUCCESSOR_SECONDS = 0.1
NEXT_TAB_SECONDS = 0.7
NEXT_LINE_SECONDS = 1.0  # for the next question of an ordinary program
# How long a text field outlives its prompt after the last key, to catch the rest of the sentence.
TYPING_SECONDS = 8.0
# How long the user may not have noticed a popup that opened by itself.
UNNOTICED_SECONDS = 1.5
# Someone who pressed a key this shortly before it opened is still working in the dashboard's lists.
BROWSING_SECONDS = 10.0


class PopupController:
    """Opens the popup when a prompt is due and the user is not typing, and moves it from prompt to prompt."""

    def __init__(self, services: AppServices) -> None:
        self._services, self._app, self._state = services, services.app, services.state
        self.requests = PromptRequests(services, self.review, self._refused)
        self.popup: Popup | None = None
        self._last_key = self._last_dashboard_key = float("-inf")
        self._popped_up_at = float("-inf")  # when the prompt that shows came over the dashboard by itself
        self._closed_at: float | None = None
        self._timer: Timer | None = None

    @property
    def seconds_since_key(self) -> float:
        return time.monotonic() - self._last_key

    def lets_through(self, event: events.Event) -> bool:
        """Returns whether a key, paste or click may go on to the screen. It sees each one first."""
        if isinstance(event, events.Key) and event.key in ("ctrl+c", "ctrl+q"):
            return True
        self._last_key = time.monotonic()
        if self.popup is None:
            self._last_dashboard_key = self._last_key
            return True
        is_escape = isinstance(event, events.Key) and event.key == "escape"
        key = event if isinstance(event, events.Key) and not self.popup.editing else None
        if (
            key and (_is_for_dashboard(key) or self._is_for_a_list(key))
        ) or self._is_for_dashboard_behind_field(event):
            self.popup.wait_for_pause(event.time)
        if self.popup.guard.stops_key(event.time, is_escape) or not self.popup.is_mounted:
            return False
        # A host that hangs must not keep the user from the other prompts.
        goes_on = isinstance(event, events.Key) and self.popup.leaves_far_request(event)
        return not self.popup.entry.progress or is_escape or goes_on

    def open(self, pane: str | None) -> None:
        """Opens the popup on request: on that pane's prompt, else the oldest, and then the others."""
        queue = self._state.answerable_prompts()
        for entry in queue:
            entry.asked_for = not self._state.is_muted(entry.pane)
        first = next((entry for entry in queue if entry.asked_for), queue[0] if queue else None)
        own = self._state.prompts.of(pane or "")
        if chosen := (own if own in queue else first or own):
            self._show(chosen, has_attention=True)

    def put_off(self) -> None:
        shown = [self.popup.entry] if self.popup else []
        for entry in (*self._state.answerable_prompts(), *shown):
            entry.put_off, entry.asked_for = True, False
        self._close()

    def show_next(self) -> None:
        queue = self.popup.queue if self.popup else []
        if self.popup and self.popup.entry in queue and len(queue) > 1:
            self._show(queue[(queue.index(self.popup.entry) + 1) % len(queue)])

    def move_on(self) -> None:
        """Goes from a closed prompt to its pane's next one, else to the next that is due."""
        successor = self._state.prompts.of(self.popup.entry.pane) if self.popup else None
        if self.popup and successor and (self.popup.has_attention or not self._is_attended(successor)):
            is_same_form = bool(self.popup.entry.prompt["tabs"] and successor.prompt["tabs"])
            is_same_form |= self.popup.entry.is_typed and successor.prompt["kind"] == "text"
            self._show(successor, has_attention=is_same_form and self.popup.has_attention)
        elif entry := self._due():
            self._show(entry)
        else:
            self._close()

    def review(self) -> None:
        if not self._app.screen_stack:
            return
        if self.popup is None:
            self._open_if_due()
        elif self.popup.entry.closed:
            self._leave_closed(self.popup)
        elif self._is_answered_in_pane(self.popup):
            self._close()
        if self.popup:
            self.popup.redraw()

    def _is_for_a_list(self, key: events.Key) -> bool:
        """Says whether a move in an approval that has only just popped up may be meant for the dashboard."""
        is_unnoticed = key.time < self._popped_up_at + UNNOTICED_SECONDS
        if not (self.popup and is_unnoticed) or self.popup.entry.prompt["kind"] == "question":
            return False
        was_browsing = self._popped_up_at < self._last_dashboard_key + BROWSING_SECONDS
        is_move = any(action.has_key(key.key, key.character) for action in key_tables.MOVEMENT)
        # The popup's key bar names only the arrows, so a letter is no sign that the user has seen it.
        return is_move and (was_browsing or key.is_printable)

    def _is_for_dashboard_behind_field(self, event: events.Event) -> bool:
        """Says whether a text field has only just popped up over someone who was working in the dashboard."""
        is_unnoticed = event.time < self._popped_up_at + UNNOTICED_SECONDS
        was_browsing = self._popped_up_at < self._last_dashboard_key + BROWSING_SECONDS
        return bool(self.popup and self.popup.entry.is_typed) and is_unnoticed and was_browsing

    def _is_answered_in_pane(self, popup: "Popup") -> bool:
        """Says whether the user has gone to the pane of a prompt that popped up, without touching it here."""
        entry = popup.entry
        is_in_use = entry.asked_for or entry.progress or popup.has_attention or popup.has_begun_text
        return self._is_attended(entry) and not is_in_use

    def _is_attended(self, entry: OpenPrompt) -> bool:
        """Whether the user is in the prompt's pane. tmux still says so while a `display-popup` covers it.

        A host says so too for a terminal that was left attached there, while the user sits here.
        """
        is_certain = not (self._services.in_popup or self._state.hosts.name_of(entry.pane))
        return entry.prompt.get("attended", False) and is_certain

    def _due(self) -> OpenPrompt | None:
        state = self._state
        automatic = state.connected and state.overview is not None and state.overview["auto_popup"]
        for entry in state.answerable_prompts():
            is_quiet = entry.put_off or self._is_attended(entry) or state.is_muted(entry.pane)
            if entry.asked_for or (automatic and not is_quiet):
                return entry
        return None

    def _open_if_due(self) -> None:
        entry = self._due()
        if not entry or isinstance(self._app.screen, ModalScreen) or isinstance(self._app.focused, TextField):
            return
        if not self._review_at(self._last_key + QUIET_SECONDS):
            self._show(entry)
            self._popped_up_at = time.monotonic()

    def _leave_closed(self, popup: "Popup") -> None:
        entry = popup.entry
        self._closed_at = self._closed_at or time.monotonic()
        successor = self._state.prompts.of(entry.pane)
        if popup.has_begun_text and not entry.progress:
            if successor and successor.prompt["id"] == entry.prompt["id"]:  # as after an engine restart
                successor.draft, popup.entry, self._closed_at = entry.draft, successor, None
                return
            if self._review_at(self._last_key + TYPING_SECONDS):
                return
        patience = NEXT_TAB_SECONDS if entry.prompt["tabs"] else SUCCESSOR_SECONDS
        if entry.is_from_program and entry.progress:
            patience = NEXT_LINE_SECONDS
        if popup.is_mounted and (successor or not self._review_at(self._closed_at + patience)):
            self.move_on()

    def _review_at(self, moment: float) -> bool:
        """Has `review` called at this moment. Returns False if the moment has passed already."""
        left = moment - time.monotonic()
        if left > 0:
            if self._timer:
                self._timer.stop()
            self._timer = self._app.set_timer(left, self.review)
        return left > 0

    def _show(self, entry: OpenPrompt, has_attention: bool = False) -> None:
        self._closed_at, self._popped_up_at = None, float("-inf")
        if self.popup:
            self.popup.show(entry)
        else:
            from agentwire_tui.ui.popup.screen import Popup  # the first paint need not wait for pygments

            self.popup = Popup(self._services, self, entry)
            self._app.push_screen(self.popup)
        self.popup.has_attention = has_attention
        if entry.prompt["more"] and not entry.is_from_program:  # whose arrow keys may do more than move
            self.requests.reveal_unasked(entry)

    def _close(self) -> None:
        popup, self.popup, self._closed_at = self.popup, None, None
        if popup:
            popup.close()

    def _refused(self, entry: OpenPrompt, reason: str) -> None:
        entry.problem = "" if entry.may_be_answered else reason
        shown = self.popup.entry if self.popup else None
        if entry is shown and not entry.closed:
            return
        message = f"The earlier answer to {self._state.mention_in(entry.prompt)} failed: {reason}"
        if entry.may_be_answered:
            message = f"It is unknown whether your answer reached {self._state.mention_in(entry.prompt)}."
        if shown and shown.closed:
            shown = self._state.prompts.of(shown.pane) or self._due()
        if shown:  # a small popup hides toasts
            shown.problem = message
        else:
            self._services.toasts.reply(message, "error")


def _is_for_dashboard(key: events.Key) -> bool:
    """Says whether the key does nothing in a popup, and on the dashboard starts something that takes keys."""
    harmless = (
        *key_tables.POPUP,
        *key_tables.MOVEMENT,
        *key_tables.VIEWS,
        key_tables.find(key_tables.DASHBOARD, "answer"),
    )
    if any(action.has_key(key.key, key.character) for action in harmless):
        return False
    return any(action.has_key(key.key, key.character) for action in views.OF_DASHBOARD)
