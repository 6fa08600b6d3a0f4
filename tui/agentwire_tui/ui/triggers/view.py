"""The list of triggers and stream rules, and the selected one in full."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from agentwire_tui.protocol.editing import Listed, Starter
from agentwire_tui.protocol.wire import EngineUnavailable, Refused
from agentwire_tui.ui.actions import Situation
from agentwire_tui.ui.dialogs.chooser import Chooser, TextQuestion
from agentwire_tui.ui.dialogs.confirmation import Confirmation
from agentwire_tui.ui.lab import opening
from agentwire_tui.ui.lab.draft import EVERYWHERE, Draft
from agentwire_tui.ui.lab.rule import RuleDraft
from agentwire_tui.ui.lab.screen import Lab
from agentwire_tui.ui.live.commands import toggle_mute
from agentwire_tui.ui.live.view import ROOM_FOR_THREE, SHORT
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.triggers import words
from agentwire_tui.ui.triggers.catalogue import Catalogue
from agentwire_tui.ui.triggers.details import Details
from agentwire_tui.ui.triggers.starters import Starters
from agentwire_tui.ui.triggers.trigger_list import TriggerList, advice_for_few
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.view import Handler, View
from agentwire_tui.ui.wording import count, paragraphs, plain


class TriggersView(View):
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

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.catalogue = Catalogue(services, self._listed)
        self.list = TriggerList(self.board, self.catalogue).add_class("panel")
        self.details = Details(self.board).add_class("panel")
        self._file_error = RowView("file-error")

    def compose(self) -> ComposeResult:
        yield self._file_error
        yield self.list
        yield self.details

    @property
    def situation(self) -> Situation:
        return Situation(self.board, None, None, view="triggers", subject=self.list.trigger or self.list.rule)

    @property
    def active(self) -> RowView:
        return self.details if self.zoomed else self.list

    def enter(self) -> None:
        self.catalogue.follow()

    def leave(self) -> None:
        self.catalogue.unfollow()

    @property
    def busy(self) -> bool:
        return self.catalogue.busy

    async def ready(self) -> None:
        await self.catalogue.settled()

    def back(self) -> bool:
        if self.zoomed or not self.catalogue.room:
            return super().back()
        self.catalogue.choose_room(None)
        return True

    def redraw(self) -> None:
        catalogue, (width, height) = self.catalogue, self.size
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
        triggers = catalogue.triggers.values()
        totals = f"{sum(each['running'] for each in triggers)} of {len(triggers)} on"
        rules = f" · {count(len(catalogue.rules), 'stream rule')}" * bool(catalogue.rules)
        room = (
            plain(f" room {catalogue.room}", "$accent")
            if catalogue.room
            else plain(f" {EVERYWHERE}", f"not bold {MUTED}")
        )
        self.list.set_titles(
            Content("Triggers") + room, Content.styled((totals + rules) * bool(triggers), FAINT)
        )
        error = catalogue.listing and catalogue.listing["error"]
        self._file_error.display = bool(error)
        if error:
            rows = paragraphs(f"✗ {error}. The last good triggers still run.", max(width - 3, 8), "$error")
            self._file_error.show(rows)
            self._file_error.styles.height = min(len(rows), max(1, height // 5))
        if trigger:
            only_builtins = all(each["origin"] == "builtin" for each in triggers)
            self.details.show_trigger(trigger, advice_for_few() if only_builtins else "")
        elif rule:
            self.details.show_rule(rule)

    def hints(self, now: Situation) -> list[Hint]:
        hint, trigger, listing = self.hint, self.list.trigger, self.catalogue.listing
        hints = [hint("back")] * bool(self.zoomed or self.catalogue.room)
        hints += [hint("open_lab", "edit" if trigger else "try"), hint("new")]
        if trigger:
            hints.append(hint("enable", "off" if trigger["enabled"] else "on"))
        hints += [hint("undo")] * bool(listing and listing["undo"]) + [hint("starters")]
        hints += [hint(name) for name in ("duplicate", "rename", "delete") if trigger]
        return [*hints, hint("room"), hint("search")]

    def handlers(self, now: Situation) -> dict[str, Handler]:
        catalogue, trigger = self.catalogue, self.list.trigger
        handlers: dict[str, Handler] = {
            "open": self._open,
            "open_lab": self._open,
            "new": lambda: self._lab(Draft(room=catalogue.room, rooms=opening.rooms(self.board))),
            "undo": partial(catalogue.edit, "undo_trigger_edit"),
            "room": self._choose_room,
            "find": self._find,
            "starters": lambda: Starters(self.services, catalogue.room, self._try_starter),
        }
        if trigger:
            handlers |= {
                "enable": partial(catalogue.edit, "enable_trigger", trigger, enabled=not trigger["enabled"]),
                "duplicate": partial(catalogue.edit, "duplicate_trigger", trigger),
                "rename": partial(
                    TextQuestion, self.services, "Rename", trigger["name"], partial(self._rename, trigger)
                ),
                "delete": partial(self._delete, trigger),
                "mute": partial(toggle_mute, self.services, trigger["name"]),
            }
        return handlers

    def on_choice_view_clicked(self, message: TriggerList.Clicked) -> None:
        self.list.select_index(message.index)
        self.post_message(self.Changed(opened=message.twice))

    def _listed(self, select: str | None) -> None:
        if select in self.catalogue.triggers:
            self.list.select(select)
        self.post_message(self.Changed())

    def _lab(self, draft: Draft) -> Lab:
        return opening.edit(
            self.services, draft, saved=lambda trigger: self.catalogue.reload(trigger["name"])
        )

    def _open(self) -> Lab | None:
        trigger, rule = self.list.trigger, self.list.rule
        return self._lab(Draft.of(trigger)) if trigger else self._lab(RuleDraft(rule)) if rule else None

    def _try_starter(self, starter: Starter) -> None:
        added = self.catalogue.triggers.get(starter["name"])
        draft = Draft.of(added) if added else Draft(starter["name"], starter["fields"], self.catalogue.room)
        self.app.push_screen(self._lab(draft))

    def _choose_room(self) -> Chooser:
        listing = self.catalogue.listing
        rooms = {EVERYWHERE: "The global triggers"} | dict.fromkeys(listing["rooms"] if listing else (), "")

        def chosen(room: str) -> None:
            self.catalogue.choose_room(None if room == EVERYWHERE else room)

        return Chooser(self.services, "Room", rooms, self.catalogue.room or EVERYWHERE, chosen)

    def _find(self) -> Chooser:
        triggers = {name: words.cause(each["fields"]).plain for name, each in self.catalogue.triggers.items()}
        rules = {rule["name"]: key for key, rule in self.list.rules().items() if rule["name"] not in triggers}

        def found(name: str) -> None:
            self.list.select(rules.get(name, name))

        return Chooser(self.services, "Find", triggers | dict.fromkeys(rules, "stream rule"), "", found)

    async def _rename(self, trigger: Listed, new_name: str) -> str:
        known = {"name": trigger["name"], "room": trigger["room"], "version": trigger["version"]}
        try:
            saved = await self.services.engine.request("rename_trigger", new_name=new_name, **known)
        except (Refused, EngineUnavailable) as error:
            return str(error)
        self.services.toasts.reply(f"{saved['done']}.")
        self.catalogue.reload(new_name)
        return ""

    def _delete(self, trigger: Listed) -> Confirmation | None:
        """Undo takes it back, so only one that reaches into other rooms asks first."""
        rooms = trigger["overridden_in"]
        delete = partial(self.catalogue.edit, "delete_trigger", trigger, with_overrides=bool(rooms))
        if rooms:
            question = f"Delete {trigger['name']}, and its overrides in {', '.join(rooms)}?"
            return Confirmation(self.services, "Delete", question, delete)
        delete()
        return None
