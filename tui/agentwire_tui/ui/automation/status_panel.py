"""Shows what is switched on: typing, presence, channels, rules, plans and variables."""

from collections.abc import Iterator

from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.ui.automation_keys import EVERYWHERE
from agentwire_tui.ui.formatting import fit, plain, short_folder, wrapped
from agentwire_tui.ui.key_tables import key_name
from agentwire_tui.ui.state.automation import AutomationStatus
from agentwire_tui.ui.theme import FAINT, MUTED

_LABEL_WIDTH = 10
_TYPING = {
    "on": ("● on", "$success", "triggers may type"),
    "paused": ("‖ paused", "bold $warning", "nothing types by itself"),
    "dry-run": ("◌ dry run", "bold $accent", "keys are only listed"),
}
_CHANNELS = {
    "up": ("● up", "$success"),
    "connecting": ("◌ connecting", MUTED),
    "send_only": ("▲ sends only", "$warning"),
    "standby": ("○ standby", MUTED),
    "down": ("✗ down", "$error"),
    "failed": ("✗ failed", "bold $error"),
}

Fact = tuple[str, Content, str]  # its label, its state, and more about it


def status_rows(automation: AutomationStatus, width: int, roomy: bool) -> list[Content]:
    rows: list[Content] = []
    for label, state, detail in _facts(automation):
        name, more = fit(plain(label, "bold"), _LABEL_WIDTH), plain(detail, MUTED)
        if not roomy:
            rows.append(fit(Content.assemble(name, state, "  ", more), width))
            continue
        if rows and label:
            rows.append(Content())
        rows.append(fit(name + state, width))
        rows += [row.pad_left(_LABEL_WIDTH) for row in wrapped(more, width - _LABEL_WIDTH) if row]
    return rows


def _facts(automation: AutomationStatus) -> Iterator[Fact]:
    text, style, meaning = _TYPING[automation.typing]
    yield "Typing", Content.styled(text, style), meaning
    if automation.unreached:
        yield "", Content.styled("▲ not yet", "$warning"), f"on {', '.join(automation.unreached)}"
    if presence := automation.presence:
        state = ("→ away", "$secondary") if presence["state"] == "away" else ("● here", "$success")
        yield "You", Content.styled(*state), presence["reason"]
    channels = [health for health in automation.channels.values() if health["state"] in _CHANNELS]
    for health in channels:
        waiting = f" · {health['waiting']} waiting" if health["waiting"] else ""
        name = "iMessage" if health["channel"] == "imessage" else health["channel"].title()
        yield name, Content.styled(*_CHANNELS[health["state"]]), health["detail"] + waiting
    if not channels:
        yield "Channels", Content.styled("○ none", FAINT), "Telegram, Slack or iMessage can be set up"
    if (rules := automation.rules) and rules["enabled"]:
        active = sum(rule["state"] == "active" for rule in rules["rules"])
        yield "Rules", Content.styled("● on", "$success"), counted(active, "stream rule")
    else:
        yield "Rules", Content.styled("○ off", FAINT), "they correct an agent mid-reply"
    for project in automation.untrusted:
        detail = f"{short_folder(project['folder'], 28)}: press {key_name('trust', EVERYWHERE)}"
        yield "", Content.styled("? untrusted", "$warning"), detail
    yield from _under(
        "Plans", [(plain(automation.pane_name(p), "$accent"), p["title"]) for p in automation.plans.values()]
    )
    if effects := automation.effects:
        values = [
            (plain(v["name"], "$accent") + plain(f" = {v['value']}"), _in(v["where"]))
            for v in effects["variables"]
        ]
        yield from _under("Variables", values)
        switches = [
            (plain(f"{s['trigger']} {'on' if s['enabled'] else 'off'}"), f"by {s['by']} {_in(s['where'])}")
            for s in effects["switches"]
        ]
        yield from _under("Switched", switches)


def _under(label: str, items: list[tuple[Content, str]]) -> Iterator[Fact]:
    return (("" if index else label, *item) for index, item in enumerate(items))


def _in(where: str) -> str:
    return f"in {where}" if where else ""
