"""Finds the keymap of the agent in a terminal: from its own file, or else from the hints that it draws."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, runtime_checkable

from agentwire_tui.agents.keymaps import claude, codex, gemini
from agentwire_tui.agents.keymaps.keymap import AgentAction, Keymap, KeymapFormat, KeyPlace
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.pattern import group as pattern_group
from agentwire_tui.agents.process import AgentOutOfReach, AgentProcess, find_agent_process
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.text.screen import Screen

FORMATS: Mapping[str, KeymapFormat] = {
    "claude": claude.FORMAT,
    "codex": codex.FORMAT,
    "gemini": gemini.FORMAT,
}

_MOST_BYTES = 1_000_000
_MOST_REMEMBERED = 200
_HINT_ROWS = 3
# A process's start is known only to about a second.
_START_SECONDS = 1.0

# The keymaps of agents that read their file only when they start, by process and start time.
_read_at_start: dict[tuple[int, float], Keymap] = {}


class _Job(Protocol):
    @property
    def group(self) -> int | None: ...


@runtime_checkable
class _KnowsJob(Protocol):
    async def modes(self) -> _Job: ...


async def foreground_group(terminal: object) -> int | None:
    """Returns the process group that has the terminal, if the terminal can tell."""
    return (await terminal.modes()).group if isinstance(terminal, _KnowsJob) else None


def find_keymap(group: int | None, screen: Screen, screen_state: ScreenState) -> Keymap:
    """Returns the keymap of the agent that the screen shows. `group` is the terminal's foreground job."""
    profile = screen_state.profile
    if profile and group and (format := FORMATS.get(profile.agent)):
        try:
            return keymap_of(format, find_agent_process(group, profile))
        except (AgentOutOfReach, OSError):
            pass
    return Keymap(hinted=_hinted_keys(screen, screen_state))


def keymap_of(format: KeymapFormat, process: AgentProcess) -> Keymap:
    """Returns the keymap that this process uses. Raises `OSError` if its file is there and cannot be read."""
    identity = (process.id, process.started)
    if not format.reloads and identity in _read_at_start:
        return _read_at_start[identity]
    path = format.file(process)
    text, changed = _text_and_time(path)
    is_stale = not format.reloads and changed > process.started + _START_SECONDS
    keymap = Keymap(format, format.read(text, process), str(path), is_stale)
    if not (format.reloads or is_stale):
        if len(_read_at_start) >= _MOST_REMEMBERED:
            del _read_at_start[next(iter(_read_at_start))]
        _read_at_start[identity] = keymap
    return keymap


def place_of_keys(screen_state: ScreenState) -> KeyPlace:
    """Returns the part of the agent that would get a key now."""
    on_screen = screen_state.on_screen
    if on_screen is None or on_screen.access != "open":
        return "box"
    if any(option.free_text and option.number == on_screen.cursor for option in on_screen.dialog.options):
        return "field"
    return "ticks" if on_screen.dialog.multi else "list"


def _text_and_time(path: Path) -> tuple[str, float]:
    try:
        return read_regular(path, _MOST_BYTES).decode("utf-8-sig", "replace"), path.stat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return "", 0.0


def _hinted_keys(screen: Screen, screen_state: ScreenState) -> dict[AgentAction, str]:
    """Returns the keys that the agent names in its own rows. The conversation could name any key."""
    profile, box, on_screen = screen_state.profile, screen_state.box, screen_state.on_screen
    if profile is None:
        return {}
    patterns: Mapping[AgentAction, SafePattern]
    hints, rows = profile.key_hints, screen.rows
    if on_screen and on_screen.access == "open":
        last = [row for row in rows[on_screen.rows.start : on_screen.rows.stop] if row][-_HINT_ROWS:]
        first = next((at for at, row in enumerate(last) if profile.menus.footer.search(row)), len(last))
        text = " ".join(row.strip() for row in last[first:])
        patterns = {"up": hints.up, "down": hints.down, "choose": hints.choose, "interrupt": hints.cancel}
    elif box:
        above = rows[max(box.top - _HINT_ROWS, 0) : box.top]
        text = "\n".join([box.footer, *filter(profile.working.line.search, reversed(above))])
        patterns = {"interrupt": hints.interrupt, "queue": hints.queue}
    else:
        return {}
    found = {action: pattern.search(text) for action, pattern in patterns.items()}
    return {action: key for action, hint in found.items() if hint and (key := pattern_group(hint, "key"))}
