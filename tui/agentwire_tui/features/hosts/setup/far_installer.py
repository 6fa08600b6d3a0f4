"""Installs a wheel below the user's home. A host's own Python runs this file, so it imports nothing of ours.

Each install is a new virtual environment. The link `current` moves to it only once it works, so a failed
install changes nothing, and an engine that still runs from an earlier one keeps its files.
"""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

MARK = "agentwire-setup"  # begins each line that is meant for the hub
_APP = "agentwire-tui"
_QUOTED_LINES = 12


class InstallFailed(Exception):
    """The text says why, and what is needed."""


def main() -> None:
    """Reads a line of JSON and then the wheel from standard input."""
    order = json.loads(sys.stdin.buffer.readline())
    wheel = sys.stdin.buffer.read(order["size"])
    if len(wheel) != order["size"]:
        return
    try:
        (folder := Path.home() / order["folder"]).mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):  # a home on NFS may have no locks
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # one install at a time
        install(folder, order["file_name"], wheel, order["digest"])
    except (InstallFailed, OSError) as error:
        for line in str(error).splitlines():
            _say("problem", line)
        _say("end", "failed")
    else:
        _say("end", "installed")


def install(folder: Path, file_name: str, wheel: bytes, digest: str) -> None:
    environment = Path(tempfile.mkdtemp(prefix="env-", dir=folder))
    try:
        _fill(environment, file_name, wheel)
        (environment / "digest").write_text(digest)
        (environment / "link").symlink_to(environment.name)
        (environment / "link").replace(folder / "current")
    except BaseException:
        shutil.rmtree(environment, ignore_errors=True)
        with contextlib.suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()
        raise
    with contextlib.suppress(OSError):  # for the user's own use; one that they have installed stays
        (Path.home() / ".local/bin").mkdir(parents=True, exist_ok=True)
        (Path.home() / ".local/bin" / _APP).symlink_to(folder / "current/bin" / _APP)
    _remove_unused(folder, environment)


def _fill(environment: Path, file_name: str, wheel: bytes) -> None:
    venv.create(environment, symlinks=True)
    python, file = str(environment / "bin/python"), environment / file_name
    file.write_bytes(wheel)
    failure = None
    # uv does not read pip's settings, so pip may reach an index where uv does not.
    if uv := shutil.which("uv"):
        _say("step", "installing with uv")
        failure = _failure_of(uv, "pip", "install", "--python", python, str(file))
    if failure or not uv:
        if pip := _find_pip(python):
            _say("step", "installing with pip")
            failure = _failure_of(*pip, "install", "--no-input", "--prefer-binary", "--no-compile", str(file))
        elif not uv:
            version = "{}.{}".format(*sys.version_info)
            raise InstallFailed(
                f"{sys.executable} has neither pip nor ensurepip. Install one of them, or uv; "
                f"on Debian or Ubuntu, `apt install python{version}-venv`."
            )
    if failure:
        raise InstallFailed(
            f"{failure}\nIts dependencies come from that machine's package index, so pip or uv there must "
            "reach PyPI or a mirror of it."
        )
    file.unlink()
    if failure := _failure_of(python, "-P", "-c", "import agentwire_tui.cli.serve"):
        raise InstallFailed(f"{failure}\nIt was installed, but does not start on that machine.")


def _find_pip(python: str) -> list[str] | None:
    """Returns a pip that installs for this Python. Debian leaves ensurepip out, but may have a pip."""
    pip = [sys.executable, "-m", "pip", "--python", python]
    if not _failure_of(*pip, "--version"):
        return pip
    return None if _failure_of(python, "-m", "ensurepip") else [python, "-m", "pip"]


def _failure_of(*command: str) -> str | None:
    """Runs a program. Returns the end of its output if it fails."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd="/"
    )
    if done.returncode == 0:
        return None
    lines = done.stdout.decode(errors="replace").strip().splitlines()[-_QUOTED_LINES:]
    return "\n".join(lines) or f"{command[0]} ended with exit status {done.returncode}"


def _remove_unused(folder: Path, current: Path) -> None:
    """Removes the earlier environments from which nothing runs."""
    try:
        running = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return
    for environment in folder.glob("env-*"):
        if environment != current and os.fsencode(environment.name) not in running:
            shutil.rmtree(environment, ignore_errors=True)


def _say(kind: str, text: str) -> None:
    sys.stdout.buffer.write(f"{MARK} {kind} {text}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
