"""The same output goes to a real tmux and to a mirror. They agree, or do once the mirror is reseeded."""

import itertools
import os
import random

import pytest

from agentwire_tui.mirror.mirror import HISTORY_ROWS, Mirror
from agentwire_tui.mirror.seed import blank_seed
from agentwire_tui.tmux.attach import AttachRequest, attach
from agentwire_tui.tmux.server import Tmux
from tests.agents.screens import read
from tests.support.replay import cast, sample
from tests.support.waiting import wait_for

SEEDS = range(int(os.environ.get("SEEDS", "6")))
TEXT_STYLE = "\ufe0e"  # the emulator drops it after a glyph that has no other style
WORDS = ["a", "word ", "a longer phrase ", "日本語", "né ", "─" * 7]
# Terminals, and versions of tmux, differ on how wide these are.
DISPUTED_WORDS = ["👩‍💻", "❤️", "🇩🇪", "👍🏽", "e\u0301", "🫠", "\t"]


class Twins:
    """A pane in tmux, and its mirror."""

    def __init__(self, tmux, size, name="twins"):
        self.tmux, self._fences = tmux, itertools.count()
        self.pane = tmux.new_session(name, "stty raw -echo; exec cat >/dev/null", size)
        wait_for(lambda: tmux.show(self.pane, "#{pane_current_command}") == "cat")
        self._tty = tmux.show(self.pane, "#{pane_tty}")
        self.mirror = Mirror(blank_seed(size))

    def write(self, text):
        """Returns once tmux has drawn it, which it shows by taking a path that follows the text."""
        fence = f"/fence/{next(self._fences)}"
        with os.fdopen(os.open(self._tty, os.O_WRONLY | os.O_NOCTTY), "wb") as tty:
            tty.write(f"{text}\x1b]7;{fence}\a".encode())
        self.mirror.write(text)
        wait_for(lambda: self.tmux.show(self.pane, "#{pane_path}") == fence)

    def resize(self, width, height):
        self.tmux.resize(self.pane, width, height)
        self.mirror.resize(width, height)

    async def seed(self):
        request = AttachRequest(self.pane, HISTORY_ROWS, tap=None)
        return (await attach(Tmux(self.tmux.socket), [request]))[self.pane].seed

    def assert_agrees_with(self, screen):
        mirrored = self.mirror.emulator.screen()
        rows = [row.expandtabs().rstrip(" ").replace(TEXT_STYLE, "") for row in screen.rows[screen.top :]]
        assert mirrored.rows == rows
        assert (mirrored.cursor, mirrored.alternate) == (screen.cursor, screen.alternate)
        assert not self.mirror.differs_from(screen)


@pytest.mark.parametrize("share", range(4))
async def test_a_recording_that_is_joined_at_any_frame_ends_as_in_tmux(tmux, share):
    for name in sample("shell", "stream")[share::4]:
        size, events = cast(name)
        twins = Twins(tmux, size, name.replace(".", "_"))
        pauses = [index for index in range(1, len(events)) if events[index][0] - events[index - 1][0] > 0.02]
        joined_at = random.Random(f"{name}{len(SEEDS)}").choice([0, *pauses])
        twins.write("".join(text for _, _, text in events[:joined_at]))
        seed = await twins.seed()
        twins.assert_agrees_with(seed.screen)
        twins.mirror.reseed(seed)
        twins.write("".join(text for _, _, text in events[joined_at:]))
        screen = (await twins.seed()).screen
        twins.assert_agrees_with(screen)
        in_tmux, mirrored = read(screen), read(twins.mirror.screen(HISTORY_ROWS))
        assert (mirrored.state, mirrored.draft, mirrored.dialog) == (
            in_tmux.state,
            in_tmux.draft,
            in_tmux.dialog,
        ), name


