import pytest

from agentwire_tui.wrap.terminal import key_bytes


@pytest.mark.parametrize(
    ("key", "sent"),
    [
        ("Enter", "\r"),
        ("3", "3"),
        ("C-s", "\x13"),
        ("S-Left", "\x1b[1;2D"),
        ("Up", "\x1b[A"),
        ("M-x", "\x1bx"),
    ],
)
def test_key_names(key, sent):
    assert key_bytes(key, application_cursor_keys=False) == sent.encode()
