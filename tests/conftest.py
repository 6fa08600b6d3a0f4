import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.product import Product
from tests.support.tmux import PrivateTmux

pytest_plugins = [
    "tests.support.agents",
    "tests.support.far_host",
    "tests.support.stand_in_host",
    "tests.support.tiers",
    "tests.support.virtual_clock",
]

_OWN_SETTINGS = (
    *("AGENTWIRE_", "DBUS_", "ATLASBRIDGE_", "AEGIS_", "HAROLD_"),
    *("XDG_CONFIG_HOME", "XDG_SESSION_ID", "CLAUDE_CONFIG_DIR", "CODEX_HOME"),
)

# Before Textual is imported: the first two change every snapshot, the others name the user's own things.
for name in ("NO_COLOR", "TEXTUAL_THEME", "TMUX", "TMUX_PANE", "DISPLAY", "WAYLAND_DISPLAY"):
    os.environ.pop(name, None)
for name in [name for name in os.environ if name.startswith(_OWN_SETTINGS)]:
    del os.environ[name]
# Or each process that a test starts would compile all its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def sandbox(monkeypatch):
    """A home of its own for every test, with a path short enough for Unix sockets."""
    root = Path(tempfile.mkdtemp(prefix="awt-", dir="/tmp")).resolve()
    for name, folder in (("HOME", "home"), ("XDG_RUNTIME_DIR", "run"), ("TMUX_TMPDIR", "tmux")):
        (root / folder).mkdir(mode=0o700)
        monkeypatch.setenv(name, str(root / folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(root / "state"))
    monkeypatch.setenv("SHELL", "/bin/sh")
    yield root
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def tmux(sandbox):
    server = PrivateTmux(sandbox / "tmux.sock")
    yield server
    server.kill()


@pytest.fixture
def product(tmux, sandbox):
    installed = Product(tmux, sandbox)
    yield installed
    installed.clean_up()
