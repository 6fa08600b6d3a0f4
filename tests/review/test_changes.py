"""Reading the changes of real repositories."""

import os

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.review import changes, git_view
from agentwire_tui.features.review.changes import read_changes
from tests.review.repository import Repository

POEM = "".join(f"line {number}\n" for number in range(30))


def by_path(folder, with_diff=True):
    return {file["path"]: file for file in read_changes(str(folder), with_diff)["files"]}


def test_every_kind_of_change_is_listed_with_its_diff(sandbox):
    odd = 'a "b"\né.txt'
    old = {"src/app.py": "a = 1\nb = 2\n", "gone": "x\n", "old name": POEM, "run": "", odd: "1\n"}
    repository = Repository(sandbox / "shop", old | {"same": "s\n", "turns": "t\n", ".gitignore": "*.log\n"})
    repository.git("mv", "old name", "new name")
    repository.write(
        {"src/app.py": "a = 1\nb = 3\n", "new name": POEM + "more\n", "staged": "s\n", odd: "2\n"}
    )
    repository.git("add", "staged")
    repository.write({"docs/new.md": "one\ntwo", "empty": "", "image": b"\0\1", "same": "s\n"})
    repository.write({"a.log": "", "a.swp": "", "a.tmp": "", ".git/info/exclude": "*.tmp\n"})
    repository.write({"../home/.gitconfig": "[core]\nexcludesFile = ~/ignore\n", "../home/ignore": "*.swp\n"})
    for name in ("gone", "turns"):
        (repository.folder / name).unlink()
    for name in ("link", "turns"):
        (repository.folder / name).symlink_to("../home/ignore")
    (repository.folder / "run").chmod(0o755)
    os.mkfifo(repository.folder / "pipe")

    files = by_path(repository.folder / "src")
    assert {path: (file["kind"], file["added"], file["removed"]) for path, file in files.items()} == {
        odd: ("modified", 1, 1),
        "docs/new.md": ("new", 2, 0),
        "empty": ("new", 0, 0),
        "gone": ("deleted", 0, 1),
        "image": ("new", None, None),
        "link": ("new", 1, 0),
        "new name": ("renamed", 1, 0),
        "run": ("modified", 0, 0),
        "src/app.py": ("modified", 1, 1),
        "staged": ("new", 1, 0),
        "turns": ("modified", 1, 1),
    }
    assert files["src/app.py"]["diff"] == ["@@ -1,2 +1,2 @@", " a = 1", "-b = 2", "+b = 3"]
    assert files["docs/new.md"]["diff"] == ["@@ -0,0 +1,2 @@", "+one", "+two"]
    assert files[odd]["diff"][1:] == ["-1", "+2"]
    assert (files["new name"]["old_path"], files["new name"]["diff"][-1]) == ("old name", "+more")
    assert files["link"]["diff"][1:] == ["+../home/ignore"]
    assert {"-t", "+../home/ignore"} <= set(files["turns"]["diff"])
    assert "100755" in files["run"]["note"]
    assert by_path(repository.folder, with_diff=False) == {p: f | {"diff": []} for p, f in files.items()}


def test_other_shapes_of_repository(sandbox):
    assert read_changes(str(sandbox), True) == {"repository": None, "count": 0, "files": []}

    unborn = Repository(sandbox / "unborn", init=["--object-format=sha256"])
    unborn.write({"staged": "s\n", "new": "n\n"})
    unborn.git("add", "staged")
    assert [file["diff"][1:] for file in by_path(unborn.folder).values()] == [["+n"], ["+s"]]

    main = Repository(sandbox / "main", {"a": "1\n"})
    main.git("worktree", "add", "-q", "-b", "side", sandbox / "side")
    main.git("gc", "-q")
    main.git("-C", sandbox / "side", "update-index", "--split-index")
    (sandbox / "side/a").write_text("2\n")
    assert by_path(main.folder) == {}
    assert by_path(sandbox / "side")["a"]["diff"][1:] == ["-1", "+2"]

    (main.folder / ".git/index").write_text("damaged")
    with pytest.raises(Refused, match=r"git cannot read .*index"):
        by_path(main.folder)


