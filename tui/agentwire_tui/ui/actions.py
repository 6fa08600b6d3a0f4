"""The one table of actions. Bindings, footers, help, the palette and the manual's key table follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.binding import Binding, BindingType

from agentwire_tui.protocol.events import Delivery, Hit, Pane
from agentwire_tui.ui import keymap
from agentwire_tui.ui.state.board import Board
from agentwire_tui.ui.state.messages import TROUBLED, WAITING


@dataclass(frozen=True)
class Situation:
    """`pane` is the selected pane, or that of the selected hit or message while their list has the focus."""

    board: Board
    pane: Pane | None
    hit: Hit | None
    message: Delivery | None = None
    view: str = "live"
    subject: object = None  # what is selected in a view that lists something else

    @property
    def anything_selected(self) -> bool:
        return bool(self.pane or self.hit or self.message or self.subject)


Obstacle = Callable[[Situation], str | None]


@dataclass(frozen=True)
class Action:
    id: str
    keys: tuple[str, ...]
    label: str  # in the footer
    summary: str  # in help, the palette and the manual
    obstacles: tuple[Obstacle, ...] = ()
    while_typing: bool = False  # its keys also work in a text field, unless they are text
    in_palette: bool = True
    gives_way: bool = False  # it loses a key that the user gives to another action, with no complaint

    @property
    def current_keys(self) -> tuple[str, ...]:
        return keymap.remapped.get(self, self.keys)

    @property
    def key_names(self) -> list[str]:
        keys = self.current_keys
        return ["1-9"] if keys == DIGITS else [_KEY_NAMES.get(key, key) for key in keys] or [""]

    def has_key(self, key: str, character: str | None = None) -> bool:
        """A remapped key is kept as its character, such as `/`, and a usual one by its name, `slash`."""
        return not {key, character}.isdisjoint(self.current_keys)

    def why_not(self, situation: Situation) -> str | None:
        return next(filter(None, (obstacle(situation) for obstacle in self.obstacles)), None)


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
    "pageup": "pgup",
    "pagedown": "pgdn",
    "shift+up": "shift+↑",
    "shift+down": "shift+↓",
}


def no_engine(now: Situation) -> str | None:
    return None if now.board.connected else "The engine is not running."


def _engine_runs(now: Situation) -> str | None:
    return None if now.board.connection in ("stopped", "failed") else "The engine is already running."


def _no_prompt(now: Situation) -> str | None:
    return None if now.board.prompts else "No prompt is waiting."


def _no_pane(now: Situation) -> str | None:
    if now.pane:
        return None
    if now.message:
        return "That message's pane has closed."
    return "That hit's pane has closed." if now.hit else "No pane is selected."


def _nothing_selected(now: Situation) -> str | None:
    return None if now.anything_selected else "Nothing is selected."


def _no_hit(now: Situation) -> str | None:
    return None if now.hit else "Select one of the trigger's hits first."


def _nothing_to_interrupt(now: Situation) -> str | None:
    if not now.pane or not now.pane["agent"]:
        return "This pane runs no agent."
    return None if now.pane["state"] in ("working", "blocked") else "This agent is not working."


def _not_live(now: Situation) -> str | None:
    return None if now.view == "live" else "Only in the Live view."


def _no_message(now: Situation) -> str | None:
    return None if now.message else "No message is selected."


def _not_waiting(now: Situation) -> str | None:
    return f"It is {now.message['status']}." if now.message and now.message["status"] not in WAITING else None


def _nothing_to_retry(now: Situation) -> str | None:
    if now.message and now.message["status"] not in (*TROUBLED, "cancelled"):
        return f"It is {now.message['status']}."
    return None


def _not_forceable(now: Situation) -> str | None:
    return None if now.message and now.message["forceable"] else "Only a hold out of doubt can be forced."


def _no_line(now: Situation) -> str | None:
    if now.hit:
        return None if now.hit["recording"] else "That hit came from a timer, not from a line."
    return None if now.pane else "Select a pane or a hit first."


def _no_trigger(now: Situation) -> str | None:
    if isinstance(now.subject, dict) and "conditions" in now.subject:
        return "A stream rule is edited in its file."
    return None if now.subject else "No trigger is selected."


def _movement(name: str, keys: tuple[str, ...], summary: str) -> Action:
    return Action(name, keys, "move", summary, while_typing=name not in ("first", "last"), in_palette=False)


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

_ON_A_PANE = (no_engine, _no_pane)
# Never on digits: a popup may open at any moment, and there a digit is an answer.
VIEWS = (
    Action("live", ("f1",), "live", "Show the Live view", gives_way=True),
    Action("triggers", ("f2",), "triggers", "Show the Triggers view", gives_way=True),
    Action("queue", ("f3",), "queue", "Show the Queue view", gives_way=True),
    Action("automation", ("f4",), "auto", "Show the Automation view", gives_way=True),
)
_ANSWER = Action("answer", ("a",), "answer", "Answer a waiting prompt", (no_engine, _no_prompt))
DASHBOARD = (
    _ANSWER,
    Action("inject", ("i",), "inject", "Write a message to one pane or many"),
    Action("from_line", ("t",), "trigger", "Make a trigger from a line", (no_engine, _no_line)),
    Action("search", ("f", "ctrl+f"), "search", "Search all recordings", (no_engine,)),
    *VIEWS,
    Action("next_view", ("v",), "views", "Show the next view", gives_way=True),
    Action("jump", ("g",), "go to", "Go to the pane in tmux", _ON_A_PANE),
    Action("interrupt", ("x",), "interrupt", "Interrupt the agent", (*_ON_A_PANE, _nothing_to_interrupt)),
    Action("zoom", ("z",), "zoom", "Enlarge the preview, or shrink it", (_nothing_selected,)),
    Action("filter", ("slash",), "filter", "Filter the hits", (_not_live,)),
    Action("pause", ("p", "space"), "pause", "Pause or resume the hits", (_not_live,)),
    Action("mute_pane", ("m",), "mute", "Mute or unmute the pane", _ON_A_PANE),
    Action("mute_trigger", ("M",), "mute trigger", "Mute or unmute the hit's trigger", (no_engine, _no_hit)),
    Action("mutes", ("u",), "mutes", "See and undo mutes", (no_engine,)),
    Action("warnings", ("w",), "warnings", "Read the warnings"),
    Action("start", ("s",), "start engine", "Start a stopped engine", (_engine_runs,)),
    Action("switch", ("tab", "shift+tab"), "hits", "Switch between panes and hits", while_typing=True),
    Action("open", ("enter",), "open", "Answer the pane, else zoom", while_typing=True, in_palette=False),
    *MOVEMENT,
    Action(
        "back", ("escape",), "back", "Leave zoom, pause, filter or view", while_typing=True, in_palette=False
    ),
    Action("palette", ("ctrl+p", "colon"), "commands", "Find a command or a pane", in_palette=False),
    Action("help", ("question_mark",), "help", "Show the keys"),
    Action("quit", ("q", "ctrl+c"), "quit", "Quit"),
)

_ON_A_WAITING_MESSAGE = (_no_message, _not_waiting)
QUEUE = (
    Action("edit", ("e",), "edit", "Edit the message", _ON_A_WAITING_MESSAGE),
    Action("cancel", ("c", "delete"), "cancel", "Cancel the message", _ON_A_WAITING_MESSAGE),
    Action("sooner", ("K", "shift+up"), "sooner", "Move it up its pane's queue", _ON_A_WAITING_MESSAGE),
    Action("later", ("J", "shift+down"), "later", "Move it down its pane's queue", _ON_A_WAITING_MESSAGE),
    Action("retry", ("r",), "retry", "Queue the message again", (_no_message, _nothing_to_retry)),
    Action("force", ("f",), "force", "Send it despite its hold", (*_ON_A_WAITING_MESSAGE, _not_forceable)),
)

_ON_A_TRIGGER = (no_engine, _no_trigger)
TRIGGERS = (
    Action("open_lab", ("e",), "edit", "Open it in the lab", (no_engine, _nothing_selected)),
    Action("new", ("n",), "new", "Make a new trigger", (no_engine,)),
    Action("enable", ("space",), "on", "Switch the trigger on or off", _ON_A_TRIGGER),
    Action("duplicate", ("c",), "copy", "Duplicate the trigger", _ON_A_TRIGGER),
    Action("rename", ("r",), "rename", "Rename the trigger", _ON_A_TRIGGER),
    Action("delete", ("d", "delete"), "delete", "Delete the trigger", _ON_A_TRIGGER),
    Action("undo", ("ctrl+z", "U"), "undo", "Undo the last saved change", (no_engine,)),
    Action("mute", ("m", "M"), "mute", "Mute or unmute the trigger", _ON_A_TRIGGER),
    Action("room", ("R",), "room", "Show one room's triggers", (no_engine,)),
    Action("starters", ("S",), "starters", "Open the starter pack", (no_engine,)),
    Action("find", ("slash",), "find", "Find a trigger by name", (no_engine,)),
)

LAB = (
    *(
        Action(name, keys, label, summary, while_typing=True)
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
    Action("from_line", ("t",), "trigger from line", "Make a trigger from this line"),
    Action("must_match", ("plus",), "must match", "Pin the line as one to match"),
    Action("must_not_match", ("minus",), "must not", "Pin the line as one not to match"),
    Action("previous_choice", ("left",), "change", "Take the previous choice"),
    Action("next_choice", ("right",), "change", "Take the next choice"),
    Action("choose", ("space",), "list", "List the choices"),
    Action("remove", ("delete", "backspace"), "remove", "Remove one of several actions"),
    _ANSWER,
    Action("lab_help", ("f1", "question_mark"), "help", "Show the keys", while_typing=True),
    Action("back", ("escape",), "close", "Close; asks if anything is unsaved", while_typing=True),
)

COMPOSER = tuple(
    Action(name, (key,), label, summary, while_typing=True)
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
    Action("pick", DIGITS, "pick", "Pick that option, or tick it"),
    _UP,
    _DOWN,
    Action("tick", ("space",), "tick", "Tick the option in a multi-select"),
    Action("confirm", ("enter",), "send", "Send the option, ticks or text", while_typing=True),
    Action("previous_tab", ("left",), "question", "Previous question"),
    Action("next_tab", ("right",), "question", "Next question"),
    Action("page_up", ("pageup",), "scroll", "Scroll the command, diff or plan up", while_typing=True),
    Action("page_down", ("pagedown",), "scroll", "Scroll it down", while_typing=True),
    Action("next_prompt", ("tab",), "next prompt", "Show the next waiting prompt"),
    Action("jump", ("g",), "go to", "Go to the pane in tmux"),
    Action("back", ("escape",), "later", "Leave the text field, else put off", while_typing=True),
)

DIALOG = (
    *MOVEMENT,
    Action("confirm", ("enter", "space"), "choose", "Choose", while_typing=True),
    Action("back", ("escape", "q", "question_mark"), "close", "Close", while_typing=True),
)

PICKER = (*DIALOG, Action("tick", ("tab",), "tick", "Tick", while_typing=True))

CONFIRMATION = (
    Action("confirm", ("y",), "yes", "Go ahead"),
    Action("back", ("escape", "n", "enter"), "cancel", "Cancel"),
    *MOVEMENT,
)


def find(actions: Sequence[Action], action_id: str) -> Action:
    return next(action for action in actions if action.id == action_id)


def key(action_id: str, actions: Sequence[Action] = DASHBOARD) -> str:
    """The name of an action's first key, for use in a sentence."""
    return find(actions, action_id).key_names[0]


def bindings(actions: Sequence[Action]) -> list[BindingType]:
    """Priority bindings run in the order of their keys, even when several keys arrive at once."""
    return [
        Binding(key, f"perform({action.id!r}, {key!r})", action.label, show=False, priority=True)
        for action in actions
        for key in action.keys
    ]
