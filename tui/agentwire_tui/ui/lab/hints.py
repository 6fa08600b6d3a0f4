"""Chooses the keys that the lab's footer offers, the most useful first."""

from agentwire_tui.ui.lab.panels import LabPanels
from agentwire_tui.ui.widgets.base_screen import BaseScreen
from agentwire_tui.ui.widgets.key_bar import Hint


def lab_hints(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    hint = screen.hint
    if panels.purpose == "pick":
        hints = [
            hint("confirm", "trigger from line"),
            screen.move_hint(),
            hint("next_zone", "own pattern"),
            hint("source"),
        ]
    elif panels.zone == "pattern":
        hints = _in_pattern(screen, panels)
    elif panels.zone == "results":
        hints = _in_results(screen, panels)
    else:
        hints = _in_form(screen, panels)
    if screen.state.prompts and not screen.typing:
        hints.append(hint("answer"))
    hints += [hint("lab_help"), hint("back", essential=True)]
    return [each for each in hints if each.action.current_keys]


def _in_pattern(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    hint, draft = screen.hint, panels.draft
    form_label = "details" if draft.read_only else "actions"
    hints = [
        hint("next_zone", "results" if panels.purpose == "search" else form_label),
        *_for_conditions(screen, panels),
    ]
    if not draft.read_only:
        hints.append(hint("save", "save" if panels.is_editing else "make trigger"))
    hints += [
        hint("source"),
        screen.move_hint("match"),
        hint("output", "matches" if panels.shows_output else "output"),
    ]
    if panels.is_editing:
        hints += [hint("trial"), hint("starters")]
    return hints


def _in_results(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    hint, draft = screen.hint, panels.draft
    hints = [hint("from_line")]
    if draft.fires_on_output and not draft.read_only:
        hints += [hint("must_match"), hint("must_not_match")]
    hints += [
        hint("confirm", "matches" if panels.shows_output else "in output"),
        hint("next_zone", "pattern" if draft.fires_on_output else "form"),
    ]
    if panels.is_editing:
        hints.append(hint("save"))
    return [*hints, hint("source"), hint("next_match")]


def _in_form(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    hints = _for_form_row(screen, panels) if panels.is_editing else _for_conditions(screen, panels)
    if panels.draft.searches:
        hints.append(screen.hint("next_zone", "results"))
    if panels.is_editing:
        hints.append(screen.hint("trial"))
    hints.append(screen.move_hint())
    if panels.draft.searches:
        hints.append(screen.hint("source"))
    return hints


def _for_form_row(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    row, hint = panels.form.current, screen.hint
    if not row.entry:
        return [hint("confirm", "add"), hint("save")]
    hints = [hint("confirm", "save")]
    if row.entry.choices:
        hints.append(screen.pair_hint("previous_choice", "next_choice", "change"))
    if len(row.entry.choices) > 2:
        hints.append(hint("choose"))
    if panels.form.removable_step:
        hints.append(hint("remove"))
    return hints


def _for_conditions(screen: BaseScreen, panels: LabPanels) -> list[Hint]:
    """Offers to step through a stream rule's conditions, if it has several."""
    if len(panels.draft.pattern.choices) > 1:
        return [screen.pair_hint("previous_choice", "next_choice", "condition")]
    return []