def test_nothing_of_the_repository_runs_and_nothing_is_written(sandbox, monkeypatch):
    library = Repository(sandbox / "library", {"lib.c": "1\n", ".gitattributes": "* filter=inner\n"})
    names = ("cleaned", "processed", "converted", "driven", "included", "global")
    repository = Repository(sandbox / "shop", dict.fromkeys(names, "old\n"))
    repository.git("submodule", "add", "-q", library.folder, "library")
    repository.commit()
    repository.git("update-index", "--split-index")
    ran, git_folder = sandbox / "ran", repository.folder / ".git"

    def program(name, folder=sandbox):
        (folder / name).write_text(f"#!/bin/sh\necho {name} >> {ran}\nexit 1\n")
        (folder / name).chmod(0o755)
        return str(folder / name)

    attributes = "cleaned filter=a\nprocessed filter=b\nconverted diff=c\ndriven diff=d\nincluded filter=e\n"
    repository.write(dict.fromkeys(names, "new\n") | {"library/lib.c": "2\n"})
    repository.write({".git/info/attributes": attributes, ".gitattributes": "global filter=f\n"})
    (sandbox / "more").write_text(f'[filter "e"]\nclean = {program("include")}\n')
    (sandbox / "home/.gitconfig").write_text(f'[filter "f"]\nclean = {program("global")}\n')
    program("post-index-change", git_folder / "hooks")
    inner = {"filter.inner.clean": program("submodule"), "core.fsmonitor": program("submodule")}
    outer = {
        "core.fsmonitor": program("fsmonitor"),
        "core.pager": program("pager"),
        "filter.a.clean": program("clean"),
        "diff.c.textconv": program("textconv"),
        "diff.d.command": program("driver"),
        "diff.external": program("external"),
        "diff.submodule": "diff",
        "submodule.library.ignore": "none",
        "include.path": sandbox / "more",
        "filter.b.process": program("process"),
    }
    for config, values in ((git_folder / "modules/library/config", inner), (git_folder / "config", outer)):
        for key, value in values.items():
            library.git("config", "--file", config, key, value)
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", program("variable"))
    (git_folder / "index.lock").touch()  # the agent's own git is at work

    def state():
        return {
            path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns)
            for path in repository.folder.rglob("*")
        }

    before = state()
    files = by_path(repository.folder)
    assert not ran.exists(), ran.read_text()
    assert state() == before
    assert {name: files[name]["diff"][1:] for name in names} == {name: ["-old", "+new"] for name in names}

    # Plain git does run them.
    (git_folder / "index.lock").unlink()
    library.git("config", "--file", git_folder / "config", "--unset", "filter.b.process")
    for arguments in (["status"], *(["diff", name] for name in names)):
        repository.git(*arguments, may_fail=True)
    expected = {"fsmonitor", "clean", "include", "global", "submodule", "post-index-change", "driver"}
    assert expected <= set(ran.read_text().split())


def test_a_huge_change_is_cut_and_says_so(sandbox, monkeypatch):
    repository = Repository(sandbox / "shop", dict.fromkeys(("a-long", "b-wide", "c-huge", "d-small"), "0\n"))
    huge = "x\n" * git_view.LARGEST_FILE_BYTES
    repository.write({"a-long": "x\n" * 50_000, "b-wide": "é" * 90_000, "c-huge": huge, "d-small": "1\n"})
    repository.write({"e-huge": huge} | {f"many/{number}": "x" * 900 for number in range(1200)})
    found = read_changes(str(repository.folder), True)
    long, wide, huge, small, new_huge = found["files"][:5]
    assert (found["count"], len(found["files"])) == (1205, changes.MOST_FILES)
    assert (long["added"], len(long["diff"])) == (50_000, changes.MOST_LINES_PER_FILE)
    assert long["note"] == "Its diff has 47,002 more lines."
    assert wide["diff"][2] == "+" + "é" * 999 + "…"
    assert all("too large" in file["note"] and not file["diff"] for file in (huge, new_huge))
    assert small["diff"][1:] == ["-0", "+1"]

    monkeypatch.setattr(changes, "_MOST_CHARACTERS", 20_000)
    files = by_path(repository.folder)
    assert (files["d-small"], files["a-long"]["diff"]) == (small, [])
    assert sum(len(line) for file in files.values() for line in file["diff"]) < 21_000

    monkeypatch.setattr(git_view, "_MOST_OUTPUT_BYTES", 200_000)
    assert "too large" in by_path(repository.folder)["d-small"]["note"]

    monkeypatch.setattr(git_view, "_SECONDS", 0.5)
    os.mkfifo(repository.folder / ".gitattributes")  # git waits for its writer
    with pytest.raises(Refused, match="git took more than"):
        by_path(repository.folder)
