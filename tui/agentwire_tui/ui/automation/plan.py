"""Shows a plan that an agent has printed, and takes the user's decision. It opens only when asked for."""

import re
from collections.abc import Sequence
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.rules import DecidePlan, Decision, Plan
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.text.durations import duration
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.automation_keys import PLAN
from agentwire_tui.ui.formatting import paragraphs, plain, visible_lines, wrapped
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, KEY, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

_STEP = re.compile(r" {0,8}\d{1,3}[.)] ")


def _line_rows(line: str, width: int) -> list[Content]:
    """Wraps one line of the plan. A step's later rows are indented past its number."""
    number = found[0] if (found := _STEP.match(line)) else ""
    first, *rest = wrapped(Content(line[len(number) :]), width - len(number))
    return [Content.styled(number, KEY) + first, *(row.pad_left(len(number)) for row in rest)]


class PlanModal(Modal):
    """The dialog in which a plan is executed, changed, cancelled or dismissed."""

    WIDTH: ClassVar[int] = 88
    ACTIONS: ClassVar[Sequence[KeyAction]] = PLAN
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(PLAN)
    DEFAULT_CSS = """
    PlanModal #frame { border: round $accent; border-title-color: $accent; }
    PlanModal TextField { margin: 1 1 0 1; }
    PlanModal.-short TextField { margin-top: 0; }
    """

    def __init__(self, services: AppServices, plan: Plan) -> None:
        super().__init__(services)
        self._plan, self._sending, self._problem = plan, False, ""
        self._text = RowView()
        self._changes = TextField("What should change?")
        self._changes.display = False

    @property
    def _is_on_offer(self) -> bool:
        return self._plan["id"] in self.services.automation.plans

    def compose_body(self) -> ComposeResult:
        yield self._text
        yield self._changes

    def draw(self, width: int, height: int) -> None:
        plan = self._plan
        set_title(
            self.frame,
            plain(f"≡ {self.state.mention_in(plan)}") + plain(f" {plan['agent'] or ''}", f"not bold {MUTED}"),
        )
        set_subtitle(
            self.frame, Content.styled(f"offered {duration(self.state.now() - plan['time'])} ago", FAINT)
        )
        problem = self._problem or ("" if self._is_on_offer or self._sending else "The agent has moved on.")
        rows = paragraphs(f"✗ {problem}\n", width - 3, "$error") if problem else []
        rows += [row for line in visible_lines(plan["text"].strip()) for row in _line_rows(line, width - 3)]
        self._text.show([row.pad_left(1) for row in rows])
        field_rows = (1 if self.short else 2) if self._changes.display else 0
        self._text.styles.height = max(1, min(len(rows), height - field_rows))
        self.key_bar.show(self._hints(len(rows) > height - field_rows), "Sending…" if self._sending else "")

    def _hints(self, scrolls: bool) -> list[Hint]:
        if self.typing:
            return [self.hint("confirm", essential=True), self.hint("back", "back")]
        choices = [self.hint(name, essential=True) for name in ("execute", "modify", "cancel")]
        scroll = [self.hint("down", "scroll", "↑↓")] if scrolls else []
        decisions = [*choices, self.hint("dismiss")] if self._is_on_offer else []
        return [*decisions, *scroll, self.hint("back")]

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action in key_tables.MOVEMENT:
            self._text.move(action.id)
        elif action.id == "back" and not self.typing:
            self.close()
        elif action.id in ("back", "modify"):
            self._changes.display = action.id == "modify"
            self.set_focus(self._changes if self._changes.display else None)
        elif action.id != "confirm":
            self._decide(cast(Decision, action.id))
        elif self.typing and self._changes.value.strip():
            self._decide("modify")
        self.redraw()

    def _decide(self, decision: Decision) -> None:
        async def send() -> None:
            try:
                reply = await self.services.engine.call(request)
            except (Refused, EngineUnavailable) as error:
                self._sending, self._problem = False, str(error)
                if self in self.services.app.screen_stack:
                    self._text.scroll_to_row(0)
                    self.redraw()
                else:  # the user did not wait for a slow host
                    self.services.toasts.reply(self._problem, "error")
            else:
                self.close()
                self.services.toasts.reply(reply["message"])

        request = DecidePlan(plan=self._plan["id"], decision=decision)
        if decision == "modify":
            request.text = self._changes.value
        if not self._sending:
            self._sending = True
            self.services.spawn(send)
