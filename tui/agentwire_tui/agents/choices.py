"""Finds the options that the user's answer means. Anything doubtful is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentwire_tui.agents.dialog import Dialog, DialogOption, join_lines
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.text.redact import REDACTED, redact

_ALLOWS_ONCE = re.compile(
    r"(?i)(yes|allow|allow once|yes, (allow once|and manually approve edits|"
    r"proceed|just this once|manually \w+ edits|implement this plan))"
    r"( \(\w+\))?"
)
_DENIES = re.compile(r"(?i)(no|deny|reject)(?!\w)")
_AWAITS_FEEDBACK = re.compile(r"(?i)reject\Z|no(\Z|, (and tell|suggest changes)\b)")
_PERMANENT = re.compile(r"(?i)\b(always|never|again|future|session)\b")


@dataclass(frozen=True)
class ResolvedAnswer:
    """The options to choose, and any free text with its option."""

    options: tuple[DialogOption, ...]  # without the free-text one
    free_text: DialogOption | None = None
    text: str = ""


def is_certain(dialog: Dialog, choices: Sequence[str], text: str | None) -> bool:
    """Whether options that are out of view could not change what the choices mean."""
    if not dialog.more:
        return True
    if dialog.multi or text is not None:
        return False
    return all(len(_exact_matches(dialog.options, choice)) == 1 for choice in choices)


def resolve_answer(dialog: Dialog, choices: Sequence[str], text: str | None) -> ResolvedAnswer:
    chosen = {option.number: option for option in (_find_option(dialog, choice) for choice in choices)}
    options = tuple(option for option in chosen.values() if not option.free_text)
    if text is None:
        if not chosen:
            raise refusal(dialog, "no option was chosen")
        if len(options) < len(chosen):
            raise refusal(dialog, "that option needs a text")
        answer = ResolvedAnswer(options)
    else:
        free_text = next((option for option in dialog.options if option.free_text), None)
        if free_text is None:
            denial = feedback_option(dialog)
            raise refusal(
                dialog, "this prompt takes no text" + (f" but with option {denial.number}" if denial else "")
            )
        answer = ResolvedAnswer(options, free_text, _without_controls(text))
        if not answer.text:
            raise refusal(dialog, "the text is empty")
    if not dialog.multi and len(options) + (0 if text is None else 1) > 1:
        raise refusal(dialog, "this prompt takes one answer")
    return answer


def allow_once_choice(dialog: Dialog) -> str:
    """Returns the number of the option that allows what is asked, and nothing more."""
    found = next((option for option in dialog.options if _ALLOWS_ONCE.fullmatch(option.label)), None)
    if found is None:
        raise refusal(dialog, "no option allows just this once")
    return str(found.number)


def deny_choice(dialog: Dialog) -> str:
    """Returns the choice that refuses this once. It is the start of a label if the option is out of view."""
    for option in dialog.options:
        if is_denial(option.label) and not (option.free_text or _PERMANENT.search(option.label)):
            return str(option.number)
    if dialog.more:
        return "No"
    raise refusal(dialog, "no option denies it")


def feedback_option(dialog: Dialog) -> DialogOption | None:
    """Returns the denial of a permission after which an agent waits to be told what to do instead."""
    if dialog.kind != "permission" or any(option.free_text for option in dialog.options):
        return None
    return next((option for option in dialog.options if _AWAITS_FEEDBACK.match(option.label)), None)


def asks_for_feedback(dialog: Dialog, choices: Sequence[str]) -> bool:
    """Whether the choices mean that option, and no other."""
    option = feedback_option(dialog)
    try:
        return option is not None and [_find_option(dialog, choice) for choice in choices] == [option]
    except AnswerError:
        return False


def is_denial(label: str) -> bool:
    return _DENIES.match(label) is not None


def _without_controls(text: str) -> str:
    """Removes control characters, which an agent would take for keys."""
    lines = text.replace("\t", "    ").splitlines()
    return "\n".join(
        "".join(c for c in line if c >= " " and not "\x7f" <= c <= "\x9f") for line in lines
    ).strip()


def _find_option(dialog: Dialog, choice: str) -> DialogOption:
    wanted = _normalized(choice)
    found = _exact_matches(dialog.options, choice)
    if not found and dialog.kind in ("permission", "plan") and wanted in ("yes", "allow", "deny"):
        return _find_option(dialog, deny_choice(dialog) if wanted == "deny" else allow_once_choice(dialog))
    if not found and wanted and not wanted.isdecimal():
        found = [option for option in dialog.options if _normalized(option.label).startswith(wanted)]
    if not found:
        raise refusal(dialog, f"{choice!r} is not an option")
    if len(found) > 1:
        raise refusal(dialog, f"{choice!r} fits more than one option")
    return found[0]


def _exact_matches(options: Sequence[DialogOption], choice: str) -> list[DialogOption]:
    """Returns the options with this number or label.

    A number means the option with that number, even if another has it as its label. A label with a secret
    may be given as it was shown, masked.
    """
    wanted = _normalized(choice)
    numbered = [option for option in options if str(option.number) == wanted]
    shown = redact if REDACTED.casefold() in wanted else str
    return numbered or [option for option in options if _normalized(shown(option.label)) == wanted]


def _normalized(text: str) -> str:
    return join_lines(text).casefold()


def refusal(dialog: Dialog, cause: str) -> AnswerError:
    listed = "; ".join(f"{option.number}. {option.label}" for option in dialog.options)
    return AnswerError(f"{cause}, so no answer was sent. The options are: {listed}")
