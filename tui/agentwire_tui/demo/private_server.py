"""Sets the demo up in one temporary folder."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import libtmux
from libtmux.exc import LibTmuxException

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.demo.cleanup import paths_in
from agentwire_tui.demo.sample_messages import queue_sample_messages
from agentwire_tui.demo.scripts import PANE_SCRIPTS

PANE_SIZE = (100, 40)
LONGEST_TEMPORARY_ROOT = 30  # sockets live below it, and their paths are limited


@contextmanager
def private_server() -> Iterator[EnginePaths]:
    """Changes this process's environment, which the engine and the panes inherit."""
    if not shutil.which("tmux"):
        raise OSError("the demo needs tmux, which is not installed")
    root = tempfile.gettempdir()
    folder = Path(
        tempfile.mkdtemp(
            prefix="agentwire-demo-", dir=root if len(root) <= LONGEST_TEMPORARY_ROOT else "/tmp"
        )
    ).resolve()
    _move_into(folder)
    # It clears up when its pipe closes, which happens however this process ends.
    with subprocess.Popen(_python("cleanup", str(folder)), stdin=subprocess.PIPE, start_new_session=True):
        paths = paths_in(folder)
        paths.config.parent.mkdir()
        paths.config.write_bytes(resources.files("agentwire_tui.demo").joinpath("config.yaml").read_bytes())
        try:
            _open_panes(paths, folder)
        except LibTmuxException as error:
            raise OSError(f"the demo's tmux server did not start: {error}") from error
        threading.Thread(target=queue_sample_messages, args=(paths,), daemon=True).start()
        yield paths


def _move_into(folder: Path) -> None:
    os.environ["PYTHONUSERBASE"] = site.getuserbase()  # we may be installed below the real home
    for name in [name for name in os.environ if name.startswith(("AGENTWIRE_", "TMUX"))]:
        del os.environ[name]
    os.environ.update(HOME=str(folder), SHELL="/bin/sh")
    for name, child in (("XDG_STATE_HOME", "state"), ("XDG_CONFIG_HOME", "config")):
        (folder / child).mkdir(mode=0o700)
        os.environ[name] = str(folder / child)


def _open_panes(paths: EnginePaths, folder: Path) -> None:
    server = libtmux.Server(socket_path=paths.tmux_socket, config_file=os.devnull)
    sessions = set()
    for name, part in PANE_SCRIPTS.items():
        project = folder / "src" / name
        (project / ".git").mkdir(parents=True)
        (project / ".git/HEAD").write_text(f"ref: refs/heads/{part.branch}\n")
        width, height = map(str, PANE_SIZE)
        command = "exec " + shlex.join(_python("scripts", name))
        opening = ("new-session", "-d", "-s", part.session, "-x", width, "-y", height)
        started = server.cmd(
            *(("new-window", "-t", f"={part.session}:") if part.session in sessions else opening),
            *("-n", name, "-c", project, command, ";"),
            # tmux 3.2a ignores -x and -y.
            *("if-shell", "-F", f"#{{!=:#{{pane_width}},{width}}}", f"resize-window -x {width} -y {height}"),
        )
        if started.returncode:
            raise LibTmuxException(" ".join(started.stderr))
        sessions.add(part.session)


def _python(module: str, argument: str) -> list[str]:
    return [sys.executable, "-X", "utf8", "-P", "-m", f"agentwire_tui.demo.{module}", argument]
