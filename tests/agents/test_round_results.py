"""The saved results of the live round, from which the manual's table of agents is made."""

import pytest

from tests.agents.round_table import AGENTS, RESULTS, pinned_version, saved_result
from tests.agents.screens import PROFILES
from tests.rig.clis import CLIS


def test_the_round_has_every_cli_of_the_rig_and_every_profile():
    assert AGENTS.keys() == CLIS.keys()
    assert {traits.profile for traits in AGENTS.values()} - {None} == {each.agent for each in PROFILES}


@pytest.mark.parametrize("cli", sorted({*AGENTS, *(file.stem for file in RESULTS.glob("*.json"))}))
def test_each_agent_has_a_whole_round_of_its_pinned_version(cli):
    expected = {"version": pinned_version(cli), "passed": AGENTS[cli].steps}
    assert saved_result(cli) == expected, f"run: SAVE=1 tests/run-agents -k 'one_round and {cli}'"
