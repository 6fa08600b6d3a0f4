"""The choice of names, and which panes fit a trigger, without an engine."""

import pytest

from agentwire_tui.engine.panes.naming import choose_names
from agentwire_tui.tmux.listing import ListedPane, PaneAddress
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.pane_identity import PaneIdentity, folder_globs


def listed(number, label, window="", command="node"):
    address = PaneAddress(0, label.partition(":")[0], label)
    flags = (False,) * 4
    return ListedPane(f"%{number}", [address], command, "/", (80, 24), (0, 0, 0), *flags, window_name=window)


@pytest.mark.parametrize(
    ("panes", "expected"),
    [
        ([("work:0.0", "auth", "vim"), ("work:0.1", "auth")], ["auth/2", "auth"]),
        ([("work:0.0", "auth"), ("play:0.0", "auth")], ["work:auth", "play:auth"]),
        ([("work:0.0", "ai"), ("work:1.0", "ai"), ("work:2.0", "ai/2")], ["ai", "ai/2", "work:ai/2"]),
        ([("work:0.0", "zsh"), ("work:1.0", "\u200b ")], ["work:0", "work:1"]),
        ([("work:0.0", "%1"), ("api:0.0", "work:0.0")], ["work", "api:work:0.0"]),
        ([("work:0.0", "1"), ("work:1.0", "a"), ("play:0.0", "1")], ["work:1/2", "a", "play:1"]),
        ([("%7:0.0", ""), ("w:0.0", "a\n\x1b[2J\u202eb#{x}")], ["%7:0", "a [2Jb#{x}"]),
        ([("w:0.0", "x" * 500)], ["x" * 60]),
    ],
)
def test_names_differ_and_never_stand_for_another_pane(panes, expected):
    panes = [listed(number, *each) for number, each in enumerate(panes)]
    chosen = choose_names(panes, {}, {}, {})
    assert [chosen[pane.id].text for pane in panes] == expected
    assert choose_names(panes[::-1], {}, {id: name.text for id, name in chosen.items()}, {}) == chosen


@pytest.mark.parametrize(
    ("written", "inside", "outside"),
    [
        ("~/src/api/", "{home}/src/api", "{home}/src/api/tests"),
        ("~/src/*", "{home}/src/api/tests", "{home}/src"),
        ("api", "/srv/api", "/srv/my-api"),
        ("/srv/[x]", "/srv/[x]", ""),
        ("~/link/*", "{home}/real/api", "{home}/other/api"),
    ],
)
def test_a_folder_is_written_as_in_a_shell(written, inside, outside, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path.resolve()))
    (home / "link").symlink_to("real")
    trigger = Trigger("t", "x", folders=folder_globs(written))
    assert PaneIdentity(folder=inside.format(home=home)).is_within(trigger)
    assert not PaneIdentity(folder=outside.format(home=home)).is_within(trigger)
