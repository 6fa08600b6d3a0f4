"""Lists the files that differ from a repository's last commit, with their diffs. It waits for the disk."""

import codecs
import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentwire_tui.base.plurals import counted
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.features.review.git_view import LARGEST_FILE_BYTES, GitView, find_repository, viewing
from agentwire_tui.protocol.review import ChangedFile, ChangeKind, ChangesReply

MOST_FILES = 1000
MOST_LINES_PER_FILE = 3000
LONGEST_LINE = 1000
_MOST_CHARACTERS = 2 << 20  # of all diffs together
_MOST_NEW_BYTES = 32 << 20  # that are read of all new files together
_BINARY_SAMPLE_BYTES = 8000  # as in git

_KINDS: dict[str, ChangeKind] = {"A": "new", "D": "deleted", "R": "renamed"}
# A submodule shows its commit. Looking inside it would start another git, with that repository's config.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--find-renames", "-l200")
_FILE_START = re.compile(rb"^diff --git ", re.MULTILINE)
_NEW_NAME = re.compile(rb"^rename to (.*)", re.MULTILINE)
_NOT_TEXT = "It is binary, or too large to compare."
_NO_ROOM = "The diff is too large to show this file too."


def read_changes(folder: str, with_diff: bool) -> ChangesReply:
    """Returns the changes in the repository that this folder is in, or raises `Refused`."""
    if (repository := find_repository(folder)) is None:
        return {"repository": None, "count": 0, "files": []}
    with viewing(repository) as git:
        base = _last_commit(git)
        tracked = _tracked_changes(git.run(*_DIFF, "--raw", "--numstat", "-z", base, "--").data)
        untracked = git.run("ls-files", "--others", "--exclude-standard", "-z").data.split(b"\0")[:-1]
        patches = _patches(git, base) if with_diff and tracked else {}
    count, files, room = len(tracked) + len(untracked), [], _MOST_CHARACTERS
    listed = [(file, patches.get(path)) for path, file in list(tracked.items())[:MOST_FILES]]
    listed += _new_files(repository.top, untracked[: MOST_FILES - len(listed)], with_diff)
    # The small ones first, so that a few generated files cannot take all the room.
    for file, patch in sorted(listed, key=lambda pair: len(pair[1] or b"")):
        if with_diff and (file["added"] or file["removed"]):
            room -= _add_diff(file, patch, room)
        files.append(file)
    files.sort(key=lambda file: file["path"])
    return {"repository": _text(os.fsencode(repository.top)), "count": count, "files": files}


def _last_commit(git: GitView) -> str:
    """Returns the commit's id or, before the first commit, that of the empty tree."""
    commit = git.run("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True).data
    return (commit or git.run("hash-object", "-t", "tree", "--stdin").data).decode().strip()


def _tracked_changes(listing: bytes) -> dict[bytes, ChangedFile]:
    """Reads the output of `--raw --numstat -z`, by path. All the raw records come first."""
    files: dict[bytes, ChangedFile] = {}
    fields = iter(listing.split(b"\0")[:-1])
    for field in fields:
        if field.startswith(b":"):
            old_mode, new_mode, _, _, status = field[1:].decode().split()
            kind = _KINDS.get(status[0], "modified")
            old_path, path = next(fields, b"") if kind == "renamed" else None, next(fields, b"")
            file = files[path] = _changed_file(path, kind, old_path)
            if old_mode != new_mode and kind not in ("new", "deleted"):
                file["note"] = f"Its mode has changed from {old_mode} to {new_mode}."
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:  # a rename, whose two names follow
            _, path = next(fields, b""), next(fields, b"")
        if path in files and added.isdigit():
            files[path]["added"], files[path]["removed"] = int(added), int(removed)
        elif path in files:
            files[path]["note"] = _NOT_TEXT
    return files


def _patches(git: GitView, base: str) -> dict[bytes, bytes]:
    """Returns each file's hunks, by path. A file that the output does not reach has none."""
    output, patches = git.run(*_DIFF, "--no-prefix", base, "--"), dict[bytes, bytes]()
    parts = _FILE_START.split(output.data)[1:]
    for part in parts[:-1] if output.is_cut else parts:
        header, marker, hunks = part.partition(b"\n@@")
        names = header.partition(b"\n")[0]  # the same name twice, unless it is a rename
        path = _unquoted(renamed[1] if (renamed := _NEW_NAME.search(header)) else names[: len(names) // 2])
        patches[path] = patches.get(path, b"") + marker[1:] + hunks  # a file that became a link has two
    return patches


def _new_files(
    top: Path, paths: Sequence[bytes], with_diff: bool
) -> Iterator[tuple[ChangedFile, bytes | None]]:
    """Yields each file that git does not know yet, with its hunk. No link is followed."""
    room = _MOST_NEW_BYTES
    for path in paths:
        file, place, content = _changed_file(path, "new"), top / os.fsdecode(path), None
        try:
            status = place.lstat()
            if stat.S_ISLNK(status.st_mode):
                content, file["note"] = os.fsencode(place.readlink()), "It is a link."
            elif stat.S_ISDIR(status.st_mode):
                file["note"] = "It is a repository of its own."
            elif status.st_size > min(LARGEST_FILE_BYTES, room):
                file["note"] = _NOT_TEXT if status.st_size > LARGEST_FILE_BYTES else _NO_ROOM
            else:
                content = read_regular(place, LARGEST_FILE_BYTES)
                room -= len(content)
        except OSError as error:
            file["note"] = f"It cannot be read: {error.strerror}."
        if content is not None and b"\0" in content[:_BINARY_SAMPLE_BYTES]:
            content, file["note"] = None, _NOT_TEXT
        if content is None:
            yield file, None
            continue
        body = content.removesuffix(b"\n")
        lines = body.count(b"\n") + 1 if content else 0
        file["added"], file["removed"] = lines, 0
        yield file, b"@@ -0,0 +1,%d @@\n+%s\n" % (lines, body.replace(b"\n", b"\n+")) if with_diff else None


def _add_diff(file: ChangedFile, patch: bytes | None, room: int) -> int:
    """Gives the file as much of its patch as fits, and returns how many characters that is."""
    if not patch or room <= 0:
        file["note"] = _NO_ROOM
        return 0
    used = 0
    for data in patch.removesuffix(b"\n").split(b"\n", MOST_LINES_PER_FILE)[:MOST_LINES_PER_FILE]:
        line = _text(data[: 4 * LONGEST_LINE + 4]).removesuffix("\r")
        file["diff"].append(line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…")
        if (used := used + len(file["diff"][-1]) + 1) >= room:
            break
    if left_out := patch.count(b"\n") - len(file["diff"]):
        file["note"] = f"Its diff has {counted(left_out, 'more line')}."
    return used


def _changed_file(path: bytes, kind: ChangeKind, old_path: bytes | None = None) -> ChangedFile:
    old = None if old_path is None else _text(old_path)
    return ChangedFile(path=_text(path), old_path=old, kind=kind, added=None, removed=None, diff=[], note="")


def _unquoted(name: bytes) -> bytes:
    """Undoes git's quoting of an unusual name, which is that of C."""
    if not name.startswith(b'"'):
        return name
    return codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
