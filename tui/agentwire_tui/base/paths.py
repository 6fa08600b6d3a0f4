"""Says where the files of one engine live. Each tmux server has an engine, and so folders, of its own."""

import contextlib
import os
import stat
import zlib
from pathlib import Path

from agentwire_tui.base.regular_files import read_regular

APP = "agentwire-tui"
SHARED_TEMPORARY_FOLDER = Path("/tmp")
# Where Homebrew and MacPorts put tmux. cron's PATH has none of them.
TMUX_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin", "/home/linuxbrew/.linuxbrew/bin")
_TMUX_SECONDS = 1.0
_LONGEST_SOCKET_PATH = 103  # on macOS; Linux takes 107
_ROOM_FOR_NAMES = len("/0123abcd/w012345.sock")  # an engine's folder, and a wrapper's socket in it


class UnsafeFolder(OSError):
    """A folder that must be private belongs to someone else, or is open to others."""


class EnginePaths:
    """The paths that follow from a tmux socket and a config file."""

    def __init__(self, tmux_socket: Path, config: Path | None = None) -> None:
        self.tmux_socket = tmux_socket.resolve()
        self.config_was_named = config is not None
        self.config = (config or Path("~/.agentwire/config.yaml")).expanduser().absolute()
        name = "".join(c for c in self.tmux_socket.name if c.isascii() and c.isalnum())[:10]
        key = f"{zlib.crc32(os.fsencode(self.tmux_socket)):08x}"
        self.state = state_root() / f"{name}-{key}"
        self.runtime = _runtime_root(self.tmux_socket) / key
        self.store = self.state / "store.db"
        self.log = self.state / "engine.log"
        self.lock = self.state / "engine.lock"
        self.socket = self.runtime / "engine.sock"

    def create(self) -> None:
        for folder in (self.state.parent, self.state):
            make_private_folder(folder)
        self.create_runtime()

    def create_runtime(self) -> None:
        for folder in self._runtime_folders:
            make_private_folder(folder)

    def check_runtime(self) -> None:
        """Raises `UnsafeFolder` if the socket may be another user's doing."""
        for path in (*self._runtime_folders, self.socket):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                _require_ours(path)

    def other_engines(self) -> list["EnginePaths"]:
        """Returns the paths of the user's other tmux servers.

        Each engine names its server in its lock file.
        """
        others = []
        for lock in self.state.parent.glob(f"*/{self.lock.name}"):
            with contextlib.suppress(OSError, ValueError):
                if lock != self.lock and (server := read_regular(lock, 4096)):
                    others.append(EnginePaths(Path(os.fsdecode(server))))
        return others

    @property
    def _runtime_folders(self) -> tuple[Path, Path]:
        return self.runtime.parent, self.runtime


def xdg_folder(variable: str, below_home: str) -> Path:
    """Returns the folder that an XDG variable names.

    As the specification says, a relative path is ignored.
    """
    named = Path(os.environ.get(variable, ""))
    return named if named.is_absolute() else Path.home() / below_home


def state_root() -> Path:
    return (xdg_folder("XDG_STATE_HOME", ".local/state") / APP).absolute()


def inherit_state_home(tmux_socket: Path) -> None:
    """Takes $XDG_STATE_HOME from the tmux server, for a command that lacks it and runs in none of its panes.

    cron and `ssh HOST COMMAND` lack it. With another store they would miss the user's queue and typing pause.
    """
    name = "XDG_STATE_HOME"
    if Path(os.environ.get(name, "")).is_absolute() or surrounding_tmux_socket() == tmux_socket.resolve():
        return
    with contextlib.suppress(OSError):
        _require_ours(tmux_socket)  # another user's server names their folder
        folder = ask_tmux(tmux_socket, "show-environment", "-g", name).partition("=")[2]
        if Path(folder).is_absolute():
            os.environ[name] = folder


def path_to_find_tmux() -> str:
    return os.pathsep.join([*os.get_exec_path(), *TMUX_FOLDERS])


def find_tmux_socket(name: str | None, path: str | None) -> Path:
    """Returns the socket that `tmux -L name` or `tmux -S path` would use."""
    if path:
        return Path(path)
    if not name and (surrounding := surrounding_tmux_socket()):
        return surrounding
    root = os.environ.get("TMUX_TMPDIR", "")
    return Path(root if root and Path(root).is_dir() else "/tmp", f"tmux-{os.getuid()}", name or "default")


def surrounding_tmux_socket() -> Path | None:
    socket = os.environ.get("TMUX", "").partition(",")[0]
    return Path(socket).resolve() if socket else None


def own_pane(paths: EnginePaths) -> str | None:
    """Returns the pane that this process runs in, if it belongs to the watched server."""
    return os.environ.get("TMUX_PANE") if surrounding_tmux_socket() == paths.tmux_socket else None


def make_private_folder(folder: Path) -> None:
    if not folder.parent.exists():
        # It may be tmux's own /tmp/tmux-UID, which tmux refuses unless it is private.
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    _require_ours(folder)
    if not folder.is_dir():
        raise UnsafeFolder(f"{folder} is not a folder")
    if stat.S_IMODE(folder.stat().st_mode) != 0o700:
        folder.chmod(0o700)


def ask_tmux(tmux_socket: Path, *words: str) -> str:
    """Returns what a tmux command prints, or "" if it fails or takes a second. It starts no server."""
    import subprocess  # slow to import

    command = ["tmux", "-u", "-N", "-S", str(tmux_socket), *words]
    environment = os.environ | {"PATH": path_to_find_tmux()}
    try:
        shown = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_SECONDS
        )
    except (subprocess.TimeoutExpired, OSError):
        return ""
    return os.fsdecode(shown.stdout).removesuffix("\n")


def _require_ours(path: Path) -> None:
    """Checks a link as well as its target, since another user's link can lead to anything of ours."""
    if path.lstat().st_uid != os.getuid() or path.stat().st_uid != os.getuid():
        raise UnsafeFolder(f"{path} belongs to another user")


def _runtime_root(tmux_socket: Path) -> Path:
    """Returns a folder beside tmux's socket, so that whatever can reach the server can reach its engine.

    No variable has a say: cron has none of a login's, and $XDG_RUNTIME_DIR is removed at logout.
    """
    name = f".agentwire-{os.getuid()}"
    beside = tmux_socket.parent / name
    fits = len(os.fsencode(beside)) + _ROOM_FOR_NAMES <= _LONGEST_SOCKET_PATH
    return beside if fits and _may_be_ours(beside.parent) else SHARED_TEMPORARY_FOLDER / name


def _may_be_ours(folder: Path) -> bool:
    try:
        return folder.stat().st_uid == os.getuid() and os.access(folder, os.W_OK)
    except FileNotFoundError:
        return True  # tmux has not started yet
    except OSError:
        return False
