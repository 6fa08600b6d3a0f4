"""Holds a trigger while it is edited. The keys that the user has not touched are saved as they were."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.protocol.editing import Fields, ListedTrigger
from agentwire_tui.protocol.events import Pane
from agentwire_tui.triggers.keys import CAUSES, PLACE_KEYS, TRIGGER_KEYS, FormKey
from agentwire_tui.ui.lab.entry import FormEntry

ALL_ROOMS = "all rooms"
WHEN_HELP = {
    "output": "Fires when a pane prints a match of the pattern.",
    "finished": "Fires when an agent finishes a turn.",
    "blocked": "Fires when an agent has waited for an answer.",
    "silent": "Fires when a pane has printed nothing for a time.",
    "died": "Fires when a pane's program exits.",
    "limit_reset": "Fires when an agent's usage limit ends.",
    "timer": "Fires again and again, on a timer.",
}
_NAME = FormKey("name", "Name", "How hits, mutes and other triggers refer to it.", required=True)
_WHEN = FormKey("when", "When", "", "choice", "output", tuple(WHEN_HELP))
_KIND = FormKey("action", "Action", "", "choice", "tts", tuple(ACTIONS))
_EXAMPLES = (
    FormKey("match", "Matches", "A line that it must match. The check command tries these."),
    FormKey("no_match", "Never", "A line that it must not match. The check command tries these."),
)
NEW_ACTION = "notify"  # a new trigger's action, chosen because it neither speaks nor types


class ActionStep:
    """One of the draft's actions, with its form entries.

    It keeps the entries of each kind that it has been, so that trying another kind loses nothing.
    """

    def __init__(self, item: Any, shared: Fields) -> None:
        self.own: Fields = dict(item) if isinstance(item, dict) else {"action": item}
        self.kind = FormEntry(_KIND, self.own.pop("action", None))
        self._first_keys = self._keys()
        given = shared | self.own
        self._entries = {self.kind.choice: [FormEntry(key, given.get(key.name)) for key in self._first_keys]}

    def _keys(self) -> Sequence[FormKey]:
        return ACTIONS[self.kind.choice].form_keys() if self.kind.choice in ACTIONS else ()

    @property
    def entries(self) -> list[FormEntry]:
        if self.kind.choice not in self._entries:
            self._entries[self.kind.choice] = [FormEntry(key) for key in self._keys()]
        return self._entries[self.kind.choice]

    @property
    def values(self) -> Fields:
        return {entry.key.name: entry.value for entry in self.entries}

    @property
    def unknown(self) -> Fields:
        """The action's own keys that the form has no entry for. They are saved unchanged."""
        known = {key.name for key in (*self._first_keys, *self._keys())}
        return {name: value for name, value in self.own.items() if name not in known}


class FormRow(NamedTuple):
    """One row of the form."""

    entry: FormEntry | None  # None for the row that adds an action
    item: int = 0  # the index into the entry's texts
    step: ActionStep | None = None

    @property
    def text(self) -> str:
        return self.entry.texts[self.item] if self.entry and self.item < len(self.entry.texts) else ""


