import os
import socket

import pytest

from tests.delivery.conftest import ScriptedAgent
from tests.turns.mac import ME, Mac


class Worker(ScriptedAgent):
    def begin(self, watch, prompt):
        self.tmux.type_line(self.pane, prompt)
        self.tmux.wait_for_screen(self.pane, f"❯ {prompt}")
        self.order("working")
        watch.wait_for_pane(self.pane, state="working")

    def finish(self, answer):
        self.order(f"say {answer}\nidle")

    def turn(self, watch, prompt, answer):
        """Returns the event."""
        self.begin(watch, prompt)
        self.finish(answer)
        return watch.wait("turn", summary=answer)


@pytest.fixture(autouse=True)
def mac(sandbox, monkeypatch):
    """Also keeps the real screen lock and the user's own agents out of every test."""
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{sandbox}/mac/bin:{os.environ['PATH']}")
    return Mac(sandbox / "mac").install()


@pytest.fixture(autouse=True)
def port(mac, monkeypatch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HAROLD__GRPC__PORT", str(free.getsockname()[1]))
        return free.getsockname()[1]


@pytest.fixture
def configure(product, mac):
    def configure(imessage=False, harold=False, tui=None, **away):
        settings = {"tts_command": ["say"], "speak_questions": False, "harold": harold, "away": away}
        if imessage:
            settings["imessage"] = {"recipient": ME, "chat_db": str(mac.database)}
        product.configure(settings | (tui or {}))

    return configure


@pytest.fixture
def worker(tmux, sandbox):
    return lambda name: Worker(tmux, sandbox / name)


@pytest.fixture
def api(worker):
    return worker("api")
