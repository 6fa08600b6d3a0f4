"""What counts as the user's visit to a pane, from one list of tmux's clients to the next."""

import pytest

from agentwire_tui.features.unseen.visits import ClientView, Visits

SITTING = ClientView("%1", key_at=50, focused=True)


@pytest.mark.parametrize(
    ("then", "arrivals", "visited"),
    [
        pytest.param(SITTING, set(), {}, id="it sits there"),
        pytest.param(ClientView("%1", 100, True), set(), {"%1": 100.5}, id="a key"),
        pytest.param(ClientView("%2", 101, True), {"%2"}, {"%1": 101, "%2": 101.5}, id="a key that leaves"),
        pytest.param(ClientView("%2", 50, True), {"%2"}, {}, id="a script moves it"),
        pytest.param(ClientView("%1", 101, False), set(), {}, id="the terminal loses the focus"),
    ],
)
def test_a_visit_takes_a_person(then, arrivals, visited):
    visits = Visits()
    assert visits.follow({"7": SITTING}, set(), now=100.5) == {"%1": 50}
    assert visits.follow({"7": then}, arrivals, now=101.5) == visited


def test_a_pane_that_comes_into_view_soon_after_a_key_is_visited():
    assert Visits().follow({"7": SITTING}, {"%1"}, now=53) == {"%1": 53}
