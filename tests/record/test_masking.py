"""Secrets leave no trace in a recording, and every other cell stays where it was."""

import pytest

from agentwire_tui.features.record.masking import masked
from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.text.escapes import INVISIBLE
from tests.support.made_up_secrets import leaks, made_up
from tests.support.replay import cast

KEY = made_up("sk-ant-api03-<u60>")
SIZE = (100, 8)


def screens(chunks, size):
    terminal = Emulator(*size)
    for chunk in chunks:
        terminal.feed(chunk.encode()) if isinstance(chunk, str) else terminal.resize(*chunk)
        yield terminal.screen(50)


def mask(chunks, size=SIZE):
    return [event for _, event in masked(size, list(enumerate(chunks)))]


def boxed(text, width=30):
    rows = [text[at : at + width] for at in range(0, len(text), width)]
    return "".join(f"│ {row:{width}} │\r\n" for row in rows)


DRAWINGS = {
    "whole": [f"key {KEY} ok\r\n"],
    "in chunks": [f"key {KEY[:9]}", KEY[9:30], f"{KEY[30:]} ok"],
    "in colours": ["key " + "".join(f"\x1b[3{at % 8}m{letter}" for at, letter in enumerate(KEY)) + " ok"],
    "with an escape cut in two": [f"key {KEY[:20]}\x1b[3", f"1m{KEY[20:]} ok"],
    "wrapped by the terminal": ["x" * 69 + f" {KEY} ok"],
    "wrapped in a box": [boxed(KEY) + "ok"],
    "typed beside a spinner": [
        f"\x1b[1;1H{'-+'[at % 2]} ok\x1b[3;{at + 3}H{letter}" for at, letter in enumerate(KEY)
    ],
    "typed into a row that is redrawn": [f"\r\x1b[Kok > {KEY[:end]}" for end in range(len(KEY) + 1)],
    "drawn backwards": ["ok" + "".join(f"\x1b[3;{at + 1}H{KEY[at]}" for at in reversed(range(len(KEY))))],
    "erased at once": [f"{KEY}\r\x1b[Kok"],
    "scrolled away at once": [f"{KEY}\r\n" + "line\r\n" * 30 + "ok"],
    "through a resize": [f"key {KEY[:30]}", (40, 8), f"{KEY[30:]} ok"],
    "after wide letters": [f"日本語 é {KEY} ok 語"],
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_key_is_masked_however_it_is_drawn(name):
    chunks = DRAWINGS[name]
    safe = mask(chunks)
    assert not leaks([KEY], INVISIBLE.sub("", "".join(each for each in safe if isinstance(each, str))))
    for before, after in zip(screens(chunks, SIZE), screens(safe, SIZE), strict=True):
        assert not leaks([KEY], "".join(after.rows).replace("│", "").replace(" ", ""))
        assert after.cursor == before.cursor
        for old, new in zip(before.rows, after.rows, strict=True):
            assert all(a == b or (a in KEY and b in "*[REDACTED]") for a, b in zip(old, new, strict=True))
    assert "ok" in "\n".join(after.rows)


def test_a_password_is_masked_by_its_label_with_wide_letters_too():
    assert mask(["export DB_PASSWORD=hun", "ter2語 && ls"]) == ["export DB_PASSWORD=***", "****** && ls"]


def test_a_private_key_that_is_taller_than_the_screen_is_masked():
    lines = [made_up("<b64>", seed) for seed in range(20)]
    text = "\r\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])
    assert not leaks(lines, "".join(mask([text])))


def test_titles_are_masked_and_links_and_the_clipboard_are_left_out():
    link = "\x1b]8;;https://example.com/?code=abc\x1b\\link\x1b]8;;\x1b\\"
    chunks = [f"\x1b]0;use {KEY[:30]}", f"{KEY[30:]}\a{link}\x1b]52;c;aGVsbG8=\a\x1b]9;4;3\a"]
    assert mask(chunks) == ["\x1b]2;use [REDACTED]\alink\x1b]9;4;3\a"]


def test_a_real_agents_picture_is_unchanged_beside_a_secret():
    size, events = cast("claude-shell-80x24")
    chunks = [text for _, _, text in events]
    *_, expected = screens(chunks, size)
    *_, shown = screens(mask([f"{KEY}\r\x1b[K", *chunks], size), size)
    assert shown == expected
