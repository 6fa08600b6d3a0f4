"""Describes a dialog as a `prompt` event, as a match of `ask_question`, and as speech."""

import re
import time

from agentwire_tui.agents.choices import feedback_option
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.protocol.events import PROGRAM_PROMPT_KINDS, Option, Prompt, Tab
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Match, Trigger

_BRACKETS_AT_END = re.compile(r" [\[(]\S*[\])][ ?:]*$")  # such as `[y/N]`, which is noise when spoken


def prompt_event(dialog: Dialog, pane: ListedPane, agent: str | None, attended: bool = False) -> Prompt:
    command = dialog.command
    prompt = Prompt(
        type="prompt",
        time=time.time(),
        id=dialog.id,
        pane=pane.id,
        session=pane.session,
        label=pane.label,
        name=pane.name,
        agent=agent,
        kind=dialog.kind,
        header=dialog.header,
        question=dialog.question,
        detail=_whole_detail(dialog),
        command=command.exact if command else None,
        multi=dialog.multi,
        options=[
            Option(
                number=o.number,
                label=o.label,
                description=o.description,
                free_text=o.free_text,
                checked=o.checked,
            )
            for o in dialog.options
        ],
        more=dialog.more,
        tabs=[Tab(label=tab.label, answered=tab.answered, current=tab.current) for tab in dialog.tabs],
    )
    if agent and (denial := feedback_option(dialog)):
        prompt["options"][dialog.options.index(denial)]["feedback"] = True
    if command:
        prompt["command_as_drawn"], prompt["description"] = command.shown, command.description
    if dialog.is_from_program:
        prompt["attended"], prompt["default"] = attended, dialog.default
    if dialog.kind == "secret":
        prompt["echoes"] = dialog.echoes
    return prompt


def _whole_detail(dialog: Dialog) -> str:
    if (command := dialog.command) and command.from_file:
        return "\n\n".join(filter(None, (command.shown, command.description)))
    return dialog.diff or dialog.detail


def redacted_prompt(prompt: Prompt) -> Prompt:
    """Returns the prompt with its secrets masked. Only the local popup gets it unmasked."""
    masked: Prompt = {
        **prompt,
        "header": prompt["header"] and redact(prompt["header"]),
        "question": redact(prompt["question"]),
        "detail": redact(prompt["detail"]),
        "command": prompt["command"] and redact(prompt["command"]),
        "options": [
            {**option, "label": redact(option["label"]), "description": redact(option["description"])}
            for option in prompt["options"]
        ],
    }
    if "command_as_drawn" in prompt:
        masked["command_as_drawn"] = redact(prompt["command_as_drawn"])
        masked["description"] = redact(prompt["description"])
    if prompt["kind"] == "text" and (default := prompt.get("default")):
        # A secret may be known only by the words before it.
        masked["default"] = redact(default) if default in masked["question"] else ""
    return masked


def question_match(trigger: Trigger, prompt: Prompt) -> Match:
    """Returns a match with the groups that AgentWire's `ask_question` pattern would have given."""
    prompt = redacted_prompt(prompt)
    options = "\n".join(f"  {option['number']}. {option['label']}" for option in prompt["options"])
    named: dict[str, str | None] = {
        "header": prompt["header"] or "",
        "question": prompt["question"],
        "options_block": options,
    }
    text = prompt["question"] or prompt["header"] or " ".join(options.split())
    return Match(trigger, 0, text, 0, len(text), text, tuple(named.values()), named)


def prompt_as_speech(prompt: Prompt, asker: str = "") -> str:
    """Returns the question and its options, after the name of who asks, if that is given."""
    who = [f"{asker} asks:"] if asker else []
    prompt = redacted_prompt(prompt)
    if prompt["kind"] == "secret":
        return f"{prompt['name']} asks for a password."
    if prompt["kind"] in PROGRAM_PROMPT_KINDS:
        return f"{prompt['name']} asks: {_BRACKETS_AT_END.sub('', prompt['question'])}"
    options = (
        f"{option['number']}: {option['label']}." for option in prompt["options"] if not option["free_text"]
    )
    return " ".join([*who, prompt["question"], *options])
