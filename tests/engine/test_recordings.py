"""Each recording of a real agent, played with its timing beside the running engine."""

import re

import pytest

from tests.support.printer import Printer
from tests.support.replay import NAMES, label
from tests.support.virtual_clock import Recording

GROUP = 8


@pytest.mark.parametrize(
    "names", [NAMES[start : start + GROUP] for start in range(0, len(NAMES), GROUP)], ids=min
)
def test_state_and_prompt(product, tmux, start_virtual_engine, names):
    replays = {name: Recording(tmux, name) for name in names}
    engine, watch = start_virtual_engine(), product.watch()
    engine.play(*replays.values())
    for name, replay in replays.items():
        expected = label(name)
        watch.wait_for_pane(replay.pane, agent=expected["agent"], state=expected["state"])
    prompts = {prompt["pane"]: prompt for prompt in product.objects("prompts")}
    for name, replay in replays.items():
        expected, prompt = label(name)["prompt"], prompts.get(replay.pane)
        assert (prompt is None) == (expected is None), name
        if expected:
            rows = [row for row in expected["options"] if row not in ("Submit", "Next", "Done")]
            assert [option["label"] for option in prompt["options"]] == rows, name
            assert (prompt["kind"], prompt["question"]) == (expected["kind"], expected["question"]), name
        elif "answered" not in name:
            assert not watch.of("prompt", pane=replay.pane), name


@pytest.mark.parametrize("name", [name for name in NAMES if label(name).get("fires")])
def test_hit_counts(product, tmux, start_virtual_engine, name):
    fires = label(name)["fires"]
    patterns = {f"t{index}": pattern for index, pattern in enumerate(fires)}
    product.configure(**patterns, whole="error: (.*)", lines=r"Line (\d+): .*", typed="scenario")
    replay, other = Recording(tmux, name), Printer(tmux)
    engine, watch = start_virtual_engine(), product.watch()
    engine.play(replay)
    watch.wait_for_pane(replay.pane, state="idle", agent=label(name)["agent"])
    product.request("panes")
    watch.fence(other)
    assert {pattern: len(watch.texts(trigger)) for trigger, pattern in patterns.items()} == fires
    assert watch.texts("typed") == []
    if "stream" in name:
        assert watch.texts("whole") == ["error: cannot find module widget"]
        assert len(watch.texts("say_command")) == 1
    else:
        numbers = [int(re.search(r"\d+", text)[0]) for text in watch.texts("lines") if text.endswith("dog.")]
        assert numbers == [number for number in range(1, 81) if number not in (3, 40, 78)]
