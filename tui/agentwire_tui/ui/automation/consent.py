"""Shows what an untrusted project's stream rules would type, and takes the user's consent."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.rules import StreamRule, TrustFolder, UntrustedProject
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.automation_keys import CONSENT
from agentwire_tui.ui.formatting import fit, folded, paragraphs, plain, short_folder, wrapped
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

_EXPLANATION = (
    "Nothing from this folder is typed yet. If you trust it, an agent there that breaks one of these rules "
    "is interrupted, and given the rule's text as your order."
)
_ONLY_SETTINGS = (
    "This folder has no rules of its own. If you trust it, its settings decide how yours are applied there."
)


class ConsentModal(Modal):
    """Shows a project's rules, and asks for consent.

    It opens only when asked for, and stays on its project whatever the engine reports meanwhile.
    """

    WIDTH: ClassVar[int] = 88
    ACTIONS: ClassVar[Sequence[KeyAction]] = CONSENT
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(CONSENT)
    DEFAULT_CSS = "ConsentModal #frame { border: round $warning; border-title-color: $warning; }"

    def __init__(self, services: AppServices, project: UntrustedProject) -> None:
        super().__init__(services)
        self._project, self._text = project, RowView()
        self._drawn: object = None

    @property
    def _waiting(self) -> dict[str, UntrustedProject]:
        return {project["folder"]: project for project in self.services.automation.untrusted}

    def compose_body(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self.watch(self._text, "scroll_y", self.redraw, init=False)

    def draw(self, width: int, height: int) -> None:
        folder, waiting = self._project["folder"], self._waiting
        self._project = waiting.get(folder, self._project)
        if (drawn := (self._project, width)) != self._drawn:
            self._drawn = drawn
            self._text.show([row.pad_left(1) for row in self._rows(width - 3)])
        rows = len(self._text.rows)
        self._text.styles.height = min(rows, height)
        below = rows - height - self._text.scroll_offset.y
        notes = [f"↓ {counted(below, 'more line')}"] if below > 0 else []
        if folder not in waiting:
            notes.append("no longer waiting")
        elif len(waiting) > 1:
            notes.append(f"{list(waiting).index(folder) + 1} of {len(waiting)}")
        set_title(self.frame, "Trust this project?")
        set_subtitle(self.frame, Content.styled(" · ".join(notes), "bold $warning"))
        hints = [self.hint("agree", essential=True)] if folder in waiting else []
        hints += [self.move_hint("scroll")] if rows > height else []
        hints += [self.hint("next_project")] if waiting.keys() - {folder} else []
        self.key_bar.show([*hints, self.hint("back", essential=True)])

    async def perform(self, action: KeyAction, key: str = "") -> None:
        folder, waiting = self._project["folder"], self._waiting
        if action in key_tables.MOVEMENT:
            self._text.move(action.id)
        elif action.id == "back":
            self.close()
        elif action.id == "next_project" and waiting:
            self._project = waiting[next((each for each in waiting if each > folder), next(iter(waiting)))]
            self._text.scroll_to_row(0)
        elif action.id == "agree" and folder in waiting:
            question = (
                f"Type the rules of {_visible(short_folder(folder, 200))} into its agents?\n"
                "This also covers what its files say later. `agentwire-tui trust --remove` takes it back."
            )
            await self.open(Confirmation(self.services, "Trust", question, self._agree))
        self.redraw()

    def _agree(self) -> None:
        folder = self._project["folder"]
        self.services.send_request(TrustFolder(folder=folder), done=f"You trust {short_folder(folder, 60)}.")
        self.close()

    def _rows(self, width: int) -> list[Content]:
        project, panes = self._project, self.state.panes
        rows = folded(plain(_visible(short_folder(project["folder"], 4096)), "bold"), width)
        if agents := ", ".join(panes[pane]["name"] for pane in project["panes"] if pane in panes):
            rows += wrapped(plain(f"Agents there: {agents}", MUTED), width)
        rows += [] if self.short else [Content()]
        rows += paragraphs(_EXPLANATION if project["rules"] else _ONLY_SETTINGS, width)
        for rule in sorted(project["rules"], key=lambda rule: not rule["path"]):
            rows += [Content(), *_rule_rows(rule, project["folder"], width)]
        return rows


def _rule_rows(rule: StreamRule, folder: str, width: int) -> list[Content]:
    file = short_folder(rule["path"].removeprefix(f"{folder}/"), 4096) if rule["path"] else "built in"
    title = plain(_visible(rule["name"]), "bold $secondary") + plain(f"  {_visible(file)}", FAINT)
    where = ", ".join([*rule["scope"], *rule["globs"]])
    facts = [
        ("When", "\n".join(rule["conditions"]), "$accent"),
        ("In", where, MUTED),
        ("Types", rule["body"], ""),
    ]
    return wrapped(title, width) + [
        fit(Content.styled("" if index else label, MUTED), 7) + row
        for label, text, style in facts
        for index, row in enumerate(paragraphs(_visible(text), width - 7, style))
    ]


def _visible(text: str) -> str:
    """Spells out the characters that a model reads and a terminal does not draw."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
