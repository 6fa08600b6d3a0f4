"""What the form makes of a trigger's keys."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.content import Span
from textual.geometry import Size

from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.triggers.keys import TRIGGER_KEYS
from agentwire_tui.ui.lab.chart import bars
from agentwire_tui.ui.lab.draft import WHEN_HELP, TriggerDraft
from agentwire_tui.ui.lab.layout import WantedPanels, arrange, pattern_rows
from agentwire_tui.ui.widgets.highlight import excerpt, group_names, highlighted

SEVERAL = {
    "pattern": "(?x) a\n b",
    "note": "a key that we do not know",
    "sessions": "api",
    "action": [
        "TTS",
        {"action": "script", "command": ["say", "a b", "{0}"], "timeout": "5"},
        {"action": "webhook", "url": "http://127.0.0.1/x", "body": {"a": {"b": ["{0}"]}, "c d": "e"}},
        "channel",
    ],
    "template": "{0}",
    "examples": {"match": "ab"},
}
SAMPLES = {
    "url": "http://127.0.0.1/x",
    "command": "true {0}",
    "headers": "X-A: b",
    "delay": "2m",
    "timeout": "4",
}
SAMPLES |= {"retries": "1", "body": "text: {0}"}


def write(draft, name, text, nth=0):
    draft.write([row for row in draft.rows() if row.entry and row.entry.key.name == name][nth], text)


def test_an_untouched_trigger_comes_out_as_it_went_in():
    draft = TriggerDraft("t", SEVERAL)
    assert draft.fields() == SEVERAL
    write(draft, "action", "sound")
    write(draft, "action", "TTS")
    write(draft, "cooldown", "5")
    assert draft.fields() == SEVERAL | {"cooldown": "5"}
    assert draft.undo()
    assert not draft.has_unsaved_changes()


def test_editing_one_action_leaves_the_others_alone():
    draft = TriggerDraft("t", SEVERAL)
    write(draft, "template", "posted", nth=1)
    before, after = (trigger_from_fields("t", fields).trigger.actions for fields in (SEVERAL, draft.fields()))
    assert after == (*before[:3], replace(before[3], template="posted"), *before[4:])
    assert draft.fields()["note"] == SEVERAL["note"]


def test_editing_one_row_of_a_map_keeps_the_other_rows():
    draft = TriggerDraft("t", SEVERAL)
    write(draft, "body", "new: row", nth=2)
    assert draft.fields()["action"][2]["body"] == {"a": {"b": ["{0}"]}, "c d": "e", "new": "row"}


@pytest.mark.parametrize("kind", ACTIONS)
def test_every_key_of_every_action_can_be_written(kind):
    draft = TriggerDraft("t", {"pattern": "(a)(b)(c)", "action": "notify", "title": "Old"})
    write(draft, "action", kind)
    for key in ACTIONS[kind].form_keys():
        write(
            draft, key.name, key.choices[1] if key.choices else SAMPLES.get(key.name, key.default or "word")
        )
    fields = draft.fields()
    assert set(fields) == {"pattern", "action", *(key.name for key in ACTIONS[kind].form_keys())}
    assert trigger_from_fields("t", fields).problems == []


@pytest.mark.parametrize(
    ("when", "kept"), [("timer", {"every": "9"}), ("silent", {"event": "silent", "after": "9"})]
)
def test_another_cause_replaces_the_pattern_until_it_is_chosen_again(when, kept):
    fields = {"pattern": "a", "mode": "persistent", "action": "log", "examples": {"match": ["a"]}}
    draft = TriggerDraft("t", fields)
    write(draft, "when", when)
    write(draft, [*kept][-1], "9")
    assert draft.fields() == {"action": "log", **kept}
    write(draft, "when", "output")
    assert draft.fields() == fields


@given(st.text("ab()[]?P<>:=!#^\\{},1|\n\x1b語", max_size=30))
def test_highlighting_keeps_every_column(pattern):
    assert len(highlighted(pattern)) == len(pattern)


def test_only_capturing_groups_are_numbered():
    assert group_names(r"(?i)(a)[(]\((?:b)(?P<c>(d))(?=e)(?#(f)") == [None, "c", None]


@given(st.text("a 語", max_size=300), st.text("a 語", max_size=300), st.integers(12, 90))
def test_a_match_shows_wherever_it_is_in_its_line(before, after, width):
    row = excerpt(f"{before}MATCH{after}", [Span(len(before), len(before) + 5, "bold")], width)
    assert row.cell_length == width
    assert [row.plain[span.start : span.end] for span in row.spans if span.style == "bold"] == ["MATCH"]


@given(st.lists(st.sampled_from([0, 0, 1, 10**6]), min_size=1, max_size=120), st.integers(1, 200))
def test_the_sparkline_hides_no_match(counts, width):
    row = bars(counts, width, 1)[0]
    assert len(row) == width
    assert bool(row.strip()) == any(counts)


@given(
    st.integers(20, 250),
    st.integers(7, 70),
    st.integers(0, 60),
    st.integers(0, 60),
    st.booleans(),
    st.booleans(),
)
def test_panels_never_overlap_and_the_one_with_the_keys_shows(width, height, form, match, chart, in_form):
    size = Size(width, height)
    wants = WantedPanels(pattern_rows(size) + 2, form + 3, match + 3, chart, in_form, results=True)
    paths = arrange(size, wants)
    assert paths["form" if in_form else "results"].height >= 3
    assert all(size.region.contains_region(place) for place in paths.values())
    assert sum(place.area for place in paths.values()) == size.area


def test_every_key_of_a_trigger_has_a_row_under_some_cause():
    draft, shown = TriggerDraft("t", {"mode": "persistent"}), {"pattern", "event"}
    draft.offer_hosts()
    for when in WHEN_HELP:
        write(draft, "when", when)
        shown |= {row.entry.key.name for row in draft.rows() if row.entry}
    shown |= {row.entry.key.name for row in TriggerDraft("t", {}).rows() if row.entry}
    assert shown >= {key.name for key in TRIGGER_KEYS}


def test_hosts_has_a_row_only_if_it_is_offered_or_the_trigger_has_it():
    def has_row(draft):
        return any(row.entry is draft.keys["hosts"] for row in draft.rows())

    assert not has_row(TriggerDraft("t", {"pattern": "x"}))
    assert has_row(TriggerDraft("t", {"pattern": "x", "hosts": ["build"]}))
