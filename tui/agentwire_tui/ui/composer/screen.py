"""Lets the user write a new message, and queues it for exactly the panes that it shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.content import Content

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.text.aliases import CannotExpand, Completion
from agentwire_tui.ui.composer import lines
from agentwire_tui.ui.composer.draft_store import DraftStore
from agentwire_tui.ui.composer.forecast import ForecastPoller
from agentwire_tui.ui.composer.form import MessageForm
from agentwire_tui.ui.composer.pickers import HistoryPicker, TargetPicker
from agentwire_tui.ui.formatting import plain
from agentwire_tui.ui.key_tables import COMPOSER, key_name
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import MessageDraft, Target
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.widgets.titles import set_title


class Composer(MessageForm):
    """The dialog for a new message, with aliases, completion and history."""

    def __init__(self, services: AppServices, drafts: DraftStore, selected: Pane | None) -> None:
        state = services.state
        self._resumed = bool(drafts.draft.text.strip())
        if not self._resumed:
            drafts.draft = MessageDraft(targets=[state.target(selected)] if selected else [])
        tip = ", or / for an alias" if state.expander.aliases else ""
        super().__init__(services, drafts.draft, f"Write a message{tip}")
        self._drafts = drafts
        self._forecast = ForecastPoller(services, self._redraw_if_open)
        self._completions: list[Completion] = []
        self._choosing = False  # among the completions, so that Enter takes one
        self._steps_back = 0  # in the history
        self._recalled = ""

    def on_mount(self) -> None:
        self._drafts.is_open = True
        self.services.spawn(self._drafts.load_history)

    def _redraw_if_open(self) -> None:
        if self in self.app.screen_stack:
            self.redraw()

    def read_editor(self) -> None:
        if self.draft is not self._drafts.draft:  # the kept one has come only now
            self.draft, self._resumed = self._drafts.draft, True
            self.editor.rewrite(self.draft.text + self.editor.text)
        super().read_editor()
        if self._steps_back and self.draft.text != self._recalled:
            self._stop_browsing()
        completions = self.state.expander.completions(self.editor.before_cursor)
        if completions != self._completions:
            self._completions, self.helper.cursor = completions, 0
            self._choosing = bool(completions) and completions[0].typed in ("/", "{@")

    def _stop_browsing(self) -> None:
        self._steps_back, self._drafts.set_aside = 0, ""

    def close(self) -> None:
        if self._steps_back:  # only browsing must not cost the draft
            self.editor.rewrite(self._drafts.set_aside)
        self.read_editor()
        self._stop_browsing()
        self._drafts.is_open = False
        self._drafts.changed()
        super().close()

    def draw(self, width: int, height: int) -> None:
        reachable = [target.pane for target in self.draft.targets if self.state.pane_for(target)]
        super().draw(width, height)
        self._forecast.follow(reachable, self.draft.when, self.draft.priority, self._expanded)
        self._drafts.changed()
        detail = " · kept draft" if self._resumed else ""
        if self._steps_back:
            detail = f" · history {self._steps_back} of {len(self._drafts.history)}"
        set_title(self.frame, Content.assemble("Message", (detail, f"not bold {MUTED}")))

    @property
    def _expanded(self) -> str:
        try:
            return self.state.expander.expand(self.draft.text)
        except CannotExpand:
            return self.draft.text

    @property
    def _history(self) -> list[str]:
        """Returns the sent texts, escaped so that they are not expanded again."""
        return [self.state.expander.escape(text) for text in self._drafts.history]

    def draw_helper(self, width: int, most_rows: int) -> int:
        if self._completions:
            self.helper.show_items(lines.completion_rows(self._completions, width - 3), self.helper.cursor)
            return min(len(self._completions), most_rows)
        expanded = self._expanded
        rows = lines.preview_rows(expanded, width - 3) if expanded != self.draft.text else []
        self.helper.show_message([row.pad_left(1) for row in rows])
        return min(len(rows), most_rows)

    def notes(self) -> list[Content]:
        refusal = self._target_refusal() or (None if self._completions else self._text_refusal())
        if refusal:
            return [plain(f"✗ {refusal}", "$error" if self.draft.targets else MUTED)]
        notes = lines.forecast_notes(self.state, self.draft, self._forecast)
        if self._drafts.not_kept:
            notes.append(plain(f"▲ The draft will not outlive the dashboard: {self._drafts.not_kept}", MUTED))
        return notes

    def _target_refusal(self) -> str | None:
        if not self.state.connected:
            return "The engine is not running."
        choose = f"Press {key_name('complete', COMPOSER)} to choose."
        if closed := [target.label for target in self.draft.targets if not self.state.pane_for(target)]:
            return f"{', '.join(closed)} {'has' if len(closed) == 1 else 'have'} closed. {choose}"
        return None if self.draft.targets else f"Nobody to send to. {choose}"

    def _text_refusal(self) -> str | None:
        try:
            self.state.expander.expand(self.draft.text)
        except CannotExpand as error:
            return str(error)
        return None

    def hints(self) -> list[Hint]:
        hint = self.hint
        hints = [hint("send", "complete" if self._choosing else "", essential=True)]
        hints.append(hint("complete", "complete" if self._completions else "", essential=True))
        hints += [hint("new_line"), hint("when"), hint("priority"), hint("editor"), hint("history")]
        return [*hints, hint("back", essential=True)]

    def handlers(self) -> dict[str, Callable[[], Modal | None]]:
        return super().handlers() | {
            "complete": self._complete if self._completions else self._pick_targets,
            "send": self._complete if self._choosing else self.submit,
            "targets": self._pick_targets,
            "history": self._search_history,
            "up": partial(self._move, "up"),
            "down": partial(self._move, "down"),
        }

    def _complete(self) -> None:
        if self._completions and not self.progress:
            completion = self._completions[self.helper.cursor]
            self.editor.take_instead(len(completion.typed), completion.word)

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.helper.cursor = message.index
        self._complete()

    def _pick_targets(self) -> Modal:
        def chosen(targets: list[Target]) -> None:
            self.draft.targets = list(targets)
            self.redraw()

        return TargetPicker(self.services, self.draft.targets, chosen)

    def _search_history(self) -> Modal | None:
        if self._drafts.history:
            return HistoryPicker(self.services, self._history, self.editor.rewrite)
        self.problems = ["No message has been sent from here yet."]
        return None

    def _move(self, movement: str) -> None:
        navigator, place, up = self.editor.navigator, self.editor.cursor_location, movement == "up"
        at_edge = navigator.is_first_wrapped_line(place) if up else navigator.is_last_wrapped_line(place)
        steps_back = self._steps_back + (1 if up else -1)
        if self._completions and not self._steps_back:
            self.helper.move(movement)
            self._choosing = True
        elif (at_edge or self._steps_back) and 0 <= steps_back <= len(self._drafts.history):
            if not self._steps_back:
                self._drafts.set_aside = self.draft.text
            self.editor.rewrite(self._history[-steps_back] if steps_back else self._drafts.set_aside)
            self._steps_back, self._recalled = steps_back, self.editor.text
            if not steps_back:
                self._stop_browsing()
        else:
            self.editor.action_cursor_up() if up else self.editor.action_cursor_down()

    def submit(self) -> None:
        if refusal := self._target_refusal() or self._text_refusal():
            self.problems = [f"Not sent. {refusal}"]
        elif not (text := self._expanded).strip():
            self.problems = ["Write a message first."]
        else:
            self.progress = "Sending…"
            self.services.spawn(partial(self._send, text))

    async def _send(self, text: str) -> None:
        """Queues the text for each target.

        A pane that has taken the message stops being a target, so that Enter again cannot double it.
        Nothing waits for a far pane: its host's answer comes as a toast.
        """
        draft, queued, problems = self.draft, list[str](), []
        far = [target for target in draft.targets if self.state.hosts.name_of(target.pane)]
        for target in [target for target in draft.targets if target not in far]:
            name = self.state.name_of(target)
            if refusal := await self._queue(target, draft, text, remember=not queued):
                problems.append(f"{name}: {refusal}")
            else:
                queued.append(name)
                draft.targets.remove(target)
        for target in far:
            draft.targets.remove(target)
            own, remember = replace(draft, targets=[target]), not queued and target is far[0]
            self.services.spawn(partial(self._send_far, own, text, remember))
        outcome = [f"Queued for {', '.join(queued)}."] if queued else []
        outcome += [f"On its way to {', '.join(map(self.state.name_of, far))}."] if far else []
        self.progress, self.problems = "", [" ".join([*outcome, "Not for", *problems[:1]]), *problems[1:]]
        if not problems:
            self._stop_browsing()
            draft.text = ""
            self.close()
            self.services.toasts.reply(
                f"{' '.join(outcome)} The Queue view ({key_name('queue')}) follows it."
            )
        else:
            self.redraw()
        await self._drafts.save_now()

    async def _send_far(self, draft: MessageDraft, text: str, remember: bool) -> None:
        (target,) = draft.targets
        if refusal := await self._queue(target, draft, text, remember):
            kept = "kept as the draft" if self._drafts.take_back(draft) else "in the composer's history"
            self.services.toasts.reply(f"For {target.label}: {refusal}. Your text is {kept}.", "error")

    async def _queue(self, target: Target, draft: MessageDraft, text: str, remember: bool) -> str | None:
        """Returns why not, if the engine did not take it."""
        if not self.state.pane_for(target):
            return "it has closed" if self.state.connected else "the engine is not running"
        request = SendMessage(
            target=target.pane,
            text=text,
            priority=draft.priority,
            when=draft.when,
            by_hand=not draft.text.lstrip().startswith("{@"),  # a trigger may have set that variable
            remember=remember,
            server=target.server,
        )
        try:
            await self.services.engine.call(request)
        except (OutcomeUnknown, EngineUnavailable) as error:
            return f"{error}; look in the Queue view before sending again"
        except Refused as refusal:
            return str(refusal)
        return None
