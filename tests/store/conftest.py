import pytest

from agentwire_tui.store.store import Store


@pytest.fixture
def path(sandbox):
    return sandbox / "store" / "store.db"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def open_store(path, warnings):
    opened = []

    def open_store(max_recording_bytes=64 << 20, max_hits=1000):
        store = Store(path, max_recording_bytes=max_recording_bytes, max_hits=max_hits, warn=warnings.append)
        opened.append(store)
        return store

    yield open_store
    for store in opened:
        store.close()


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def hit():
    def hit(text="boom", recording="s/%1", line_number=0, **fields):
        return {
            "type": "hit",
            "time": 1700000000.25,
            "pane": "%1",
            "session": "api",
            "label": "api:0.0",
            "trigger": "failed",
            "text": text,
            "line": f"error: {text}",
            "start": 7,
            "groups": [text, None],
            "named": {"what": text},
            "edge": "appear",
            "source": "screen",
            "recording": recording,
            "line_number": line_number,
            "muted": False,
        } | fields

    return hit
