"""Declares every key action. Bindings, footers, help, the palette and the manual's key table follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.binding import Binding, BindingType

from agentwire_tui.protocol.events import Delivery, Hit, Pane
from agentwire_tui.ui import keymap
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.state.messages import PROBLEM_STATUSES, WAITING


@dataclass(frozen=True)
class ViewSelection:
    """What a key would act on.

    `pane` is the selected pane, or that of the selected hit or message while their list has the focus.
    """

    state: DashboardState
    pane: Pane | None
    hit: Hit | None
    message: Delivery | None = None
    view: str = "live"
    subject: object = None  # what is selected in a view that lists something else

    @property
    def anything_selected(self) -> bool:
        return bool(self.pane or self.hit or self.message or self.subject)


DisabledReason = Callable[[ViewSelection], str | None]


@dataclass(frozen=True)
class KeyAction:
    """One thing that a key does, with its label, its help, and the reasons that can disable it."""

    id: str
    keys: tuple[str, ...]
    label: str  # in the footer
    summary: str  # in help, the palette and the manual
    disabled_when: tuple[DisabledReason, ...] = ()
    while_typing: bool = False  # its keys also work in a text field, unless they are text
    in_palette: bool = True
    yields_keys: bool = False  # it loses a key that the user gives to another action, with no complaint

    @property
    def current_keys(self) -> tuple[str, ...]:
        return keymap.remapped.get(self, self.keys)

    @property
    def key_names(self) -> list[str]:
        keys = self.current_keys
        return ["1-9"] if keys == DIGITS else [_KEY_NAMES.get(key, key) for key in keys] or [""]

    def has_key(self, key: str, character: str | None = None) -> bool:
        """Whether this key is the action's.

        A remapped key is kept as its character, such as `/`, and a usual one by its name, `slash`.
        """
        return not {key, character}.isdisjoint(self.current_keys)

    def disabled_reason(self, selection: ViewSelection) -> str | None:
        return next(filter(None, (refusal(selection) for refusal in self.disabled_when)), None)


DIGITS = tuple("123456789")
_KEY_NAMES = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "esc",
    "slash": "/",
    "colon": ":",
    "question_mark": "?",
    "plus": "+",
    "minus": "-",
    "ctrl+right_square_bracket": "ctrl+]",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "shift+up": "shift+↑",
    "shift+down": "shift+↓",
}


def no_engine(selection: ViewSelection) -> str | None:
    return None if selection.state.connected else "The engine is not running."


def _engine_runs(selection: ViewSelection) -> str | None:
    return None if selection.state.connection in ("stopped", "failed") else "The engine is already running."


def _no_prompt(selection: ViewSelection) -> str | None:
    state = selection.state
    if state.answerable_prompts():
        return None
    if state.prompts:
        return f"{state.hosts.trouble_of(state.prompts.in_order()[0].pane)}, so its prompt must wait."
    return "No prompt is waiting."


def host_is_down(selection: ViewSelection) -> str | None:
    trouble = selection.state.hosts.trouble_of(selection.pane["pane"]) if selection.pane else ""
    return f"{trouble}." if trouble else None


def _nobody_waits(selection: ViewSelection) -> str | None:
    state = selection.state
    waits = any(map(state.is_worth_a_look, state.panes.values()))
    return None if waits else "No pane needs you."


def _no_pane(selection: ViewSelection) -> str | None:
    if selection.pane:
        return None
    if selection.message:
        return "That message's pane has closed."
    if selection.view == "live" and selection.subject:
        return "That pane has closed."
    return "That hit's pane has closed." if selection.hit else "No pane is selected."


def _nothing_selected(selection: ViewSelection) -> str | None:
    return None if selection.anything_selected else "Nothing is selected."


def _no_hit(selection: ViewSelection) -> str | None:
    return None if selection.hit else "Select one of the trigger's hits first."


def _nothing_to_interrupt(selection: ViewSelection) -> str | None:
    if not selection.pane or not selection.pane["agent"]:
        return "This pane runs no agent."
    return None if selection.pane["state"] in ("working", "blocked") else "This agent is not working."


def _not_live(selection: ViewSelection) -> str | None:
    return None if selection.view == "live" else "Only in the Live view."


def _no_message(selection: ViewSelection) -> str | None:
    return None if selection.message else "No message is selected."


def _not_waiting(selection: ViewSelection) -> str | None:
    return (
        f"It is {selection.message['status']}."
        if selection.message and selection.message["status"] not in WAITING
        else None
    )


def _nothing_to_retry(selection: ViewSelection) -> str | None:
    if selection.message and selection.message["status"] not in (*PROBLEM_STATUSES, "cancelled"):
        return f"It is {selection.message['status']}."
    return None


def _not_forceable(selection: ViewSelection) -> str | None:
    return (
        None
        if selection.message and selection.message["forceable"]
        else "Only a hold out of doubt can be forced."
    )


def _no_line(selection: ViewSelection) -> str | None:
    if selection.hit:
        return None if selection.hit["recording"] else "That hit came from a timer, not from a line."
    return None if selection.pane else "Select a pane or a hit first."


def _no_trigger(selection: ViewSelection) -> str | None:
    if isinstance(selection.subject, dict) and "conditions" in selection.subject:
        return "A stream rule is edited in its file."
    return None if selection.subject else "No trigger is selected."


def _movement(name: str, keys: tuple[str, ...], summary: str) -> KeyAction:
    return KeyAction(
        name, keys, "move", summary, while_typing=name not in ("first", "last"), in_palette=False
    )


_UP = _movement("up", ("up", "k"), "Move up")
_DOWN = _movement("down", ("down", "j"), "Move down")
MOVEMENT = (
    _UP,
    _DOWN,
    _movement("page_up", ("pageup",), "Move a page up"),
    _movement("page_down", ("pagedown",), "Move a page down"),
    _movement("first", ("home",), "Move to the top"),
    _movement("last", ("end", "G"), "Move to the end"),
)

_ON_A_PANE = (no_engine, _no_pane, host_is_down)
# Never on digits: a popup may open at any moment, and there a digit is an answer.
VIEWS = (
    KeyAction("live", ("f1",), "live", "Show the Live view", yields_keys=True),
    KeyAction("triggers", ("f2",), "triggers", "Show the Triggers view", yields_keys=True),
    KeyAction("queue", ("f3",), "queue", "Show the Queue view", yields_keys=True),
    KeyAction("automation", ("f4",), "auto", "Show the Automation view", yields_keys=True),
)
_ANSWER = KeyAction("answer", ("a",), "answer", "Answer a waiting prompt", (no_engine, _no_prompt))
DASHBOARD = (
    _ANSWER,
    KeyAction(
        "next_pane",
        ("n",),
        "next",
        "Show the next pane that needs you",
        (no_engine, _nobody_waits),
        yields_keys=True,
    ),
    KeyAction("inject", ("i",), "message", "Write a message to one pane or many"),
    KeyAction("type_through", ("I",), "type", "Type straight into the pane", _ON_A_PANE, yields_keys=True),
    KeyAction("from_line", ("t",), "trigger", "Make a trigger from a line", (no_engine, _no_line)),
    KeyAction("search", ("f", "ctrl+f"), "search", "Search all recordings", (no_engine,)),
    *VIEWS,
    KeyAction("next_view", ("v",), "views", "Show the next view", yields_keys=True),
    KeyAction("jump", ("g",), "go to", "Go to the pane in tmux", _ON_A_PANE),
    KeyAction("interrupt", ("x",), "interrupt", "Interrupt the agent", (*_ON_A_PANE, _nothing_to_interrupt)),
    KeyAction("zoom", ("z",), "zoom", "Enlarge the preview, or shrink it", (_nothing_selected,)),
    KeyAction("filter", ("slash",), "filter", "Filter the panes and the feed", (_not_live,)),
    KeyAction("pause", ("p", "space"), "pause", "Pause or resume the feed", (_not_live,)),
    KeyAction("rename_pane", ("R",), "rename", "Rename the pane", _ON_A_PANE, yields_keys=True),
    KeyAction("mute_pane", ("m",), "mute", "Mute or unmute the pane", _ON_A_PANE),
    KeyAction(
        "mute_trigger", ("M",), "mute trigger", "Mute or unmute the hit's trigger", (no_engine, _no_hit)
    ),
    KeyAction("mutes", ("u",), "mutes", "See and undo mutes", (no_engine,)),
    KeyAction("warnings", ("w",), "warnings", "Read the warnings"),
    KeyAction("start", ("s",), "start engine", "Start a stopped engine", (_engine_runs,)),
    KeyAction("switch", ("tab", "shift+tab"), "feed", "Switch between panes and feed", while_typing=True),
    KeyAction("open", ("enter",), "open", "Answer the pane, else zoom", while_typing=True, in_palette=False),
    *MOVEMENT,
    KeyAction(
        "back", ("escape",), "back", "Leave zoom, pause, filter or view", while_typing=True, in_palette=False
    ),
    KeyAction("palette", ("ctrl+p", "colon"), "commands", "Find a command or a pane", in_palette=False),
    KeyAction("help", ("question_mark",), "help", "Show the keys"),
    KeyAction("quit", ("q", "ctrl+c"), "quit", "Quit"),
    KeyAction("quit_and_stop", ("Q",), "stop", "Stop the engine and quit", (no_engine,), yields_keys=True),
)

LIVE = (
    KeyAction("starter_pack", ("S",), "starters", "Open the starter pack", (no_engine,), yields_keys=True),
)

_ON_A_WAITING_MESSAGE = (_no_message, _not_waiting)
QUEUE = (
    KeyAction("edit", ("e",), "edit", "Edit the message", _ON_A_WAITING_MESSAGE),
    KeyAction("cancel", ("c", "delete"), "cancel", "Cancel the message", _ON_A_WAITING_MESSAGE),
    KeyAction("sooner", ("K", "shift+up"), "sooner", "Move it up its pane's queue", _ON_A_WAITING_MESSAGE),
    KeyAction("later", ("J", "shift+down"), "later", "Move it down its pane's queue", _ON_A_WAITING_MESSAGE),
    KeyAction("retry", ("r",), "retry", "Queue the message again", (_no_message, _nothing_to_retry)),
    KeyAction("force", ("f",), "force", "Send it despite its hold", (*_ON_A_WAITING_MESSAGE, _not_forceable)),
)

_ON_A_TRIGGER = (no_engine, _no_trigger)
TRIGGERS = (
    KeyAction("open_lab", ("e",), "edit", "Open it in the lab", (no_engine, _nothing_selected)),
    KeyAction("new", ("n",), "new", "Make a new trigger", (no_engine,)),
    KeyAction("enable", ("space",), "on", "Switch the trigger on or off", _ON_A_TRIGGER),
    KeyAction("duplicate", ("c",), "copy", "Duplicate the trigger", _ON_A_TRIGGER),
    KeyAction("rename", ("r",), "rename", "Rename the trigger", _ON_A_TRIGGER),
    KeyAction("delete", ("d", "delete"), "delete", "Delete the trigger", _ON_A_TRIGGER),
    KeyAction("undo", ("ctrl+z", "U"), "undo", "Undo the last saved change", (no_engine,)),
    KeyAction("mute", ("m", "M"), "mute", "Mute or unmute the trigger", _ON_A_TRIGGER),
    KeyAction("room", ("R",), "room", "Show one session's own triggers", (no_engine,)),
    KeyAction("starters", ("S",), "starters", "Open the starter pack", (no_engine,)),
    KeyAction("find", ("slash",), "find", "Find a trigger by name", (no_engine,)),
)

LAB = (
    *(
        KeyAction(name, keys, label, summary, while_typing=True)
        for name, keys, label, summary in (
            ("next_zone", ("tab",), "next", "Go to the next panel"),
            ("previous_zone", ("shift+tab",), "back", "Go to the previous panel"),
            ("confirm", ("enter",), "choose", "Go on; in the form, save and close"),
            ("save", ("ctrl+s",), "save", "Save, and stay"),
            ("source", ("ctrl+o",), "source", "Choose what to search"),
            ("output", ("ctrl+l",), "output", "Show all lines, or only the matches"),
            ("next_match", ("ctrl+n",), "next match", "Go to the next, older match"),
            ("previous_match", ("ctrl+p",), "previous match", "Go to the previous match"),
            ("trial", ("ctrl+t",), "trial", "Run the actions once, on this match"),
            ("starters", ("ctrl+r",), "starters", "Open the starter pack"),
            ("undo_typing", ("ctrl+z",), "undo", "Undo the last unsaved change"),
        )
    ),
    KeyAction("from_line", ("t",), "trigger from line", "Make a trigger from this line"),
    KeyAction("must_match", ("plus",), "must match", "Pin the line as one to match"),
    KeyAction("must_not_match", ("minus",), "must not", "Pin the line as one not to match"),
    KeyAction("previous_choice", ("left",), "change", "Take the previous choice"),
    KeyAction("next_choice", ("right",), "change", "Take the next choice"),
    KeyAction("choose", ("space",), "list", "List the choices"),
    KeyAction("remove", ("delete", "backspace"), "remove", "Remove one of several actions"),
    _ANSWER,
    KeyAction("lab_help", ("f1", "question_mark"), "help", "Show the keys", while_typing=True),
    KeyAction("back", ("escape",), "close", "Close; asks if anything is unsaved", while_typing=True),
)

COMPOSER = tuple(
    KeyAction(name, (key,), label, summary, while_typing=True)
    for name, key, label, summary in (
        ("send", "enter", "send", "Send the message"),
        ("new_line", "ctrl+j", "new line", "Start a new line"),
        ("complete", "tab", "targets", "Complete a name, else choose targets"),
        ("targets", "ctrl+t", "targets", "Choose targets; tab ticks several"),
        ("when", "ctrl+s", "when", "Send when idle, now, or interrupt"),
        ("priority", "ctrl+o", "priority", "Normal, high or low priority"),
        ("up", "up", "move", "Line above, else an older message"),
        ("down", "down", "move", "Line below, else a newer message"),
        ("history", "ctrl+r", "history", "Search the history"),
        ("editor", "ctrl+g", "editor", "Edit in $VISUAL or $EDITOR"),
        ("clear", "ctrl+l", "clear", "Clear the text; ctrl+z undoes"),
        ("back", "escape", "close", "Close, and keep the draft"),
    )
)

POPUP = (
    KeyAction("pick", DIGITS, "pick", "Pick that option, or tick it"),
    _UP,
    _DOWN,
    KeyAction("tick", ("space",), "tick", "Tick the option in a multi-select"),
    KeyAction("confirm", ("enter",), "send", "Send the option, ticks or text", while_typing=True),
    KeyAction("previous_tab", ("left",), "question", "Previous question"),
    KeyAction("next_tab", ("right",), "question", "Next question"),
    KeyAction("page_up", ("pageup",), "scroll", "Scroll the command, diff or plan up", while_typing=True),
    KeyAction("page_down", ("pagedown",), "scroll", "Scroll it down", while_typing=True),
    KeyAction("next_prompt", ("tab",), "next prompt", "Show the next waiting prompt"),
    KeyAction("jump", ("g",), "go to", "Go to the pane in tmux"),
    KeyAction("back", ("escape",), "later", "Leave the text field, else put off", while_typing=True),
)

TYPE_THROUGH = (
    KeyAction(
        "end", ("ctrl+right_square_bracket",), "stop typing", "Take the keyboard back", while_typing=True
    ),
)

DIALOG = (
    *MOVEMENT,
    KeyAction("confirm", ("enter", "space"), "choose", "Choose", while_typing=True),
    KeyAction("back", ("escape", "q", "question_mark"), "close", "Close", while_typing=True),
)

PICKER = (*DIALOG, KeyAction("tick", ("tab",), "tick", "Tick", while_typing=True))

QUITTING = (
    KeyAction("confirm", ("enter", "q"), "quit", "Quit, and leave the engine running"),
    KeyAction("stop", ("s",), "stop it too", "Stop the engine and quit"),
    KeyAction("back", ("escape",), "cancel", "Go back"),
)

CONFIRMATION = (
    KeyAction("confirm", ("y",), "yes", "Go ahead"),
    KeyAction("back", ("escape", "n", "enter"), "cancel", "Cancel"),
    *MOVEMENT,
)


def find(actions: Sequence[KeyAction], action_id: str) -> KeyAction:
    return next(action for action in actions if action.id == action_id)


def key_name(action_id: str, actions: Sequence[KeyAction] = DASHBOARD) -> str:
    """Returns the name of an action's first key, for use in a sentence."""
    return find(actions, action_id).key_names[0]


def bindings(actions: Sequence[KeyAction]) -> list[BindingType]:
    """Returns Textual's bindings for the actions.

    Priority bindings run in the order of their keys, even when several keys arrive at once.
    """
    return [
        Binding(key, f"perform({action.id!r}, {key!r})", action.label, show=False, priority=True)
        for action in actions
        for key in action.keys
    ]
