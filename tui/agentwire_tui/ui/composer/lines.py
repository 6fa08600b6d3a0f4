"""Builds the rows around the composer's text: its targets, its settings, completions and the forecast."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.text.aliases import Completion
from agentwire_tui.ui.composer.forecast import ForecastPoller
from agentwire_tui.ui.formatting import cut_name, fit, paragraphs, plain, priority_name, wrapped
from agentwire_tui.ui.key_tables import COMPOSER, key_name
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.state.draft import WHENS, MessageDraft, Target
from agentwire_tui.ui.theme import FAINT, KEY, MUTED
from agentwire_tui.ui.widgets.buttons import TextButton
from agentwire_tui.ui.widgets.pane_marks import pane_state_mark

LABEL_WIDTH = 5
_CHIP = "on $foreground 10%"
_LONGEST_PREVIEW = 2_000
_LONGEST_FAR_NAME = 26


def label(text: str) -> Content:
    return Content.styled(text.ljust(LABEL_WIDTH), MUTED)


def target_buttons(state: DashboardState, targets: Sequence[Target]) -> list[TextButton]:
    chips = [_chip(state, target, with_program=len(targets) <= 3) for target in targets]
    return [
        TextButton(chip, "targets")
        for chip in chips or [Content.styled(f"press {key_name('complete', COMPOSER)} to choose", FAINT)]
    ]


def _chip(state: DashboardState, target: Target, with_program: bool) -> Content:
    name = cut_name(state.name_of(target), _LONGEST_FAR_NAME, state.hosts.name_of(target.pane))
    if not (pane := state.pane_for(target)):
        style = "$error on $error 15%" if state.connected else f"{MUTED} {_CHIP}"
        return plain(f" ✗ {name} ", style)
    glyph, _, style = pane_state_mark(state, pane)
    program = f" {pane['agent'] or pane['command']}" if with_program else ""
    parts = plain(f" {glyph} ", style), plain(name, "bold"), plain(f"{program} ", MUTED)
    return Content.assemble(*parts).stylize_before(_CHIP)


def setting_buttons(draft: MessageDraft, width: int) -> list[TextButton]:
    """Returns the buttons for when and priority.

    Where there is room, the choices that were not made show too.
    """
    buttons = []
    for when in WHENS:
        colour = {"idle": "$primary", "now": "$warning", "interrupt": "$error"}[when]
        if when == draft.when:
            buttons.append(TextButton(Content.styled(f" {when} ", f"bold {colour} on {colour} 18%"), "when"))
        elif width >= 52:
            buttons.append(TextButton(Content.styled(f" {when} ", FAINT), "when", when))
    style = "bold $accent on $accent 15%" if draft.priority else _CHIP
    priority = Content.assemble((" Priority ", MUTED), (f" {priority_name(draft.priority)} ", style))
    return [*buttons, TextButton(priority, "priority")]


def completion_rows(completions: Sequence[Completion], width: int) -> list[list[Content]]:
    word_width = min(max(cell_len(each.word.strip()) for each in completions), width // 2)
    return [
        [fit(fit(plain(each.word.strip(), KEY), word_width) + plain(f"  {each.meaning}", MUTED), width)]
        for each in completions
    ]


def preview_rows(expanded: str, width: int) -> list[Content]:
    text = expanded[:_LONGEST_PREVIEW] + ("…" if len(expanded) > _LONGEST_PREVIEW else "")
    rows = paragraphs(text, width - 2, "$accent")
    return [Content.styled("  " if index else "↳ ", FAINT) + row for index, row in enumerate(rows)]


def forecast_notes(state: DashboardState, draft: MessageDraft, forecast: ForecastPoller) -> list[Content]:
    waiting, at_once, interrupted = [], list[str](), list[str]()
    for target in draft.targets:
        expected, name = forecast.of(target.pane, draft.when), state.name_of(target)
        if expected and expected.waits:
            reason = expected.reason.replace(target.label, name)
            reason = reason if name in reason.split() or len(draft.targets) == 1 else f"{name}: {reason}"
            waiting.append(plain(f"‖ waits: {reason}", "$warning"))
        elif expected or not state.hosts.name_of(target.pane):
            works = state.panes[target.pane]["state"] == "working" and state.panes[target.pane]["agent"]
            (interrupted if works and draft.when == "interrupt" else at_once).append(name)
    interrupts = plain(f"▲ interrupts {', '.join(interrupted)}", "$error")
    goes = plain(f"→ goes at once to {', '.join(at_once)}", "$success")
    return ([interrupts] if interrupted else []) + waiting + ([goes] if at_once else [])


def note_rows(notes: Sequence[Content], width: int, most: int) -> list[Content]:
    """Wraps the notes into `most` rows.

    Each note starts with a glyph, which its later rows leave clear. Short of rows, notes share them.
    """
    rows = [
        (Content("  ") if index else note[:2]) + row
        for note in notes
        for index, row in enumerate(wrapped(note[2:], width - 2))
    ]
    if len(rows) > most:
        rows = wrapped(Content("  ").join(notes), width)
    if len(rows) <= most:
        return rows or [Content()]
    more = Content.styled(f" +{counted(len(rows) - most, 'line')}", FAINT)
    return [*rows[: most - 1], fit(rows[most - 1], width - more.cell_length) + more]
