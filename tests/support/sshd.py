"""A real sshd on loopback, with keys, a config and a home of the test's own."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.waiting import wait_for

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
needs_sshd = pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="needs ssh and sshd")


class Sshd:
    def __init__(self, folder, environment, *settings):
        """`environment` is that of its sessions, and must have a HOME. `settings` are lines of its config."""
        self.folder, self.log = folder, folder / "sshd.log"
        folder.mkdir()
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        lines = [
            *settings,
            f"ListenAddress 127.0.0.1:{self.port}",
            f"HostKey {folder}/host",
            f"AuthorizedKeysFile {folder}/user.pub",
            *("PidFile none", "StrictModes no", "UsePAM no", "PermitUserRC no"),
            "KexAlgorithms curve25519-sha256",  # the default takes ten times as long
            "SetEnv " + " ".join(f'"{name}={value}"' for name, value in environment.items()),
        ]
        (folder / "sshd_config").write_text("\n".join(lines) + "\n")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # sshd's empty chroot, which its service would make
        self.start()

    @property
    def arguments(self):
        """ssh's arguments, up to the destination. They keep it away from the real ~/.ssh."""
        options = (f"UserKnownHostsFile={self.folder}/known", "IdentityAgent=none", "IdentitiesOnly=yes")
        return [
            *("-F", "none", "-i", str(self.folder / "user"), "-p", str(self.port)),
            *(f"-o{option}" for option in options),
            f"{getpass.getuser()}@127.0.0.1",
        ]

    def start(self):
        self.log.write_text("")
        self.process = subprocess.Popen([SSHD, "-D", "-f", self.folder / "sshd_config", "-E", self.log])
        wait_for(lambda: "listening" in self.log.read_text(), describe=self.log.read_text)

    def stop(self):
        """Ends the listener. Open sessions go on."""
        self.process.terminate()
        self.process.wait()
