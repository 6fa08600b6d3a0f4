"""Recordings of the real agents, played through the reader that live panes have."""

import json

import pytest

from agentwire_tui.features.lab.document import SearchDocument, Section
from agentwire_tui.features.lab.files import read_file
from agentwire_tui.features.lab.matching import all_matches
from agentwire_tui.triggers.model import Trigger
from tests.support.labels import assert_hits_as_labelled
from tests.support.replay import NAMES, RECORDINGS, label, sample


def played(path):
    with path.open("rb") as file:
        sections = [step for step in read_file(file, path.name, path.parent) if isinstance(step, Section)]
    document = SearchDocument("", "", sections=sections)

    def texts(pattern):
        return [
            line_match.match.text for _, line_match in all_matches(Trigger("t", pattern), document, sections)
        ]

    return texts


@pytest.mark.parametrize("name", [name for name in sample("stream") if label(name).get("fires")])
def test_hit_counts(name):
    assert_hits_as_labelled(name, played(RECORDINGS / f"{name}.cast"))


@pytest.mark.parametrize(
    "name", [name for name in NAMES if name.endswith("-shell-120x40") and label(name)["agent"]]
)
def test_a_command_in_the_transcript_and_in_its_dialog_is_one_hit(name):
    """Aider prints it as two lines that both stay, which its label says."""
    pattern = r"touch marker\.txt"
    assert len(played(RECORDINGS / f"{name}.cast")(pattern)) == label(name).get("fires", {}).get(pattern, 1)


def test_the_command_plays_versions_2_and_3_alike(product, sandbox):
    source = RECORDINGS / "claude-stream-120x40.cast"
    _, *events = map(json.loads, source.read_text().splitlines())
    gaps = [[now[0] - before[0], *now[1:]] for before, now in zip([[0], *events], events, strict=False)]
    header = {"version": 3, "term": {"cols": 80, "rows": 24}, "timestamp": 1_700_000_000}
    lines = [
        json.dumps(header),
        "# a comment",
        '[0, "r", "120x40"]',
        "",
        *map(json.dumps, gaps),
        '[1, "o", "cut',
    ]
    (sandbox / "v3.cast").write_text("\r\n".join(lines), encoding="utf-8-sig")
    hits = [
        json.loads(product.run("test", r"error: (.*)", str(path), "--json").stdout)
        for path in (source, sandbox / "v3.cast")
    ]
    assert [hit["groups"] for hit in hits] == [["cannot find module widget"]] * 2
    assert 0 < hits[1]["time"] - header["timestamp"] < events[-1][0]
    assert not product.paths.socket.exists() and not product.tmux.socket.exists()
