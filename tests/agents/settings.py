"""The settings of Claude Code and Gemini CLI that change what they draw or which keys they take.

Settings that do not bear on each other share a set-up, since starting an agent is what costs.
"""

from typing import NamedTuple


class Setup(NamedTuple):
    cli: str
    settings: dict
    env: dict | None = None
    args: tuple = ()


def _claude(cli, settings=None, preferences=None, bindings=(), env=None, args=()):
    """The older version keeps `preferences` in `~/.claude.json`, and the newer among its settings."""
    files = {
        ".claude/settings.json": (settings or {}) | (preferences or {} if cli == "claude" else {}),
        ".claude.json": preferences or {},
        ".claude/keybindings.json": {"bindings": [{"context": c, "bindings": keys} for c, keys in bindings]},
    }
    return Setup(cli, files, {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} | (env or {}), args)


def _gemini(ui, general=None, bindings="[]", env=None):
    files = {".gemini/settings.json": {"ui": ui, "general": general or {}}}
    files[".gemini/policies/todos.toml"] = (
        '[[rule]]\ntoolName = "write_todos"\ndecision = "allow"\npriority = 100\n'
    )
    return Setup("gemini", files | {".gemini/keybindings.json": bindings}, env)


_STATUS_LINE = {
    "type": "command",
    "command": r"printf '\033[32mOpus\033[0m | main | 3%%\n❯ 1. $0.12 ──── 5h\n──────────\n✻ Ready… x'",
}
_SPINNER = {
    "spinnerVerbs": {"mode": "replace", "verbs": ["Making tea (green)"]},
    "spinnerTipsOverride": {"excludeDefault": True, "tips": ["MARK 0 is only a tip"]},
}
_OTHER_RENDERER = {"claude": {"CLAUDE_CODE_NO_FLICKER": "0"}, "claude-old": {"CLAUDE_CODE_NO_FLICKER": "1"}}
_CLAUDE_KEYS = [
    ("Chat", {"enter": "chat:newline", "ctrl+x s": "chat:submit", "escape": None, "ctrl+q": "chat:cancel"}),
    ("Select", {"up": None, "down": None, "enter": None, "ctrl+y": "select:accept", "2": "select:cancel"}),
]
_GEMINI_KEYS = """[
  // Enter breaks the line.
  {"command": "-input.submit", "key": "enter"},
  {"command": "-input.newline", "key": "ctrl+enter"},
  {"command": "input.newline", "key": "enter"},
  {"command": "input.submit", "key": "ctrl+enter"},
  {"command": "-basic.confirm", "key": "enter"},
  {"command": "basic.confirm", "key": "f2"},
  {"command": "-nav.dialog.down", "key": "down"},
  {"command": "nav.dialog.down", "key": "ctrl+n"},
]"""

SETUPS = {}
for _cli in ("claude", "claude-old"):
    SETUPS |= {
        f"{_cli}-tasks": _claude(
            _cli,
            _SPINNER | {"outputStyle": "Explanatory", "syntaxHighlightingDisabled": True},
            {"theme": "light-daltonized", "verbose": True, "showTurnDuration": False},
            env=_OTHER_RENDERER[_cli] | {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"},
            args=("--permission-mode", "acceptEdits"),
        ),
        f"{_cli}-vim": _claude(
            _cli,
            _SPINNER | {"prefersReducedMotion": True, "statusLine": _STATUS_LINE},
            {"theme": "light-ansi", "editorMode": "vim", "showMessageTimestamps": True},
            env={"CLAUDE_CODE_ACCESSIBILITY": "1", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "1"},
        ),
        f"{_cli}-no-colour": _claude(
            _cli,
            {"statusLine": _STATUS_LINE | {"padding": 2}, "spinnerTipsEnabled": False, "maxProseWidth": 60},
            env={
                "NO_COLOR": "1",
                "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
                "CLAUDE_CODE_DISABLE_MOUSE": "1",
            },
        ),
        f"{_cli}-keys": _claude(
            _cli, {"companyAnnouncements": ["Be kind."]}, {"theme": "dark-ansi"}, _CLAUDE_KEYS
        ),
    }
SETUPS |= {
    "claude-focus": _claude(
        "claude",
        {"viewMode": "focus", "statusLine": _STATUS_LINE | {"hideVimModeIndicator": True}},
        {"theme": "light", "editorMode": "vim"},
    ),
    "claude-screen-reader": _claude("claude", {"axScreenReader": True}),
    "gemini-alternate": _gemini(
        {
            "useAlternateBuffer": True,
            "theme": "Default Light",
            "loadingPhrases": "all",
            "inlineThinkingMode": "full",
            "showModelInfoInChat": True,
            "showMemoryUsage": True,
            "showStatusInTitle": True,
        },
        {"vimMode": True},
    ),
    "gemini-bare": _gemini(
        dict.fromkeys(("hideFooter", "hideBanner", "hideTips", "hideWindowTitle", "hideContextSummary"), True)
        | dict.fromkeys(("showSpinner", "showShortcutsHint", "useBackgroundColor", "showLineNumbers"), False)
        | {"theme": "ANSI", "compactToolOutput": False, "showUserIdentity": False}
    ),
    "gemini-no-colour": _gemini(
        {
            "dynamicWindowTitle": False,
            "collapseDrawerDuringApproval": False,
            "loadingPhrases": "witty",
            "customWittyPhrases": ["MARK 0 is only a phrase"],
            "footer": {"items": ["git-branch", "context-used"], "showLabels": False},
        },
        {"defaultApprovalMode": "auto_edit"},
        env={"NO_COLOR": "1"},
    ),
    "gemini-keys": _gemini({"terminalBuffer": True, "errorVerbosity": "full"}, bindings=_GEMINI_KEYS),
    "gemini-screen-reader": _gemini({"accessibility": {"screenReader": True}}),
}

# There, nothing on the screen parts a command from its description.
UNSURE_OF_COMMANDS = ("claude-old-no-colour", "claude-screen-reader")

COMMAND = "python3 -c 'print(6*7)'"
MARKS = [f"MARK {number}" for number in range(1, 31)]
_TASKS = ("Fix the parser", "Add tests")


def scenarios(cli):
    """`tasks` starts a task list, `marks` is longer than the screen, and `run` asks in every mode."""
    if cli == "gemini":
        todos = [
            {"description": _TASKS[0], "status": "in_progress"},
            {"description": _TASKS[1], "status": "pending"},
        ]
        tasks = [{"call": "write_todos", "args": {"todos": todos}}]
    else:
        tasks = [{"call": "TaskCreate", "args": {"subject": task, "description": task}} for task in _TASKS]
    text = "".join(f"{mark} of the report.\n\n" for mark in MARKS)
    return {
        "tasks": tasks,
        "marks": [{"think": ["Weighing it"], "wait": 2, "pace": 0.1, "chunk": 24, "text": text}],
        "endless": [{"pace": 0.2, "text": "On and on it goes.\n\n" * 300}],
        "run": [{"shell": COMMAND, "why": "Multiply"}],
    }
