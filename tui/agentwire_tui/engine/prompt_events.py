"""Describes a dialog as a `prompt` event, as a match of `ask_question`, and as speech."""

import time

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.protocol.events import Option, Prompt, Tab
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Match, Trigger


def prompt_event(dialog: Dialog, pane: ListedPane, agent: str | None) -> Prompt:
    command = dialog.command
    prompt = Prompt(
        type="prompt",
        time=time.time(),
        id=dialog.id,
        pane=pane.id,
        session=pane.session,
        label=pane.label,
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
    if command:
        prompt["command_as_drawn"], prompt["description"] = command.shown, command.description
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


def prompt_as_speech(prompt: Prompt) -> str:
    prompt = redacted_prompt(prompt)
    options = (
        f"{option['number']}: {option['label']}." for option in prompt["options"] if not option["free_text"]
    )
    return " ".join([prompt["question"], *options])
