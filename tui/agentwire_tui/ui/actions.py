"""The one table of actions. Bindings, footers, help, the palette and the manual's key table follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.binding import Binding, BindingType

from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.ui.state.board import Board


@dataclass(frozen=True)
class Situation:
    """`pane` is the selected pane, or that of the selected hit while the hits have the focus."""

    board: Board
    pane: Pane | None
    hit: Hit | None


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

    @property
    def key_names(self) -> list[str]:
        return ["1-9"] if self.keys == DIGITS else [_KEY_NAMES.get(key, key) for key in self.keys]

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
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def _no_engine(now: Situation) -> str | None:
    return None if now.board.connected else "The engine is not running."


def _engine_runs(now: Situation) -> str | None:
    return None if now.board.connection in ("stopped", "failed") else "The engine is already running."


def _no_prompt(now: Situation) -> str | None:
    return None if now.board.prompts else "No prompt is waiting."


def _no_pane(now: Situation) -> str | None:
    if now.pane:
        return None
    return "That hit's pane has closed." if now.hit else "No pane is selected."


def _nothing_selected(now: Situation) -> str | None:
    return None if now.pane or now.hit else "Nothing is selected."


def _no_hit(now: Situation) -> str | None:
    return None if now.hit else "Select one of the trigger's hits first."


def _nothing_to_interrupt(now: Situation) -> str | None:
    if not now.pane or not now.pane["agent"]:
        return "This pane runs no agent."
    return None if now.pane["state"] in ("working", "blocked") else "This agent is not working."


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

_ON_A_PANE = (_no_engine, _no_pane)
DASHBOARD = (
    Action("answer", ("a",), "answer", "Answer a waiting prompt", (_no_engine, _no_prompt)),
    Action("jump", ("g",), "go to", "Go to the pane in tmux", _ON_A_PANE),
    Action("interrupt", ("x",), "interrupt", "Interrupt the agent", (*_ON_A_PANE, _nothing_to_interrupt)),
    Action("zoom", ("z",), "zoom", "Enlarge the preview, or shrink it", (_nothing_selected,)),
    Action("filter", ("slash",), "filter", "Filter the hits"),
    Action("pause", ("p", "space"), "pause", "Pause or resume the hits"),
    Action("mute_pane", ("m",), "mute", "Mute or unmute the pane", _ON_A_PANE),
    Action("mute_trigger", ("M",), "mute trigger", "Mute or unmute the hit's trigger", (_no_engine, _no_hit)),
    Action("mutes", ("u",), "mutes", "See and undo mutes", (_no_engine,)),
    Action("warnings", ("w",), "warnings", "Read the warnings"),
    Action("start", ("s",), "start engine", "Start a stopped engine", (_engine_runs,)),
    Action("switch", ("tab", "shift+tab"), "hits", "Switch between panes and hits", while_typing=True),
    Action("open", ("enter",), "open", "Answer the pane, else zoom", while_typing=True, in_palette=False),
    *MOVEMENT,
    Action("back", ("escape",), "back", "Leave zoom, pause or filter", while_typing=True, in_palette=False),
    Action("palette", ("ctrl+p", "colon"), "commands", "Find a command or a pane", in_palette=False),
    Action("help", ("question_mark",), "help", "Show the keys"),
    Action("quit", ("q", "ctrl+c"), "quit", "Quit"),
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

CONFIRMATION = (
    Action("confirm", ("y",), "yes", "Go ahead"),
    Action("back", ("escape", "n", "enter"), "cancel", "Cancel"),
)

SECTIONS = {"Dashboard": DASHBOARD, "Prompt popup": POPUP}


def find(actions: Sequence[Action], action_id: str) -> Action:
    return next(action for action in actions if action.id == action_id)


def bindings(actions: Sequence[Action]) -> list[BindingType]:
    """Priority bindings run in the order of their keys, even when several keys arrive at once."""
    return [
        Binding(key, f"perform({action.id!r}, {key!r})", action.label, show=False, priority=True)
        for action in actions
        for key in action.keys
    ]
