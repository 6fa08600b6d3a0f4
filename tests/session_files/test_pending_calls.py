"""A dialog gets its command or diff from the file only if that is surely the one on the screen."""

import pytest

from agentwire_tui.agents.dialog import Dialog, DialogCommand, cut_note
from agentwire_tui.agents.pending_call import PendingCall, with_pending_call
from agentwire_tui.features.session_files.formats.codex_script import read_script

CUT = cut_note("9")
LINES = "\n".join(f"touch file{number}" for number in range(9))


def exact(drawn, *commands, rows=range(1, 2)):
    dialog = Dialog(
        "", "permission", None, "", drawn, False, (), command=DialogCommand(None, drawn, rows=rows)
    )
    return with_pending_call(dialog, [PendingCall(command) for command in commands]).command.exact


@pytest.mark.parametrize(
    ("drawn", "commands", "wanted"),
    [
        ("npm test\n--watch", ["npm test --watch"], "npm test --watch"),
        ("npm test\n--watch", ["npm test\n--watch", "ls"], "npm test\n--watch"),
        ("npm test\n--watch", ["npm test --watch"] * 2, "npm test --watch"),
        (f"cd src\n{CUT}", ["cd src\nrm -r *"], "cd src\nrm -r *"),
        (f"{CUT}\nmake", ["rm -r *\nmake"], "rm -r *\nmake"),
        ("npm test\n--watch", ["npm test --watch", "npm test\n--watch"], None),
        ("npm test\n--watch", ["npm test --watch; rm -r *"], None),
        ("npm test\n--watch", ["npm test --watch", None], None),
        (f"cd src\n{CUT}", ["cd src\nls", "cd src\nrm -r *"], None),
        (f"cd src\n{CUT}", ["ls; cd src\nls"], None),
        (f"cd src\n{CUT}", ["cd src\nls \u202e"], None),
        (CUT, ["ls"], None),
    ],
)
def test_a_command_needs_exactly_one_call_that_fits(drawn, commands, wanted):
    assert exact(drawn, *commands) == wanted


def test_a_dialog_without_its_top_may_have_a_few_other_rows():
    drawn = f"{CUT}\n" + "\n".join(f"│ {line}" for line in LINES.split("\n")[3:]) + "\nMake the files"
    assert exact(drawn, LINES, "ls", rows=range(0)) == LINES
    assert exact(drawn, LINES.replace("file", "other"), rows=range(0)) is None
    assert exact(drawn.replace("Make", "│ rm -rf build\nMake"), LINES, rows=range(0)) is None


def test_a_diff_that_is_cut_gets_the_change_of_that_file_with_those_lines():
    dialog = Dialog("", "permission", "Edit file", "Edit app.py?", f" 1 +one\n{CUT}", False, ())
    change = PendingCall(path="/src/app.py", diff="@@\n+one\n+two")
    others = [change._replace(path="/src/lib.py"), change._replace(diff="@@\n+three")]
    assert with_pending_call(dialog, [*others, change]).diff == "/src/app.py\n@@\n+one\n+two"
    assert with_pending_call(dialog, others) == dialog


@pytest.mark.parametrize(
    ("question", "detail", "path", "fits"),
    [
        ("Create a.py?", "pkg/a.py\n 1 one", "/src/pkg/a.py", True),
        ("Create a.py?", "../pkg/a.py\n 1 one", "/src/pkg/a.py", True),
        ("Create a.py?", "Destination: /src/pkg/a.py\n 1 one", "pkg/a.py", True),
        ("Create data.py?", " 1 one", "/other/a.py", False),
        ("Create a.pyi?", " 1 one", "/other/a.py", False),
        ("Create a.py?", "pkg/a.py\n 1 one", "/src/other/a.py", False),
        ("Create a.py?", " 1 three", "/src/a.py", False),
        ("Create a.py?", "", "/src/a.py", False),
    ],
)
def test_a_diff_needs_the_path_and_some_of_its_lines(question, detail, path, fits):
    dialog = Dialog("", "permission", "Create file", question, f"{detail}\n{CUT}", False, ())
    assert bool(with_pending_call(dialog, [PendingCall(path=path, diff="@@\n+one\n+two")]).diff) == fits


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ('text(await tools.exec_command({"cmd": "ls \\"a b\\"", "login": false}))', 'ls "a b"'),
        (
            '// @exec: {"a": 1}\nconst r = await tools.exec_command({cmd:"ls", n: 1});\ntext(r.output);',
            "ls",
        ),
        ('await tools.exec_command({cmd: "ls", cmd: "rm x", prefix_rule: ["a", "b"]})', "rm x"),
        ('text(await tools.exec_command({cmd: "ls" + more}))', None),
        ('text(await tools.exec_command({cmd: "ls", ...other}))', None),
        ('text(await tools.exec_command({cmd: "ls", cmd: other}))', None),
        ('text(await tools.exec_command({cmd: "l\\x73"}))', None),
        ('// await tools.exec_command({cmd: "ls"})\nawait tools.exec_command(other)', None),
        ('await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: "rm x"})', None),
    ],
)
def test_a_script_of_codex_counts_only_as_one_call_with_literal_arguments(script, command):
    found = read_script(script)
    assert (found and found[1]["cmd"]) == command
