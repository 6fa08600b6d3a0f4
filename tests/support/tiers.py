"""Chooses the quick tier, and runs tests side by side. docs/testing.md describes the tiers."""

import gc
import os
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]

# Their tests run whole programs or many examples, with or without the `product` fixture.
_SLOW_FOLDERS = ("bench", "demo", "fuzz", "limits", "soak", "ui")
_SLOW_FIXTURES = ("product", "start_agent")
# Most tests wait for tmux or an agent, so they leave a core to others for two thirds of their time.
_WORKERS_PER_CORE = 3
_MOST_WORKERS = 16


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: in the tier for every commit (uv run pytest -m quick)")


def pytest_xdist_auto_num_workers(config):
    """A run of named files or tests has no workers, so that it starts at once and `-s` works."""
    if not any(Path(argument).is_dir() for argument in config.args):
        return 0
    per_core = 2 if config.option.markexpr == "quick" else _WORKERS_PER_CORE
    return min(per_core * (os.cpu_count() or 1), _MOST_WORKERS)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        in_slow_folder = any(item.path.is_relative_to(TESTS / folder) for folder in _SLOW_FOLDERS)
        has_slow_fixture = any(name in item.fixturenames for name in _SLOW_FIXTURES)
        if not (in_slow_folder or has_slow_fixture or item.get_closest_marker("agents")):
            item.add_marker("quick")
    # A test that needs a longer timeout starts first, or all workers would wait for it at the end.
    items.sort(key=_timeout, reverse=True)


def pytest_collection_finish():
    """Tune the garbage collector as the product does. Untuned, it takes a third of a dashboard test."""
    gc.freeze()
    gc.set_threshold(10_000)


def _timeout(item):
    marker = item.get_closest_marker("timeout")
    return marker.args[0] if marker else float(item.config.getini("timeout"))
