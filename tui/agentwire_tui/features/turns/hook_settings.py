"""Puts the hook into an agent's settings and takes it out, and leaves the rest of them as it is."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.configfile.editing.disk import replace_file
from agentwire_tui.configfile.editing.document import EditableText

_OURS = re.compile(r"agentwire[-_]tui'? (--config .* )?hook\b")
_BOM = "\ufeff"
_HOOK_SECONDS = 10
# Codex has room for one program, so a shell runs ours and then the one that was there.
_CHAIN = 'for json; do :; done; {} "$json" & exec "$@"'
_CHAIN_NAME = "notify"

HookCommand = Sequence[str]


class BadHookSettings(Exception):
    """Nothing was changed. The text names the file and the cause."""


class HookAgent(NamedTuple):
    """An agent that can call our hook, with the file that holds its settings and the way to edit that."""

    name: str
    title: str
    variable: str
    file: str
    edit: Callable[[str, HookCommand | None], str]

    @property
    def settings(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / f".{self.name}", self.file)

    @property
    def is_present(self) -> bool:
        return self.settings.parent.is_dir() or shutil.which(self.name) is not None


def hook_command(config: Path | None) -> HookCommand:
    """Returns the hook's command with its whole path, because an agent's PATH may differ from ours."""
    script = Path(sys.executable).with_name("agentwire-tui")
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "agentwire_tui"]
    return [*program, *(["--config", str(config)] if config else []), "hook"]


def is_installed(agent: HookAgent) -> bool:
    before, after = _edited(agent, None)
    return before != after


def set_hook(agent: HookAgent, command: HookCommand | None) -> bool:
    """Puts the command in as the hook, or takes the hook out for None. Returns whether the file changed."""
    before, after = _edited(agent, command)
    if before != after:
        try:
            replace_file(agent.settings, before, after)
        except Refused as refusal:
            raise BadHookSettings(str(refusal)) from None
    return before != after


def _edited(agent: HookAgent, command: HookCommand | None) -> tuple[bytes | None, bytes | None]:
    """Returns the file's bytes as they are and as they should be. None stands for no file."""
    path = agent.settings
    try:
        before = read_regular(path) if path.exists() else None
        saved = (before or b"").decode()
        plain = saved.removeprefix(_BOM)
        after = agent.edit(plain, command)
    except OSError as error:
        raise BadHookSettings(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadHookSettings(f"{path}: is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise BadHookSettings(f"{path}:{error.lineno}: is not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise BadHookSettings(f"{path}: {error}") from None
    if after == plain:
        return before, before
    return before, (_BOM + after if saved.startswith(_BOM) else after).encode()


def _edit_claude(text: str, command: HookCommand | None) -> str:
    settings = _expect(json.loads(text) if text.strip() else {}, dict, "the file")
    hooks = _expect(settings.get("hooks", {}), dict, "`hooks`")
    groups = [
        _expect(_expect(group, dict, "each of `hooks.Stop`").get("hooks", []), list, "its `hooks`")
        for group in _expect(hooks.get("Stop", []), list, "`hooks.Stop`")
    ]
    ours = {
        (group, index): hook["command"]
        for group, members in enumerate(groups)
        for index, hook in enumerate(members)
        if isinstance(hook, dict) and _OURS.search(str(hook.get("command")))
    }
    if list(ours.values()) == ([shlex.join(command)] if command else []):
        return text
    document = EditableText(text, is_json=True)
    if command:
        new = {"hooks": [{"type": "command", "command": shlex.join(command), "timeout": _HOOK_SECONDS}]}
        if "Stop" in hooks:
            document.insert(("hooks", "Stop"), len(groups), new)
        elif "hooks" in settings:
            document.add(("hooks",), "Stop", [new])
        else:
            document.add((), "hooks", {"Stop": [new]})
    for group, index in reversed(ours):
        _remove_with_emptied(document, group, index)
    return document.text


def _remove_with_emptied(document: EditableText, group: int, index: int) -> None:
    """Removes one hook, along with any list or object that is empty without it."""
    hooks = json.loads(document.text)["hooks"]
    holders = ((5, hooks["Stop"][group]["hooks"]), (3, hooks["Stop"]), (2, hooks))
    depth = next((depth for depth, holder in holders if len(holder) > 1), 1)
    steps = ("hooks", "Stop", group, "hooks", index)
    document.remove(steps[:depth])


def _edit_codex(text: str, command: HookCommand | None) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        settings = tomlkit.parse(text)
    except TOMLKitError as error:
        raise ValueError(f"is not valid TOML: {error}") from None
    notify = _expect(settings.get("notify", []), list, "`notify`")
    words = [str(word) for word in notify]
    is_chain = words[3:4] == [_CHAIN_NAME] and _OURS.search(words[2])
    theirs = words[4:] if is_chain else [] if _OURS.search(shlex.join(words)) else words
    wanted = list(command or ())
    if command and theirs:
        wanted = ["/bin/sh", "-c", _CHAIN.format(shlex.join(command)), _CHAIN_NAME]
    if words == wanted + theirs:
        return text
    if "notify" not in settings:
        line = tomlkit.dumps({"notify": wanted})  # first, as further down it could fall into a table
        return (line.replace("\n", "\r\n") if "\r\n" in text else line) + text
    if not (wanted or theirs):
        del settings["notify"]
    else:
        del notify[: len(words) - len(theirs)]
        for word in reversed(wanted):
            notify.insert(0, word)
    return tomlkit.dumps(settings)


def _expect(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be {'a list' if kind is list else 'an object'}")
    return value


HOOK_AGENTS = (
    HookAgent("claude", "Claude Code", "CLAUDE_CONFIG_DIR", "settings.json", _edit_claude),
    HookAgent("codex", "Codex", "CODEX_HOME", "config.toml", _edit_codex),
)
