"""Describes a trigger or a stream rule in a few words, or with one mark."""

from textual.content import Content

from agentwire_tui.protocol.editing import Fields, ListedTrigger
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.ui.formatting import plain, short_folder
from agentwire_tui.ui.theme import FAINT
from agentwire_tui.ui.widgets.highlight import highlighted

ON, OFF, BROKEN, WARNED = ("●", "$success"), ("○", FAINT), ("✗", "bold $error"), ("▲", "$warning")
LEGEND = [
    (Content.styled(*ON), Content("Runs")),
    (Content.styled(*OFF), Content("Switched off")),
    (Content.styled(*WARNED), Content("Runs, with a warning")),
    (Content.styled(*BROKEN), Content("Broken")),
]
_RULE_STATES = {
    "active": (ON, "active"),
    "off": (OFF, "off, because stream rules are switched off"),
    "untrusted": (OFF, "off, until you trust its project"),
    "disabled": (OFF, "disabled in its file"),
    "invalid": (BROKEN, "not used, because its file has a mistake"),
}
_EVENTS = {
    "finished": "an agent finishes",
    "blocked": "an agent waits",
    "silent": "a pane is silent",
    "died": "a pane dies",
    "limit_reset": "a usage limit ends",
}


def state_mark(trigger: ListedTrigger) -> tuple[str, str]:
    """Returns the glyph for the trigger's state, and its style."""
    if any(problem["blocking"] for problem in trigger["problems"]):
        return BROKEN
    if not trigger["enabled"]:
        return OFF
    return WARNED if trigger["problems"] else ON


def rule_mark(rule: StreamRule) -> tuple[str, str]:
    return _RULE_STATES[rule["state"]][0]


def cause_text(fields: Fields, longest: int = 400) -> Content:
    """Returns what makes a trigger fire: its pattern, its event or its timer."""
    if pattern := fields.get("pattern"):
        return highlighted(str(pattern)[:longest])
    if event := str(fields.get("event") or "").lower():
        after = f" for {_with_unit(fields['after'])}" if fields.get("after") else ""
        when = plain(f"when {_EVENTS.get(event, event)}{after}", "italic $accent")
        if command := fields.get("if_command"):
            return when + plain(" to run ", "italic $accent") + highlighted(str(command)[:longest])
        return when
    return (
        plain(f"every {_with_unit(fields['every'])}", "italic $accent") if fields.get("every") else Content()
    )


def action_kinds(fields: Fields) -> list[str]:
    items = fields.get("action") or "tts"
    items = items if isinstance(items, list) else [items]
    return [str(item.get("action") if isinstance(item, dict) else item).lower() for item in items]


def rule_details(rule: StreamRule) -> list[tuple[str, str]]:
    """Returns a label and a text for each detail that the rule has, but for its conditions."""
    details = [
        ("State", _RULE_STATES[rule["state"]][1]),
        ("Problem", rule["problem"]),
        ("File", short_folder(rule["path"], 200) if rule["path"] else "built in"),
        ("Checks", ", ".join(map(_scope_in_words, rule["scope"]))),
        ("In files", ", ".join(rule["globs"])),
        ("Says", rule["body"].strip()[:4_000]),
    ]
    return [(label, text) for label, text in details if text]


def _scope_in_words(scope: str) -> str:
    """Turns a rule's scope, such as `text` or `tool:edit(*.py)`, into words."""
    if scope.startswith("tool:"):
        return f"calls of {scope.removeprefix('tool:')}"
    return {"text": "answers", "tool": "tool calls"}.get(scope, scope)


def _with_unit(value: object) -> str:
    return f"{value}s" if str(value)[-1:].isdigit() else str(value)
