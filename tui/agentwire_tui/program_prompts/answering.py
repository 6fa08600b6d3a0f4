"""Answers an ordinary program's prompt with the options or the text that the user gives."""

import re
from collections.abc import Callable, Sequence

from agentwire_tui.agents.choices import refusal, resolve_answer
from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.terminal import ReadScreen, TerminalIO
from agentwire_tui.delivery.modes import LONGEST_COOKED_LINE
from agentwire_tui.program_prompts.arrow_answer import ArrowAnswer
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.program_prompts.letter_answer import press_letter
from agentwire_tui.program_prompts.line_answer import LineAnswer
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.text.controls import without_controls

_KEY = r"(?: \((?:\w|esc|enter)\))?"
_ALLOWS_ONCE = re.compile(
    rf"(?i)(?:yes|allow|approve|accept|run|yes, (?:proceed|allow))(?: \(?once\)?)?{_KEY}"
)
_DENIES = re.compile(rf"(?i)(?:no|deny|reject|decline|no, (?:and tell .*|suggest changes)){_KEY}")
_MEANINGS = {"allow": _ALLOWS_ONCE, "deny": _DENIES}


async def answer(
    terminal: TerminalIO,
    read: ReadScreen,
    prompt: ProgramPrompt,
    choices: Sequence[str],
    text: str | None,
    discard_input: Callable[[], None],
) -> None:
    """Answers the prompt that the user saw, and returns once the program has taken the answer."""
    keyboard = PromptKeyboard(terminal, read, prompt)
    if not prompt.dialog.options:
        text = checked_text(choices, text)
        await keyboard.require_prompt()
        line = LineAnswer(keyboard, discard_input)
        await (line.type_secret(text) if prompt.dialog.kind == "secret" else line.type_text(text))
        return
    free_text = next((option for option in prompt.dialog.options if option.free_text), None)
    if free_text and text is not None and not prompt.dialog.multi:
        resolved = resolve_answer(prompt.dialog, choices, text)
        await ArrowAnswer(keyboard, await keyboard.require_prompt()).give_text(free_text, resolved.text)
        return
    wanted = [*choices, *([] if text is None else [text])]
    if prompt.dialog.more and (prompt.dialog.multi or not _are_in_view(prompt, wanted)):
        prompt = await ArrowAnswer(keyboard, await keyboard.require_prompt()).all_options()
    try:
        options = chosen_options(prompt, wanted)
    except AnswerError:
        if text is None:
            raise
        # The text is not quoted: it may be a password that has come after its prompt.
        raise AnswerError("this prompt takes an option, and the text names none; nothing was sent") from None
    shown = await keyboard.require_prompt()
    if shown.pointer is not None:
        await ArrowAnswer(keyboard, shown).choose(options)
    elif shown.live:
        await press_letter(keyboard, shown.keys[options[0].number - 1])
    else:
        await LineAnswer(keyboard, discard_input).type_text(
            prompt.keys[options[0].number - 1], is_choice=True
        )


async def reveal_options(terminal: TerminalIO, read: ReadScreen, prompt: ProgramPrompt) -> ProgramPrompt:
    """Returns the prompt with all its options. The pointer is left where it was."""
    keyboard = PromptKeyboard(terminal, read, prompt)
    return await ArrowAnswer(keyboard, await keyboard.require_prompt()).all_options()


def chosen_options(prompt: ProgramPrompt, choices: Sequence[str]) -> tuple[DialogOption, ...]:
    """Returns the options with these numbers, labels or letters, or raises `AnswerError`."""

    def as_number_or_label(choice: str) -> str:
        if choice in prompt.keys and not choice.isdecimal():  # `j` and `J` can be two options
            return str(prompt.keys.index(choice) + 1)
        if (meaning := _MEANINGS.get(choice.casefold())) is None:
            return choice
        numbers = [str(option.number) for option in prompt.dialog.options if meaning.fullmatch(option.label)]
        if not numbers:  # or `allow` would be taken for the start of `Allow always`
            raise refusal(prompt.dialog, f"no option is certain to {choice.casefold()} it just this once")
        return numbers[0]

    return resolve_answer(prompt.dialog, [as_number_or_label(choice) for choice in choices], None).options


def is_certain_denial(option: DialogOption) -> bool:
    """Whether the option's label can only mean a refusal of what is asked, this once."""
    return _DENIES.fullmatch(option.label) is not None


def checked_text(choices: Sequence[str], text: str | None) -> str:
    """Returns the text, or raises `AnswerError`. No error quotes it, as it may be a password."""
    if choices or text is None:
        raise AnswerError("this prompt has no options, and takes a text; nothing was sent")
    if without_controls(text) != text or "\n" in text or "\t" in text:
        raise AnswerError("the answer must be one line with no control characters; nothing was sent")
    if len(text.encode()) > LONGEST_COOKED_LINE:
        raise AnswerError(f"the answer is longer than {LONGEST_COOKED_LINE} bytes; nothing was sent")
    return text


def _are_in_view(prompt: ProgramPrompt, choices: Sequence[str]) -> bool:
    names = {name for each in prompt.dialog.options for name in (str(each.number), each.label.casefold())}
    return all(choice.casefold() in names for choice in choices)
