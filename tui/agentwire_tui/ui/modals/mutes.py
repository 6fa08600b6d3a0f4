"""Lists every trigger and pane, to mute or unmute."""

from typing import Literal, NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.panes import SetMute
from agentwire_tui.ui.formatting import fit, fit_name, plain
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.widgets.titles import set_title


class MuteRow(NamedTuple):
    """A trigger or a pane that can be muted."""

    kind: Literal["trigger", "pane"]
    key: str  # the trigger's name, or the pane's id
    name: str
    detail: str
    muted: bool


class MutesModal(ListModal):
    """The dialog that mutes and unmutes."""

    view: ChoiceView

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.view = ChoiceView()
        self._entries: list[MuteRow] = []
        # What was muted on opening goes on top, and stays there when it is unmuted.
        self._on_top = {entry[:2] for entry in self._everything() if entry.muted}

    def _everything(self) -> list[MuteRow]:
        triggers = [
            MuteRow("trigger", trigger["name"], trigger["name"], trigger["pattern"], trigger["muted"])
            for trigger in self.state.triggers
            if trigger["enabled"] or trigger["muted"]
        ]
        name = self.state.mention_in
        return triggers + [
            MuteRow("pane", pane["pane"], name(pane), pane["agent"] or pane["command"], pane["muted"])
            for pane in sorted(self.state.panes.values(), key=lambda pane: pane["label"])
        ]

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, "Mutes")
        selected = self._entries[self.view.cursor][:2] if self._entries else None
        self._entries = sorted(self._everything(), key=lambda entry: entry[:2] not in self._on_top)
        name_width = min(max((cell_len(entry.name) for entry in self._entries), default=0), width // 2)
        cursor = next((i for i, entry in enumerate(self._entries) if entry[:2] == selected), self.view.cursor)
        self.view.show_items([[self._row(entry, name_width, width - 3)] for entry in self._entries], cursor)
        self.fit_view(height)
        muted = bool(self._entries) and self._entries[self.view.cursor].muted
        self.key_bar.show([self.hint("confirm", "unmute" if muted else "mute"), self.hint("back")])

    async def choose(self) -> None:
        if self._entries:
            entry = self._entries[self.view.cursor]
            if entry.kind == "trigger":
                self.services.send_request(SetMute(trigger=entry.key, muted=not entry.muted))
            else:
                self.services.send_request(SetMute(target=entry.key, muted=not entry.muted))

    async def on_choice_view_clicked(self, message: ChoiceView.Clicked) -> None:
        self.view.cursor = message.index
        await self.choose()

    def _row(self, entry: MuteRow, name_width: int, width: int) -> Content:
        name = plain(entry.name, "bold")
        host = self.state.hosts.name_of(entry.key) if entry.kind == "pane" else ""
        row = Content.assemble(
            ("muted ", "bold $warning") if entry.muted else ("on    ", FAINT),
            fit_name(name, name_width, host) if host else fit(name, name_width),
            ("  trigger  " if entry.kind == "trigger" else "  pane     ", MUTED),
            plain(entry.detail[:200], FAINT) if width > 50 else "",
        )
        return fit(row.rstrip(), width)
