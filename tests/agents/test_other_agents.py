"""No profile claims a screen of another agent: not alone, not among all, and not behind `ssh`."""

from dataclasses import replace

import pytest

from agentwire_tui.agents.screen_state import read_screen
from tests.agents.screens import PROFILES
from tests.support.recorded_frames import telling_frames
from tests.support.replay import NAMES, label

# A fork draws the same screens. Only a profile for each can tell the two apart.
FORKS = {"opencode", "kilo"}
CLIS = sorted({name.partition("-")[0] for name in NAMES})


@pytest.mark.parametrize("cli", CLIS)
def test_no_profile_claims_another_agent(cli):
    claims = set()
    for name in (name for name in NAMES if name.startswith(f"{cli}-")):
        expected = label(name)
        agent, process = expected["agent"], (expected["command"], expected.get("script", ""))
        alone = [[each] for each in PROFILES if each.agent != agent and {each.agent, agent} != FORKS]
        for frame in telling_frames(name):
            for command, script in (process, ("ssh", "")):
                screen = replace(frame, command=command)
                for profiles in (PROFILES, *alone):
                    claimed = read_screen(profiles, screen, None, script).agent
                    if claimed not in (None, agent):
                        claims.add((name, command, claimed, "alone" if len(profiles) == 1 else "among all"))
    assert sorted(claims) == []


def test_each_profile_has_recordings():
    assert {profile.agent for profile in PROFILES} <= {label(name)["agent"] for name in NAMES}
