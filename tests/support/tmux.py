"""A private tmux server."""

import re
import subprocess

from tests.support.waiting import wait_for

SHELL = "env PS1='$ ' bash --norc --noprofile"


def insist_on_size(size):
    """To follow `new-session` in the same call, before the pane has printed: tmux 3.2a ignores -x and -y."""
    width, height = size
    differs = f"#{{!=:#{{pane_width}}x#{{pane_height}},{width}x{height}}}"
    return ["if-shell", "-F", differs, f"resize-window -x {width} -y {height}"]


class PrivateTmux:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *arguments, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.socket), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=20)
        if "new-session" in arguments and "server exited unexpectedly" in done.stderr:
            # A server that was killed a moment ago still took the connection.
            done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=20)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def new_session(self, name, command=SHELL, size=(120, 40)):
        """Returns the id of its pane."""
        width, height = size
        arguments = ("-d", "-P", "-F", "#{pane_id}", "-s", name, "-x", width, "-y", height)
        return self("new-session", *arguments, command, ";", *insist_on_size(size)).strip()

    def show(self, pane, format):
        return self("display-message", "-p", "-t", pane, format).removesuffix("\n")

    def screen(self, pane):
        return self("capture-pane", "-p", "-t", pane)

    def wait_for_screen(self, pane, pattern, timeout=20):
        return wait_for(lambda: re.search(pattern, self.screen(pane)), timeout, lambda: self.screen(pane))

    def keys(self, pane, *keys):
        self("send-keys", "-t", pane, *keys)

    def type_line(self, pane, line):
        self("send-keys", "-t", pane, "-l", line)
        self.keys(pane, "Enter")

    def resize(self, pane, width, height):
        self("resize-window", "-t", pane, "-x", width, "-y", height)

    def kill(self):
        self("kill-server", check=False)
        wait_for(lambda: not self("display-message", "-p", "#{pid}", check=False))
