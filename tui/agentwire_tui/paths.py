"""Where the files of one engine live. Each tmux server has an engine, and so folders, of its own."""

import os
import stat
import zlib
from pathlib import Path

APP = "agentwire-tui"
# A Unix socket's path holds about 104 bytes, and our own names need the rest.
LONGEST_RUNTIME_ROOT = 55


class UnsafeFolder(OSError):
    pass


class Places:
    """The paths that follow from a tmux socket and a config file."""

    def __init__(self, tmux_socket: Path, config: Path | None = None) -> None:
        self.tmux_socket = tmux_socket.resolve()
        self.config_was_named = config is not None
        self.config = (config or Path("~/.agentwire/config.yaml")).expanduser().absolute()
        name = "".join(c for c in self.tmux_socket.name if c.isascii() and c.isalnum())[:10]
        key = f"{name}-{zlib.crc32(os.fsencode(self.tmux_socket)):08x}"
        self.state = state_root() / key
        self.runtime = _runtime_root() / key
        self.store = self.state / "store.db"
        self.log = self.state / "engine.log"
        self.lock = self.state / "engine.lock"
        self.socket = self.runtime / "engine.sock"

    def create(self) -> None:
        for folder in (self.state.parent, self.state):
            make_private_folder(folder)
        self.create_runtime()

    def create_runtime(self) -> None:
        for folder in (self.runtime.parent, self.runtime):
            make_private_folder(folder)


def state_root() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", APP).absolute()


def find_tmux_socket(name: str | None, path: str | None) -> Path:
    """The socket that `tmux -L name` or `tmux -S path` would use."""
    if path:
        return Path(path)
    if not name and (surrounding := surrounding_tmux_socket()):
        return surrounding
    root = os.environ.get("TMUX_TMPDIR", "")
    return Path(root if root and Path(root).is_dir() else "/tmp", f"tmux-{os.getuid()}", name or "default")


def surrounding_tmux_socket() -> Path | None:
    socket = os.environ.get("TMUX", "").partition(",")[0]
    return Path(socket).resolve() if socket else None


def own_pane(places: Places) -> str | None:
    """The pane that this process runs in, if it belongs to the watched server."""
    return os.environ.get("TMUX_PANE") if surrounding_tmux_socket() == places.tmux_socket else None


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = folder.stat()
    if found.st_uid != os.getuid():
        raise UnsafeFolder(f"{folder} belongs to another user")
    if stat.S_IMODE(found.st_mode) != 0o700:
        folder.chmod(0o700)


def _runtime_root() -> Path:
    root = os.environ.get("XDG_RUNTIME_DIR", "")
    if root and len(os.fsencode(root)) <= LONGEST_RUNTIME_ROOT:
        return Path(root, APP).absolute()
    # Not $TMPDIR: it differs between a user's shells, and every client must find the same socket.
    return Path(f"/tmp/{APP}-{os.getuid()}")
