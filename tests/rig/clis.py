"""Per-CLI throw-away configuration: past onboarding, no telemetry, no updates, mock base URL."""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

DUMMY_KEY = "dummy-key-for-the-mock-model-server"
# pi never asks by itself. This is its own select dialog, used as in its permission-gate example.
PI_GATE = """\
export default (pi) => pi.on("tool_call", async ({toolName, input}, {ui}) => {
  if (toolName !== "bash" || input.command.startsWith("say ")) return;
  if (await ui.select(`Run this command?\\n\\n  ${input.command}\\n\\nAllow?`, ["Yes", "No"]) !== "Yes")
    return {block: true, reason: "Blocked by user"};
});
"""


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


def add_settings(home: Path, files: dict[str, str | dict[str, Any]]) -> None:
    """Puts a text before what each file holds, or merges a dict into its JSON."""
    for name, content in files.items():
        path = home / name
        old = path.read_text() if path.exists() else ""
        _write(path, content + old if isinstance(content, str) else _merged(json.loads(old or "{}"), content))
        # This process goes on as the agent, whose settings must not seem to have changed since its start.
        os.utime(path, (time.time() - 600,) * 2)


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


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


def _opencode_family(s: Setup, name: str) -> Launch:
    _write(
        s.home / f".config/{name}/{name}.json",
        {
            "autoupdate": False,
            "share": "disabled",
            "model": "anthropic/claude-sonnet-4-5",
            "permission": {"bash": {"*": "ask", "say *": "allow"}, "edit": "ask"},
            "provider": {"anthropic": {"options": {"baseURL": f"{s.url}/v1", "apiKey": DUMMY_KEY}}},
        },
    )
    return [], {
        f"{name.upper()}_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }


def opencode(s: Setup) -> Launch:
    return _opencode_family(s, "opencode")


def kilo(s: Setup) -> Launch:
    args, env = _opencode_family(s, "kilo")
    # Here its snapshots never get ready, and each turn would wait half a minute for them.
    add_settings(s.home, {".config/kilo/kilo.json": {"snapshot": False}})
    return args, {**env, "KILO_TELEMETRY_LEVEL": "off"}


def copilot(s: Setup) -> Launch:
    _write(
        s.home / ".copilot/config.json",
        {"banner": "never", "trustedFolders": [str(s.project)] if s.trusted else []},
    )
    return ["--allow-tool", "shell(say)"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "gpt-4.1",
        "COPILOT_PROVIDER_BASE_URL": f"{s.url}/v1",
        "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
    }


def qwen(s: Setup) -> Launch:
    _write(
        s.home / ".qwen/settings.json",
        {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "permissions": {"allow": ["Bash(say *)"]},
            # These ask the model behind the user's back, and would use up a scenario's steps.
            "memory": {
                "enableManagedAutoMemory": False,
                "enableManagedAutoDream": False,
                "enableAutoSkill": False,
            },
            "ui": {"enableFollowupSuggestions": False},
        },
    )
    return ["--approval-mode", "default"], {
        "OPENAI_BASE_URL": f"{s.url}/v1",
        "OPENAI_API_KEY": DUMMY_KEY,
        "OPENAI_MODEL": "mock",
    }


def pi(s: Setup) -> Launch:
    _write(
        s.home / ".pi/agent/models.json",
        {
            "providers": {
                "mock": {
                    "baseUrl": f"{s.url}/v1",
                    "api": "openai-completions",
                    "apiKey": DUMMY_KEY,
                    "models": [{"id": "mock"}],
                }
            }
        },
    )
    _write(s.home / ".pi/agent/extensions/gate.js", PI_GATE)
    return ["--model", "mock/mock"], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def crush(s: Setup) -> Launch:
    model = {"id": "mock", "name": "mock", "context_window": 200_000, "default_max_tokens": 4096}
    _write(
        s.home / ".config/crush/crush.json",
        {
            "providers": {
                "mock": {
                    "type": "openai-compat",
                    "base_url": f"{s.url}/v1",
                    "api_key": DUMMY_KEY,
                    "models": [model],
                }
            },
            "options": {
                "disable_provider_auto_update": True,
                "disable_default_providers": True,
                "disable_metrics": True,
            },
        },
    )
    _write(s.project / ".crush/init", "")  # or it offers to write an AGENTS.md
    return [], {}


def cline(s: Setup) -> Launch:
    settings = {
        "provider": "openai-compatible",
        "apiKey": DUMMY_KEY,
        "model": "mock",
        "baseUrl": f"{s.url}/v1",
    }
    _write(
        s.home / ".cline/data/settings/providers.json",
        {
            "version": 1,
            "lastUsedProvider": "openai-compatible",
            "providers": {
                "openai-compatible": {
                    "settings": settings,
                    "updatedAt": "2026-01-01T00:00:00.000Z",
                    "tokenSource": "manual",
                }
            },
        },
    )
    return ["--auto-approve", "false"], {
        "CLINE_NO_AUTO_UPDATE": "1",
        "CLINE_TELEMETRY_DISABLED": "1",
        "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
    }


def aider(s: Setup) -> Launch:
    _write(
        s.home / ".aider/caches/model_prices_and_context_window.json",
        {  # or it tries to download this
            "anthropic/claude-sonnet-4-5": {"litellm_provider": "anthropic", "max_input_tokens": 200_000}
        },
    )
    args = (
        "--model anthropic/claude-sonnet-4-5 --no-git --no-analytics --no-check-update "
        "--no-show-release-notes --no-show-model-warnings"
    )
    return args.split(), {
        "ANTHROPIC_API_BASE": s.url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


CLIS = {
    "claude": claude,
    "claude-old": claude,
    "codex": codex,
    "codex-old": codex,
    "codex-0.125": codex,
    "codex-0.170": codex,
    "gemini": gemini,
    "opencode": opencode,
    "kilo": kilo,
    "copilot": copilot,
    "qwen": qwen,
    "pi": pi,
    "crush": crush,
    "cline": cline,
    "aider": aider,
}
