"""Plays recordings in memory, which needs neither tmux nor an engine."""

from functools import cache
from math import inf

from agentwire_tui.mirror.emulator import Emulator
from tests.agents.screens import read
from tests.support.replay import IS_LONG_TIER, cast

_FRAME_GAP_SECONDS = 0.05
_HISTORY_ROWS = 200


def _size(text):
    return tuple(map(int, text.split("x")))


def _emulated(name):
    """Yields the emulator after each event, with the pause that follows."""
    size, events = cast(name)
    emulator = Emulator(*size)
    for (moment, kind, text), (following, *_) in zip(events, [*events[1:], [inf]], strict=True):
        if kind == "r":
            emulator.resize(*_size(text))
        elif kind == "o":
            emulator.feed(text.encode())
        yield emulator, following - moment


@cache
def last_screen(name):
    """The screen where a recording ends, with its colours, cursor and history. It names no process."""
    *_, (emulator, _) = _emulated(name)
    return emulator.screen(_HISTORY_ROWS)


def frames(name, gap=_FRAME_GAP_SECONDS):
    """Yields the screen at each pause at which its text or title has changed, and at the end."""
    last = None
    for emulator, pause in _emulated(name):
        if pause > gap:
            shown = emulator.visible_text(), emulator.title
            if shown != last or pause == inf:
                last = shown
                yield emulator.screen()


@cache
def telling_frames(name):
    """Returns the last frame of each run of frames that read alike, or all frames in the long tier."""
    kept, screen_state, last = [], None, None
    for screen in frames(name):
        screen_state = read(screen, screen_state)
        dialog = screen_state.dialog
        meaning = screen_state.agent, screen_state.state, dialog and dialog.id, bool(screen_state.draft)
        if meaning == last and not IS_LONG_TIER:
            kept.pop()
        kept.append(screen)
        last = meaning
    return kept


def play(name, pane):
    """Gives a recording to a `ReaderPane` with its own timing."""
    began = pane.now
    for moment, kind, text in cast(name)[1]:
        pane.wait(max(0, began + moment - pane.now))
        if kind == "r":
            pane.reader.resize(*_size(text), pane.now)
        elif kind == "o":
            pane.feed(text)
