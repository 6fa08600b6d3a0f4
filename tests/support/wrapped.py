"""The real wrapper on a terminal of the test's own, and a client of its socket."""

import contextlib
import fcntl
import json
import os
import shlex
import shutil
import socket
import subprocess
import termios
import threading

from tests.support.waiting import wait_for


def socket_of(product, name):
    return product.sandbox / f"{name}.sock"


def wrap_command(product, name, *flags):
    """Up to the agent's own command. It brings its runtime folder along, for use in a pane."""
    env = [shutil.which("env"), f"XDG_RUNTIME_DIR={os.environ['XDG_RUNTIME_DIR']}"]
    wrap = ["--config", product.config, "wrap", "--name", name, "--socket", socket_of(product, name)]
    return list(map(str, [*env, *product.command, *wrap, *flags, "--"]))


def wrap_line(product, name, program, *flags):
    return shlex.join([*wrap_command(product, name, *flags), *map(str, program)])


def objects_in(errors):
    return [json.loads(line) for line in errors.read_text().split("\n")[:-1] if line.startswith("{")]


class RelayClient:
    def __init__(self, path, reading=True):
        self.socket, self.lines, self.closed = socket.socket(socket.AF_UNIX), [], False
        wait_for(lambda: self.socket.connect_ex(str(path)) == 0, 60)
        if reading:
            threading.Thread(target=self.read, daemon=True).start()

    def send(self, **request):
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def inject(self, id, body, **more):
        self.send(type="inject", id=id, body=body, **{"from": "lead"}, **more)

    def ask(self, type, answer=None, **fields):
        count = len(self.of(answer or type))
        self.send(type=type, **fields)
        return self.wait(answer or type, count + 1)

    def of(self, type, **fields):
        return [m for m in list(self.lines) if m["type"] == type and fields.items() <= m.items()]

    def statuses(self, id):
        return [result["status"] for result in self.of("inject_result", id=id)]

    def wait(self, type, count=1, timeout=60, **fields):
        wait_for(lambda: len(self.of(type, **fields)) >= count, timeout, lambda: str(self.lines[-20:]))
        return self.of(type, **fields)[count - 1]

    def outcome(self, id, timeout=60):
        def last():
            return [r for r in self.of("inject_result", id=id) if r["status"] in ("delivered", "failed")]

        return wait_for(last, timeout, lambda: str(self.lines[-20:]))[0]

    def read(self):
        with contextlib.suppress(OSError), self.socket.makefile("rb") as lines:
            for line in lines:
                self.lines.append(json.loads(line))
        self.closed = True


class Wrapped:
    def __init__(self, product, name, program, flags, terminal):
        self.socket, self._errors = socket_of(product, name), product.sandbox / f"{name}.err"
        self.output, self._clients = b"", []
        command = [*wrap_command(product, name, *flags), *map(str, program)]
        self.master, self.slave = os.openpty() if terminal else os.pipe()
        if terminal:
            termios.tcsetwinsize(self.slave, (30, 100))
            self.settings = termios.tcgetattr(self.slave)
        with self._errors.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=self.slave if terminal else subprocess.DEVNULL,
                stdout=self.slave,
                stderr=errors,
                start_new_session=True,
                preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if terminal else None,
                cwd=product.sandbox,
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def errors(self):
        return self._errors.read_text()

    def objects(self):
        return objects_in(self._errors)

    def connect(self, **options):
        self._clients.append(RelayClient(self.socket, **options))
        return self._clients[-1]

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait_for_output(self, text, timeout=60):
        wait_for(
            lambda: text.encode() in self.output, timeout, lambda: f"{self.output[-2000:]}\n{self.errors}"
        )

    def wait_for_log(self, text):
        wait_for(lambda: text in self.errors, 60, lambda: f"{self.output[-2000:]}\n{self.errors}")

    def clean_up(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            for client in self._clients:
                client.socket.close()
            os.close(self.slave)
            self._reader.join(10)
            os.close(self.master)
        assert "Traceback" not in self.errors, self.errors

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.master, 1 << 20):
                self.output += data
