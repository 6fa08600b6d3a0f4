"""Holds what writing a new message and editing a queued one share: the text, when to send it and its
priority.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.events import When
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.composer import lines
from agentwire_tui.ui.composer.external_editor import edit_outside
from agentwire_tui.ui.formatting import plain
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import WHENS, MessageDraft
from agentwire_tui.ui.widgets.buttons import ButtonRows, TextButton
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.multiline_field import MultilineField
from agentwire_tui.ui.widgets.rows import ChoiceView, RowView
from agentwire_tui.ui.widgets.titles import set_subtitle

SETTINGS_WIDTH = 54
BESIDE = 100
ROOM_FOR_KEYS = 20
USUAL_HEIGHT, MOST_HEIGHT = 16, 30
PRIORITIES = {0: -1, -1: 1}  # each one's successor; any other is followed by 0


class MessageForm(Modal):
    """The base of the composer and of the editor for queued messages."""

    WIDTH: ClassVar[int] = 92
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.COMPOSER
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.COMPOSER)
    DEFAULT_CSS = """
    MessageForm {
        #header { height: auto; }
        #settings { margin-top: 1; }
        MultilineField { margin: 1 1 0 1; }
        #notes { margin-top: 1; }
        &.-beside #header { layout: horizontal; }
        &.-short #settings, &.-short #notes { margin-top: 0; }
        &.-short MultilineField { margin: 0 1; }
    }
    """

    def __init__(self, services: AppServices, draft: MessageDraft, placeholder: str) -> None:
        super().__init__(services)
        self.draft = draft
        self.editor = MultilineField(draft.text, placeholder)
        self.helper = ChoiceView("helper")
        self.problems: list[str] = []
        self.progress = ""
        self._to = ButtonRows(lines.label("To"), "to")
        self._settings = ButtonRows(lines.label("When"), "settings")
        self._notes = RowView("notes")
        self._more_keys = ButtonRows(Content(), "more-keys")
        self._text = self.editor.text

    def submit(self) -> None:
        raise NotImplementedError

    def notes(self) -> list[Content]:
        """Returns what Enter would do, or why it would not."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        raise NotImplementedError

    def draw_helper(self, width: int, most_rows: int) -> int:
        """Fills the rows right below the text, and returns how many it takes."""
        return 0

    def compose_body(self) -> ComposeResult:
        yield Container(self._to, self._settings, id="header")
        yield self.editor
        yield self.helper
        yield self._notes

    def compose_keys(self) -> ComposeResult:
        yield self.key_bar
        yield self._more_keys

    def on_mount(self) -> None:
        self.set_focus(self.editor)

    def on_text_area_changed(self) -> None:
        self.redraw()

    def on_text_area_selection_changed(self) -> None:
        self.redraw()

    def read_editor(self) -> None:
        if self.editor.text != self._text:
            self.draft.text = self._text = self.editor.text
            self.problems = []

    def draw(self, width: int, height: int) -> None:
        self.read_editor()
        self.editor.read_only = bool(self.progress)
        room = height - self._draw_header(width, height) - self._draw_keys(width) - (0 if self.short else 2)
        problems = [plain(f"✗ {problem}", "$error") for problem in self.problems]
        notes = lines.note_rows(problems or self.notes(), width - 2, max(1, room // (2 if problems else 3)))
        self._notes.show([row.pad_left(1) for row in notes])
        self._notes.styles.height = len(notes)
        room -= len(notes)
        helper = self.draw_helper(width, max(1, min(8, room // 2)))
        self.helper.display, self.helper.styles.height = bool(helper), helper
        # The text gives way to the rows below it, so that the dialog keeps still while it can.
        usual = USUAL_HEIGHT - (height - room) - helper
        wanted = min(max(usual, self.editor.wrapped_document.height, 3), MOST_HEIGHT)
        self.editor.styles.height = max(1, min(wanted, room - helper))
        line_count = self.editor.document.line_count
        set_subtitle(self.frame, counted(line_count, "line") if line_count > 1 else "")

    def _draw_keys(self, width: int) -> int:
        """Draws the key hints, in rows of their own if there is room, and returns how many rows."""
        hints = self.hints()
        self._more_keys.display = self.app.size.height >= ROOM_FOR_KEYS
        if not self._more_keys.display:
            self.key_bar.show(hints, self.progress)
            return 0
        first = [hint for hint in hints if hint.essential or (hint.action.id == "new_line" and width > 54)]
        self.key_bar.show(first, self.progress)
        lesser = [
            TextButton(hint.content.pad_right(1), hint.action.id) for hint in hints if hint not in first
        ]
        self._more_keys.show_buttons(lesser, width, 3)
        return len(self._more_keys.rows)

    def _draw_header(self, width: int, height: int) -> int:
        beside = self.short and width >= BESIDE
        self.set_class(beside, "-beside")
        settings_width = SETTINGS_WIDTH if beside else width
        targets = lines.target_buttons(self.state, self.draft.targets)
        self._to.show_buttons(targets, width - settings_width if beside else width, max(1, height // 5))
        self._settings.show_buttons(lines.setting_buttons(self.draft, settings_width), settings_width, 2)
        if beside:
            return len(self._to.rows)
        return len(self._to.rows) + len(self._settings.rows) + (0 if self.short else 1)

    async def perform(self, action: KeyAction, key: str = "") -> None:
        self.read_editor()
        if self.progress:  # closed and opened again, it could send the same text twice
            return
        self.problems = []
        handler = self.handlers().get(action.id)
        if dialog := handler() if handler else None:
            await self.app.push_screen(dialog)
        self.redraw()

    def handlers(self) -> dict[str, Callable[[], Modal | None]]:
        """Returns the handlers by action id. A handler returns the dialog that it wants opened."""
        return {
            "send": self.submit,
            "new_line": lambda: self.editor.take("\n"),
            "up": self.editor.action_cursor_up,
            "down": self.editor.action_cursor_down,
            "when": self._next_when,
            "priority": self._next_priority,
            "editor": self._edit_outside,
            "clear": lambda: self.editor.rewrite(""),
            "back": self.close,
        }

    def _next_when(self) -> None:
        self.draft.when = WHENS[(WHENS.index(self.draft.when) + 1) % len(WHENS)]

    def _next_priority(self) -> None:
        self.draft.priority = PRIORITIES.get(self.draft.priority, 0)

    def _edit_outside(self) -> None:
        text, problem = edit_outside(self.app, self.editor.text)
        if text != self.editor.text:
            self.editor.rewrite(text)
        self.read_editor()
        self.problems = [problem] if problem else []

    def on_button_rows_clicked(self, message: ButtonRows.Clicked) -> None:
        if not message.button.value:
            self.app.call_later(self.action_perform, message.button.action, "")
        elif not self.progress:
            self.draft.when = cast(When, message.button.value)
            self.redraw()
