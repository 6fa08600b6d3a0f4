import random

from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.text.styles import SGR
from tests.agents.screens import recorded_text
from tests.mirror.test_mirror import TEXT_STYLE
from tests.support.recorded_frames import last_screen
from tests.support.replay import NAMES, cast


def test_each_recording_ends_on_the_screen_that_tmux_showed():
    for name in NAMES:
        screen = last_screen(name)
        shown = "\n".join(screen.rows[screen.top :]).rstrip("\n")
        expected = recorded_text(name).replace(TEXT_STYLE, "")
        if not screen.alternate and any(kind == "r" for _, kind, _ in cast(name)[1]):
            # Only tmux fills a pane that grows from its history. The engine reseeds after a resize.
            expected = expected[-len(shown) :]
        assert shown == expected, name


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
