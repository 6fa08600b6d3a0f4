"""Turn a scenario step into the tool call that one particular CLI understands."""

import json
import re
from pathlib import Path

from tests.rig.wire import Call, Json


def tool_call(cli: str, step: Json, project: Path, request: str) -> Call | None:
    """`request` is the raw request body: Claude Code names its plan file in there."""
    if "ask" in step and cli == "codex" and not re.search(r'"name": ?"request_user_input"', request):
        return Call(
            "request_user_input_async",
            {
                "questions": [  # all it offers outside Plan mode
                    {"title": q["question"], "options": [o["label"] for o in q["options"]]}
                    for q in step["ask"]
                ]
            },
        )
    if "ask" in step:
        return _ask(cli, step["ask"])
    if "shell" in step:
        return _shell(cli, step["shell"], step.get("why", ""), step.get("escalate", True))
    if "read" in step:
        path = str(project / step["read"])
        return {
            "claude": Call("Read", {"file_path": path}),
            "codex": _exec("exec_command", {"cmd": f"cat {step['read']}", "login": False}),
            "gemini": Call("read_file", {"file_path": path}),
        }.get(cli)
    if "write" in step:
        path, content = str(project / step["write"]), step["content"]
        added = "".join(f"+{line}\n" for line in content.splitlines())
        return {
            "claude": Call("Write", {"file_path": path, "content": content}),
            "codex": _patch(f"*** Add File: {step['write']}\n{added}"),
            "gemini": Call("write_file", {"file_path": path, "content": content}),
        }.get(cli)
    if "edit" in step:
        path, old, new = str(project / step["edit"]), step["old"], step["new"]
        edit = {"file_path": path, "old_string": old, "new_string": new}
        return {
            "claude": Call("Edit", edit),
            "codex": _patch(f"*** Update File: {step['edit']}\n@@\n-{old}\n+{new}\n"),
            "gemini": Call("replace", {**edit, "instruction": "Apply the edit"}),
        }.get(cli)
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
            "codex": Call(
                "spawn_agent", {"message": task, "task_name": "look", "fork_turns": "none"}, "collaboration"
            ),
            "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        }.get(cli)
    if "call" in step:
        return Call(step["call"], step.get("args", {}))
    return None


def _exec(tool: str, argument: Json | str) -> Call:
    """Codex reaches its shell and patch tools through a JavaScript snippet."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


def _patch(body: str) -> Call:
    return _exec("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")


def _shell(cli: str, command: str, why: str, escalate: bool) -> Call | None:
    if cli == "codex":
        extra = {"sandbox_permissions": "require_escalated", "justification": why} if escalate else {}
        return _exec("exec_command", {"cmd": command, "login": False, **extra})
    name = {"claude": "Bash", "gemini": "run_shell_command"}.get(cli)
    return Call(name, {"command": command, "description": why}) if name else None


def _ask(cli: str, questions: list[Json]) -> Call | None:
    if cli == "claude":
        return Call("AskUserQuestion", {"questions": [{"multiSelect": False, **q} for q in questions]})
    converted = []
    for number, q in enumerate(questions):
        multi = q.get("multiSelect", False)
        extra: Json = {"codex": {"id": f"q{number}"}, "gemini": {"type": "choice", "multiSelect": multi}}.get(
            cli, {}
        )
        options = [{"label": o["label"], "description": o["description"]} for o in q["options"]]
        converted.append({"question": q["question"], "header": q["header"], "options": options, **extra})
    name = {"codex": "request_user_input", "gemini": "ask_user"}.get(cli)
    return Call(name, {"questions": converted}) if name else None
