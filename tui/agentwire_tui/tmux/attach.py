"""Capturing a pane and tapping it in one step, so that the bytes begin exactly where the capture ends."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, run_per_pane
from agentwire_tui.tmux.server import Command, Tmux, when, when_set
from agentwire_tui.tmux.tap import Tap


class Wanted(NamedTuple):
    pane: str
    history: int
    tap: Tap | None
    pipe_is_ours: bool = False


class Attached(NamedTuple):
    screen: Screen
    tapped: bool
    behind: list[str]  # the main screen and its history, while the alternate screen hides them


async def attach(tmux: Tmux, wanted: Sequence[Wanted]) -> dict[str, Attached]:
    """Someone else's pipe is never replaced. A pane that has gone is left out."""
    results = await run_per_pane(tmux, {one.pane: _commands(one) for one in wanted})
    attached = {}
    for pane, (screen, after) in results.items():
        verdict, *behind = after.split("\n")
        attached[pane] = Attached(screen, verdict == "tapped", behind)
    return attached


def _commands(wanted: Wanted) -> list[Command]:
    pane = wanted.pane
    untapped: list[Command] = [["display-message", "-p", "untapped"]]
    tapped = [wanted.tap.command, ["display-message", "-p", "tapped"]] if wanted.tap else untapped
    is_free = "#{==:#{pane_dead},0}" if wanted.pipe_is_ours else "#{==:#{pane_dead}#{pane_pipe},00}"
    capture = ["capture-pane", "-pJ", "-t", pane]
    history = when_set(pane, "history_size", [[*capture, "-S", str(-wanted.history), "-E", "-1"]])
    return [
        *capture_commands(pane, wanted.history),
        when(pane, is_free, tapped, untapped),
        when_set(pane, "alternate_on", [history, [*capture, "-aq"]]),
    ]
