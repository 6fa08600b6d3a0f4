"""Reads a pane's last lines."""

import asyncio

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.wrapper_link import WrapperTerminal
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture
from agentwire_tui.tmux.server import TmuxError

MOST_LINES = 100_000
_USUAL_LINES = 100
_ROWS_ABOVE = 200  # in which a secret may begin that goes on in the wanted lines


async def last_lines(context: EngineContext, pane: WatchedPane, wanted: int | None) -> list[str]:
    """Returns the pane's last lines, unwrapped and redacted.

    tmux has no history of an agent that fills the screen, so more lines than that come from its recording.
    """
    count = wanted or _USUAL_LINES
    if pane.screen_state.ignored:
        raise Refused(f"{pane.listed.mention} is ignored while {pane.listed.command} runs there")
    rows = count + _ROWS_ABOVE
    while True:
        screen = await _capture(context, pane, rows)
        if screen.alternate or screen.top < rows or len(screen.lines()) >= count + _ROWS_ABOVE // 2:
            break
        rows *= 4  # long lines take several rows each
    lines = await asyncio.to_thread(_redacted_lines, screen)
    if wanted and wanted > screen.height and screen.alternate and pane.status.agent:
        _, recorded = await context.store.end_of(pane.output.recording, wanted)
        lines = max(lines, recorded, key=len)
    return lines[-count:]


async def _capture(context: EngineContext, pane: WatchedPane, history: int) -> Screen:
    try:
        if pane.wrapper:
            return await WrapperTerminal(pane.wrapper, history).capture()
        return (await capture(context.tmux, {pane.id: history}))[pane.id]
    except KeyError:
        raise Refused(f"{pane.listed.mention} has closed") from None
    except (TmuxError, NotTyped, OSError) as error:
        raise Refused(f"{pane.listed.mention}: {error}") from error


def _redacted_lines(screen: Screen) -> list[str]:
    text = "\n".join(line.rstrip() for _, line in screen.lines()).strip("\n")
    return redact(without_controls(text)).split("\n") if text else []
