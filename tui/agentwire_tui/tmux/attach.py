"""Captures a pane and taps it in one step, so that the bytes begin exactly where the capture ends."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, run_per_pane
from agentwire_tui.tmux.server import Tmux, TmuxCommand, when, when_set
from agentwire_tui.tmux.tap import Tap


class AttachRequest(NamedTuple):
    """One pane to capture, and perhaps to tap."""

    pane: str
    history: int
    tap: Tap | None
    pipe_is_ours: bool = False


class Attached(NamedTuple):
    """The pane's screen at the moment at which it was tapped."""

    screen: Screen
    tapped: bool
    main_screen: list[str]  # with its history, while the alternate screen hides it


async def attach(tmux: Tmux, requests: Sequence[AttachRequest]) -> dict[str, Attached]:
    """Captures each pane, and taps it unless someone else pipes it. A pane that has gone is left out."""
    results = await run_per_pane(tmux, {one.pane: _commands(one) for one in requests})
    attached = {}
    for pane, (screen, after) in results.items():
        verdict, *main_screen = after.split("\n")
        attached[pane] = Attached(screen, verdict == "tapped", main_screen)
    return attached


def _commands(request: AttachRequest) -> list[TmuxCommand]:
    pane = request.pane
    untapped: list[TmuxCommand] = [["display-message", "-p", "untapped"]]
    tapped = [request.tap.command, ["display-message", "-p", "tapped"]] if request.tap else untapped
    is_free = "#{==:#{pane_dead},0}" if request.pipe_is_ours else "#{==:#{pane_dead}#{pane_pipe},00}"
    capture = ["capture-pane", "-pJ", "-t", pane]
    history = when_set(pane, "history_size", [[*capture, "-S", str(-request.history), "-E", "-1"]])
    return [
        *capture_commands(pane, request.history),
        when(pane, is_free, tapped, untapped),
        when_set(pane, "alternate_on", [history, [*capture, "-aq"]]),
    ]
