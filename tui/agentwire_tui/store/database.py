"""Opens the SQLite file privately, and migrates it. It never does so at the cost of what the file holds."""

import contextlib
import itertools
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from isal import isal_zlib

from agentwire_tui.store.schema import MIGRATIONS

LOCK_WAIT_SECONDS = 1.0
PAGE_BYTES = 4096
CHECKPOINT_BYTES = 1 << 20
SPARE_PAGES = 128
_FILE_SUFFIXES = ("", "-wal", "-shm")
_DAMAGED = ".damaged-"


class NewerFormat(Exception):
    """The store was written by a later release."""


class Database:
    """One thread's connection. Where the file cannot be used, it is to a database in memory."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.path = path
        self.in_memory = False
        self._warn = warn
        self._wal_holds_secrets = False
        self.connection = self._open()

    def replace_damaged(self, error: Exception) -> None:
        self.connection.close()
        self.connection = self._open(damage=error)

    def damaged_copies(self) -> list[Path]:
        """Returns the files of earlier stores that were set aside."""
        return sorted(self.path.parent.glob(f"{self.path.name}{_DAMAGED}*"))

    def commit(self) -> None:
        """Commits, and hands freed pages back to the file system."""
        self.connection.commit()
        if self.connection.execute("PRAGMA freelist_count").fetchone()[0] > SPARE_PAGES:
            # `execute` would stop after the first page.
            self.connection.executescript("PRAGMA incremental_vacuum")
        if self._wal_holds_secrets:
            self.empty_wal()

    def empty_wal(self) -> None:
        """Erases the old versions of pages. If another program is reading them, a later commit does it."""
        self._wal_holds_secrets = True
        self.connection.execute("PRAGMA busy_timeout = 0")
        try:
            is_busy = self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            self._wal_holds_secrets = bool(is_busy)
        except sqlite3.OperationalError:
            pass  # a full disk, which does not undo what was committed
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {round(LOCK_WAIT_SECONDS * 1000)}")

    @contextlib.contextmanager
    def durably(self) -> Iterator[sqlite3.Connection]:
        """Recordings do without the wait for the disk, and without overwriting what they delete."""
        connection = self.connection
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        try:
            with connection:
                yield connection
        finally:
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF")

    def scrub(self) -> None:
        """Leaves nothing of deleted rows in the files.

        `secure_delete` misses copies that moved rows leave.
        """
        self.connection.commit()
        self.connection.execute("VACUUM")
        if self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")

    def _open(self, damage: Exception | None = None) -> sqlite3.Connection:
        try:
            if not damage and self.path.is_file() and self.path.stat().st_size == 0:
                damage = sqlite3.DatabaseError("the file is empty")  # SQLite would take it for a new one
            if damage:
                kept = _set_aside(self.path)
                self._warn(
                    f"The store was damaged ({damage}). It is kept as {kept}, and a new one begins. "
                    "Any message that this engine had not read from it is not sent."
                )
            _make_private(self.path)
            return _connect(self.path)
        except NewerFormat:
            problem = "was written by a newer release of agentwire-tui and is left as it is"
        except (sqlite3.Error, OSError) as error:
            if not damage and is_damage(error, self.path):
                return self._open(damage=error)
            problem = f"cannot be opened ({error})"
        self._warn(f"The store {self.path} {problem}. Recordings and hits last only until the engine stops.")
        self.in_memory = True
        return _connect(":memory:")


def is_damage(error: Exception, path: Path) -> bool:
    """Whether the error shows that the store at `path` is damaged, and not just busy, full or misused."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return (
        code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or (code == sqlite3.SQLITE_ERROR and _lacks_columns(path))
        or isinstance(error, isal_zlib.error)  # type: ignore[arg-type]
    )


def storable(text: str) -> str:
    """Replaces the lone surrogates that undecodable names hold, which SQLite refuses."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _lacks_columns(path: Path) -> bool:
    """Whether the file lacks a table or a column of its format. SQLite has no error code for that."""
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    try:
        with (
            contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as stored,
            contextlib.closing(sqlite3.connect(":memory:")) as expected,
        ):
            version = stored.execute("PRAGMA user_version").fetchone()[0]
            expected.executescript(";".join(MIGRATIONS[:version]))
            return not set(expected.execute(query)) <= set(stored.execute(query))
    except sqlite3.Error:
        return False


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)
    try:
        # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
        connection.execute("PRAGMA fullfsync = ON")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if not 0 <= version <= len(MIGRATIONS):
            raise NewerFormat
        if version == 0:
            connection.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL")
        connection.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = OFF;
            PRAGMA wal_autocheckpoint = {CHECKPOINT_BYTES // PAGE_BYTES};
            PRAGMA journal_size_limit = {CHECKPOINT_BYTES};
        """)
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
    except BaseException:
        connection.close()
        raise
    return connection


def _make_private(path: Path) -> None:
    """Makes the store's files private. SQLite gives the files that it adds the mode of the main one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    for suffix in _FILE_SUFFIXES:
        if (file := Path(f"{path}{suffix}")).is_file():
            file.chmod(0o600)


def _set_aside(path: Path) -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (Path(f"{path}{_DAMAGED}{stamp}-{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    for suffix in _FILE_SUFFIXES:
        if (file := Path(f"{path}{suffix}")).exists():
            file.rename(f"{kept}{suffix}")
    return kept
