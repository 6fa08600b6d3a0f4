"""No profile claims a screen of another agent: not alone, not among all, and not behind `ssh`."""

import json
import re
from dataclasses import replace

import pytest

from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.text.screen import Screen, styled_rows
from tests.agents.screens import PROFILES
from tests.support.recorded_frames import telling_frames
from tests.support.replay import IS_LONG_TIER, NAMES, RECORDINGS, label

# A fork draws the same screens. Only a profile for each can tell the two apart.
FORKS = {"opencode", "kilo"}
CLIS = sorted({name.partition("-")[0] for name in NAMES})
SCREEN_FILES = sorted({*RECORDINGS.glob("*.jsonl")} - {RECORDINGS / "claude-logos.jsonl"})


def wrong_claims(cases):
    """Returns who is wrongly named, by all profiles together or by one alone.

    A case is a name, a screen, its script and its agent. Each set of profiles reads all cases in one go,
    since its index is costly to build.
    """
    claims = set()
    for profiles in (PROFILES, *([each] for each in PROFILES)):
        alone = profiles[0].agent if len(profiles) == 1 else None
        for name, screen, script, agent in cases:
            if not (alone and (alone == agent or {alone, agent} == FORKS)):
                claimed = read_screen(profiles, screen, None, script).agent
                if claimed not in (None, agent):
                    claims.add((name, screen.command, claimed, "alone" if alone else "among all"))
    return sorted(claims)


@pytest.mark.parametrize("cli", CLIS)
def test_no_profile_claims_a_frame_of_another_agent(cli):
    cases = []
    for name in (name for name in NAMES if name.startswith(f"{cli}-")):
        expected, frames = label(name), telling_frames(name)
        agent, command, script = expected["agent"], expected["command"], expected.get("script", "")
        cases += [(name, replace(frame, command="ssh"), "", agent) for frame in frames]
        # A process that is in sight only speaks against the others, so one frame is enough in CI.
        in_sight = frames if IS_LONG_TIER else frames[-1:]
        cases += [(name, replace(frame, command=command), script, agent) for frame in in_sight]
    assert wrong_claims(cases) == []


def saved_screens(file):
    """Yields each screen of a file of saved screens, with the agent that its line or the file names."""
    agents = {profile.agent for profile in PROFILES}
    for number, saved in enumerate(map(json.loads, filter(None, file.read_text().split("\n"))), 1):
        names = " ".join([*(saved.get(key, "") for key in ("agent", "setup", "name")), file.stem])
        rows = saved.get("rows") or saved.get("styled_rows") or styled_rows(saved["capture"])
        width, height = saved.get("size") or (saved["width"], saved["height"])
        screen = Screen(
            rows,
            width,
            height,
            cursor=tuple(saved.get("cursor", (0, height - 1))),
            cursor_visible=saved.get("cursor_visible", False),
            alternate=saved.get("alternate", True),
            title=saved.get("title", ""),
            command="ssh",
        )
        yield (
            number,
            screen,
            next((word for word in re.findall(r"\w+", names.lower()) if word in agents), None),
        )


@pytest.mark.parametrize("file", SCREEN_FILES, ids=lambda file: file.stem)
def test_no_profile_claims_a_saved_screen_of_another_program(file):
    cases = [(line, screen, "", agent) for line, screen, agent in saved_screens(file)]
    assert wrong_claims(cases if IS_LONG_TIER else cases[::4]) == []


def test_each_profile_has_recordings():
    assert {profile.agent for profile in PROFILES} <= {label(name)["agent"] for name in NAMES}
