"""Recordings of the real agents fire each match once, however the pipe cuts and joins their output."""

import os
import random
from collections import Counter

import pytest

from tests.support.reader_pane import ReaderPane
from tests.support.replay import cast, label, sample

SEEDS = range(int(os.environ.get("SEEDS", "1")))
# A long reply costs the most, and the agents paint one in only a few ways.
SAMPLE = sorted({*sample("stream"), "claude-long-120x40", "claude-old-long-120x40", "codex-long-120x40"})
PATTERNS = (r"Line \d+:", "error: cannot find module widget", r"Claude Code v\d|OpenAI Codex|Gemini CLI v\d")


def hits_of(name, chance=None, patterns=PATTERNS):
    """With `chance`, the reader is late by up to a quarter of a second, and its reads end anywhere."""
    size, events = cast(name)
    pane = ReaderPane(*{*patterns, *label(name).get("fires", ())}, size=size)
    began, waiting, busy_until = pane.now, b"", 0.0
    for (moment, _, text), (following, *_) in zip(events, [*events[1:], [1e9]], strict=True):
        waiting += text.encode()
        if following < busy_until:
            continue
        pane.wait(max(0, began + moment - pane.now))
        cuts = sorted(chance.choices(range(len(waiting)), k=chance.choice([0, 0, 1, 3]))) if chance else []
        for start, end in zip([0, *cuts], [*cuts, len(waiting)], strict=True):
            pane.feed(waiting[start:end])
            pane.wait(chance.choice([0, 0.001, 0.01]) if chance else 0)
        waiting, busy_until = b"", following + (chance.choice([0, 0, 0.05, 0.25]) if chance else 0)
    pane.wait(3)
    return Counter(pane.hits)


@pytest.mark.parametrize("name", [name for name in SAMPLE if label(name).get("fires")])
def test_late_and_cut_reads_change_no_hit(name):
    on_time = hits_of(name)
    assert set(on_time.values()) == {2 if name.startswith("aider-shell") else 1}  # it prints a command twice
    for seed in SEEDS:
        late = hits_of(name, random.Random(f"{name} {seed}"))
        assert (late - on_time, on_time - late) == ({}, {}), seed


def test_an_agents_first_dialog_fires_once_though_it_comes_in_parts():
    for seed in range(8):
        assert hits_of("claude-trust-120x40", random.Random(seed), [r"folder\?"]) == {"folder?": 1}
