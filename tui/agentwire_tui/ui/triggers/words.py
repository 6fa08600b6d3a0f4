"""How a trigger or a stream rule is put in a few words."""

from textual.content import Content

from agentwire_tui.protocol.editing import Fields, Listed
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.ui.formatting import plain, short_folder
from agentwire_tui.ui.lab.highlight import highlighted
from agentwire_tui.ui.theme import FAINT

ON, OFF, BROKEN, DOUBTED = ("●", "$success"), ("○", FAINT), ("✗", "bold $error"), ("▲", "$warning")
LEGEND = [
    (Content.styled(*ON), Content("Runs")),
    (Content.styled(*OFF), Content("Switched off")),
    (Content.styled(*DOUBTED), Content("Runs, with a warning")),
    (Content.styled(*BROKEN), Content("Broken")),
]
_RULE_STATES = {
    "active": (ON, "active"),
    "off": (OFF, "off, as stream rules are not switched on"),
    "untrusted": (OFF, "off, until you trust its project"),
    "disabled": (OFF, "disabled in its file"),
    "invalid": (BROKEN, "invalid"),
}
_EVENTS = {
    "finished": "an agent finishes",
    "blocked": "an agent waits",
    "silent": "a pane is silent",
    "died": "a pane dies",
}


def state_mark(trigger: Listed) -> tuple[str, str]:
    if any(problem["blocking"] for problem in trigger["problems"]):
        return BROKEN
    return OFF if not trigger["enabled"] else DOUBTED if trigger["problems"] else ON


def rule_mark(rule: StreamRule) -> tuple[str, str]:
    return _RULE_STATES[rule["state"]][0]


def cause(fields: Fields, longest: int = 400) -> Content:
    if pattern := fields.get("pattern"):
        return highlighted(str(pattern)[:longest])
    if event := str(fields.get("event") or "").lower():
        after = f" for {_lasting(fields['after'])}" if fields.get("after") else ""
        when = plain(f"when {_EVENTS.get(event, event)}{after}", "italic $accent")
        if command := fields.get("if_command"):
            return when + plain(" to run ", "italic $accent") + highlighted(str(command)[:longest])
        return when
    return plain(f"every {_lasting(fields['every'])}", "italic $accent") if fields.get("every") else Content()


def kinds(fields: Fields) -> list[str]:
    items = fields.get("action") or "tts"
    items = items if isinstance(items, list) else [items]
    return [str(item.get("action") if isinstance(item, dict) else item).lower() for item in items]


def rule_details(rule: StreamRule) -> list[tuple[str, str]]:
    facts = [
        ("State", _RULE_STATES[rule["state"]][1]),
        ("Problem", rule["problem"]),
        ("File", short_folder(rule["path"], 200) if rule["path"] else "built in"),
        ("Scope", ", ".join(rule["scope"])),
        ("Globs", ", ".join(rule["globs"])),
        ("Says", rule["body"].strip()[:4_000]),
    ]
    return [fact for fact in facts if fact[1]]


def _lasting(value: object) -> str:
    return f"{value}s" if str(value)[-1:].isdigit() else str(value)
