import difflib
import json
import os
import stat

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.configfile.editing.disk import ChangedMeanwhile
from agentwire_tui.features.editor.edits import EditPlanner
from tests.config.editing import Files

CONFIG = """\
# Café notes
server: {port: 8765}   # AgentWire's

Triggers:   # mine
    # about oom
    oom:
        Pattern: "Killed"   # the kernel's words
        ACTION: Sound
        colour: red
        examples:
            match:
                - Killed process 1   # from the log
                # an old one
                - Killed process 2
        # cooldown: 5

    built: {pattern: 'built', action: log}  # short

    last:
        pattern: |-
            (?x) a
                 b
        enabled: no

tui:
    auto_popup: off
"""
ROOMS = {"shop": {"voice": "ada", "triggers": {"oom": {"enabled": False}}}, "docs": {"voice": "zoë"}}


@pytest.fixture
def files(sandbox):
    return Files(sandbox, CONFIG, json.dumps(ROOMS, indent=2))


def diff(files):
    lines = difflib.ndiff(CONFIG.splitlines(), files.config.read_text().splitlines())
    return [line[0] + line[2:] for line in lines if line[0] in "+-"]


@pytest.mark.parametrize(
    ("name", "changes", "lines"),
    [
        (
            "oom",
            {"pattern": r"K\d"},
            [
                '-        Pattern: "Killed"   # the kernel\'s words',
                '+        Pattern: "K\\\\d"   # the kernel\'s words',
            ],
        ),
        ("oom", {"action": None}, ["-        ACTION: Sound"]),
        ("oom", {"cooldown": "5", "template": "yes"}, ["+        cooldown: 5", "+        template: 'yes'"]),
        (
            "oom",
            {"examples": {"match": ["Killed process 1", "Killed process 2", "a: b"], "no_match": ["all ok"]}},
            ["+                - 'a: b'", "+            no_match:", "+                - all ok"],
        ),
        ("oom", {"examples": {"match": ["Killed process 1"]}}, ["-                - Killed process 2"]),
        (
            "built",
            {"action": None, "enabled": "no"},
            [
                "-    built: {pattern: 'built', action: log}  # short",
                "+    built: {pattern: 'built', enabled: false}  # short",
            ],
        ),
        ("last", {"pattern": "(?x) a\n     c"}, ["-                 b", "+                 c"]),
        ("last", {"enabled": False}, []),
    ],
)
def test_only_the_changed_keys_lines_change(files, name, changes, lines):
    files.change(name, **changes)
    assert diff(files) == lines


def test_a_new_trigger_takes_the_files_indentation_and_spacing(files):
    files.do("create", "new", {"pattern": "a", "action": [{"action": "sound", "sound": "done"}, "log"]})
    new = """
    new:
        pattern: 'a'
        action:
            - action: sound
              sound: done
            - log

tui:"""
    assert files.config.read_text() == CONFIG.replace("\ntui:", new)


def test_an_unknown_key_stays_unless_it_is_cleared(files):
    files.do("save", "oom", {"pattern": "Killed"}, None, None)
    assert files.listed("oom")["fields"] == {"pattern": "Killed", "colour": "red"}
    files.change("oom", colour=None)
    assert files.listed("oom")["fields"] == {"pattern": "Killed"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("final", ["", "\n"])
def test_files_save_back_in_the_form_that_they_had(sandbox, encoding, newline, final):
    def saved(text):
        return (text + final).replace("\n", newline).encode(encoding)

    config = "# é\nTRIGGERS:\n  Say_Command:\n    Enabled: No\n  café:\n    pattern: déjà"
    rooms = (
        '{\n  "café": {\n    "Triggers": {\n      "CAFÉ": {\n        "Enabled": "off"\n      }\n    }\n  }\n}'
    )
    files = Files(sandbox, saved(config), saved(rooms))
    assert files.loaded.problems == []
    files.change("say_command", template="{0}!")
    files.change("café", cooldown=2)
    files.change("café", "café", template="né")
    config = config.replace("No\n", "No\n    template: '{0}!'\n") + "\n    cooldown: 2"
    assert files.config.read_bytes() == saved(config)
    assert files.rooms.read_bytes() == saved(rooms.replace('"off"', '"off",\n        "template": "né"'))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "triggers:\n  a:\n    pattern: 'x'\n"),
        ("# only a note", "# only a note\ntriggers:\n  a:\n    pattern: 'x'"),
        ("---\n", "---\ntriggers:\n  a:\n    pattern: 'x'\n"),
        ("triggers:  # none yet\ntui: {}\n", "triggers:  # none yet\n  a:\n    pattern: 'x'\ntui: {}\n"),
        ("triggers: {}\n", "triggers:\n  a:\n    pattern: 'x'\n"),
        ("triggers: ~\n", "triggers:\n  a:\n    pattern: 'x'\n"),
        ("{tui: {}}", "{tui: {}, triggers: {a: {pattern: 'x'}}}"),
        ("triggers:\n  A1: {pattern: b}\n", "triggers:\n  A1: {pattern: b}\n  a: {pattern: 'x'}\n"),
        (
            "triggers: {\n  b: {pattern: b}  # b\n}",
            "triggers: {\n  b: {pattern: b},  # b\n  a: {pattern: 'x'}\n}",
        ),
    ],
)
def test_the_first_trigger_finds_its_place(sandbox, before, after):
    files = Files(sandbox, before)
    files.do("create", "a", {"pattern": "x"})
    assert files.config.read_text() == after


