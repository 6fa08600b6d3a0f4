"""Finds the agent that has run `send` or `ask`, so that its message does not pass for the user's."""

import contextlib
from collections.abc import Mapping

from agentwire_tui.engine.panes.pane import WatchedPane


def sending_agent(
    panes: Mapping[str, WatchedPane], pane_id: str | None, pid: int | None
) -> WatchedPane | None:
    """Returns the agent's pane in which a command runs, by the pane that it names or else by its parents.

    An agent under `wrap` may have no pane in tmux, and another may clear its commands' environment.
    """
    if pane := panes.get(pane_id or ""):
        return pane if pane.status.is_agent else None
    agents = {pane.device()[1]: pane for pane in panes.values() if pane.status.is_agent}
    if agents and pid:
        import psutil

        with contextlib.suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(pid)
            return next(
                (agents[each.pid] for each in (process, *process.parents()) if each.pid in agents), None
            )
    return None
