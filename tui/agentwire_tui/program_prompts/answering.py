"""Answers an ordinary program's prompt with the options or the text that the user gives."""

from collections.abc import Callable, Sequence

from agentwire_tui.agents.choices import resolve_answer
from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.terminal import ReadScreen, TerminalIO
from agentwire_tui.delivery.modes import LONGEST_COOKED_LINE
from agentwire_tui.program_prompts.arrow_answer import ArrowAnswer
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.program_prompts.line_answer import LineAnswer
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.text.controls import without_controls

_SYNONYMS = {"allow": "Yes", "deny": "No"}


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
    if prompt.pointer is None:
        key = prompt.keys[options[0].number - 1]
        await LineAnswer(keyboard, discard_input).type_text(key, is_choice=True)
    else:
        await ArrowAnswer(keyboard, shown).choose(options)


async def reveal_options(terminal: TerminalIO, read: ReadScreen, prompt: ProgramPrompt) -> ProgramPrompt:
    """Returns the prompt with all its options. The pointer is left where it was."""
    keyboard = PromptKeyboard(terminal, read, prompt)
    return await ArrowAnswer(keyboard, await keyboard.require_prompt()).all_options()


def chosen_options(prompt: ProgramPrompt, choices: Sequence[str]) -> tuple[DialogOption, ...]:
    """Returns the options with these numbers, labels or letters, or raises `AnswerError`."""

    def as_number_or_label(choice: str) -> str:
        if choice in prompt.keys and not choice.isdecimal():  # `j` and `J` can be two options
            return str(prompt.keys.index(choice) + 1)
        return _SYNONYMS.get(choice.casefold(), choice) if prompt.dialog.kind == "confirm" else choice

    return resolve_answer(prompt.dialog, [as_number_or_label(choice) for choice in choices], None).options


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
