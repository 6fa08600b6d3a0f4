"""`setup skill`: a file that teaches a coding agent to work with the agents in other panes."""

import shutil
from argparse import Namespace
from importlib import resources
from pathlib import Path

from agentwire_tui.base.paths import APP, EnginePaths, xdg_folder
from agentwire_tui.cli.grammar import SETUP_KINDS
from agentwire_tui.cli.setup.additions import Addition, BadChoice, OwnFile

_AGENTS = SETUP_KINDS["skill"]

_SETTINGS_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


def additions(paths: EnginePaths, arguments: Namespace) -> list[Addition]:
    present = [agent for agent in _AGENTS if _settings_folder(agent).is_dir() or shutil.which(agent)]
    if arguments.write and not (arguments.kind or present):
        raise BadChoice(
            "Claude Code, Codex and Gemini CLI were not found; name one, as in `setup skill claude`"
        )
    agents = [arguments.kind] if arguments.kind else _AGENTS if arguments.remove else present or _AGENTS
    text = resources.files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8")
    return [
        OwnFile(folder / "SKILL.md", text, "An agent that is running may need a restart.", leftovers=[folder])
        for folder in dict.fromkeys(_skills_folder(agent) / APP for agent in agents)
    ]


def _settings_folder(agent: str) -> Path:
    return xdg_folder(_SETTINGS_VARIABLES.get(agent, ""), f".{agent}")


def _skills_folder(agent: str) -> Path:
    """Returns where an agent looks for the user's skills. Codex and Gemini CLI share a folder."""
    return (_settings_folder(agent) if agent == "claude" else Path.home() / ".agents") / "skills"
