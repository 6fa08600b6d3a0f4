"""Shows one prompt, and turns keys and clicks into its answer."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.protocol.events import Option
from agentwire_tui.text.durations import duration
from agentwire_tui.ui import key_tables, views
from agentwire_tui.ui.formatting import cut_name, fit, paragraphs, plain, visible_line
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.popup.form import PromptForm, TabRow
from agentwire_tui.ui.popup.key_guard import KeyGuard
from agentwire_tui.ui.popup.options import Choice, choices, feedback_option, is_ticked, offered_options
from agentwire_tui.ui.popup.requests import PromptRequests
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.prompts import OpenPrompt
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import ChoiceView, RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

_KINDS = {
    "question": "Question",
    "permission": "Permission",
    "plan": "Plan",
    "trust": "Folder trust",
    "confirm": "Question",
    "text": "Question",
    "secret": "Password",
    "menu": "Menu",
}
_NOT_SENT = "This prompt has closed, so your text was not sent."
_MAY_BE_ANSWERED = "It is unknown whether your answer arrived. It is not sent again by itself."


class PromptNavigator(Protocol):
    """What the popup needs of its controller."""

    requests: PromptRequests

    def put_off(self) -> None: ...
    def show_next(self) -> None: ...
    def move_on(self) -> None: ...


class Popup(Modal):
    """The dialog that answers a prompt."""

    WIDTH: ClassVar[int] = 88
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.POPUP
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.POPUP)
    DEFAULT_CSS = """
    Popup {
        #frame { border: round $warning; border-title-color: $warning; }
        &.-guarded #frame, &.-down #frame { border: round $foreground 40%; }
        #status { margin-top: 1; }
        &.-short #status { margin-top: 0; }
    }
    """

    def __init__(self, services: AppServices, host: PromptNavigator, entry: OpenPrompt) -> None:
        super().__init__(services)
        self._host, self._requests = host, host.requests
        self.guard = KeyGuard()
        self.guard.begin()
        self.entry = entry
        # The user asked for this prompt, or has moved in it. Until then Enter may be meant for the dashboard.
        self.has_attention = False
        self.form = PromptForm()
        self._status = RowView("status")
        self._labels = _labels(entry)
        self._guard_timer_runs = self._was_down = False

    def compose_body(self) -> ComposeResult:
        yield self.form
        yield self._status

    def on_mount(self) -> None:
        self.guard.begin()
        self._prepare_field()
        for view in (self.form.body, self.form.options):
            self.watch(view, "scroll_y", self._title, init=False)

    @property
    def editing(self) -> bool:
        """Whether the text field is open.

        Unlike `typing`, this holds while the terminal has lost the focus.
        """
        return self.form.field.display

    @property
    def has_begun_text(self) -> bool:
        """Whether the user is at work in the text field. That of a program's prompt opens by itself."""
        return self.editing and (not self.entry.is_typed or bool(self.form.field.value))

    @property
    def queue(self) -> list[OpenPrompt]:
        """The prompts that it can go round: those that can be answered now, and the one that it shows."""
        state = self.state
        return [e for e in state.prompts.in_order() if e is self.entry or not state.hosts.is_down(e.pane)]

    def leaves_far_request(self, key: events.Key) -> bool:
        """Whether the key goes on to the next prompt from a far one, which it may before the reply."""
        is_next = key_tables.find(self.ACTIONS, "next_prompt").has_key(key.key, key.character)
        return is_next and bool(self.state.hosts.name_of(self.entry.pane))

    @property
    def _trouble(self) -> str:
        return self.state.hosts.trouble_of(self.entry.pane)

    def offers(self, action: KeyAction) -> bool:
        return super().offers(action) or (action.id == "next_prompt" and self.entry.is_typed)

    def close(self) -> None:
        self._stop_editing()
        super().close()

    def show(self, entry: OpenPrompt) -> None:
        self._stop_editing()
        self.entry, self._labels = entry, _labels(entry)
        self._prepare_field()
        self.form.body.scroll_to_row(0)
        self.form.options.scroll_to_row(0)
        self.guard.begin()
        self.redraw()

    def wait_for_pause(self, pressed: float) -> None:
        """Ignores keys until the user pauses, because one has come that was meant for the dashboard."""
        self.guard.wait_for_pause(pressed)
        self.has_attention = False
        self.redraw()

    def draw(self, width: int, height: int) -> None:
        entry = self.entry
        self._keep_draft()
        if self._was_down and not self._trouble and not self.editing:
            self.guard.begin()  # a key that was pressed in vain a moment ago must not answer now
        self._was_down = bool(self._trouble)
        if self._labels != _labels(entry):
            self._labels = _labels(entry)
            if not self.editing:
                self.guard.begin()
        guarded = self._watch_guard()
        self.set_class(guarded, "-guarded")
        self.set_class(self._was_down, "-down")
        self.form.set_class(guarded or entry.closed or bool(entry.progress) or self._was_down, "-inert")
        problem = _NOT_SENT if entry.closed and self.has_begun_text and not entry.progress else entry.problem
        status = paragraphs(f"✗ {problem}", width - 2, "$error") if problem else []
        if entry.may_be_answered:
            status += paragraphs(f"? {_MAY_BE_ANSWERED}", width - 2, "bold $warning")
        if self._trouble:
            status += paragraphs(f"◌ {self._trouble}. You can answer once it is back.", width - 2, "$error")
        self._status.display = bool(status)
        self._status.styles.height = status_height = min(len(status), max(1, height // 3))
        self._status.show([row.pad_left(1) for row in status])
        gap = 1 if status and not self.short else 0
        self.form.draw(entry, width, height - status_height - gap, self.short)
        self._title()
        host = self.state.hosts.name_of(entry.pane)
        progress = f"{entry.progress.rstrip('…')} ({host})…" if entry.progress and host else entry.progress
        self.key_bar.show(self._hints(), progress or ("One moment…" if guarded else ""))

    def _watch_guard(self) -> bool:
        def look_again() -> None:
            self._guard_timer_runs = False
            self.redraw()

        left = self.guard.seconds_left
        if left and not self._guard_timer_runs:
            self._guard_timer_runs = True
            self.set_timer(min(left, 0.2), look_again)
        return bool(left)

    def _title(self) -> None:
        entry, prompt, queue = self.entry, self.entry.prompt, self.queue
        topic = (
            _KINDS.get(prompt["kind"], "Prompt")
            if prompt["tabs"] or not prompt["header"]
            else prompt["header"]
        )
        place = f"{queue.index(entry) + 1} of {len(queue)}" if entry in queue and len(queue) > 1 else ""
        agent = f" {prompt['agent']}" if prompt["agent"] else ""
        pane = self.state.panes.get(entry.pane)
        task = pane and pane["title"]
        room = min(self.app.size.width, self.WIDTH) - 8
        name = cut_name(self.state.mention_in(prompt), room - 3, self.state.hosts.name_of(entry.pane))
        title = Content.assemble(
            plain(f"◆ {name}"),
            plain(f"{agent} · ", f"not bold {MUTED}"),
            plain(topic, "$foreground"),
            plain(f" · {task}" if task else "", f"not bold {MUTED}"),
        )
        set_title(self.frame, fit(title, room).rstrip())
        hidden = self.form.out_of_view(prompt)
        waited = f"waiting {duration(self.state.now() - entry.since)}" if room > 50 or not hidden else ""
        notes = [
            Content.styled(hidden, "bold $warning"),
            Content(waited),
            Content.styled(place, "bold $foreground"),
        ]
        set_subtitle(self.frame, Content(" · ").join(filter(None, notes)))

    def _hints(self) -> list[Hint]:
        prompt, hint = self.entry.prompt, self.hint
        if self.editing and self.entry.closed:
            return [hint("back", "close")]
        to_next = [hint("next_prompt")] if len(self.queue) > 1 else []
        if self._trouble:
            return [*to_next, hint("back", essential=True)]
        if not prompt["options"] and self.entry.is_from_program:
            hints = [hint("confirm" if self.entry.is_typed else "jump", essential=True)]
            hints += [hint("page_up")] if self.form.body_scrolls else []
            return [*hints, *to_next, hint("back", essential=True)]
        if self.editing:
            label = (
                ""
                if not feedback_option(prompt)
                else "deny and send"
                if self.form.field.value
                else "just deny"
            )
            return [hint("confirm", label), hint("back", "back to the options")]
        last = min(9, max((option["number"] for option in offered_options(prompt)), default=1))
        hints = [
            hint("pick", "tick" if prompt["multi"] else "", f"1-{last}" if last > 1 else "1", essential=True)
        ]
        hints += [hint("confirm", essential=True)] if prompt["multi"] else []
        hints += (
            [hint("page_up" if self.entry.is_from_program else "page_down")] if self.form.body_scrolls else []
        )
        hints += [hint("next_tab", key="←→")] if prompt["tabs"] else []
        hints += to_next
        enter = hint("confirm") if self.has_attention else self.move_hint("choose")
        hints += [hint("tick") if prompt["multi"] else enter, hint("jump")]
        return [*hints, hint("back", essential=True)]

    async def perform(self, action: KeyAction, key: str = "") -> None:
        entry = self.entry
        self._keep_draft()
        if action.id in ("page_up", "page_down"):
            (self.form.body if self.form.body_scrolls else self.form.options).move(action.id)
            entry.draft.cursor = self.form.options.cursor
        elif entry.closed and self.editing and not entry.progress:
            if action.id in ("back", "confirm"):
                self._host.move_on()
        elif action.id == "back":
            has_options_behind = self.editing and not (entry.progress or entry.is_typed)
            self._stop_editing() if has_options_behind else self._host.put_off()
        elif action.id == "next_prompt" and self.state.hosts.name_of(entry.pane) and not entry.closed:
            self._host.show_next()
        elif not (entry.closed or entry.progress or self._trouble):
            entry.problem = self._objection(action, key)
            if not entry.problem:
                self._handlers(key)[action.id]()
        self.redraw()

    def _objection(self, action: KeyAction, key: str) -> str:
        """Says why a key may not answer yet: it also means something on the dashboard."""
        if self.entry.is_typed:
            if action.id != "confirm" or self.has_attention or self.form.field.value:
                return ""
            self.has_attention = True
            answer = "the default" if self.entry.prompt.get("default") else "an empty answer"
            return (
                f"Nothing was sent. Press {key_tables.key_name('confirm', self.ACTIONS)} again for {answer}."
            )
        is_shared_digit = action.id == "pick" and any(each.has_key(key) for each in views.OF_DASHBOARD)
        if self.has_attention or not (action.id == "confirm" or is_shared_digit):
            return ""
        arrows = " or ".join(key_tables.key_name(name, self.ACTIONS) for name in ("up", "down"))
        return (
            f"Nothing was sent. Choose with {arrows} first{'' if is_shared_digit else ', or press a digit'}."
        )

    def _handlers(self, key: str) -> dict[str, Callable[[], None]]:
        return {
            "pick": lambda: self._pick(key),
            "up": lambda: self._move("up"),
            "down": lambda: self._move("down"),
            "tick": self._tick,
            "confirm": self._confirm,
            "previous_tab": lambda: self._switch_tab(-1),
            "next_tab": lambda: self._switch_tab(1),
            "next_prompt": self._host.show_next,
            "jump": self._jump,
        }

    @property
    def _current(self) -> Choice | None:
        rows = choices(self.entry.prompt)
        return rows[min(self.entry.draft.cursor, len(rows) - 1)] if rows else None

    def _move(self, movement: str) -> None:
        self.has_attention = True
        self._stop_editing()
        self.form.options.move(movement)
        self.entry.draft.cursor = self.form.options.cursor

    def _pick(self, digit: str) -> None:
        for index, option in enumerate(offered_options(self.entry.prompt)):
            if str(option["number"]) == digit:
                self._activate(index)

    def _select(self, index: int) -> None:
        self.has_attention = True
        self._stop_editing()
        self.entry.draft.cursor = self.form.options.cursor = index
        self.form.options.show_cursor()

    def _activate(self, index: int) -> None:
        self._select(index)
        self._tick() if self.entry.prompt["multi"] and isinstance(self._current, dict) else self._confirm()

    def _tick(self) -> None:
        option = self._current
        if self.entry.prompt["multi"] and isinstance(option, dict):
            self.has_attention = True
            if option["free_text"]:
                self._edit()
            else:
                self.entry.draft.ticked ^= {option["number"]}

    def _confirm(self) -> None:
        entry, choice = self.entry, self._current
        wants_text = isinstance(choice, dict) and choice["free_text"]
        if entry.is_typed:
            self._send_field()
        elif choice == "more":
            self._requests.reveal(entry)
        elif wants_text and not self.editing and not (entry.prompt["multi"] and entry.draft.text.strip()):
            self._edit()
        elif wants_text and (denial := feedback_option(entry.prompt)):
            self._requests.answer(entry, [denial["number"]], entry.draft.text.strip())
        elif entry.prompt["multi"]:
            self._send(
                [o for o in entry.prompt["options"] if is_ticked(o, entry.draft)], "Tick an option first."
            )
        elif isinstance(choice, dict):
            self._send(
                [choice] if not wants_text or entry.draft.text.strip() else [], "Type your answer first."
            )

    def _send_field(self) -> None:
        field = self.form.field
        self.has_attention = True
        self._requests.answer(self.entry, [], field.value)
        if field.password:
            field.value = ""

    def _send(self, picked: list[Option], if_none: str) -> None:
        if not picked:
            self.entry.problem = if_none
            return
        numbers = [option["number"] for option in picked if not option["free_text"]]
        text = self.entry.draft.text.strip() if len(numbers) < len(picked) else ""
        self._requests.answer(self.entry, numbers, text)

    def _switch_tab(self, step: int) -> None:
        tabs = self.entry.prompt["tabs"]
        current = next((index for index, tab in enumerate(tabs) if tab["current"]), None)
        if tabs and not (current == 0 and step < 0):
            self.has_attention = True
            self._requests.switch_tab(self.entry, step)

    def _jump(self) -> None:
        self.services.go_to_pane(self.entry.pane)
        self._host.put_off()

    def _prepare_field(self) -> None:
        """Makes the text field fit the prompt, and opens it if there is nothing to choose."""
        field, prompt = self.form.field, self.entry.prompt
        field.password = prompt["kind"] == "secret"
        default = visible_line(prompt.get("default", "")) if self.entry.is_typed else ""
        field.placeholder = "Hidden, and never stored" if field.password else default or "Your answer"
        if feedback_option(prompt):
            field.placeholder = "What should it do instead?"
        if self.entry.is_typed:
            self._edit()

    def _keep_draft(self) -> None:
        """Keeps the text for when the prompt is shown again, unless it is a password."""
        if self.editing and not self.form.field.password:
            self.entry.draft.text = self.form.field.value

    def _edit(self) -> None:
        field = self.form.field
        field.value = self.entry.draft.text
        field.display = field.can_focus = True
        field.cursor_position = len(field.value)
        self.set_focus(field)

    def _stop_editing(self) -> None:
        if self.editing:
            self._keep_draft()
            self.form.field.value = ""
            self.set_focus(None)
            # Or a terminal that regains the focus would hand it to the hidden field.
            self.form.field.display = self.form.field.can_focus = False

    @property
    def _takes_clicks(self) -> bool:
        return not (self.guard.seconds_left or self.entry.closed or self.entry.progress or self._trouble)

    def on_input_changed(self) -> None:
        self.redraw()

    def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        """Selects or chooses an option.

        A click, or a double click, that was aimed at the dashboard must not allow anything.
        """
        if not self._takes_clicks:
            return
        self.entry.problem = ""
        if self.entry.prompt["kind"] == "question" or (self.has_attention and not message.twice):
            self._activate(message.index)
        else:
            self._select(message.index)
        self.redraw()

    def on_tab_row_clicked(self, message: TabRow.Clicked) -> None:
        tabs = self.entry.prompt["tabs"]
        current = next((index for index, tab in enumerate(tabs) if tab["current"]), len(tabs))
        if self._takes_clicks and message.index != current:
            self._stop_editing()
            self._switch_tab(1 if message.index > current else -1)
            self.redraw()


def _labels(entry: OpenPrompt) -> list[str]:
    return [option["label"] for option in entry.prompt["options"]]
