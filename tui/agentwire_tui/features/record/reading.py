"""Reads a recording as a live pane is read, with no tmux."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.features.lab.asciicast import Cast
from agentwire_tui.features.lab.replay import CastPlayer
from agentwire_tui.features.record.label import Label, describe_prompt
from agentwire_tui.mirror.mirror import HISTORY_ROWS
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.frame_reader import Program

_LONGEST_PAUSE_SECONDS = 10.0  # a longer one changes no reading


class Reading(NamedTuple):
    """How a recording ends."""

    screen: Screen
    screen_state: ScreenState
    values: Label  # its agent, state and prompt, in the form of a label


def read_cast(cast: Cast, profiles: Sequence[Profile], program: Program, title: str | None = None) -> Reading:
    """Plays the recording as the output of `program`. `title` is the pane's at the end, if that is known."""
    player = CastPlayer(cast, profiles, program, title or "")
    now = last = 0.0
    for moment, event in cast.events:
        now, last = now + min(moment - last, _LONGEST_PAUSE_SECONDS), moment
        player.play(now, event)
    reader = player.reader
    if title is not None and reader.mirror.screen().title != title:
        player.play(now, f"\x1b]2;{''.join(filter(str.isprintable, title))}\a".encode(errors="replace"))
    reader.look(now)
    player.end()
    status = reader.status
    dialog = status.dialog or (status.live.dialog if status.live else None)
    state = "blocked" if dialog else "unknown" if status.may_need_you else status.state(printing=False)
    values = {"agent": status.agent, "state": state, "prompt": describe_prompt(dialog)}
    return Reading(reader.mirror.screen(HISTORY_ROWS, program.command), reader.frame.screen_state, values)
