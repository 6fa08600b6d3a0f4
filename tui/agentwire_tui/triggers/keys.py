"""The keys of a trigger and of each kind of action, as data for the config's reader and for forms."""

from typing import Literal, NamedTuple

from agentwire_tui.triggers.model import CHANNELS, EVENTS, PROMPT_KINDS, SCOPES, SOUNDS

# `duration` is seconds, or text such as `2m`. `command` is a command line, or a list of its words.
Type = Literal["text", "texts", "choice", "flag", "number", "duration", "map", "command"]


class Key(NamedTuple):
    name: str  # in the config
    label: str
    help: str
    type: Type = "text"
    default: str = ""  # as it would be written; empty if `help` says what happens without it
    choices: tuple[str, ...] = ()
    template: bool = False
    required: bool = False


class Kind(NamedTuple):
    label: str
    help: str
    keys: tuple[Key, ...] = ()


# A trigger has exactly one of these keys. Each comes with the keys that only count beside it.
CAUSES = {
    "pattern": ("mode", "on", "examples"),
    "event": ("after", "prompts"),
    "every": (),
}
TRIGGER_KEYS = (
    Key("pattern", "Pattern", "A Python regex. Flags go inline, as in (?i)error."),
    Key("event", "Event", "Fire on this instead of on text.", "choice", choices=tuple(EVENTS)),
    Key("after", "After", "How long the pane has been blocked or silent, such as 2m.", "duration"),
    Key("prompts", "Prompts", f"Any of {', '.join(PROMPT_KINDS)}; all if empty.", "texts"),
    Key("if_command", "If command", "A regex for the whole command. Only with it can one be allowed."),
    Key("every", "Every", "Fire on a timer instead of on text, such as 10m.", "duration"),
    Key(
        "mode",
        "Mode",
        "Transient fires on each match; persistent when a match comes or goes.",
        "choice",
        "transient",
        ("transient", "persistent"),
    ),
    Key("on", "On", "When a persistent trigger fires.", "choice", "appear", ("appear", "disappear", "both")),
    Key("sessions", "Sessions", "Globs of the sessions to run in; all if empty.", "texts"),
    Key("cooldown", "Cooldown", "How long it stays quiet in a pane after a hit.", "duration", "0"),
    Key("enabled", "Enabled", "An enable action can switch it on later.", "flag", "true"),
)

DELAY = Key("delay", "Delay", "How long after the hit the action runs.", "duration", "0")
_TEXT_HELP = "the first group if empty, else the match."
_SCOPE = Key("scope", "Scope", "Everywhere, or only where the hit was.", "choice", "all", SCOPES)
_SWITCHED = Key("trigger", "Triggers", "The names of the triggers to switch.", "texts", required=True)


def _kind(label: str, help: str, *keys: Key) -> Kind:
    return Kind(label, help, (*keys, DELAY))


ACTIONS = {
    "log": Kind("List only", "Lists the hit, and does nothing more."),
    "popup": Kind("Popup", "Opens a question from the groups header, question and options_block."),
    "tts": _kind(
        "Speak", "Speaks a text.", Key("template", "Text", f"What to say; {_TEXT_HELP}", template=True)
    ),
    "notify": _kind(
        "Notify",
        "Shows a toast and a desktop notification.",
        Key("title", "Title", "Shown as it is written.", default="AgentWire"),
        Key("body", "Body", f"What to show; {_TEXT_HELP}", template=True),
        Key("sound", "Sound", "Played with it; none if empty.", "choice", choices=SOUNDS),
    ),
    "sound": _kind(
        "Sound", "Plays a sound.", Key("sound", "Sound", "Which one.", "choice", "notification", SOUNDS)
    ),
    "send_keys": _kind(
        "Type",
        "Types a text and Enter, through the queue.",
        Key("keys", "Keys", "What to type; only Enter if empty.", template=True),
        Key("target", "Target", "A pane or session; the pane of the hit if empty."),
    ),
    "answer": _kind(
        "Answer",
        "Chooses an option of the prompt, with the same meaning on every agent.",
        Key("choice", "Choice", "allow (this once), deny, or an option's label.", required=True),
    ),
    "broadcast": _kind(
        "Broadcast",
        "Sends a message to the room's WebSocket clients, and to watch.",
        Key("type", "Type", "The message's type.", default="custom"),
        Key("data", "Data", f"What to send; {_TEXT_HELP}", template=True),
    ),
    "webhook": _kind(
        "Webhook",
        "Posts JSON to a URL.",
        Key("url", "URL", "Templates may fill its path and query.", template=True, required=True),
        Key("body", "Body", "Names and templates, sent as JSON; the hit if empty.", "map", template=True),
        Key("headers", "Headers", "Names and values, sent as they are written.", "map"),
        Key("timeout", "Timeout", "For each try.", "duration", "10"),
        Key("retries", "Retries", "Further tries after a failure that may pass.", "number", "3"),
    ),
    "script": _kind(
        "Script",
        "Runs a program, with no shell.",
        Key(
            "command",
            "Command",
            "Split into arguments, then filled in.",
            "command",
            template=True,
            required=True,
        ),
        Key("timeout", "Timeout", "Then it is ended, with its children.", "duration", "30"),
    ),
    "channel": _kind(
        "Channel",
        "Posts to a chat channel.",
        Key("channel", "Channel", "One, or all that are on.", "choice", "all", CHANNELS),
        Key("template", "Text", f"What to post; {_TEXT_HELP}", template=True),
    ),
    "set": _kind(
        "Set variable",
        "Gives a variable a value, for {@name} in any template.",
        Key("variable", "Variable", "Letters, digits, _ and -.", required=True),
        Key("value", "Value", f"What it holds; {_TEXT_HELP}", template=True),
        _SCOPE,
    ),
    "enable": _kind("Enable", "Switches triggers on.", _SWITCHED, _SCOPE),
    "disable": _kind("Disable", "Switches triggers off.", _SWITCHED, _SCOPE),
}
ACTION_KEYS = tuple(dict.fromkeys(key.name for kind in ACTIONS.values() for key in kind.keys))


def default_of(kind: str, name: str) -> str:
    return next(key.default for key in ACTIONS[kind].keys if key.name == name)
