"""An answer that was typed is never reported as one that was not sent."""

import pytest

from agentwire_tui.base.errors import OutcomeUnknown
from tests.delivery.conftest import ScriptedAgent


def test_an_answer_that_the_far_screen_does_not_confirm_has_an_unknown_outcome(product, far_host):
    far = far_host()
    agent = ScriptedAgent(far.tmux, far.sandbox / "api")
    agent.order("deaf\nasking")
    product.configure({"hosts": {"build": far.settings | {"timeout": 120}}})
    far.fork_engine()
    prompt = product.watch().wait("prompt", timeout=60)
    with pytest.raises(OutcomeUnknown, match="may not have been taken"):
        product.request("answer", target=prompt["pane"], choices=["Yes"])
    assert agent.log("key") == ["1"]
