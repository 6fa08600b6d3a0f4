"""Words a prompt or a plan for a chat, and reads which options a reply to it chooses."""

import re
from collections.abc import Collection
from dataclasses import replace

from agentwire_tui.agents.choices import is_denial
from agentwire_tui.features.chat.channels.layout import cut, lay_out
from agentwire_tui.features.chat.message import ChatButton, ChatMessage
from agentwire_tui.protocol.events import AS_DRAWN, PROGRAM_PROMPT_KINDS, Option, Prompt
from agentwire_tui.protocol.rules import Plan
from agentwire_tui.text.redact.lines import redact

_HEADLINES = {
    "question": "asks",
    "permission": "needs permission",
    "plan": "has a plan",
    "trust": "asks for trust",
    "confirm": "asks",
    "text": "asks",
    "menu": "asks",
}
_LAST_TABS = ("Submit", "Review")  # they are no questions
_FITS_A_BUTTON = 30
_FITS_A_MESSAGE = 2500
_LONGEST_DESCRIPTION = 400
_LONGEST_OUTPUT = 1500
_TOO_LONG = "The command is too long to show here, so it can be allowed only at the desk."
_NUMBERS = re.compile(r"[0-9]{1,3}(?:[\s,]+[0-9]{1,3})*\.?")


def prompt_message(
    prompt: Prompt, ticket: str | None, ticked: Collection[int] = (), who: str = ""
) -> ChatMessage:
    """Returns the message for a prompt. Without a ticket it has no buttons. `who` names its pane.

    A button's data is the ticket, a colon and what the button does.
    """
    options = prompt["options"]
    message = _question(prompt, who or prompt["label"])
    if not _shows_whole_command(prompt):
        options = [option for option in options if is_denial(option["label"])]
        message = replace(message, text=f"{message.text}\n\n{_TOO_LONG}")
    if ticket is None:
        return replace(message, footer=_listed(options))
    rows = [[_option_button(prompt, option, ticket, option["number"] in ticked)] for option in options]
    if prompt["kind"] == "text":
        empty = "Take the default" if prompt.get("default") else "Leave it empty"
        rows.append([ChatButton("✏️ Answer", f"{ticket}:text"), ChatButton(empty, f"{ticket}:empty")])
    if prompt["more"]:
        rows.append([ChatButton("Show the other options", f"{ticket}:more")])
    if prompt["multi"]:
        rows.append([ChatButton("Submit", f"{ticket}:submit", "primary")])
    needs_list = any(option["description"] or len(option["label"]) > _FITS_A_BUTTON for option in options)
    return replace(message, footer=_listed(options) if needs_list else "", buttons=rows)


def plan_message(plan: Plan, ticket: str | None, who: str) -> ChatMessage:
    """Returns the message for a plan, with buttons if there is a ticket."""
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(plan["steps"], 1))
    # The words around the steps may hold a caveat, but must not push the steps out of the message.
    text = plan["text"] if len(plan["text"]) <= _FITS_A_MESSAGE else f"**{plan['title']}**\n{steps}"
    message = ChatMessage(text, "prose", title=f"{who} {_HEADLINES['plan']}")
    if ticket is None:
        return message
    row = [
        ChatButton("Execute", f"{ticket}:execute", "primary"),
        ChatButton("Modify", f"{ticket}:modify"),
        ChatButton("Cancel", f"{ticket}:cancel", "danger"),
    ]
    return replace(message, buttons=[row])


def choices_in(text: str, prompt: Prompt) -> list[str]:
    """Returns the options that a text names by their numbers, or the one that it names by its whole label."""
    options = [option for option in prompt["options"] if not option["free_text"]]
    text = text.strip()
    if is_numbers(text):
        numbers = re.findall(r"[0-9]+", text)
        if set(numbers) <= {str(option["number"]) for option in prompt["options"]}:
            return numbers
    named = [str(option["number"]) for option in options if option["label"].casefold() == text.casefold()]
    return named if len(named) == 1 else []


def why_not_from_chat(prompt: Prompt, choices: Collection[str]) -> str | None:
    """Returns why a chat cannot choose these options, or None. To allow a command, all of it must show."""
    denials = {str(option["number"]) for option in prompt["options"] if is_denial(option["label"])}
    return None if set(choices) <= denials or _shows_whole_command(prompt) else _TOO_LONG


def is_numbers(text: str) -> bool:
    return bool(_NUMBERS.fullmatch(text.strip()))


def answer_in_words(prompt: Prompt, choices: Collection[str], text: str | None) -> str:
    labels = [o["label"] for o in prompt["options"] if str(o["number"]) in choices and not o["free_text"]]
    return ", ".join([*labels, *([f"“{text}”"] if text is not None else [])])


def _question(prompt: Prompt, who: str) -> ChatMessage:
    title = f"{who} {_HEADLINES[prompt['kind']]}"
    if prompt["header"]:
        title += f": {prompt['header']}"
    asked = [tab["current"] for tab in prompt["tabs"] if tab["label"] not in _LAST_TABS]
    if len(asked) > 1 and any(asked):
        title += f" ({asked.index(True) + 1} of {len(asked)})"
    if prompt["kind"] in PROGRAM_PROMPT_KINDS:
        # The end of a program's output is what its question is about, so a long one loses its start.
        detail = redact(prompt["detail"])
        detail = detail if len(detail) <= _LONGEST_OUTPUT else "…" + detail[-_LONGEST_OUTPUT:]
        return ChatMessage(prompt["question"], title=title, detail=detail)
    if "command_as_drawn" not in prompt:
        return ChatMessage(prompt["question"], title=title, detail=prompt["detail"])
    # The description is quoted, so that it cannot pass for the command where a chat has no styles.
    description = cut(redact(prompt["description"]), _LONGEST_DESCRIPTION, "…")
    lines = [prompt["question"], *(f"> {line}" for line in description.split("\n") if line)]
    if prompt["command"] is None:
        lines.append(f"({AS_DRAWN})")
    return ChatMessage("\n".join(lines), title=title, detail=prompt["command_as_drawn"])


def _shows_whole_command(prompt: Prompt) -> bool:
    """Whether the command fits in every service's message, masked or not, with room for a note."""
    command = prompt.get("command_as_drawn", "")
    if not command.strip():
        return True
    longer = max(command, redact(command), key=len).strip("\n")
    message = replace(_question(prompt, prompt["label"]), detail=longer, footer=_listed(prompt["options"]))
    return any(span.text == longer for span in lay_out(message, _FITS_A_MESSAGE))


def _listed(options: list[Option]) -> str:
    return "\n".join(
        f"{o['number']}. {o['label']}" + (f" — {o['description']}" if o["description"] else "")
        for o in options
    )


def _option_button(prompt: Prompt, option: Option, ticket: str, is_ticked: bool) -> ChatButton:
    number = option["number"]
    mark = "✏️ " if option["free_text"] else ("✅ " if is_ticked else "⬜ ") if prompt["multi"] else ""
    return ChatButton(f"{mark}{number}. {option['label']}", f"{ticket}:{number}")
