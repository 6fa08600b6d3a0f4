import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.terminal_theme import DEFAULT_TERMINAL_THEME
from textual.content import Content

from agentwire_tui.ui import key_tables, views
from agentwire_tui.ui.dashboard import Dashboard
from agentwire_tui.ui.formatting import folded, visible_line
from agentwire_tui.ui.live.screen_rows import screen_rows
from agentwire_tui.ui.popup.detail import detail_rows
from agentwire_tui.ui.state.feed import Feed
from tests.ui.scripted import hit


@pytest.mark.parametrize(
    "table",
    [
        views.SHARED,
        *(kind.table for kind in views.KINDS.values() if kind.table),
        key_tables.LAB + key_tables.MOVEMENT,
        key_tables.COMPOSER,
        key_tables.POPUP,
        views.SECTIONS["Consent"],
        views.SECTIONS["Review"],
        key_tables.PICKER,
        key_tables.CONFIRMATION,
    ],
)
def test_no_key_means_two_things(table):
    assert max(Counter(key for action in table for key in action.keys).values()) == 1


def test_no_two_actions_of_the_dashboard_share_an_id():
    assert max(Counter(action.id for action in Dashboard.ACTIONS).values()) == 1


def test_history_and_live_hits_merge_without_doubles_or_losses():
    old, both, new = (hit("api", 1, "t", "x", age=age) for age in (3, 2, 1))
    log = Feed()
    log.add(both)
    log.add(new)
    log.load([old, dict(both)])
    assert list(log) == [old, both, new]


@given(st.text("ab 語é\u0301", max_size=200), st.integers(4, 40))
def test_folding_a_command_keeps_every_character(text, width):
    rows = folded(Content(text), width)
    assert "".join(row.plain for row in rows) == text
    assert all(row.cell_length <= width for row in rows)


@given(st.text("a1 +-@\"'$(\n\x1b\u202e", max_size=120), st.sampled_from(["permission", "plan", "trust"]))
def test_a_detail_is_never_cut(detail, kind):
    shown = "".join(row.plain for row in detail_rows(kind, "edit a.py", detail, 30))
    assert re.sub("[ ↪]", "", shown) == re.sub("[ ⏎]", "", visible_line(detail))


def test_a_preview_keeps_colours_and_narrows_boxes():
    screen = [
        "╭" + "─" * 98 + "╮",
        "│ \x1b[38;2;1;2;3mhello" + " " * 92 + "│",
        "\x1b[38;5;196mred",
        "still red",
    ]
    rows = screen_rows(screen, 20, 10, DEFAULT_TERMINAL_THEME, skip_input_box=False)
    assert [row.plain for row in rows[:2]] == ["╭" + "─" * 18 + "╮", "│ hello" + " " * 12 + "│"]
    assert rows[1].get_style_at_offset(3).foreground.rgb == (1, 2, 3)
    assert rows[3].get_style_at_offset(0).foreground.rgb == (255, 0, 0)
