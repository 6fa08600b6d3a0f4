"""What the live round needs to know of each agent, and what each has passed."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

RESULTS = Path(__file__).with_name("round_results")
_INSTALLER = Path(__file__).parents[1] / "rig/install.sh"

# In the order of the manual's table.
STEPS = (
    *("state", "messages", "permissions", "exact_commands", "questions"),
    *("interrupt", "exact_hits", "stream_rules", "session_file"),
)
NEED_A_PROFILE = ("exact_commands", "interrupt", "stream_rules", "session_file")


@dataclass(frozen=True)
class AgentTraits:
    title: str
    profile: str | None  # its `agent` in events
    allow: str  # how the label starts that allows a command once
    deny: str
    after_allow: str = ""  # the answer to a second prompt that follows the command
    after_deny: str = ""
    asks_questions: bool = True
    question: str = "ask-single"  # the scenario
    keys_before_question: tuple[str, ...] = ()
    page_keys: tuple[str, str] | None = ("PageUp", "PageDown")  # None if it has no alternate screen
    focus_keys: tuple[str, ...] = ()  # from the input box to the transcript, and back
    folds_output: bool = True
    hangs_up: bool = True  # on the model at an interrupt; Aider only stops reading

    @property
    def steps(self):
        left_out = [] if self.profile else [*NEED_A_PROFILE]
        left_out += [] if self.asks_questions else ["questions"]
        return [step for step in STEPS if step not in left_out]


_EARLY_CODEX = AgentTraits("Codex", "codex", "Yes", "No", keys_before_question=("BTab",), page_keys=None)
AGENTS = {
    "claude": AgentTraits("Claude Code", "claude", "Yes", "No"),
    "claude-old": AgentTraits("Claude Code", "claude", "Yes", "No", page_keys=None),
    "codex": AgentTraits("Codex", "codex", "Yes", "No", question="ask-async"),
    "codex-0.170": AgentTraits("Codex", "codex", "Yes", "No", keys_before_question=("BTab",)),
    "codex-old": _EARLY_CODEX,
    "codex-0.125": _EARLY_CODEX,
    "gemini": AgentTraits("Gemini CLI", "gemini", "Allow once", "No", page_keys=None),
    "opencode": AgentTraits("OpenCode", "opencode", "Allow once", "Reject"),
    "kilo": AgentTraits("Kilo CLI", "kilo", "Allow once", "Reject"),
    "copilot": AgentTraits("GitHub Copilot CLI", "copilot", "Yes", "No"),
    "qwen": AgentTraits("Qwen Code", "qwen", "Yes, allow once", "No"),
    "pi": AgentTraits("pi", "pi", "Yes", "No", asks_questions=False),
    "aider": AgentTraits(
        "Aider",
        "aider",
        "Yes",
        "No",
        "Yes",
        asks_questions=False,
        page_keys=None,
        folds_output=False,
        hangs_up=False,
    ),
    "crush": AgentTraits("Crush", None, "Allow", "Deny", asks_questions=False, focus_keys=("Tab",)),
    "cline": AgentTraits("Cline CLI", None, "Approve", "Deny"),
}


def pinned_version(cli):
    found = re.search(rf"\[{cli}\]=\S+@([\d.]+)|\b{cli}(?:-chat)?==?([\d.]+)", _INSTALLER.read_text())
    return found[1] or found[2]


def save_result(cli, passed):
    result = {"version": pinned_version(cli), "passed": [step for step in STEPS if step in passed]}
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{cli}.json").write_text(json.dumps(result) + "\n")


def saved_result(cli):
    """The version that last ran the round with `SAVE=1`, and the steps that it passed. None if none has."""
    file = RESULTS / f"{cli}.json"
    return json.loads(file.read_text()) if file.exists() else None
