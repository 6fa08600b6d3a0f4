"""A far host: a home, a tmux server and an engine of its own, with or without a real sshd before them."""

import contextlib
import os
import sys
from unittest import mock

import psutil
import pytest

from agentwire_tui.protocol.engine_lock import is_locked
from tests.support.forked_engine import can_fork, fork_engine
from tests.support.product import Product
from tests.support.sshd import SSHD, Sshd
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for


class FarHost(Product):
    """It is a `Product` too, whose commands run as on that host."""

    def __init__(self, root, over_ssh):
        (root / "home").mkdir(parents=True)
        self.environment = {"HOME": str(root / "home"), "XDG_STATE_HOME": str(root / "state")}
        self.gate = root / "link-is-cut"
        super().__init__(PrivateTmux(root / "tmux.sock"), root)
        self.sshd = Sshd(root / "ssh", self.environment) if over_ssh else None

    @property
    def settings(self):
        """Its entry under `tui.hosts`."""
        program = ["sh", "-c", f'test ! -e {self.gate} && exec "$@"', "-", *self._program]
        entry = {"socket": str(self.tmux.socket), "command": program}
        return entry | ({"ssh": self.sshd.arguments} if self.sshd else {})

    @property
    def paths(self):
        with self.as_there():
            return super().paths

    @property
    def _program(self):
        variables = (f"{name}={value}" for name, value in self.environment.items())
        return ["env", *variables, sys.executable, "-m", "agentwire_tui"]

    @property
    def _usual_command(self):
        return [*self._program, "-S", str(self.tmux.socket)]

    def as_there(self):
        return mock.patch.dict(os.environ, self.environment)

    def watch(self):
        with self.as_there():
            return super().watch()

    def fork_engine(self):
        """Starts its engine sooner than `bridge` would. It leaves unless a client comes within 10 s."""
        with self.as_there():
            if can_fork() and not is_locked(self.paths.lock):
                engine = fork_engine(self.paths)
                wait_for(lambda: self.is_listening() or not engine.is_alive(), timeout=60)

    def bridges(self):
        """The `bridge` processes of this host."""
        ending = [f"-S{self.tmux.socket}", "bridge"]
        return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[-2:] == ending]

    def cut_link(self):
        """Ends the link, and lets no other open until `mend_link`."""
        self.gate.touch()
        for bridge in self.bridges():
            with contextlib.suppress(psutil.NoSuchProcess):
                bridge.kill()

    def mend_link(self):
        self.gate.unlink()

    def clean_up(self):
        self.cut_link()
        if self.sshd:
            self.sshd.stop()
        try:
            super().clean_up()
        finally:
            self.tmux.kill()


@pytest.fixture
def far_host(sandbox, product):
    """Makes a `FarHost`. Name it in the hub's config with `tui={"hosts": {"build": far.settings}}`."""
    made = []

    def make(name="build", over_ssh=False):
        if over_ssh and not SSHD:
            pytest.skip("needs sshd")
        made.append(FarHost(sandbox / name, over_ssh))
        return made[-1]

    yield make
    with contextlib.ExitStack() as all_of_them:
        for host in made:
            all_of_them.callback(host.clean_up)
