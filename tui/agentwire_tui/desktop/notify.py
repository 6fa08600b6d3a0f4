"""Shows a toast in the dashboard, and a desktop notification or else a tmux message."""

import html
import os
import time
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.actions.kinds.notify import LONGEST_BODY, LONGEST_TITLE
from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.schema import Command
from agentwire_tui.desktop.commands import FallbackRunner, fill_command, installed
from agentwire_tui.desktop.queue import SerialQueue
from agentwire_tui.protocol.events import Event
from agentwire_tui.text.controls import one_line
from agentwire_tui.tmux.server import Tmux, TmuxAbsent, TmuxError, literal

OSASCRIPT = (
    *("osascript", "-e", "on run argv"),
    *("-e", "display notification (item 2 of argv) with title (item 1 of argv)"),
    *("-e", "end run", "--"),
)
NOTIFY_SEND = ("notify-send", "--app-name=agentwire-tui", "--")
NOTIFICATIONS_PER_SECOND = 10
TIMEOUT_SECONDS = 10.0
TMUX_MESSAGE_MILLISECONDS = 3000


def has_desktop() -> bool:
    """Returns whether there is an X11 or Wayland display. A session bus proves nothing: ssh has one too."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def notifiers(settings: Settings) -> list[Command]:
    """Returns the notification commands to try, in order."""
    if settings.notify_command:
        return [settings.notify_command]
    if not settings.desktop_notifications:
        return []
    return installed([OSASCRIPT, NOTIFY_SEND] if has_desktop() else [OSASCRIPT])


def may_fail_silently(notifier: Command) -> bool:
    """Returns whether it may show nothing and still exit with 0, as `osascript` does without permission."""
    return Path(notifier[0]).name == "osascript"


class Notifications:
    """Shows notifications one at a time, and drops those that come too fast."""

    def __init__(
        self, settings: Settings, tmux: Tmux, emit: Callable[[Event], None], warn: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._tmux = tmux
        self._emit = emit
        self._runner = FallbackRunner(warn)
        self._limit = RateLimit(NOTIFICATIONS_PER_SECOND, 1.0)
        self._queue = SerialQueue(self._show_outside, "notifications", warn)

    def apply_settings(self, settings: Settings) -> None:
        self._settings = settings
        self._runner.reset_warnings()

    def notify(self, title: str, body: str) -> None:
        """Shows a toast in each dashboard, and the same text outside it."""
        if not self._limit.allows():
            self._queue.warn_of_drop()
            return
        title, body = title[:LONGEST_TITLE], body[:LONGEST_BODY]
        self._emit({"type": "notify", "time": time.time(), "title": title, "body": body})
        self.notify_outside(title, body)

    def notify_outside(self, title: str, body: str) -> None:
        """Queues a desktop notification, or a tmux message if there can be none. It shows no toast."""
        self._queue.put((one_line(title, LONGEST_TITLE) or "AgentWire", one_line(body, LONGEST_BODY)))

    async def close(self) -> None:
        await self._queue.close()

    async def _show_outside(self, notification: tuple[str, str]) -> None:
        title, body = notification
        for notifier in notifiers(self._settings):
            if await self._runner.run_first_that_works([_with_text(notifier, title, body)], TIMEOUT_SECONDS):
                if not may_fail_silently(notifier):
                    return
                break
        try:
            await self._show_in_tmux(f"{title}: {body}" if body else title)
        except TmuxAbsent:
            pass  # nobody is there to see it
        except TmuxError as error:
            self._runner.warn_once("", f"A notification could not be shown in tmux: {error}")

    async def _show_in_tmux(self, text: str) -> None:
        show = ("display-message", "-d", str(TMUX_MESSAGE_MILLISECONDS))
        # tmux reads `#` twice: it expands the format, then looks for styles as it draws the result.
        message = literal(text.replace("#", "##"))
        clients = await self._list_terminal_clients("#{client_name}")
        if commands := [[*show, "-c", client, "--", message] for client in clients]:
            try:
                await self._tmux.run(*commands)
            except TmuxError:
                # A client has just left, or this is tmux 3.2, whose `-c` is broken. From inside a
                # pane, tmux chooses the client that was last used in that pane's session.
                for pane in set(await self._list_terminal_clients("#{pane_id}")):
                    await self._tmux.run([*show, "--", message], inside=pane)

    async def _list_terminal_clients(self, format: str) -> list[str]:
        """Expands the format for each client that is not in control mode."""
        listed = await self._tmux.run(["list-clients", "-F", f"#{{client_control_mode}}{format}"])
        return [line[1:] for line in listed.splitlines() if line.startswith("0")]


def _with_text(command: Command, title: str, body: str) -> Command:
    if Path(command[0]).name == "notify-send":
        # It decodes backslash escapes in the body, and the desktop then reads that as markup.
        body = html.escape(body, quote=False).replace("\\", "\\\\")
    return fill_command(command, {"title": title, "body": body})