def test_rooms_stay_as_agentwire_writes_them(files):
    files.change("oom", "docs", sessions=["zoë"])
    files.do("create", "own", {"pattern": "é"}, room="new")
    docs = ROOMS["docs"] | {"triggers": {"oom": {"sessions": ["zoë"]}}}
    expected = ROOMS | {"docs": docs, "new": {"triggers": {"own": {"pattern": "é"}}}}
    assert files.rooms.read_text() == json.dumps(expected, indent=2)


def test_a_link_and_a_mode_stay(sandbox):
    real = sandbox / "dotfiles/agentwire.yaml"
    real.parent.mkdir()
    real.write_text(CONFIG)
    real.chmod(0o640)
    files = Files(sandbox)
    files.config.symlink_to("dotfiles/agentwire.yaml")
    files.change("built", cooldown=1)
    assert files.config.is_symlink() and "cooldown: 1}" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert list(real.parent.iterdir()) == [real]
    real.chmod(0o440)
    with pytest.raises(Refused, match="is read-only"):
        files.change("built", cooldown=2)


def test_a_missing_file_is_made_private(sandbox):
    files, umask = Files(sandbox / "new"), os.umask(0o022)
    try:
        files.do("enable", "say_command", False, None)
    finally:
        os.umask(umask)
    assert files.config.read_text() == "triggers:\n  say_command:\n    enabled: false\n"
    assert [stat.S_IMODE(p.stat().st_mode) for p in (files.config, files.config.parent)] == [0o600, 0o700]


def test_a_file_that_changes_during_a_save_is_kept_and_the_other_is_put_back(files):
    config = files.loaded
    edit = EditPlanner(config, None).rename("oom", "memory", None)
    files.rooms.write_text(theirs := json.dumps(ROOMS | {"more": {}}))
    with pytest.raises(ChangedMeanwhile):
        files.history.apply(config, edit)
    assert (files.config.read_text(), files.rooms.read_text()) == (CONFIG, theirs)
    assert files.history.next_undo is None


SHARED = """\
triggers:
  base: &base
    pattern: a
    action: log
  merged:
    <<: *base
    cooldown: 1
  same: *base
"""


@pytest.mark.parametrize(
    ("name", "changes"), [("base", {"pattern": "b"}), ("merged", {"action": None}), ("same", {"cooldown": 1})]
)
def test_an_edit_that_an_anchor_would_spread_is_refused(sandbox, name, changes):
    files = Files(sandbox, SHARED)
    with pytest.raises(Refused, match=f"{name} was not saved: it shares values through a YAML anchor"):
        files.change(name, **changes)
    assert files.config.read_text() == SHARED


def test_anchors_allow_what_touches_no_one_else(sandbox):
    files = Files(sandbox, SHARED)
    files.change("merged", pattern="b")
    files.do("delete", "same", None, False)
    assert files.config.read_text() == SHARED.replace("  same: *base", "    pattern: 'b'")
    with pytest.raises(Refused, match="anchor"):
        files.do("delete", "base", None, False)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("triggers: [a]\n", "triggers on line 1 is not a map"),
        ("triggers:\n\ta: 1\n", "until this is mended: .*config.yaml:2: invalid YAML"),
        ("# é\n".encode("utf-16"), "config.yaml:1: is not UTF-8"),
        (f"x: {'a' * (2**20 - 10)}\n", "limit of 1 MB"),
    ],
    ids=["list", "syntax", "utf-16", "full"],
)
def test_a_file_that_cannot_take_a_trigger_is_left_alone(sandbox, config, cause):
    files = Files(sandbox, config)
    before = files.config.read_bytes()
    with pytest.raises(Refused, match=cause):
        files.do("create", "a", {"pattern": "x"})
    assert files.config.read_bytes() == before


FLOW = """\
triggers: {
  a: {pattern: a},  # first
  # between
  b: {
    pattern: b,  # why
    action: log  # quiet
  }  # last
}
"""


def test_comments_stay_on_their_lines_inside_brackets(sandbox):
    files = Files(sandbox, FLOW)
    files.change("b", cooldown=1)
    assert files.config.read_text() == FLOW.replace("log  # quiet", "log,  # quiet\n    cooldown: 1")
    files.change("b", cooldown=None)
    assert files.config.read_text() == FLOW
    files.do("delete", "b", None, False)
    assert files.config.read_text() == "triggers: {\n  a: {pattern: a}  # first\n  # between\n}\n"


def test_a_key_or_trigger_that_is_given_twice_does_not_come_back(sandbox):
    text = "triggers:\n  a: {pattern: old}\n  a:\n    pattern: x\n    cooldown: 1\n    cooldown: 2\n"
    files = Files(sandbox, text)
    with pytest.raises(Refused, match="it is given on lines 2 and 3"):
        files.do("rename", "a", "b", None)
    files.change("a", cooldown=None)
    assert files.listed("a")["fields"] == {"pattern": "x"}
    files.do("delete", "a", None, False)
    assert files.config.read_text() == "triggers: {}\n"
