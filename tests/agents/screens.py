"""Screens for tests: captured from a pane, or made from text."""

from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture_commands, parse_captures
from tests.support.replay import RECORDINGS, label

PROFILES, _ = load_profiles(None)


def grab(tmux, pane, history=200):
    words = [word for command in capture_commands(pane, history) for word in (";", *command)]
    return parse_captures(tmux(*words[1:]))[pane][0]


def screen_of(text, size=(120, 40), cursor=None, **more):
    """The cursor is at the end of the text, unless given."""
    width, height = size
    rows = text.split("\n")
    cursor = cursor or (len(rows[-1]), min(len(rows), height) - 1)
    return Screen(rows + [""] * (height - len(rows)), width, height, cursor=cursor, **more)


def recorded_text(name):
    return (RECORDINGS / f"{name}.screen.txt").read_text().rstrip("\n")


def recorded(name, *replacements, **more):
    """A recording's last screen without its colours, edited by (old, new) pairs."""
    text = recorded_text(name)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    width, height = map(int, name.rpartition("-")[2].split("x"))
    return screen_of(
        text, (width, height), **{"cursor": (0, height - 1), "title": label(name)["title"], **more}
    )


def read(screen, previous=None):
    return read_screen(PROFILES, screen, previous)


def said(screen, role="output"):
    return [line.text for line in output_lines(screen, read(screen)) if line.role == role]
