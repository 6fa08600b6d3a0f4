"""Edits a message that still waits. Its text is final, so aliases and variables are left alone."""

from functools import partial

from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.protocol.queue import EditMessage, HoldForEdit
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.composer.form import MessageForm
from agentwire_tui.ui.formatting import plain
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import MessageDraft, Target
from agentwire_tui.ui.state.messages import WAITING
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.titles import set_title


class MessageEditor(MessageForm):
    """The dialog that edits a queued message. The message waits while it is open."""

    def __init__(self, services: AppServices, message: Delivery) -> None:
        state = services.state
        pane = state.panes.get(message["pane"])
        target = (
            state.target(pane)
            if pane
            else Target(message["pane"], state.mention_in(message), None, gone=True)
        )
        draft = MessageDraft(message["text"], [target], message["when"], message["priority"])
        super().__init__(services, draft, "Write a message")
        self._message = message
        set_title(self.frame, "Edit message")

    def on_mount(self) -> None:
        self.services.events.subscribe(self._event_received)
        self._hold(self._message["id"])

    def close(self) -> None:
        if self.app.screen is self:
            self.services.events.unsubscribe(self._event_received)
            self._hold(None)
        super().close()

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action.id == "back" and self.state.hosts.name_of(self._message["pane"]):
            self.close()  # also before a host has answered
        else:
            await super().perform(action, key)

    def _event_received(self, event: Event) -> None:
        if event["type"] == "ready":  # a new engine knows of no hold
            self._hold(self._message["id"])

    def _hold(self, message_id: str | None) -> None:
        self.services.send_request(HoldForEdit(id=message_id), quiet=True)

    def notes(self) -> list[Content]:
        message = self.state.messages.get(self._message["id"]) or self._message
        if message["status"] not in WAITING:
            return [plain(f"✗ Too late to edit: this message is {message['status']}.", "$error")]
        return [plain("It waits while you edit, as do the messages behind it.", "$foreground 80%")]

    def hints(self) -> list[Hint]:
        hint = self.hint
        middle = [hint("new_line"), hint("when"), hint("priority"), hint("editor")]
        return [hint("send", "save", essential=True), *middle, hint("back", "discard", essential=True)]

    def submit(self) -> None:
        draft, message = self.draft, self._message
        request = EditMessage(id=message["id"])
        if draft.text != message["text"]:
            request.text, request.by_hand = draft.text, True
        if draft.when != message["when"]:
            request.when = draft.when
        if draft.priority != message["priority"]:
            request.priority = draft.priority
        if not draft.text.strip():
            self.problems = ["Write a message first."]
        elif (request.text, request.when, request.priority) != (None, None, None):
            self.progress = "Saving…"
            self.services.spawn(partial(self._save, request))
        else:
            self.close()

    async def _save(self, request: EditMessage) -> None:
        try:
            await self.services.engine.call(request)
        except (Refused, EngineUnavailable) as error:
            self.progress, self.problems = "", [f"Not saved: {error}"]
            if self in self.services.app.screen_stack:
                self.redraw()
            else:
                self.services.toasts.reply(self.problems[0], "error")
        else:
            self.close()
