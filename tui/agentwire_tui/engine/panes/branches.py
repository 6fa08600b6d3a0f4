"""The git branch of a folder, read from its HEAD file: running git for every pane would cost too much."""

from pathlib import Path

_SHORT_HASH = 7


def branch_of(folder: str) -> str | None:
    start = Path(folder)
    for git in (parent / ".git" for parent in (start, *start.parents) if start.is_absolute()):
        try:
            if git.is_file():  # a worktree or a submodule
                git = git.parent / _first_line(git).removeprefix("gitdir: ")
            head = _first_line(git / "HEAD")
        except (OSError, ValueError):
            continue
        return (
            head.removeprefix("ref: ").removeprefix("refs/heads/")
            if head.startswith("ref: ")
            else head[:_SHORT_HASH]
        )
    return None


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()
