"""Each recording of a real agent, played once through the reader with its own timing."""

import pytest

from agentwire_tui.agents.output import output_lines
from agentwire_tui.watching.frame_reader import Program
from tests.support.labels import PATTERNS, assert_dialog_as_labelled, assert_hits_as_labelled
from tests.support.reader_pane import ReaderPane
from tests.support.recorded_frames import play
from tests.support.replay import NAMES, cast, label

KINDS = {
    r"cannot find module|Fix the parser|Line \d+:|BUILD FAILED": "prose",
    'say "Hello there"': "commands",
}


class RecordedPane(ReaderPane):
    def __init__(self, name):
        self.dialog_ids = set()
        super().__init__(*{*PATTERNS, *KINDS, *label(name).get("fires", ())}, size=cast(name)[0])
        if label(name).get("needs_process"):
            self.reader.set_program(Program(label(name)["command"]), self.now)

    def hit(self, match, edge, line_number):
        self.hits.append(match)

    def matches(self, pattern):
        return [match for match in self.hits if match.trigger.pattern == pattern]

    def wait(self, seconds):
        super().wait(seconds)
        if self.dialog:
            self.dialog_ids.add(self.dialog.id)

    @property
    def dialog(self):
        status = self.reader.status
        return status.live.dialog if status.live else status.dialog


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_gives_its_state_prompt_and_hits(name):
    expected, pane = label(name), RecordedPane(name)
    play(name, pane)
    pane.wait(1)
    status = pane.reader.status

    state = "blocked" if status.live else status.state(printing=False)
    assert (status.agent, state) == (expected["agent"], expected["state"])
    assert {frame.screen_state.agent for frame in pane.frames} <= {None, expected["agent"]}
    assert_dialog_as_labelled(name, pane.dialog)
    assert len(pane.dialog_ids) == expected.get("prompts", int(bool(expected["prompt"])))
    assert_frames_read_in_part_equal_whole_ones(pane.frames)

    pane.wait(2)
    if expected.get("fires"):
        assert_hits_as_labelled(name, lambda pattern: [match.text for match in pane.matches(pattern)])
    if expected["agent"] and expected.get("fires"):
        for pattern, kind in KINDS.items():
            assert {match.origin.kind for match in pane.matches(pattern)} <= {kind}


def assert_frames_read_in_part_equal_whole_ones(frames):
    """The reader starts at the first row that has changed."""
    for frame in frames:
        if frame.conversation is not None:
            whole = [line for line in output_lines(frame.screen, frame.screen_state) if line.role != "dialog"]
            assert [line.shown for line in frame.conversation] == whole
