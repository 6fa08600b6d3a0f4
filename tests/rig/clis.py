"""Per-CLI throw-away configuration: past onboarding, no telemetry, no updates, mock base URL."""

import json
from pathlib import Path
from typing import Any, NamedTuple

DUMMY_KEY = "dummy-key-for-the-mock-model-server"


class Setup(NamedTuple):
    home: Path
    project: Path
    url: str
    trusted: bool
    install: Path  # the folder of this CLI's npm package
    hook: Path  # a script that appends its argument, or else its stdin, to hooks.jsonl


Launch = tuple[list[str], dict[str, str]]  # extra arguments, extra environment


def _write(path: Path, content: str | dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude(s: Setup) -> Launch:
    _write(
        s.home / ".claude.json",
        {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(s.project): {"hasTrustDialogAccepted": s.trusted}},
        },
    )
    hook = [{"hooks": [{"type": "command", "command": str(s.hook)}]}]
    events = ("Stop", "Notification", "UserPromptSubmit", "PermissionRequest")
    _write(
        s.home / ".claude/settings.json",
        {"hooks": dict.fromkeys(events, hook), "permissions": {"allow": ["Bash(say:*)"]}},
    )
    return ["--permission-mode", "default"], {
        "ANTHROPIC_BASE_URL": s.url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _link_codex_daemon(s: Setup) -> None:
    """Give the new home the daemon that Codex would otherwise copy into it, 400 MB at each start."""
    for manifest in s.install.glob("node_modules/@openai/*/vendor/*/codex-package.json"):
        release = "{version}-{target}".format_map(json.loads(manifest.read_text()))
        daemon = s.home / ".codex/packages/app-server-daemon"
        if daemon.exists():
            return
        _write(daemon / "auto-update-version", release)
        (daemon / "releases").mkdir()
        (daemon / "releases" / release).symlink_to(manifest.parent)
        (daemon / "current").symlink_to(daemon / "releases" / release)


def codex(s: Setup) -> Launch:
    _link_codex_daemon(s)
    trust = f'[projects."{s.project}"]\ntrust_level = "trusted"\n' if s.trusted else ""
    _write(
        s.home / ".codex/config.toml",
        f"""\
model_provider = "mock"
check_for_update_on_startup = false
notify = ["{s.hook}"]
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{s.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
{trust}""",
    )
    ask_first = ["--sandbox", "read-only", "--ask-for-approval", "on-request"] if s.trusted else []
    return ask_first, {"MOCK_API_KEY": DUMMY_KEY}


def gemini(s: Setup) -> Launch:
    _write(
        s.home / ".gemini/settings.json",
        {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        },
    )
    _write(
        s.home / ".gemini/policies/say.toml",  # `tools.allowed` would deny every other command unasked
        '[[rule]]\ntoolName = "run_shell_command"\n'
        'commandPrefix = "say"\ndecision = "allow"\npriority = 100\n',
    )
    _write(s.home / ".gemini/trustedFolders.json", {str(s.project): "TRUST_FOLDER"} if s.trusted else {})
    return ["--model", "gemini-2.5-pro"], {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": s.url}


CLIS = {"claude": claude, "claude-old": claude, "codex": codex, "codex-old": codex, "gemini": gemini}
