"""Output that is written to panes at set moments, with the spinners of real agents."""

import json
import os
import time
from functools import cache
from typing import NamedTuple

from tests.support.replay import RECORDINGS

AGENTS = ("claude", "codex", "gemini", "claude-old")
_LOOP_SECONDS, REPLY_SECONDS = 2.0, 4.0
_BETWEEN_FRAMES_SECONDS = 0.02


class Write(NamedTuple):
    at: float
    tty: int
    data: bytes
    mark: str = ""


def play(side, writes):
    """Returns when each marked write was made."""
    began, marks = time.monotonic(), {}
    for write in sorted(writes, key=lambda write: write.at):
        side.rest(began + write.at - time.monotonic())
        marks[write.mark] = time.monotonic()
        os.write(write.tty, write.data)
    marks.pop("", None)
    return marks


@cache
def _frames(recording):
    lines = (RECORDINGS / f"{recording}-120x40.cast").read_text().split("\n")[1:-1]
    return [(moment, text.encode()) for moment, _, text in map(json.loads, lines)]


def screen_of(recording):
    return b"".join(data for _, data in _frames(recording))


def spinner(agent, tty, seconds, offset=0.0):
    """The last frames of the agent at work, over and over, with their own timing."""
    frames = _frames(f"{agent}-working")
    end = frames[-1][0]
    first = next(
        index
        for index, (moment, _) in enumerate(frames)
        if moment > end - _LOOP_SECONDS and moment - frames[index - 1][0] > _BETWEEN_FRAMES_SECONDS
    )
    start = frames[first - 1][0]
    turns = int(seconds / (end - start)) + 2
    writes = (
        Write(turn * (end - start) + moment - start + offset, tty, data)
        for turn in range(turns)
        for moment, data in frames[first:]
    )
    return [write for write in writes if write.at < seconds]


def before_spinner(agent):
    return screen_of(f"{agent}-working")


def before_reply(agent):
    frames = _frames(f"{agent}-stream")
    return b"".join(data for moment, data in frames if moment <= frames[-1][0] - REPLY_SECONDS)


def reply(agent, tty, seconds, offset=0.0):
    """The last seconds of the agent's reply, which comes word by word, with its own timing."""
    frames = _frames(f"{agent}-stream")
    start = frames[-1][0] - REPLY_SECONDS
    return [
        Write(moment - start + offset, tty, data) for moment, data in frames if 0 < moment - start < seconds
    ]
