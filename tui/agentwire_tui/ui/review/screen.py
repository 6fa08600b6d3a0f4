"""The dialog with a pane's last reply on one page, and its diff on the other."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.protocol.review import AgentReply, ChangesReply, GetLastReply, ListChanges
from agentwire_tui.protocol.turns import MarkSeen
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.durations import duration
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.composer.draft_store import DraftStore
from agentwire_tui.ui.formatting import cut_name, paragraphs, plain, short_folder, visible_line
from agentwire_tui.ui.key_tables import KeyAction, ViewSelection
from agentwire_tui.ui.live.commands import pane_handlers
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.review.clipboard import copy_text
from agentwire_tui.ui.review.diff_view import DiffView, path_end
from agentwire_tui.ui.review.own_tool import run_tool
from agentwire_tui.ui.review.reply_rows import reply_rows
from agentwire_tui.ui.review_keys import REVIEW, folder_is_elsewhere
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.change_summary import change_summary
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

Page = Literal["reply", "diff"]
_LONGEST_LAID_OUT_AT_ONCE = 10_000  # characters; a longer reply would hold up the keys


class ReviewScreen(Modal):
    """Shows what an agent has said and changed. Neither is replaced while the user reads it."""

    WIDTH: ClassVar[int] = 124
    FREEZES_VIEW: ClassVar[bool] = True
    ACTIONS: ClassVar[Sequence[KeyAction]] = REVIEW
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(REVIEW)

    def __init__(self, services: AppServices, drafts: DraftStore, pane: Pane, page: Page) -> None:
        super().__init__(services)
        self._drafts, self._pane, self._page = drafts, pane, page
        self._text, self._remark, self._diff = RowView(), RowView(), DiffView()
        self._reply: AgentReply | None = None
        self._changes: ChangesReply | None = None
        self._remarks: dict[Page, str] = {"reply": "Reading…", "diff": "Reading…"}  # in a page's place
        self._laid_out: tuple[AgentReply, int] | None = None
        self._has_newer_reply = False
        self._notice = ""  # until the next key, since a small dialog hides toasts

    def compose_body(self) -> ComposeResult:
        yield from (self._text, self._diff, self._remark)

    def on_mount(self) -> None:
        self.services.events.subscribe(self._on_event)
        self.watch(self._diff, "scroll_y", self.redraw, init=False)

    def on_unmount(self) -> None:
        self.services.events.unsubscribe(self._on_event)

    @property
    def waits_for_replies(self) -> bool:
        return not self.state.hosts.name_of(self._pane["pane"])

    async def load(self) -> None:
        if self._page == "reply":
            self.services.spawn(self._load_changes)
        await self._load_page()

    def draw(self, width: int, height: int) -> None:
        view, rows = self._fill(width - 2, height)
        for each in (self._text, self._diff, self._remark):
            each.display = each is view
        view.styles.height = max(1, min(rows, height))
        name = plain(cut_name(self._pane["name"], width - 4, self.state.hosts.name_of(self._pane["pane"])))
        set_title(
            self.frame, name + plain(f" {self._about(width - name.cell_length - 6)}", f"not bold {MUTED}")
        )
        has_changes = self._changes is not None and self._changes["count"] > 0
        set_subtitle(
            self.frame, change_summary(self._changes, width - 4) if self._changes and has_changes else ""
        )
        self.key_bar.show(self._hints(view, scrolls=rows > height), self._notice)

    async def perform(self, action: KeyAction, key: str = "") -> None:
        self._notice, view = "", self._text if self._page == "reply" else self._diff
        if action in key_tables.MOVEMENT or action.id == "next_page":
            view.move("page_down" if action.id == "next_page" else action.id)
        elif action.id in ("next_file", "previous_file"):
            if view is self._diff:
                self._diff.go_to_file(1 if action.id == "next_file" else -1)
        elif action.id in ("reply", "diff"):
            self._page = "reply" if action.id == "reply" else "diff"
            await self.run_before_next_key(self._load_page())
        elif action.id == "copy":
            await self.run_before_next_key(self._copy())
        elif action.id == "tool":
            self._notice = visible_line(run_tool(self.services, self._pane))
            self.services.spawn(self._load_changes)
        else:
            await self._leave(action.id)
        self.redraw()

    async def _leave(self, action_id: str) -> None:
        self.close()
        if action_id == "jump":
            pane_handlers(self.services, self._pane)["jump"]()
        elif action_id == "inject":
            from agentwire_tui.ui.composer.screen import Composer

            await self.open(Composer(self.services, self._drafts, self._pane))

    def _fill(self, width: int, height: int) -> tuple[RowView, int]:
        """Fills the view that the page needs now, and returns it with its number of rows."""
        if self._page == "reply" and self._reply:
            self._lay_out(self._reply, width - 1)
            if self._text.rows:
                return self._text, len(self._text.rows)
        if self._page == "diff" and self._changes and self._changes["files"]:
            self._diff.show_changes(self._changes, width + 1, height)
            return self._diff, self._diff.row_count
        self._remark.show(
            [row.pad_left(1) for row in paragraphs(self._remarks[self._page], width - 1, MUTED)]
        )
        return self._remark, len(self._remark.rows)

    def _lay_out(self, reply: AgentReply, width: int) -> None:
        async def in_a_thread() -> None:
            rows = await asyncio.to_thread(reply_rows, reply, width)
            if self._laid_out == (reply, width) and self.is_attached:
                self._text.show(rows)
                self.redraw()

        if self._laid_out != (reply, width):
            self._laid_out = (reply, width)
            if len(reply["text"]) > _LONGEST_LAID_OUT_AT_ONCE:
                self.services.spawn(in_a_thread)
            else:
                self._text.show(reply_rows(reply, width))

    def _about(self, width: int) -> str:
        """Returns what follows the pane's name in the title."""
        if self._page == "reply":
            ended = self._reply["time"] if self._reply else None
            return f"replied {duration(self.state.now() - ended)} ago" if ended else "last reply"
        if self._changes and self._changes["files"] and (file := self._diff.file):
            place = f"{self._diff.file_index + 1}/{len(self._changes['files'])} "
            return place + path_end(file["path"], width - len(place)).plain
        return short_folder((self._changes and self._changes["repository"]) or self._pane["folder"], width)

    def _hints(self, view: RowView, scrolls: bool) -> list[Hint]:
        hint, hints = self.hint, [self.move_hint("scroll")] if scrolls else []
        if self._page == "reply":
            hints += [hint("reply", "newer reply", essential=True)] if self._has_newer_reply else []
            hints.append(hint("diff", essential=True))
        else:
            hints += [hint("next_file", "next file")] if scrolls else []
            hints.append(hint("reply", essential=True))
        hints += [hint("copy", essential=view is self._text)] if view is not self._remark else []
        tool = [] if folder_is_elsewhere(ViewSelection(self.state, self._pane, None)) else [hint("tool")]
        return [*hints, hint("inject"), *tool, hint("jump"), hint("back", essential=True)]

    def _on_event(self, event: Event) -> None:
        if event["type"] == "turn" and event["watched"] and event["pane"] == self._pane["pane"]:
            self._has_newer_reply = True

    async def _load_page(self) -> None:
        await (self._load_reply() if self._page == "reply" else self._load_changes())

    async def _load_reply(self) -> None:
        target = self._pane["pane"]
        try:
            reply = (await self.services.engine.call(GetLastReply(target=target)))["reply"]
        except (Refused, EngineUnavailable) as error:
            self._remarks["reply"] = f"The reply cannot be read: {error}."
        else:
            if reply != self._reply:
                self._text.scroll_to_row(0)
            self._reply, self._has_newer_reply = reply, False
            if reply is None:
                self._remarks["reply"] = (
                    "No reply is known yet." if self._pane["agent"] else "This pane runs no agent."
                )
            if self.is_attached:
                self.services.send_request(MarkSeen(target=target, until=self.state.now()), quiet=True)
        self._redraw_if_open()

    async def _load_changes(self) -> None:
        with_diff = self._page == "diff"
        if with_diff and self._changes and not any(file["diff"] for file in self._changes["files"]):
            self._changes, self._remarks["diff"] = None, "Reading…"
            self._redraw_if_open()
        try:
            changes = await self.services.engine.call(ListChanges(target=self._pane["pane"], diff=with_diff))
        except (Refused, EngineUnavailable) as error:
            self._changes, self._remarks["diff"] = None, f"The changes cannot be read: {error}."
        else:
            if with_diff or self._page == "reply":
                self._changes = changes
                self._remarks["diff"] = (
                    "Nothing has changed since the last commit."
                    if changes["repository"]
                    else "This pane's folder is in no git repository."
                )
        self._redraw_if_open()

    def _redraw_if_open(self) -> None:
        if self.is_attached:
            self.redraw()

    async def _copy(self) -> None:
        subject, text = "the reply", self._reply["text"] if self._reply else ""
        if self._page == "diff":
            files = [self._diff.file] if self._diff.file else self._changes["files"] if self._changes else []
            subject = "this file's diff" if self._diff.file else "the diff"
            text = "".join(f"{line}\n" for file in files for line in (file["path"], *file["diff"]))
        if not text:
            self._notice = "There is nothing to copy."
        elif await copy_text(self.app, without_controls(text)):
            self._notice = f"Copied {subject}."
        else:
            self._notice = f"Asked the terminal to copy {subject}."
        self._redraw_if_open()
