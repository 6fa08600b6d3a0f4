import json

import pytest

from agentwire_tui.base.errors import Refused
from tests.config.editing import Files

CONFIG = """\
triggers:
  oom:  # memory
    pattern: Killed
    # loud
    action: sound
    sound: error
  arm:
    pattern: go
    action: [{action: enable, trigger: oom}]
"""
ROOMS = {"shop.v2": {"voice": "ada", "triggers": {"OOM": {"sound": "done"}, "own": {"pattern": "x"}}}}
SHOP = "shop_v2"


@pytest.fixture
def files(sandbox):
    return Files(sandbox, CONFIG, json.dumps(ROOMS, indent=2))


def in_shop(files):
    return json.loads(files.rooms.read_text())["shop.v2"]["triggers"]


def test_a_room_lists_what_it_inherits_and_what_it_overrides(files):
    oom = files.listed("oom", SHOP)
    assert (oom["origin"], oom["own"], oom["inherited"]["sound"]) == ("global", {"sound": "done"}, "error")
    assert oom["fields"] == {"pattern": "Killed", "action": "sound", "sound": "done"}
    assert (oom["file"], oom["line"]) == (str(files.rooms), 5)
    assert files.listed("oom")["overridden_in"] == [SHOP]
    assert [files.listed(name, SHOP)["origin"] for name in ("own", "say_command")] == ["room", "builtin"]


def test_a_broken_trigger_is_listed_by_key_and_can_be_disabled_or_mended(sandbox):
    files = Files(sandbox, "triggers:\n  bad:\n    pattern: (\n    cooldown: soon\n  odd: text\n")
    bad = files.listed("bad")
    assert not bad["running"]
    assert [(p["key"], p["blocking"]) for p in bad["problems"]] == [("pattern", True), ("cooldown", True)]
    files.do("enable", "bad", False, None)
    files.change("bad", pattern="a", cooldown=None, enabled=True)
    files.change("odd", pattern="b")
    assert files.loaded.problems == [] and files.listed("bad")["running"]


def test_an_override_holds_only_what_differs(files):
    files.change("oom", SHOP, cooldown="3", enabled=True)
    assert in_shop(files)["OOM"] == {"sound": "done", "cooldown": 3}
    files.change("oom", SHOP, cooldown=None, sound=None, action=None)
    assert in_shop(files)["OOM"] == {"sound": None, "action": "tts"}
    files.change("oom", SHOP, sound="error", action="sound")
    assert "OOM" not in in_shop(files)


def test_a_built_in_is_overridden_and_reset_but_never_deleted_or_renamed(files):
    for command, arguments in (("delete", (None, False)), ("rename", ("speak", None))):
        with pytest.raises(Refused, match="say_command is built in"):
            files.do(command, "say_command", *arguments)
    with pytest.raises(Refused, match="mode of a built-in"):
        files.change("say_command", mode="persistent")
    files.change("say_command", action="log")
    assert files.listed("say_command")["own"] == {"action": "log"}
    files.do("delete", "say_command", None, False)
    files.do("enable", "ask_question", False, None)
    files.do("enable", "ask_question", True, None)
    assert files.config.read_text() == CONFIG


def test_a_rename_takes_overrides_and_switching_actions_along(files):
    files.do("rename", "oom", "memory", None)
    assert files.config.read_text() == CONFIG.replace("oom", "memory")
    assert list(in_shop(files)) == ["memory", "own"]
    with pytest.raises(Refused, match="already a trigger own in shop_v2"):
        files.do("rename", "memory", "Own", None)
    with pytest.raises(Refused, match="is a global trigger, so it cannot be renamed in shop_v2"):
        files.do("rename", "memory", "other", None, room=SHOP)
    files.undo()
    assert (files.config.read_text(), json.loads(files.rooms.read_text())) == (CONFIG, ROOMS)


def test_a_delete_never_orphans_an_override(files):
    with pytest.raises(Refused, match="overridden in shop_v2"):
        files.do("delete", "oom", None, False)
    good = files.rooms.read_text()
    files.rooms.write_text(good[:-1])
    with pytest.raises(Refused, match="overrides are not known"):
        files.do("delete", "oom", None, True)
    files.rooms.write_text(good)
    assert files.do("delete", "oom", None, True).done == "Deleted oom and its overrides in shop_v2"
    assert list(in_shop(files)) == ["own"]


def test_a_global_edit_that_would_break_an_override_is_refused(files):
    files.change("arm", SHOP, pattern="start")
    with pytest.raises(Refused, match=r"would break arm in shop_v2, at .*has both pattern and every"):
        files.change("arm", pattern=None, every="1m")


def test_copies_get_free_names_and_all_inherited_keys(files):
    assert [files.do("duplicate", "oom", None).new_name for _ in "12"] == ["oom_copy", "oom_copy2"]
    files.do("duplicate", "oom", "mine", room=SHOP)
    assert in_shop(files)["mine"] == {"pattern": "Killed", "action": "sound", "sound": "done"}


def test_a_trigger_from_the_environment_says_why_it_is_locked(files, monkeypatch):
    monkeypatch.setenv("AGENTWIRE_TRIGGERS__OOM__ENABLED", "no")
    assert "$AGENTWIRE_TRIGGERS__OOM__ENABLED" in files.listed("oom")["locked"]
    with pytest.raises(Refused, match="oom cannot be saved: the engine's environment sets it"):
        files.do("enable", "oom", True, None)
    files.do("enable", "oom", True, None, room=SHOP)
    assert files.listed("oom", SHOP)["running"]
    files.change("arm", cooldown=1)
    assert "enabled" not in files.config.read_text()


def test_a_stale_version_is_refused_only_if_that_trigger_changed(files):
    seen = files.listed("oom", SHOP)
    files.rooms.write_text(json.dumps(ROOMS | {"new": {"voice": "bo"}}))
    files.do("enable", "oom", False, seen["version"], room=SHOP)
    assert json.loads(files.rooms.read_text())["new"] == {"voice": "bo"}
    with pytest.raises(Refused, match="changed elsewhere"):
        files.do("delete", "oom", seen["version"], False, room=SHOP)


def test_undo_keeps_the_changes_of_others_and_brings_comments_back(files):
    files.change("arm", cooldown=1)
    files.do("delete", "oom", None, True)
    files.config.write_text("# theirs\n" + files.config.read_text() + "tui: {}\n")
    files.rooms.write_text(files.rooms.read_text().replace("ada", "bo"))
    assert [files.undo().done for _ in "12"] == ["Undid delete oom", "Undid edit arm"]
    assert files.config.read_text() == f"# theirs\n{CONFIG}tui: {{}}\n"
    assert files.rooms.read_text() == json.dumps(ROOMS, indent=2).replace("ada", "bo")


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [("'b'", "new has been changed elsewhere"), ("'a'  # mine", "a comment has been added")],
)
def test_undo_never_overwrites_someone_elses_change(files, theirs, cause):
    files.change("arm", cooldown=1)
    files.do("create", "new", {"pattern": "a"})
    files.config.write_text(text := files.config.read_text().replace("'a'", theirs))
    with pytest.raises(Refused, match=f"create new cannot be undone: {cause}"):
        files.undo()
    assert (files.config.read_text(), files.history.next_undo) == (text, "edit arm")


def test_undo_does_not_orphan_an_override_made_since(files):
    files.do("create", "new", {"pattern": "a"})
    files.rooms.write_text('{"docs": {"triggers": {"new": {"enabled": false}}}}')
    with pytest.raises(Refused, match="would break new in docs"):
        files.undo()
