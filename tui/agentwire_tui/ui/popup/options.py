"""Builds the rows of a prompt's options and tabs."""

from typing import Literal

from textual.content import Content

from agentwire_tui.protocol.events import Option, Prompt, Tab
from agentwire_tui.ui.formatting import fit, paragraphs, plain, wrapped
from agentwire_tui.ui.state.prompts import AnswerDraft
from agentwire_tui.ui.theme import FAINT, KEY, MUTED

Choice = Option | Literal["more", "send"]
_TELL_IT = "No, and tell it what to do differently"


def offered_options(prompt: Prompt) -> list[Option]:
    """Returns the options, of which the one that says what to do instead opens a text field.

    A plain "No" stays one key, and gets such an option after the last.
    """
    options, denial = list(prompt["options"]), feedback_option(prompt)
    if denial and denial["label"].casefold() != "no":
        options[options.index(denial)] = {**denial, "free_text": True}
    elif denial and not prompt["more"]:
        options.append({**denial, "number": options[-1]["number"] + 1, "label": _TELL_IT, "free_text": True})
    return options


def feedback_option(prompt: Prompt) -> Option | None:
    return next((option for option in prompt["options"] if option.get("feedback")), None)


def choices(prompt: Prompt) -> list[Choice]:
    rows: list[Choice] = [*offered_options(prompt)]
    if prompt["more"]:
        rows.append("more")
    if prompt["multi"]:
        rows.append("send")
    return rows


def is_ticked(option: Option, draft: AnswerDraft) -> bool:
    return bool(draft.text.strip()) if option["free_text"] else option["number"] in draft.ticked


def choice_rows(
    choice: Choice, prompt: Prompt, draft: AnswerDraft, width: int, compact: bool
) -> list[Content]:
    """Returns the rows of one choice. `compact` puts a description on its label's row."""
    digits = max((len(str(option["number"])) for option in offered_options(prompt)), default=1)
    if choice == "more":
        return [Content.assemble(("…".rjust(digits), KEY), "  ", ("More options", f"italic {MUTED}"))]
    if choice == "send":
        ticked = sum(is_ticked(option, draft) for option in prompt["options"])
        send = (f"Send {ticked} ticked", "bold $success") if ticked else ("Send", FAINT)
        return [Content.assemble(("⏎".rjust(digits), KEY), "  ", send)]
    lead = Content.assemble((str(choice["number"]).rjust(digits), KEY), "  ")
    if prompt["multi"]:
        lead += Content.styled(*(("[✓] ", "bold $success") if is_ticked(choice, draft) else ("[ ] ", FAINT)))
    room = width - lead.cell_length
    label = plain(" ".join(choice["label"].split("\n")))
    description = choice["description"]
    if choice["free_text"]:
        label = Content.assemble(label.stylize("italic"), (" ✎", MUTED))
        description = draft.text[:200] + ("…" if len(draft.text) > 200 else "") or description
    if compact and description:
        rows = wrapped(label + plain("  " + " ".join(description.split()), MUTED), room)
    else:
        rows = wrapped(label, room) + (paragraphs(description, room, MUTED) if description else [])
    return [lead + rows[0], *(row.pad_left(lead.cell_length) for row in rows[1:])]


def tab_labels(tabs: list[Tab], width: int) -> list[Content]:
    """Returns a label for each tab.

    Where they do not all fit, the others shrink so that the current one can be read.
    """
    for longest in (width, 8, 4, 0):
        labels = [_tab_label(tab, width if tab["current"] else longest) for tab in tabs]
        if sum(label.cell_length for label in labels) <= width:
            break
    return labels


def _tab_label(tab: Tab, longest: int) -> Content:
    name = plain(tab["label"])
    mark = Content("✓" if tab["answered"] else "○")
    if longest:
        mark = Content.assemble(mark, " ", fit(name, min(longest, name.cell_length)))
    style = "bold $background on $primary" if tab["current"] else "$success" if tab["answered"] else MUTED
    return mark.pad(1, 1).stylize(style)
