"""Lets the user choose what the lab searches: panes, a session or a file."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.lab import ListSources, SearchSource, SourceInfo
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.text.durations import duration
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import fit, plain, spread
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.search import SearchModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import Rows
from agentwire_tui.ui.widgets.titles import set_subtitle

MOST_FILES = 200
_MOST_LOOKED_AT = 5_000
_ASK_AGAIN_SECONDS = 2.0
_KINDS = {"all": "", "session": "session", "pane": "pane", "recording": "closed pane"}


class SourcePicker(SearchModal[SourceInfo]):
    """The dialog that chooses what the lab searches."""

    HEADING: ClassVar[str] = "Try it on"
    PLACEHOLDER: ClassVar[str] = "A pane, a session or a file's path"
    ACTIONS = key_tables.PICKER
    BINDINGS = key_tables.bindings(key_tables.PICKER)
    LEAST_ROWS: ClassVar[int] = 10

    def __init__(self, services: AppServices, done: Callable[[SearchSource, str], None]) -> None:
        super().__init__(services)
        self._done = done
        self._sources: list[SourceInfo] = []
        self._missing: list[str] = []  # says, for each host whose sources are not listed, why
        self._has_asked_hosts = False
        self._files: tuple[str, list[SourceInfo]] = ("", [])

    async def load(self) -> None:
        """Lists the near sources. The hosts' follow, and no key waits for them."""
        if self.state.hosts:
            await self._list(ListSources(near_only=True))
            self.services.spawn(self._list_hosts)
        else:
            await self._list(ListSources())

    async def _list_hosts(self) -> None:
        """Asks again for as long as a host that is not known to be down has not answered."""
        while self.is_attached:
            await self._list(ListSources())
            if len(self._missing) <= sum(host["state"] in ("down", "attention") for host in self.state.hosts):
                return
            await asyncio.sleep(_ASK_AGAIN_SECONDS)

    async def _list(self, request: ListSources) -> None:
        with contextlib.suppress(Refused, EngineUnavailable):
            reply = await self.services.engine.call(request)
            self._sources = reply["sources"]
            self._missing = [warning["message"] for warning in reply.get("warnings", ())]
            self._has_asked_hosts = not request.near_only
        if self.is_attached:
            chosen = self.current
            self.redraw()
            sources = [info["source"] for _, info in self.found]
            if chosen and chosen["source"] in sources:
                self.view.cursor = sources.index(chosen["source"])
                self.redraw()

    def draw(self, width: int, height: int) -> None:
        super().draw(width, height)
        note = f"▲ {'; '.join(self._missing)}" if self._has_asked_hosts else "Asking the hosts…"
        set_subtitle(self.frame, fit(plain(note), width - 4) if self._missing else "")

    def entries(self) -> list[tuple[Content, SourceInfo]]:
        typed = self.field.value.strip()
        if typed != self._files[0]:
            self._files = (typed, _files(typed))
        return [(plain(info["label"], "bold"), info) for info in (*self._sources, *self._files[1])]

    def rows(self, title: Content, subject: SourceInfo, width: int) -> Rows:
        kind, label = subject["source"]["kind"], subject["label"]
        if kind == "file":
            what = _file_kind(label)
            return [spread(title[max(0, len(title) - width + 12) :], Content.styled(what, MUTED), width)]
        notes = [counted(subject["lines"], "line")] if width > 50 else []
        if not subject["live"] and subject["last"]:
            notes.append(f"{duration(self.state.now() - subject['last'])} ago")
        return [
            spread(
                title + Content.styled(f"  {_KINDS[kind]}", MUTED),
                Content.styled(" · ".join(notes), FAINT),
                width,
            )
        ]

    def hints(self) -> list[Hint]:
        return [self.hint("confirm"), self.hint("tick", "complete"), self.move_hint(), self.hint("back")]

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action.id == "tick":
            self.redraw()
            self._complete()
        else:
            await super().perform(action, key)

    def _complete(self) -> None:
        if info := self.current:
            self.field.value = info["label"]
            self.field.cursor_position = len(info["label"])

    async def choose(self) -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if (info := self.current) and info["source"]["kind"] == "file" and info["label"].endswith("/"):
            self._complete()
        elif info:
            self.close()
            self._done(
                info["source"],
                Path(info["label"]).name if info["source"]["kind"] == "file" else info["label"],
            )


def _files(typed: str) -> list[SourceInfo]:
    """Lists the files whose path starts with the text. A relative path starts in the dashboard's folder."""
    folder, start = os.path.split(typed)
    found = []
    with (
        contextlib.suppress(OSError, ValueError, RuntimeError),
        os.scandir(Path(folder).expanduser()) as items,
    ):
        exact = Path(typed).expanduser()
        paths = {Path(item.path) for item in islice(items, _MOST_LOOKED_AT) if item.name.startswith(start)}
        if start and exact.exists():
            paths.add(exact)
        for path in sorted(paths)[:MOST_FILES] if typed else ():
            if start or not path.name.startswith("."):
                label = os.path.join(folder, path.name) + ("/" if path.is_dir() else "")  # noqa: PTH118
                source = SearchSource(kind="file", name=str(path.absolute()))
                found.append(SourceInfo(source=source, label=label, live=False, lines=0, last=None))
    return found


def _file_kind(label: str) -> str:
    if label.endswith("/"):
        return "folder"
    return "asciicast" if label.endswith(".cast") else "file"
