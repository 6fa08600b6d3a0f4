"""`check` replays the recordings beside the user's profiles, with no tmux."""

import json
import os
import re
import shutil

import pytest

from tests.record.commands import run
from tests.support.replay import RECORDINGS

NAME = "claude-shell-80x24"


@pytest.fixture
def folder(sandbox):
    profiles = sandbox / "home/.agentwire/profiles"
    profiles.mkdir(parents=True)
    for suffix in ("cast", "json"):
        shutil.copy(RECORDINGS / f"{NAME}.{suffix}", profiles / f"asks.{suffix}")
    return profiles


def check(folder):
    return run(folder / "no-such.sock", "check")


def relabel(folder, prompt=(), **changes):
    label = json.loads((folder / "asks.json").read_text())
    label["prompt"].update(prompt)
    (folder / "asks.json").write_text(json.dumps(label | changes))


def test_one_of_the_projects_own_recordings_passes(folder):
    status, printed = check(folder)
    assert (status, printed.splitlines()[-1]) == (0, "1 recording read as labelled")


def test_a_difference_names_the_file_the_expectation_and_the_deciding_pattern(folder):
    relabel(folder, {"kind": "question"})
    status, printed = check(folder)
    assert status == 1
    assert f'{folder}/asks.cast: prompt.kind should be "question", but is "permission"' in printed
    assert re.search(r'dialogs\[\d+\]\.body matches row \d+, " Do you want.*bundled claude.yaml:\d+', printed)


def test_a_profile_that_no_longer_fits_fails_with_its_key(folder):
    (folder / "claude.yaml").write_text("agent: claude\ndialogs:\n- {kind: permission, body: 'Shall I'}")
    status, printed = check(folder)
    assert status == 1
    assert re.search(rf"dialogs\[0\]\.body does not match .*\({folder}/claude.yaml:3: Shall I\)", printed)


def test_the_labels_command_counts_as_evidence(folder):
    relabel(folder, command="node", script="gemini")
    status, printed = check(folder)
    assert (status, 'agent should be "claude", but is' in printed) == (1, True)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("asks.cast", "", "asks.cast:1: not an asciicast"),
        ("asks.cast", '{"version": 2, "width": 80, "height": 24}\n[0.1, "o", "cut', "asks.cast:2: not an"),
        ("asks.cast", '{"version": 2, "width": 0, "height": 24}', "asks.cast:1: the terminal's width"),
        ("asks.cast", os.mkfifo, "asks.cast: is a pipe"),
        ("asks.json", None, "asks.cast: its reading, asks.json, is missing"),
        ("asks.json", '{\n"agent": robin}', "asks.json:2: not valid JSON"),
        ("asks.json", "[]", 'asks.json: must be an object with "agent" and "state"'),
        ("asks.json", '{"agent": null, "state": "busy"}', "asks.json: state must be one of"),
        ("asks.json", '{"agent": null, "state": "idle", "title": 3}', "title must be a text"),
        ("asks.json", '{"agent": null, "state": "idle", "prompt": "x"}', "prompt must be an object"),
        ("asks.json", '{"agent": null, "state": "idle", "prompt": {"\\u001b": 1}}', "prompt has no key"),
    ],
)
def test_a_damaged_recording_gets_a_clear_message(folder, file, content, message):
    (folder / file).unlink()
    if content is not None:
        content(folder / file) if callable(content) else (folder / file).write_text(content)
    status, printed = check(folder)
    assert (status, message in printed, "\x1b" in printed) == (1, True, False), printed