def drawing(chance, size, words):
    """Each piece begins with a move, as in real programs, so none depends on a cursor past the edge."""
    width, height = size

    def text():
        return "".join(chance.choices(words, k=chance.choice([1, 3, 12])))

    def region():
        top = chance.randint(1, height - 3)
        return f"\x1b[{top};{chance.randint(top + 2, height)}r"

    pieces = [
        lambda: f"\r{text()}\r\n" * chance.choice([1, 2, 30]),
        lambda: f"\x1b[{chance.randint(1, height)}H\x1b[2K\x1b[{chance.randint(1, width // 2)}G{text()}",
        lambda: f"\r\x1b[{chance.randint(1, 4)}A\x1b[J",
        lambda: f"\r\x1b[{chance.choice(['1', '31', '48;5;236'])}m{text()}\x1b[m",
        lambda: f"\r\x1b[{chance.randint(1, 3)}{chance.choice('ST')}",
        lambda: f"\r\x1bM\x1b[2K{text()}",
        lambda: "\r\x1b[2K\x1b(0lqqk\x1b(B x\x1b[5b\x1bka window's name\x1b\\",
        lambda: chance.choice(["\x1b[H\x1b[2J", "\x1b[r", region(), region()]),
        lambda: f"\r\x1b[?1049h\x1b[H{text()}\x1b[?1049l",
    ]
    return "".join(chance.choice(pieces)() for _ in range(chance.randint(1, 6)))


@pytest.mark.parametrize("seed", SEEDS)
async def test_generated_output_agrees_also_across_seeds(tmux, seed):
    chance, size = random.Random(seed), (40, 12)
    twins = Twins(tmux, size)
    for _ in range(12):
        twins.write(drawing(chance, size, ["a", "word ", "a longer phrase ", "né ", "─" * 7]))
        captured = await twins.seed()
        twins.assert_agrees_with(captured.screen)
        if chance.random() < 0.5:
            twins.mirror.reseed(captured)
            twins.assert_agrees_with(captured.screen)


@pytest.mark.parametrize("seed", SEEDS)
async def test_after_wide_characters_emoji_or_a_resize_a_reseed_restores_agreement(tmux, seed):
    chance, size = random.Random(seed), (40, 12)
    twins = Twins(tmux, size)
    for _ in range(12):
        twins.write(drawing(chance, size, WORDS + DISPUTED_WORDS * chance.randint(0, 1)))
        if chance.random() < 0.4:
            twins.resize(*(size := (chance.randint(20, 90), chance.randint(6, 30))))
        captured = await twins.seed()
        if twins.mirror.differs_from(captured.screen):
            twins.mirror.reseed(captured)
        # What follows lands in the same place, even if a disputed character is still drawn otherwise.
        twins.write("\r\x1b[2Kafter\r\n\x1b[2Kthe seed")
        screen, mirrored = (await twins.seed()).screen, twins.mirror.screen()
        assert (mirrored.cursor, mirrored.rows[screen.cursor[1]]) == (screen.cursor, "the seed")
        for in_mirror, in_tmux in zip(mirrored.rows, screen.rows[screen.top :], strict=True):
            is_disputed = any(
                character in "".join(DISPUTED_WORDS) for character in in_tmux if character != "e"
            )
            assert in_mirror == in_tmux or is_disputed


async def test_a_seed_of_the_alternate_screen_keeps_what_it_hides(tmux):
    twins = Twins(tmux, (20, 6))
    twins.write(
        "".join(f"line {number} that wraps round\r\n" for number in range(9)) + "$ vi\x1b[?1049h\x1b[3;3H~"
    )
    twins.mirror.reseed(await twins.seed())
    twins.write("\x1b[?1049l!")
    twins.assert_agrees_with((await twins.seed()).screen)


def test_of_a_flood_only_the_end_is_drawn():
    whole, deferring = (Mirror(blank_seed((30, 10)), defers=defers) for defers in (False, True))
    for number in range(3000):
        for mirror in (whole, deferring):
            mirror.write_plain(f"\x1b[32mline\x1b[m {number} {'x' * (number % 40)}\r\n" * (number % 5))
    screens = [mirror.screen(HISTORY_ROWS) for mirror in (whole, deferring)]
    assert (screens[0].spans, screens[0].wrapped) == (screens[1].spans, screens[1].wrapped)
