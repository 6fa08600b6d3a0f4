"""The keys that the lab's footer offers, the most useful first."""

from typing import TYPE_CHECKING

from agentwire_tui.ui.widgets.key_bar import Hint

if TYPE_CHECKING:
    from agentwire_tui.ui.lab.screen import LabScreen


def hints(lab: "LabScreen") -> list[Hint]:
    panels, hint, draft = lab.panels, lab.hint, lab.panels.draft
    editable = panels.purpose == "edit" and not draft.read_only
    output = hint("output", "matches" if panels.whole_output else "output")
    conditions = [lab.pair_hint("previous_choice", "next_choice", "condition")] * bool(
        draft.pattern.choices[1:]
    )
    if panels.purpose == "pick":
        own = [
            hint("confirm", "trigger from line"),
            lab.move_hint(),
            hint("next_zone", "own pattern"),
            hint("source"),
        ]
    elif panels.zone == "pattern":
        save = [hint("save", "save" if editable else "make trigger")] * (not draft.read_only)
        after = "results" if panels.purpose == "search" else "details" if draft.read_only else "actions"
        own = [hint("next_zone", after), *conditions, *save, hint("source"), lab.move_hint("match"), output]
        own += [hint("trial"), hint("starters")] * editable
    elif panels.zone == "results":
        pins = (
            [hint("must_match"), hint("must_not_match")] if draft.has_pattern and not draft.read_only else []
        )
        own = [hint("from_line"), *pins]
        own += [
            hint("confirm", "matches" if panels.whole_output else "in output"),
            hint("next_zone", "pattern" if draft.has_pattern else "form"),
        ]
        own += [*[hint("save")] * editable, hint("source"), hint("next_match")]
    else:
        own = [
            *(_form_hints(lab) if editable else conditions),
            *[hint("next_zone", "results")] * draft.searches,
        ]
        own += [hint("trial")] * editable + [lab.move_hint(), *[hint("source")] * draft.searches]
    answer = [hint("answer")] * bool(lab.state.prompts and not lab.typing)
    offered = [*own, *answer, hint("lab_help"), hint("back", essential=True)]
    return [each for each in offered if each.action.current_keys]


def _form_hints(lab: "LabScreen") -> list[Hint]:
    row, hint = lab.panels.form.current, lab.hint
    if not row.entry:
        return [hint("confirm", "add"), hint("save")]
    hints = [hint("confirm", "save")]
    if row.entry.choices:
        hints.append(lab.pair_hint("previous_choice", "next_choice", "change"))
        hints += [hint("choose")] * (len(row.entry.choices) > 2)
    if row.step and row.entry is row.step.kind and lab.panels.draft.steps[1:]:
        hints.append(hint("remove"))
    return hints
