"""Runs git on a repository without letting it see that repository's config or hooks.

Whoever can write in a repository can name programs in its config, which even `git status` runs. No list of
`-c` flags switches them all off, since filters have any name. So git gets a temporary git folder instead,
with links to the real objects and refs, a copy of the index, and a config of our own. Any lock or write
goes there too.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import open_regular, read_regular

LARGEST_FILE_BYTES = 4 << 20  # git calls a larger one binary, and compares no lines
_SECONDS = 20.0
_MOST_OUTPUT_BYTES = 16 << 20
_LARGEST_INDEX_BYTES = 512 << 20
_LARGEST_CONFIG_BYTES = 1 << 20
# These say how files are stored, and name no program or path.
_KEPT_KEYS = frozenset(
    {
        *("core.repositoryformatversion", "extensions.objectformat", "extensions.refstorage"),
        *("core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode"),
        *("core.autocrlf", "core.eol", "core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse"),
    }
)
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9]+")


class Repository(NamedTuple):
    """The folders of one checkout."""

    top: Path
    own: Path  # has its HEAD and index
    common: Path  # has the objects and refs, which all worktrees share


class GitOutput(NamedTuple):
    data: bytes
    is_cut: bool = False


def find_repository(folder: str) -> Repository | None:
    """Returns the checkout that this folder is in, which may be a worktree or a submodule."""
    start = Path(folder)
    for top in (start, *start.parents) if start.is_absolute() else ():
        own = top / ".git"
        with contextlib.suppress(OSError, ValueError):
            if own.is_file():
                own = top / _first_line(own).removeprefix("gitdir: ")
            if (own / "HEAD").is_file():
                pointer = own / "commondir"
                return Repository(top, own, own / _first_line(pointer) if pointer.exists() else own)
    return None


class GitView:
    """Runs git's commands on one repository. Each waits for the disk, and may raise `Refused`."""

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self.top, self._scratch = repository.top, scratch
        self._deadline = time.monotonic() + _SECONDS
        self._git = shutil.which("git")
        self._environment = {
            "PATH": os.defpath,
            "HOME": str(scratch),
            "LC_ALL": "C",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_DIR": str(scratch / "own"),
        }
        self._build_git_folder(repository)

    def run(self, *arguments: str, may_fail: bool = False) -> GitOutput:
        """Returns the start of what a command prints. With `may_fail`, a failure gives no output."""
        environment = self._environment | {"GIT_WORK_TREE": str(self.top)}
        options = ["-c", f"core.excludesFile={self._scratch / 'ignore'}", "-c", "core.quotePath=false"]
        options += ["-c", f"core.bigFileThreshold={LARGEST_FILE_BYTES}"]
        return self._run([*options, *arguments], self.top, environment, may_fail)

    def _build_git_folder(self, repository: Repository) -> None:
        own, common = self._scratch / "own", self._scratch / "common"
        config = self._harmless_config(repository)
        for folder in (own, common / "objects/info", common / "info"):
            folder.mkdir(parents=True)
        (common / "config").write_text(config)
        (own / "commondir").write_text("../common\n")
        (common / "real-objects").symlink_to(repository.common / "objects")
        (common / "objects/info/alternates").write_text("../real-objects\n")
        for name in ("refs", "packed-refs", "reftable", "info/exclude", "info/attributes"):
            (common / name).symlink_to(repository.common / name)
        (own / "reftable").symlink_to(repository.own / "reftable")
        for path in (
            repository.own / "HEAD",
            repository.own / "index",
            *repository.own.glob("sharedindex.*"),
        ):
            with contextlib.suppress(FileNotFoundError):
                _copy(path, own / path.name)
        with contextlib.suppress(OSError):
            _copy(self._users_ignore_file(), self._scratch / "ignore")

    def _harmless_config(self, repository: Repository) -> str:
        """Returns a config with the repository's values for `_KEPT_KEYS`. Its file is parsed, not obeyed."""
        copy, values = self._scratch / "their-config", {}
        with copy.open("wb") as file:
            for path in (repository.common / "config", repository.own / "config.worktree"):
                with contextlib.suppress(OSError):
                    file.write(read_regular(path, _LARGEST_CONFIG_BYTES) + b"\n")
        arguments = ["config", "--file", str(copy), "--no-includes", "--null", "--list"]
        listed = self._run(arguments, self._scratch, self._environment, may_fail=True).data
        for entry in listed.decode(errors="replace").split("\0"):
            key, _, value = entry.partition("\n")
            if key in _KEPT_KEYS and _PLAIN_VALUE.fullmatch(value):
                values[key] = value
        return "".join("[{}]\n{} = {}\n".format(*key.split("."), value) for key, value in values.items())

    def _users_ignore_file(self) -> Path:
        """Returns the file of names that the user ignores in every repository."""
        names = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
        environment = self._environment | {name: os.environ[name] for name in names if name in os.environ}
        environment["GIT_DIR"] = os.devnull
        arguments = ["config", "--null", "--path", "--get", "core.excludesFile"]
        named = self._run(arguments, self._scratch, environment, may_fail=True).data.rstrip(b"\0")
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
        return Path(os.fsdecode(named)) if named else usual

    def _run(
        self, arguments: list[str], folder: Path, environment: Mapping[str, str], may_fail: bool
    ) -> GitOutput:
        if self._git is None:
            raise Refused("git is not installed")
        with (
            (self._scratch / "errors").open("w+b") as errors,
            subprocess.Popen(
                [self._git, "--no-pager", *arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as git,
        ):
            assert git.stdout
            timer = threading.Timer(self._deadline - time.monotonic(), git.kill)
            timer.daemon = True
            timer.start()
            data = git.stdout.read(_MOST_OUTPUT_BYTES)
            if is_cut := len(data) == _MOST_OUTPUT_BYTES:
                git.kill()
            status = git.wait()
            timer.cancel()
            if is_cut or status == 0:
                return GitOutput(data, is_cut)
            if status == -signal.SIGKILL:
                raise Refused(f"git took more than {_SECONDS:g} seconds to read {self.top}")
            if may_fail:
                return GitOutput(b"")
            errors.seek(0)
            cause = " ".join(errors.read(300).decode(errors="replace").split())
            raise Refused(f"git cannot read {self.top}: {cause}")


@contextlib.contextmanager
def viewing(repository: Repository) -> Iterator[GitView]:
    """Gives a view of the repository for the length of the block."""
    try:
        with tempfile.TemporaryDirectory(prefix="agentwire-git-") as scratch:
            yield GitView(repository, Path(scratch))
    except OSError as error:
        raise Refused(f"{repository.top} cannot be read: {error.strerror}") from None


def _first_line(path: Path) -> str:
    return os.fsdecode(read_regular(path, 4096).partition(b"\n")[0]).strip()


def _copy(source: Path, copy: Path) -> None:
    """Copies a file with its time, by which git knows which entries of an index it cannot trust."""
    with open_regular(source) as original, copy.open("wb") as file:
        status = os.fstat(original.fileno())
        if status.st_size > _LARGEST_INDEX_BYTES:
            raise Refused(f"{source} is too large to read")
        shutil.copyfileobj(original, file)
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
