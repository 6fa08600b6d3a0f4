"""Lays out the Triggers view, and handles its keys."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.editing import (
    DeleteTrigger,
    DuplicateTrigger,
    EnableTrigger,
    ListedTrigger,
    RenameTrigger,
    Starter,
    UndoTriggerEdit,
)
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.formatting import paragraphs, plain
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.lab import opening
from agentwire_tui.ui.lab.draft import ALL_ROOMS, TriggerDraft
from agentwire_tui.ui.lab.rule_draft import RuleDraft
from agentwire_tui.ui.lab.screen import LabScreen
from agentwire_tui.ui.live.commands import toggle_mute
from agentwire_tui.ui.live.view import ROOM_FOR_THREE, SHORT
from agentwire_tui.ui.modals.chooser import ChoiceModal, TextInputModal
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.starters import StartersDialog
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.triggers.details import TriggerDetails
from agentwire_tui.ui.triggers.model import TriggersModel
from agentwire_tui.ui.triggers.trigger_list import TriggerList, advice_for_first_trigger
from agentwire_tui.ui.widgets import trigger_words
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView


class TriggersView(DashboardView):
    """The list of triggers and the selected one's details, with the keys that edit them."""

    DEFAULT_CSS = """
    TriggersView {
        #file-error { dock: top; height: 1; padding-left: 1; background: $error 15%; }
        #triggers { height: 3fr; }
        #details { height: 2fr; }
        &.-beside { layout: horizontal; }
        &.-beside #triggers { width: 3fr; height: 100%; }
        &.-beside #details { width: 2fr; height: 100%; }
    }
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.model = TriggersModel(services, self._on_model_change)
        self.list = TriggerList(self.state, self.model).add_class("panel")
        self.details = TriggerDetails(self.state).add_class("panel")
        self._file_error = RowView("file-error")

    def compose(self) -> ComposeResult:
        yield self._file_error
        yield self.list
        yield self.details

    @property
    def selection(self) -> ViewSelection:
        return ViewSelection(
            self.state, None, None, view="triggers", subject=self.list.trigger or self.list.rule
        )

    @property
    def active(self) -> RowView:
        return self.details if self.zoomed else self.list

    def enter(self) -> None:
        self.model.follow()

    def leave(self) -> None:
        self.model.unfollow()

    @property
    def busy(self) -> bool:
        return self.model.busy

    async def ready(self) -> None:
        await self.model.settled()

    def back(self) -> bool:
        if self.zoomed or not self.model.room:
            return super().back()
        self.model.choose_room(None)
        return True

    def redraw(self) -> None:
        model, (width, height) = self.model, self.size
        self.list.redraw()
        trigger, rule = self.list.trigger, self.list.rule
        self.zoomed &= bool(trigger or rule)
        self.set_class(width >= ROOM_FOR_THREE, "-beside")
        self.list.display = not self.zoomed
        self.details.display = bool(trigger or rule) and (
            self.zoomed or height >= SHORT or width >= ROOM_FOR_THREE
        )
        for panel in (self.list, self.details):
            panel.set_class(self.active is panel, "-active")
        triggers = model.triggers.values()
        totals = f"{sum(each['running'] for each in triggers)} of {len(triggers)} on" if triggers else ""
        if triggers and model.rules:
            totals += f" · {counted(len(model.rules), 'stream rule')}"
        room = (
            plain(f" room {model.room}", "$accent")
            if model.room
            else plain(f" {ALL_ROOMS}", f"not bold {MUTED}")
        )
        self.list.set_titles(Content("Triggers") + room, Content.styled(totals, FAINT))
        error = model.listing and model.listing["error"]
        self._file_error.display = bool(error)
        if error:
            rows = paragraphs(f"✗ {error}. The last good triggers still run.", max(width - 3, 8), "$error")
            self._file_error.show(rows)
            self._file_error.styles.height = min(len(rows), max(1, height // 5))
        if trigger:
            only_builtins = all(each["origin"] == "builtin" for each in triggers)
            self.details.show_trigger(trigger, advice_for_first_trigger() if only_builtins else "")
        elif rule:
            self.details.show_rule(rule)

    def hints(self, selection: ViewSelection) -> list[Hint]:
        hint, trigger, listing = self.hint, self.list.trigger, self.model.listing
        hints = [hint("back")] if self.zoomed or self.model.room else []
        hints += [hint("open_lab", "edit" if trigger else "try"), hint("new")]
        if trigger:
            hints.append(hint("enable", "off" if trigger["enabled"] else "on"))
        if listing and listing["undo"]:
            hints.append(hint("undo"))
        hints.append(hint("starters"))
        if trigger:
            hints += [hint("duplicate"), hint("rename"), hint("delete")]
        return [*hints, hint("room"), hint("search")]

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        model, trigger = self.model, self.list.trigger
        handlers: dict[str, KeyHandler] = {
            "open": self._open,
            "open_lab": self._open,
            "new": lambda: self._lab(TriggerDraft(room=model.room, rooms=opening.rooms(self.state))),
            "undo": partial(model.edit, UndoTriggerEdit()),
            "room": self._choose_room,
            "find": self._find,
            "starters": lambda: StartersDialog(self.services, model.room, self._try_starter),
        }
        if trigger:
            handlers |= {
                "enable": partial(
                    model.edit,
                    EnableTrigger(
                        name=trigger["name"],
                        room=model.room,
                        version=trigger["version"],
                        enabled=not trigger["enabled"],
                    ),
                ),
                "duplicate": partial(model.edit, DuplicateTrigger(name=trigger["name"], room=model.room)),
                "rename": partial(
                    TextInputModal, self.services, "Rename", trigger["name"], partial(self._rename, trigger)
                ),
                "delete": partial(self._delete, trigger),
                "mute": partial(toggle_mute, self.services, trigger["name"]),
            }
        return handlers

    def on_choice_view_clicked(self, message: TriggerList.Clicked) -> None:
        self.list.select_index(message.index)
        self.post_message(self.Changed(opened=message.twice))

    def _on_model_change(self, select: str | None) -> None:
        if select in self.model.triggers:
            self.list.select(select)
        self.post_message(self.Changed())

    def _lab(self, draft: TriggerDraft) -> LabScreen:
        return opening.edit(self.services, draft, saved=lambda trigger: self.model.reload(trigger["name"]))

    def _open(self) -> LabScreen | None:
        if trigger := self.list.trigger:
            return self._lab(TriggerDraft.of(trigger))
        if rule := self.list.rule:
            return self._lab(RuleDraft(rule))
        return None

    def _try_starter(self, starter: Starter) -> None:
        added = self.model.triggers.get(starter["name"])
        draft = (
            TriggerDraft.of(added)
            if added
            else TriggerDraft(starter["name"], starter["fields"], self.model.room)
        )
        self.app.push_screen(self._lab(draft))

    def _choose_room(self) -> ChoiceModal:
        listing = self.model.listing
        rooms = {ALL_ROOMS: "The global triggers"} | dict.fromkeys(listing["rooms"] if listing else (), "")

        def chosen(room: str) -> None:
            self.model.choose_room(None if room == ALL_ROOMS else room)

        return ChoiceModal(self.services, "Room", rooms, self.model.room or ALL_ROOMS, chosen)

    def _find(self) -> ChoiceModal:
        triggers = {
            name: trigger_words.cause_text(each["fields"]).plain for name, each in self.model.triggers.items()
        }
        rules = {rule["name"]: key for key, rule in self.list.rules().items() if rule["name"] not in triggers}

        def found(name: str) -> None:
            self.list.select(rules.get(name, name))

        return ChoiceModal(self.services, "Find", triggers | dict.fromkeys(rules, "stream rule"), "", found)

    async def _rename(self, trigger: ListedTrigger, new_name: str) -> str:
        """Renames the trigger. Returns the reason if that fails, or else ""."""
        request = RenameTrigger(
            name=trigger["name"], room=trigger["room"], version=trigger["version"], new_name=new_name
        )
        try:
            saved = await self.services.engine.call(request)
        except (Refused, EngineUnavailable) as error:
            return str(error)
        self.services.toasts.reply(f"{saved['done']}.")
        self.model.reload(new_name)
        return ""

    def _delete(self, trigger: ListedTrigger) -> Confirmation | None:
        """Deletes the trigger. As that can be undone, it asks first only if rooms override it."""
        rooms = trigger["overridden_in"]
        request = DeleteTrigger(
            name=trigger["name"], room=self.model.room, version=trigger["version"], with_overrides=bool(rooms)
        )
        delete = partial(self.model.edit, request)
        if rooms:
            question = f"Delete {trigger['name']}, and its overrides in {', '.join(rooms)}?"
            return Confirmation(self.services, "Delete", question, delete)
        delete()
        return None
