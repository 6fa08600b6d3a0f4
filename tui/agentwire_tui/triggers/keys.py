"""Describes the keys of a trigger, for the config's reader and for the lab's form."""

from typing import Literal, NamedTuple

from agentwire_tui.triggers.model import EVENTS, MODES, PROMPT_KINDS
from agentwire_tui.triggers.text_origin import LINE_KINDS

# `duration` is seconds, or text such as `2m`. `command` is a command line, or a list of its words.
KeyType = Literal["text", "texts", "choice", "flag", "number", "duration", "map", "command"]


class FormKey(NamedTuple):
    """One key of a trigger or of an action, as a form shows it."""

    name: str  # in the config
    label: str
    help: str
    type: KeyType = "text"
    default: str = ""  # as it would be written; empty if `help` says what happens without it
    choices: tuple[str, ...] = ()
    template: bool = False
    required: bool = False


# A trigger has exactly one of these keys. Each comes with the keys that only count beside it.
CAUSES = {
    "pattern": ("mode", "on", "in", "examples"),
    "event": ("after", "prompts"),
    "every": (),
}
# The keys that say in which panes a trigger runs.
PLACE_KEYS = ("sessions", "windows", "agents", "folders", "hosts")
TRIGGER_KEYS = (
    FormKey("pattern", "Pattern", "A Python regex. Flags go inline, as in (?i)error."),
    FormKey("event", "Event", "Fire on this instead of on text.", "choice", choices=tuple(EVENTS)),
    FormKey("after", "After", "How long the pane has been blocked or silent, such as 2m.", "duration"),
    FormKey("prompts", "Prompts", f"Any of {', '.join(PROMPT_KINDS)}.", "texts"),
    FormKey("if_command", "If command", "A regex for the whole command. Only with it can one be allowed."),
    FormKey("every", "Every", "Fire on a timer instead of on text, such as 10m.", "duration"),
    FormKey(
        "mode",
        "Mode",
        "Fire on each match in a line, on each that spans lines, or when one comes into view or goes.",
        "choice",
        "transient",
        MODES,
    ),
    FormKey(
        "on",
        "On",
        "Whether it fires when a match comes, when it goes, or both.",
        "choice",
        "appear",
        ("appear", "disappear", "both"),
    ),
    FormKey("in", "In", f"Any of {', '.join(LINE_KINDS)}; all if empty.", "texts"),
    FormKey("sessions", "Sessions", "Globs of the sessions to run in; all if empty.", "texts"),
    FormKey(
        "windows", "Windows", "Globs of the names that you gave windows or panes; all if empty.", "texts"
    ),
    FormKey(
        "agents", "Agents", "Globs of the agents to run for, such as claude; any pane if empty.", "texts"
    ),
    FormKey(
        "folders", "Folders", "Globs of the folders to run in, such as ~/src/api*; all if empty.", "texts"
    ),
    FormKey(
        "hosts", "Hosts", "Globs of the hosts to run on, where local is this one; all if empty.", "texts"
    ),
    FormKey("cooldown", "Cooldown", "How long it stays quiet in a pane after a hit.", "duration", "0"),
    FormKey("enabled", "Enabled", "An enable action can switch it on later.", "flag", "true"),
)
