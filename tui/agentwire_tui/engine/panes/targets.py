"""Finds the pane that a person means by a name. Names match exactly, and an ambiguous one is refused."""

from collections.abc import Collection

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.pane import WatchedPane


def find_target(target: str, panes: Collection[WatchedPane]) -> WatchedPane:
    """Returns the pane with this id, label or `wrap` name, or the one agent or pane of this session or
    window.
    """
    addressed = [(pane, pane.listed.addresses if pane.in_tmux else []) for pane in panes]
    named = [p for p, addresses in addressed if p.id == target or any(a.label == target for a in addresses)]
    in_session = [p for p, addresses in addressed if any(a.session == target for a in addresses)]
    in_window = [
        p for p, addresses in addressed if any(a.label.rpartition(".")[0] == target for a in addresses)
    ]
    group = in_session or in_window
    candidates = named or [pane for pane in group if pane.status.agent] or group
    if wrapped := [pane for pane in panes if pane.wrap_name == target and not named]:
        # A session of that name may be meant instead, unless the agent is in it.
        candidates = wrapped if set(wrapped) & set(group) else wrapped + candidates
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise Refused(f"{target!r} could be any of: {_names(candidates)}")
    raise Refused(
        f"no watched pane is called {target!r}" + (f"; there are: {_names(panes)}" if panes else "")
    )


def _names(panes: Collection[WatchedPane]) -> str:
    return ", ".join(f"{pane.listed.label} ({pane.id})" for pane in panes)
