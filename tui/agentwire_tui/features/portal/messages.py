"""Converts our prompts to AgentWire's messages, and its answers to ours."""

from collections.abc import Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.wire import Json


def prompt_opened(prompt: Prompt) -> Json:
    options = [
        {"number": option["number"], "label": option["label"], "description": option["description"]}
        for option in prompt["options"]
    ]
    ours = {"options": options, "id": prompt["id"], "pane": prompt["pane"], "multi": prompt["multi"]}
    if prompt["kind"] == "question":
        return {"type": "question", "header": prompt["header"] or "", "question": prompt["question"], **ours}
    shown = {"detail": prompt["detail"], "command": prompt["command"]}
    if "command_as_drawn" in prompt:
        shown |= {"command_as_drawn": prompt["command_as_drawn"], "description": prompt["description"]}
    return {
        "type": "permission_request",
        "tool_name": prompt["header"] or prompt["kind"],
        "tool_input": shown,
        "message": prompt["question"],
        **ours,
    }


def prompt_closed(prompt: Prompt) -> Json:
    kind = "question_answered" if prompt["kind"] == "question" else "permission_resolved"
    return {"type": kind, "id": prompt["id"], "pane": prompt["pane"]}


def find_prompt(body: Json, prompts: Sequence[Prompt]) -> Prompt:
    """Returns the one prompt that an answer is for, or raises `Refused`."""
    meant = [
        each
        for each in prompts
        if body.get("id") in (None, each["id"]) and body.get("pane") in (None, each["pane"])
    ]
    if not meant:
        raise Refused(f"this room shows {'another' if prompts else 'no'} prompt now; nothing was sent")
    if len(meant) > 1:
        raise Refused("several panes in this room ask; give `pane` and `id`")
    if meant[0]["kind"] != "question" and body.get("id") is None:
        raise Refused("an approval needs the `id` of its permission_request; nothing was sent")
    return meant[0]


def read_answer(body: Json, prompt: Prompt) -> tuple[list[str], str | None]:
    """Returns the choices and the free text of an answer, or raises `Refused`."""
    answer, custom, number = body.get("answer"), body.get("custom"), body.get("option_number")
    if isinstance(custom, str):
        custom = {"true": True, "false": False}.get(custom.strip().lower(), custom)
    if isinstance(custom, str) and custom.strip():
        return [], custom
    free = [str(option["number"]) for option in prompt["options"] if option["free_text"]]
    is_text = custom is True or str(number) in free
    if answer is None and not is_text:
        answer = number
    answers = answer if isinstance(answer, list) else [answer]
    if not (answers and all(type(each) in (str, int) and str(each).strip() for each in answers)):
        raise Refused("`answer` must be an option's number or label, a list of them, or text with `custom`")
    if is_text:
        return [], " ".join(map(str, answers))
    return [str(each).strip() for each in (answers if number is None else [number])], None
