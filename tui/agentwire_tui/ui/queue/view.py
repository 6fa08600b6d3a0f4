"""Shows the list of messages, and the selected one in full."""

from textual.app import ComposeResult
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.ui.formatting import paragraphs, plain, priority_name, time_of_day, wrapped
from agentwire_tui.ui.key_tables import QUEUE, ViewSelection, key_name
from agentwire_tui.ui.live.view import ROOM_FOR_THREE, SHORT
from agentwire_tui.ui.queue.commands import message_handlers
from agentwire_tui.ui.queue.message_list import MessageList
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.message_marks import status_mark
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

JUST_SENT_SECONDS = 10
_WHENS = {"idle": "when idle", "now": "now", "interrupt": "interrupts"}


def _advice(message: Delivery) -> str:
    retry = key_name("retry", QUEUE)
    if message["status"] == "unconfirmed":
        return f"Look at the pane ({key_name('jump')}) before you retry ({retry}): it may have arrived."
    if message["status"] == "failed":
        return f"Press {retry} to queue it again."
    return f"Press {key_name('force', QUEUE)} to send it anyway." if message["forceable"] else ""


class MessageText(RowView):
    """The selected message in full, with its status and reason."""

    DEFAULT_CSS = "MessageText { padding-left: 1; }"

    def __init__(self, state: DashboardState) -> None:
        super().__init__("message")
        self._state = state
        self._message: Delivery | None = None
        self._drawn_size = self.size

    def on_resize(self) -> None:
        if self._message:
            self.follow(self._message)

    def follow(self, message: Delivery) -> None:
        if (message, self.size) == (self._message, self._drawn_size):
            return
        if not self._message or self._message["id"] != message["id"]:
            self.scroll_to_row(0)
        self._message, self._drawn_size, width = message, self.size, self.row_width - 1
        created = time_of_day(message["created"], self._state.now()).strip()
        set_title(self, plain(self._state.mention_in(message)) + plain(f" {created}", f"not bold {MUTED}"))
        set_subtitle(self, plain(f"{message['id']} · {counted(len(message['text']), 'character')}", FAINT))
        facts = [_WHENS[message["when"]], f"{priority_name(message['priority'])} priority"]
        facts += [f"from {message['source']}"] if message["source"] != "user" else []
        reason = plain(f"  {message['reason']}", "$foreground 80%")
        about = [
            status_mark(message["status"]) + reason,
            Content.styled(_advice(message), MUTED),
            plain(" · ".join(facts), FAINT),
        ]
        header = [row for line in about if line for row in wrapped(line, width)]
        text, rule = paragraphs(message["text"], width), Content.styled("─" * width, "$foreground 18%")
        # In a few rows the text comes first, as the list already shows the status.
        self.show([*header, rule, *text] if self.size.height > len(header) + 5 else [*text, rule, *header])


class QueueView(DashboardView):
    """The list of messages, and the text of the selected one."""

    DEFAULT_CSS = """
    QueueView {
        #messages { height: 3fr; }
        #message { height: 2fr; }
        &.-beside { layout: horizontal; }
        &.-beside #messages { width: 2fr; height: 100%; }
        &.-beside #message { width: 1fr; height: 100%; }
    }
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.messages = MessageList(self.state).add_class("panel")
        self.text = MessageText(self.state).add_class("panel")

    def compose(self) -> ComposeResult:
        set_title(self.messages, "Queue")
        yield self.messages
        yield self.text

    @property
    def selection(self) -> ViewSelection:
        message = self.messages.selected
        pane = self.state.panes.get(message["pane"]) if message else None
        if message and pane and pane["session"] != message["session"]:
            pane = None  # a restarted tmux reuses ids
        return ViewSelection(self.state, pane, None, message, view="queue")

    @property
    def active(self) -> RowView:
        return self.text if self.zoomed else self.messages

    def enter(self) -> None:
        """Starts on what went wrong, else on what has just been sent, else on what waits."""
        log = self.state.messages
        selected = self.messages.selected
        newest = max(log.in_order(), key=lambda message: message["created"], default=None)
        if trouble := log.unseen_problems():
            self.messages.select(trouble[-1]["id"])
        elif newest and self.state.now() - newest["created"] < JUST_SENT_SECONDS:
            self.messages.select(newest["id"])
        elif log.unfinished and not (selected and selected["id"] in log.unfinished):
            self.messages.select(log.in_order()[0]["id"])

    def redraw(self) -> None:
        self.state.messages.mark_seen()
        self.messages.redraw()
        message, (width, height) = self.messages.selected, self.size
        self.zoomed &= message is not None
        short = height < SHORT
        self.set_class(short and width >= ROOM_FOR_THREE, "-beside")
        self.messages.display = not self.zoomed
        self.text.display = message is not None and (self.zoomed or not short or width >= ROOM_FOR_THREE)
        for panel in (self.messages, self.text):
            panel.set_class(self.active is panel, "-active")
        waiting = len(self.state.messages.unfinished)
        set_subtitle(self.messages, Content.styled(f"{waiting} waiting" if waiting else "", FAINT))
        if message:
            self.text.follow(message)

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        return {**message_handlers(self.services, selection.message)} if selection.message else {}

    def hints(self, selection: ViewSelection) -> list[Hint]:
        names = ["back"] if self.zoomed else []
        if selection.message and selection.message["forceable"]:
            names.append("force")
        if selection.message:
            names += ["edit", "cancel", "retry", "sooner", "later"]
        return [*map(self.hint, [*names, "inject", "jump"]), self.hint("zoom", "full text")]

    def on_choice_view_clicked(self, message: MessageList.Clicked) -> None:
        self.messages.select_index(message.index)
        self.post_message(self.Changed(opened=message.twice))
