"""Reads the signs that the user is away: a locked screen, or tmux clients that are idle."""

import contextlib
import os
import shutil
import time

from agentwire_tui.base.programs import CommandFailed, output_of
from agentwire_tui.tmux.server import Tmux, TmuxError

_SECONDS = 3.0


def lock_program() -> str | None:
    return next(filter(shutil.which, ("ioreg", "loginctl")), None)


async def is_screen_locked() -> bool:
    """Whether the screen is locked. Raises `CommandFailed` if that cannot be told."""
    match lock_program():
        case "ioreg":
            import plistlib
            from xml.parsers.expat import ExpatError

            printed = await output_of(("ioreg", "-n", "Root", "-d1", "-a"), _SECONDS)
            try:
                found = plistlib.loads(printed.encode())
            except (ValueError, ExpatError):
                raise CommandFailed("ioreg printed no property list") from None
            roots = found if isinstance(found, list) else [found]
            return any(isinstance(root, dict) and root.get("IOConsoleLocked") is True for root in roots)
        case "loginctl":
            # Not our own session: tmux outlives the one that started it.
            display = await _logind("show-user", str(os.getuid()), "Display")
            return bool(display) and await _logind("show-session", display, "LockedHint") == "yes"
    raise CommandFailed("neither ioreg nor loginctl is installed")


async def idle_seconds(tmux: Tmux) -> float:
    """Returns the time since the last key in an attached client, or else in the last that was attached."""
    once_attached = "#{?session_last_attached,#{session_activity},#{start_time}}"
    try:
        listed = await tmux.run(["list-clients", "-F", "#{client_activity}"])
        listed = listed or await tmux.run(["list-sessions", "-F", once_attached])
    except TmuxError:
        return 0.0
    return time.time() - max(map(int, listed.split()), default=time.time())


async def active_panes(tmux: Tmux) -> list[tuple[int, str]]:
    """Returns the number of each attached client's session, and the pane that gets its keys."""
    try:
        listed = await tmux.run(["list-clients", "-F", "#{session_id} #{pane_id}"])
    except TmuxError:
        return []
    return [
        (int(session[1:]), pane)
        for session, _, pane in (line.partition(" ") for line in listed.splitlines() if line)
    ]


async def reason_for_absence(tmux: Tmux, idle_minutes: float) -> str | None:
    """Returns why the user seems to be away, or None."""
    with contextlib.suppress(CommandFailed):
        if await is_screen_locked():
            return "the screen is locked"
    if idle_minutes and await idle_seconds(tmux) >= 60 * idle_minutes:
        return f"no key in tmux for {idle_minutes:g} min"
    return None


async def _logind(verb: str, subject: str, name: str) -> str:
    return (await output_of(("loginctl", verb, subject, f"--property={name}", "--value"), _SECONDS)).strip()
