"""A pane that prints exactly what a test gives it, and keeps the keys that it gets."""

import itertools
import os
import shlex

_numbers = itertools.count()


class Printer:
    def __init__(self, tmux, session="job", size=(120, 40)):
        self.tmux = tmux
        self._fifo = tmux.socket.with_name(f"printer-{next(_numbers)}")
        self._keys = self._fifo.with_suffix(".keys")
        os.mkfifo(self._fifo)
        self._keys.touch()
        fifo, keys = shlex.quote(str(self._fifo)), shlex.quote(str(self._keys))
        script = f"stty -echo -icanon -icrnl; cat </dev/tty >{keys} & exec cat {fifo}"
        self.pane = tmux.new_session(session, script, size)
        self._output = os.open(self._fifo, os.O_WRONLY)

    def print(self, text):
        os.write(self._output, text.encode() if isinstance(text, str) else text)

    def show(self, text, pattern):
        self.print(text)
        self.tmux.wait_for_screen(self.pane, pattern)

    @property
    def keys(self):
        return self._keys.read_bytes().decode()

    def exit(self):
        os.close(self._output)
