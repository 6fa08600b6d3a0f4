"""Which of an agent's drawn lines are prose, commands and output, on the recordings."""

import json

import pytest

from tests.support.reader_pane import ReaderPane
from tests.support.replay import NAMES, RECORDINGS

PATTERNS = {
    "prose": "cannot find module|Fix the parser|Line \\d+:|BUILD FAILED",
    "commands": 'say "Hello there"',
}


class KindsPane(ReaderPane):
    def hit(self, match, edge, line_number):
        self.hits.append((match.trigger.pattern, match.origin.kind))


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in NAMES
        if "ask-" not in name and any(case in name for case in ("-stream-", "-long-", "-burst-"))
    ],
)
def test_a_reply_is_prose_and_a_call_is_a_command(name):
    header, *events = map(json.loads, (RECORDINGS / f"{name}.cast").read_text().splitlines())
    pane = KindsPane(*PATTERNS.values(), size=(header["width"], header["height"]))
    for at, kind, text in events:
        pane.wait(max(0, 100 + at - pane.now))
        if kind == "o":
            pane.feed(text)
    pane.end()
    assert pane.hits and set(pane.hits) <= {(pattern, kind) for kind, pattern in PATTERNS.items()}