class TriggerDraft:
    """A trigger as the form holds it, with the history for undo."""

    read_only = False

    def __init__(
        self,
        name: str = "",
        fields: Fields | None = None,
        room: str | None = None,
        listed: ListedTrigger | None = None,
        rooms: Sequence[str] = (),
    ) -> None:
        """Starts from `fields`. `listed` is the saved trigger, if the draft edits one."""
        self.listed = listed
        self._original: Fields = {"action": NEW_ACTION} if fields is None else fields
        given, examples = self._original, self._original.get("examples")
        self.name = FormEntry(_NAME, name)
        room_choices = (ALL_ROOMS, *sorted({*rooms, *filter(None, [room])}))
        help = "A room is a tmux session. Its own triggers are saved in rooms.json."
        self._room = FormEntry(FormKey("room", "Room", help, "choice", ALL_ROOMS, room_choices), room)
        self.keys = {key.name: FormEntry(key, given.get(key.name)) for key in TRIGGER_KEYS}
        self.pattern = self.keys["pattern"]
        self._shows_hosts = "hosts" in given
        when = given.get("event") or ("timer" if given.get("every") else "output")
        self.when = FormEntry(_WHEN, "output" if given.get("pattern") else when)
        self._first_cause = (self.when.choice, self.persistent)
        self.proposed = ""  # the last pattern that the engine proposed for it
        items = given.get("action")
        self.steps = [
            ActionStep(item, given) for item in (items if isinstance(items, list) and items else [items])
        ]
        self._first_steps = self._step_values()
        examples = examples if isinstance(examples, dict) else {}
        self.examples = {key.name: FormEntry(key, examples.get(key.name), lines=True) for key in _EXAMPLES}
        self._first_examples = self._example_values()
        self._first_state = self._state()
        self._undo: list[Callable[[], None]] = []
        self._typed_row: FormRow | None = None

    @classmethod
    def of(cls, listed: ListedTrigger) -> "TriggerDraft":
        return cls(listed["name"], listed["fields"], listed["room"], listed)

    @property
    def room(self) -> str | None:
        return None if self._room.text in ("", ALL_ROOMS) else self._room.text

    @property
    def fires_on_output(self) -> bool:
        return self.when.choice == "output"

    @property
    def answers_prompts(self) -> bool:
        return bool(self.keys["if_command"].text) or any(step.kind.choice == "answer" for step in self.steps)

    @property
    def searches(self) -> bool:
        """Whether recorded output can be searched for it, by its pattern or by its `if_command`."""
        return self.fires_on_output or (self.when.choice == "blocked" and self.answers_prompts)

    @property
    def persistent(self) -> bool:
        return self.fires_on_output and self.keys["mode"].choice == "persistent"

    def has_unsaved_changes(self, ignored_key: str = "") -> bool:
        now = self._state()
        return any(
            now.get(key) != self._first_state.get(key) for key in {*now, *self._first_state} - {ignored_key}
        )

    @property
    def matches_saved(self) -> bool:
        listed = self.listed
        return listed is not None and (listed["name"], listed["fields"]) == (self.name.text, self.fields())

    def offer_hosts(self) -> None:
        """Shows the row for `hosts` even if the trigger lacks that key, for a user who has a host."""
        self._shows_hosts = True

    def rows(self) -> Iterator[FormRow]:
        """Yields the form's rows, which depend on when it fires and on the chosen actions."""
        yield FormRow(self.name)
        if not self.listed:
            yield FormRow(self._room)
        yield FormRow(self.when)
        yield from (FormRow(self.keys[name]) for name in self._cause_keys())
        for step in self.steps:
            yield FormRow(step.kind, step=step)
            for entry in step.entries:
                yield from _rows_of(entry, step)
        yield FormRow(None)
        places = (name for name in PLACE_KEYS if name != "hosts" or self._shows_hosts)
        yield from (FormRow(self.keys[name]) for name in (*places, "cooldown", "enabled"))
        for entry in self.examples.values() if self.fires_on_output else ():
            yield from _rows_of(entry, None)

    def fields(self) -> Fields:
        """Returns the trigger's keys as they are to be saved."""
        fields = self._original | {name: entry.value for name, entry in self.keys.items()}
        when = self.when.choice
        shown = {*self._cause_keys(), *(("pattern", "examples") if self.fires_on_output else ())}
        has_same_cause = (when, self.persistent) == self._first_cause
        for cause, companions in CAUSES.items():
            for name in {cause, *companions} - shown:
                fields[name] = self._original.get(name) if has_same_cause and name != cause else None
        if "if_command" not in shown and not has_same_cause:
            fields["if_command"] = None
        if when != "timer" and not self.fires_on_output:
            fields["event"] = self.when.text
        if self._step_values() != self._first_steps:
            fields |= self._action_fields()
        if self.fires_on_output and (examples := self._example_values()) != self._first_examples:
            fields["examples"] = examples or None
        return {name: value for name, value in fields.items() if value is not None}

    def write(self, row: FormRow, text: str) -> None:
        """Sets the row's text. Characters that are typed one after another are undone together."""
        if (entry := row.entry) and text != row.text:
            typed = len(text) == len(row.text) + 1 and not entry.choices
            if not (typed and self._typed_row == row):
                self._remember(entry.texts)
            entry.texts[row.item : row.item + 1] = [text]
            self._typed_row = row if typed else None

    def pin(self, line: str, must_match: bool) -> bool:
        """Adds the line to the examples and returns True, or removes it if it is there already."""
        wanted = self.examples["match" if must_match else "no_match"]
        pinned = line not in wanted.texts
        self._remember(*(entry.texts for entry in self.examples.values()))
        for entry in self.examples.values():
            entry.texts[:] = [text for text in entry.texts if text and text != line]
        if pinned:
            wanted.texts.append(line)
        return pinned

    def pinned(self, must_match: bool) -> list[str]:
        return [text for text in self.examples["match" if must_match else "no_match"].texts if text.strip()]

    def add_step(self) -> ActionStep:
        self._remember(self.steps)
        self.steps.append(ActionStep("sound" if self.steps[-1].kind.choice == NEW_ACTION else NEW_ACTION, {}))
        return self.steps[-1]

    def remove_step(self, step: ActionStep) -> None:
        self._remember(self.steps)
        self.steps.remove(step)

    def undo(self) -> bool:
        """Takes back the last change. Returns False if there is none."""
        self._typed_row = None
        if not self._undo:
            return False
        restore = self._undo.pop()
        restore()
        return True

    def _remember(self, *lists: list[Any]) -> None:
        """Records the present contents of these lists, for `undo`."""
        copies = [list(each) for each in lists]

        def restore() -> None:
            for each, copy in zip(lists, copies, strict=True):
                each[:] = copy

        self._undo.append(restore)
        self._typed_row = None

    def _cause_keys(self) -> tuple[str, ...]:
        """Returns the keys that the form shows under "When"."""
        if self.fires_on_output:
            keys = ("mode", "on") if self.persistent else ("mode", "in")
            had_one = "if_command" in self._original
            return (*keys, "if_command") if had_one or self.answers_prompts else keys
        blocked = (*CAUSES["event"], "if_command")
        return {"timer": ("every",), "blocked": blocked, "silent": ("after",)}.get(self.when.choice, ())

    def _state(self) -> Fields:
        return self.fields() | {"name": self.name.text, "room": self.room}

    def _step_values(self) -> list[tuple[str, Fields]]:
        return [(step.kind.choice, step.values) for step in self.steps]

    def _example_values(self) -> Fields:
        return {name: entry.value for name, entry in self.examples.items() if entry.value}

    def _action_fields(self) -> Fields:
        """Returns the actions' keys. A key stays on the trigger while all actions that read it agree."""
        fields: Fields = {name: None for _, values in self._first_steps for name in values}
        items = [(step, step.values, step.unknown) for step in self.steps]
        for _, values, own in items:
            for name, value in values.items():
                readers = [(other, theirs[name]) for other, theirs, _ in items if name in theirs]
                shared = all(theirs == value and name not in other.own for other, theirs in readers)
                fields[name] = value if shared else None
                if not shared and value is not None:
                    own[name] = value
        written = [{"action": step.kind.choice, **own} if own else step.kind.choice for step, _, own in items]
        alone = len(written) == 1 and not isinstance(self._original.get("action"), list)
        implied = written == [_KIND.default] and "action" not in self._original
        if implied:
            return fields | {"action": None}
        return fields | {"action": written[0] if alone else written}


def _rows_of(entry: FormEntry, step: ActionStep | None) -> Iterator[FormRow]:
    row_count = len(entry.texts)
    if entry.has_many_rows and (not entry.texts or entry.texts[-1]):
        row_count += 1  # an empty row, for adding an item
    return (FormRow(entry, item, step) for item in range(row_count))


def near_sessions(panes: Iterable[Pane]) -> list[str]:
    """Returns the rooms in which a trigger can be saved. A far session's name would match no room."""
    return [pane["session"] for pane in panes if not pane.get("host")]
