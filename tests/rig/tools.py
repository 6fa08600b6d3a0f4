"""Turn a scenario step into the tool call that one particular CLI understands."""

import json
import re
from pathlib import Path

from tests.rig.wire import Call, Json

SAME_TOOLS = {"kilo": "opencode"}


def tool_call(cli: str, step: Json, project: Path, request: str) -> Call | None:
    """`request` is the raw request body: it lists the tools, and Claude Code names its plan file in there."""
    cli = SAME_TOOLS.get(cli, cli)
    if "call" in step:
        return Call(step["call"], step.get("args", {}))
    if cli == "codex":
        return _codex(step, request)
    if "ask" in step:
        return _ask(cli, step["ask"])
    if "shell" in step:
        return _shell(step["shell"], step.get("why", "")).get(cli)
    if "read" in step:
        return _read(str(project / step["read"])).get(cli)
    if "write" in step:
        return _write(str(project / step["write"]), step["content"]).get(cli)
    if "edit" in step:
        return _edit(str(project / step["edit"]), step["old"], step["new"]).get(cli)
    if (
        "plan" in step
        and cli == "claude"
        and (plan_file := re.search(r"/[\w./-]+/plans/[\w-]+\.md", request))
    ):
        return Call("Write", {"file_path": plan_file[0], "content": step["plan"]})
    if "plan" in step and cli == "gemini" and (plans := re.search(r"\.gemini/[\w./-]+/plans\b", request)):
        path = f"{project.parent}/home/{plans[0]}/plan.md"
        return Call("write_file", {"file_path": path, "content": step["plan"]})
    if "delegate" in step:
        task = step["delegate"]
        return {
            "claude": Call(
                "Agent", {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}
            ),
            "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        }.get(cli)
    return None


def _shell(command: str, why: str) -> dict[str, Call]:
    described = {"command": command, "description": why}
    return {
        "claude": Call("Bash", described),
        **dict.fromkeys(("gemini", "qwen"), Call("run_shell_command", described)),
        **dict.fromkeys(("opencode", "copilot", "crush"), Call("bash", described)),
        "pi": Call("bash", {"command": command}),
        "cline": Call("run_commands", {"commands": [command]}),
    }


def _read(path: str) -> dict[str, Call]:
    return {
        **dict.fromkeys(("gemini", "qwen"), Call("read_file", {"file_path": path})),
        "claude": Call("Read", {"file_path": path}),
        "opencode": Call("read", {"filePath": path}),
        "copilot": Call("view", {"path": path}),
        "pi": Call("read", {"path": path}),
        "crush": Call("view", {"file_path": path}),
        "cline": Call("read_files", {"files": [{"path": path}]}),
    }


def _write(path: str, content: str) -> dict[str, Call]:
    usual = {"file_path": path, "content": content}
    return {
        **dict.fromkeys(("gemini", "qwen"), Call("write_file", usual)),
        "claude": Call("Write", usual),
        "opencode": Call("write", {"filePath": path, "content": content}),
        "copilot": Call("create", {"path": path, "file_text": content}),
        "pi": Call("write", {"path": path, "content": content}),
        "crush": Call("write", usual),
        "cline": Call("editor", {"path": path, "new_text": content}),
    }


def _edit(path: str, old: str, new: str) -> dict[str, Call]:
    usual = {"file_path": path, "old_string": old, "new_string": new}
    return {
        **dict.fromkeys(("qwen", "crush"), Call("edit", usual)),
        "claude": Call("Edit", usual),
        "gemini": Call("replace", {**usual, "instruction": "Apply the edit"}),
        "opencode": Call("edit", {"filePath": path, "oldString": old, "newString": new}),
        "copilot": Call("edit", {"path": path, "old_str": old, "new_str": new}),
        "pi": Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        "cline": Call("editor", {"path": path, "old_text": old, "new_text": new}),
    }


def _ask(cli: str, questions: list[Json]) -> Call | None:
    if cli == "claude":
        return Call("AskUserQuestion", {"questions": [{"multiSelect": False, **q} for q in questions]})
    if cli == "cline":  # one single-choice question at a time
        return Call("ask_question", {"question": questions[0]["question"], "options": _labels(questions[0])})
    if cli == "copilot":  # a form, given as a JSON schema
        return Call(
            "ask_user",
            {
                "message": questions[0]["question"],
                "requestedSchema": {"properties": {q["header"]: _form_field(q) for q in questions}},
            },
        )
    converted = []
    for number, q in enumerate(questions):
        multi = q.get("multiSelect", False)
        extra: Json = {
            "codex": {"id": f"q{number}"},
            "gemini": {"type": "choice", "multiSelect": multi},
            "opencode": {"multiple": multi},
        }.get(cli, {"multiSelect": multi})
        options = [{"label": o["label"], "description": o["description"]} for o in q["options"]]
        converted.append({"question": q["question"], "header": q["header"], "options": options, **extra})
    name = {
        "codex": "request_user_input",
        "gemini": "ask_user",
        "opencode": "question",
        "qwen": "ask_user_question",
    }.get(cli)
    return Call(name, {"questions": converted}) if name else None


def _labels(question: Json) -> list[str]:
    return [option["label"] for option in question["options"]]


def _form_field(question: Json) -> Json:
    choice = {"type": "string", "enum": _labels(question)}
    return {
        "title": question["header"],
        **({"type": "array", "items": choice} if question.get("multiSelect") else choice),
    }


def _codex(step: Json, request: str) -> Call | None:
    def offers(tool: str) -> bool:
        return bool(re.search(rf'"name": ?"{tool}"', request))

    def use(tool: str, argument: Json | str) -> Call:
        """Newer versions reach their shell and patch tools only through a JavaScript snippet."""
        return (
            Call(tool, argument)
            if offers(tool)
            else Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")
        )

    def patch(body: str) -> Call:
        return use("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")

    if "ask" in step and not offers("request_user_input"):  # outside Plan mode
        return Call(
            "request_user_input_async",
            {"questions": [{"title": q["question"], "options": _labels(q)} for q in step["ask"]]},
        )
    if "ask" in step:
        return _ask("codex", step["ask"])
    if "shell" in step:
        escalated = {"sandbox_permissions": "require_escalated", "justification": step.get("why", "")}
        extra = escalated if step.get("escalate", True) else {}
        return use("exec_command", {"cmd": step["shell"], "login": False, **extra})
    if "delegate" in step:
        task = {"message": step["delegate"], "task_name": "look", "fork_turns": "none"}
        return Call("spawn_agent", task, "collaboration")
    if "read" in step:
        return use("exec_command", {"cmd": f"cat {step['read']}", "login": False})
    if "write" in step:
        return patch(
            f"*** Add File: {step['write']}\n"
            + "".join(f"+{line}\n" for line in step["content"].splitlines())
        )
    if "edit" in step:
        return patch(f"*** Update File: {step['edit']}\n@@\n-{step['old']}\n+{step['new']}\n")
    return None
