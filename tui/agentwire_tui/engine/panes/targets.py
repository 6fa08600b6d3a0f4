"""Finds the pane that a person means by a name. Names match exactly, and an ambiguous one is refused."""

from collections.abc import Collection
from typing import Protocol, TypeVar

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.naming import window_name
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.tmux.listing import ListedPane


class _Status(Protocol):
    @property
    def is_agent(self) -> bool: ...


class NamedPane(Protocol):
    """What it takes to find a pane by name: a `WatchedPane`, or what a hub last knew of a far one."""

    @property
    def id(self) -> str: ...
    @property
    def listed(self) -> ListedPane: ...
    @property
    def in_tmux(self) -> bool: ...
    @property
    def wrap_name(self) -> str | None: ...
    @property
    def status(self) -> _Status: ...


PaneT = TypeVar("PaneT", bound=NamedPane)


class NoSuchPane(Refused):
    """A target names no pane."""

    def __init__(self, target: str, others: str) -> None:
        super().__init__(
            f"no watched pane is called {target!r}" + (f"; there are: {others}" if others else "")
        )
        self.target = target


def find_target(target: str, panes: Collection[PaneT]) -> PaneT:
    """Returns the pane that a target names, or the one agent or pane of the session or window that it names.

    Ids, labels, sessions and `wrap` names come before the names of windows and panes.
    """
    candidates = _by_address(target, panes) or _by_name(target, panes)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise _ambiguous(target, candidates)
    raise NoSuchPane(target, _names(panes))


def refuse_if_namesake_asks(target: str, found: WatchedPane, panes: Collection[WatchedPane]) -> None:
    """Raises `Refused` if another pane than the one found goes by this name and has a prompt.

    A shell may be called `auth` while the target `auth` means the agent beside it in that window.
    """
    for pane in panes:
        if pane is not found and pane.listed.name == target and pane.prompt.event:
            raise _ambiguous(target, [pane, found])


def answers_to(pane: WatchedPane, target: str) -> bool:
    """Whether the target names this pane, its window or its session."""
    return bool(_by_address(target, [pane]) or _by_name(target, [pane]))


def described(pane: NamedPane) -> str:
    """Returns `auth (work:1.0, %3)`, or `work:1.0 (%3)` for a pane that the user has not named."""
    listed = pane.listed
    place = listed.id if listed.mention == listed.label else f"{listed.label}, {listed.id}"
    return f"{listed.mention} ({place})"


def _by_address(target: str, panes: Collection[PaneT]) -> list[PaneT]:
    addressed = [(pane, pane.listed.addresses if pane.in_tmux else []) for pane in panes]
    named = [p for p, addresses in addressed if p.id == target or any(a.label == target for a in addresses)]
    in_session = [p for p, addresses in addressed if any(a.session == target for a in addresses)]
    in_window = [p for p, addresses in addressed if any(a.window == target for a in addresses)]
    group = in_session or in_window
    candidates = named or _agents_first(group)
    if wrapped := [pane for pane in panes if pane.wrap_name == target and not named]:
        # A session of that name may be meant instead, unless the agent is in it.
        candidates = wrapped if set(wrapped) & set(group) else wrapped + candidates
    return candidates


def _by_name(target: str, panes: Collection[PaneT]) -> list[PaneT]:
    """Returns the candidates of each window of that name, and the panes that have the name themselves."""
    windows: dict[str, list[PaneT]] = {}
    single = []
    for pane in panes:
        listed, name = pane.listed, window_name(pane.listed)
        forms = {name, *(f"{address.session}:{name}" for address in listed.addresses)} if name else set()
        index = listed.label.rpartition(".")[2]
        alone = {listed.name, *(f"{form}.{index}" for form in forms)}
        if listed.naming and listed.naming.own:
            alone.add(f"{listed.session}:{listed.name}")
        if target in forms:
            windows.setdefault(listed.addresses[0].window, []).append(pane)
        elif target in alone:
            single.append(pane)
    return [*single, *(pane for group in windows.values() for pane in _agents_first(group))]


def _agents_first(group: list[PaneT]) -> list[PaneT]:
    return [pane for pane in group if pane.status.is_agent] or group


def _ambiguous(target: str, candidates: Collection[NamedPane]) -> Refused:
    return Refused(f"{target!r} could be any of: {_names(candidates)}")


def _names(panes: Collection[NamedPane]) -> str:
    return ", ".join(map(described, panes))
