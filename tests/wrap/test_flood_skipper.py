import random

import pytest

from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.text.stream import as_terminal_shows
from agentwire_tui.wrap.flood_skipper import FloodSkipper

FIRST, HISTORY, HEIGHT = 8, 10, 5
STYLES = ["\x1b[1m", "\x1b[22m", "\x1b[31m", "\x1b[39m", "\x1b[44m", "\x1b[0m", "\x1b[m", "\x1b(B", "\x1b[K"]
NOTABLE = ["->relay:db hi", "-\x1b[1m>rel\x1b[0may:db hi", "\x1b(0", "\x1b[2A", "\x1b[?2004h", "\x1b[?2004l"]


def flood(chance):
    """Each line has its number. Styles are now in every line, now so rare that one lasts to the end."""
    lines, styled = [], chance.choice([0.003, 0.03, 1])
    for number in range(600):
        words = [
            f"<{number}>",
            *chance.choices(["é", "日本", "word ", "\t", "x" * 25], k=chance.randrange(3)),
        ]
        words += chance.choices(STYLES, k=2) if chance.random() < styled else []
        words += [chance.choice(NOTABLE)] if chance.random() < 0.003 else []
        chance.shuffle(words)
        lines.append("".join(words) + ("\n" if chance.random() < 0.1 else "\r\n"))
    return lines


def thinned(data, chance):
    skipper, passed, done = FloodSkipper(FIRST, HISTORY + HEIGHT), [], 0
    while done < len(data):
        size = chance.choice([1, 7, 60, 300, 300, 1500])
        passed += skipper.feed(data[done : done + size]), skipper.release() if chance.random() < 0.01 else b""
        done += size
    return b"".join([*passed, skipper.release()])


def shown(data):
    emulator = Emulator(20, HEIGHT)
    emulator.feed(data + b"q")
    screen = emulator.screen(HISTORY)
    return screen.spans, screen.wrapped, screen.cursor, emulator.mode(2004)


@pytest.mark.parametrize("seed", range(4))
def test_the_screen_and_every_command_are_those_of_the_whole_flood(seed):
    chance, whole_size, thin_size = random.Random(seed), 0, 0
    for _ in range(50):
        lines = flood(chance)
        whole = "".join(lines).encode() + b"$ "
        thin = thinned(whole, chance)
        assert shown(thin) == shown(whole)
        commands = [number for number, line in enumerate(lines) if "->relay" in as_terminal_shows(line, 80)]
        assert as_terminal_shows(thin.decode(), 80).count("->relay") == len(commands)
        for number in commands:
            assert "".join(lines[number : number + FIRST + 1]).encode() in thin
        whole_size, thin_size = whole_size + len(whole), thin_size + len(thin)
    assert thin_size < whole_size / 2


def test_long_lines_are_not_held_without_limit():
    skipper, line = FloodSkipper(1, 5000), b"x" * 60_000 + b"\r\n"
    passed = b"".join(skipper.feed(line) for _ in range(200))
    held = skipper.release()
    assert len(held) < 9 << 20
    assert passed + held == line * 200


def test_a_line_without_end_is_passed_on_once():
    skipper, pieces = FloodSkipper(1, 5), [b"a\r\n"] * 4 + [b"%d" % digit * 50_000 for digit in range(5)]
    assert b"".join(map(skipper.feed, pieces)) == b"".join(pieces)
    assert skipper.feed(b"end\r\n") + skipper.release() == b"end\r\n"


def test_line_drawing_that_ends_in_the_part_left_out_has_ended():
    skipper, lines = FloodSkipper(FIRST, HISTORY + HEIGHT), [b"q\r\n"] * 50
    thin = b"".join(map(skipper.feed, [b"\x1b(0", *lines, b"\x1b(B\x1b[m", *lines])) + skipper.release()
    assert thin.count(b"q") < 50
    assert shown(thin) == shown(b"".join(lines))
