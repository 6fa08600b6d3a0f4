"""A sample of each agent's recordings, played with their timing in real panes beside the running engine."""

from functools import partial

import pytest

from tests.support.labels import PATTERNS, assert_hits_as_labelled, expected_options, is_for_general_reader
from tests.support.printer import Printer
from tests.support.replay import label, sample
from tests.support.virtual_clock import Recording

# A dialog that no profile knows is a prompt only while its program reads keys, which a player never does.
SAMPLE = [name for name in sample("shell") if not is_for_general_reader(name)]
# Hits are counted for every recording in memory. A stream costs the most here, so two stand for all.
SAMPLE, GROUP = sorted({*SAMPLE, "claude-stream-120x40", "codex-stream-120x40"}), 8


@pytest.mark.parametrize(
    "names", [SAMPLE[start : start + GROUP] for start in range(0, len(SAMPLE), GROUP)], ids=min
)
def test_state_prompt_and_hits(product, tmux, start_virtual_engine, names):
    patterns = sorted({*PATTERNS, *(pattern for name in names for pattern in label(name).get("fires", ()))})
    triggers = {pattern: f"t{index}" for index, pattern in enumerate(patterns)}
    product.configure(**{trigger: pattern for pattern, trigger in triggers.items()})
    replays = {name: Recording(tmux, name, name.replace(".", "_")) for name in names}
    other, engine, watch = Printer(tmux), start_virtual_engine(), product.watch()
    engine.play(*replays.values())
    for name, replay in replays.items():
        agent, state = label(name)["agent"], label(name)["state"]
        if name.startswith("pi-working"):
            # Its spinner stands still while the others play on, which ends the work.
            watch.wait("pane", pane=replay.pane, agent=agent, state=state)
        else:
            watch.wait_for_pane(replay.pane, agent=agent, state=state)
    prompts = {prompt["pane"]: prompt for prompt in product.objects("prompts")}
    watch.fence(other)

    def texts(pane, pattern):
        return watch.texts(triggers[pattern], pane=pane)

    for name, replay in replays.items():
        expected, prompt = label(name)["prompt"], prompts.get(replay.pane)
        assert (prompt is None) == (expected is None), name
        if expected:
            assert [option["label"] for option in prompt["options"]] == expected_options(name), name
            assert (prompt["kind"], prompt["question"]) == (expected["kind"], expected["question"]), name
        elif not label(name).get("prompts"):
            assert not watch.of("prompt", pane=replay.pane), name
        if label(name).get("fires"):
            assert_hits_as_labelled(name, partial(texts, replay.pane))
        if 'say "Hello there"' in label(name).get("fires", ()):
            assert len(watch.texts("say_command", pane=replay.pane)) == 1, name
