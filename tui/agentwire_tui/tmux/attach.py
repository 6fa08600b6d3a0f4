"""Captures a pane and taps it in one step, so that the bytes begin exactly where the capture ends."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.mirror.seed import HiddenState, Seed
from agentwire_tui.tmux.capture import capture_commands, run_per_pane
from agentwire_tui.tmux.server import Tmux, TmuxCommand, when, when_set
from agentwire_tui.tmux.tap import Tap

_HIDDEN_FIELDS = (
    *("scroll_region_upper", "scroll_region_lower", "alternate_saved_x", "alternate_saved_y"),
    *("wrap_flag", "insert_flag", "origin_flag"),
)


class AttachRequest(NamedTuple):
    """One pane to capture, and perhaps to tap."""

    pane: str
    history: int
    tap: Tap | None
    pipe_is_ours: bool = False


class Attached(NamedTuple):
    """The pane at the moment at which it was tapped."""

    seed: Seed
    tapped: bool


async def attach(tmux: Tmux, requests: Sequence[AttachRequest]) -> dict[str, Attached]:
    """Captures each pane, and taps it unless someone else pipes it. A pane that has gone is left out."""
    results = await run_per_pane(tmux, {one.pane: _commands(one) for one in requests})
    attached = {}
    for pane, (screen, after) in results.items():
        hidden, verdict, *main_screen = after.removesuffix("\n").split("\n")
        attached[pane] = Attached(Seed(screen, main_screen, _hidden_state(hidden)), verdict == "tapped")
    return attached


def _hidden_state(printed: str) -> HiddenState:
    numbers = printed.split()
    if len(numbers) != len(_HIDDEN_FIELDS):  # a slow tmux 3.7 leaves a format out
        return HiddenState()
    top, bottom, column, row, wraps, inserts, origin_mode = map(int, numbers)
    return HiddenState((top, bottom), (column, row), bool(wraps), bool(inserts), bool(origin_mode))


def _commands(request: AttachRequest) -> list[TmuxCommand]:
    pane = request.pane
    untapped: list[TmuxCommand] = [["display-message", "-p", "untapped"]]
    tapped = [request.tap.command, ["display-message", "-p", "tapped"]] if request.tap else untapped
    is_free = "#{==:#{pane_dead},0}" if request.pipe_is_ours else "#{==:#{pane_dead}#{pane_pipe},00}"
    capture = ["capture-pane", "-pJ", "-t", pane]
    history = when_set(pane, "history_size", [[*capture, "-S", str(-request.history), "-E", "-1"]])
    return [
        *capture_commands(pane, request.history),
        ["display-message", "-p", "-t", pane, " ".join(f"#{{{name}}}" for name in _HIDDEN_FIELDS)],
        when(pane, is_free, tapped, untapped),
        when_set(pane, "alternate_on", [history, [*capture, "-aq"]]),
    ]
