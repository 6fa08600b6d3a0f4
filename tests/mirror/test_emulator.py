import json
import random

import pytest

from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.text.styles import SGR
from tests.agents.screens import read, recorded_text, said
from tests.agents.test_recordings import expected_options
from tests.support.replay import NAMES, RECORDINGS, label


def played(name):
    header, *events = map(json.loads, filter(None, (RECORDINGS / f"{name}.cast").read_text().split("\n")))
    emulator = Emulator(header["width"], header["height"])
    for _, _, text in events:
        emulator.feed(text.encode())
    return emulator.screen(200)


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_shows_and_reads_as_in_tmux(name):
    screen, expected = played(name), label(name)
    screen_state = read(screen)

    assert "\n".join(screen.rows[screen.top :]).rstrip("\n") == recorded_text(name)
    assert screen_state.agent == expected["agent"].removesuffix("-old")
    assert screen_state.state == expected["state"]
    assert bool(screen_state.draft) == ("draft" in name)
    assert not any(line.startswith("scenario ") for line in said(screen))
    if expected["prompt"]:
        for key in ("kind", "header", "question", "multi"):
            assert getattr(screen_state.dialog, key) == expected["prompt"][key]
        assert [option.label for option in screen_state.dialog.options] == expected_options(name)
    else:
        assert screen_state.dialog is None


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_the_current_tab_is_told_by_its_colour(cli):
    tabs = read(played(f"{cli}-ask-tabs-120x40")).dialog.tabs
    assert [tab.current for tab in tabs] == [True, False, False, False]


def test_history_wrapping_title_and_the_alternate_screen():
    emulator = Emulator(10, 3)
    emulator.feed("one\r\n\r\n12345678  90日本\r\n\x1b]0;busy\x07\x1b[2m$ ".encode())
    screen = emulator.screen(100)
    assert [text for _, text in screen.lines()] == ["one", "", "12345678  90日本", "$"]
    assert (screen.top, screen.history_size, screen.cursor, screen.title) == (2, 2, (2, 2), "busy")
    assert screen.spans[-1][0].style.flags == {"dim"}
    emulator.feed(b"\x1b[?1049h\x1b[Hfull")
    assert (emulator.screen(100).rows, emulator.alternate) == (["full", "", ""], True)


def test_random_bytes_leave_a_screen_of_text_and_styles():
    emulator, chance = Emulator(30, 5), random.Random(1)
    pieces = [b"\x1b[", b"\x1b]", b"\x1b[>4;?m", b"\x1b[?1;1H", b"\r\n", "日".encode(), b"\x1b[41m"]
    for _ in range(500):
        emulator.feed(chance.choice(pieces) + chance.randbytes(20))
        screen = emulator.screen(3)
        assert len(screen.rows) == screen.top + 5 <= 8
        assert "\x1b" not in SGR.sub("", "".join(screen.styled_rows))
