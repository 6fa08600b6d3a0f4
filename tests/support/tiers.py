"""Chooses the tests of each tier, and runs tests side by side. docs/dev/testing.md describes the tiers."""

import gc
import inspect
import os
import zlib
from collections import defaultdict
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]

# Their tests run whole programs or many examples, with or without the `product` fixture.
_SLOW_FOLDERS = ("bench", "demo", "fuzz", "limits", "soak", "ui")
_SLOW_FIXTURES = ("product", "start_agent")
# Most tests wait for tmux or an agent, so they leave a core to others for two thirds of their time.
_WORKERS_PER_CORE = 3
_MOST_WORKERS = 16
_FEWEST_TO_TAKE_TURNS = 3  # a test for fewer agents has chosen them for a reason


def pytest_addoption(parser):
    parser.addoption("--short-matrix", action="store_true", help="let the agents take turns at the tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: in the tier for every commit (uv run pytest -m quick)")
    config.addinivalue_line("markers", "every_agent: keeps all its agents under --short-matrix")
    config.addinivalue_line("markers", "full_matrix: left out under --short-matrix; recordings stand in")


def pytest_xdist_auto_num_workers(config):
    """A run of named files or tests has no workers, so that it starts at once and `-s` works."""
    if not any(Path(argument).is_dir() for argument in config.args):
        return 0
    per_core = 2 if config.option.markexpr == "quick" else _WORKERS_PER_CORE
    return min(per_core * (os.cpu_count() or 1), _MOST_WORKERS)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.option.short_matrix:
        left_out = _left_out_of_short_matrix(items)
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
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


def _left_out_of_short_matrix(items):
    """A test keeps the agents that it names, as it may assert something of them, and one of the others."""
    cases = defaultdict(list)
    for item in items:
        if item.get_closest_marker("agents") and not item.get_closest_marker("every_agent"):
            cases[item.function].append(item)
    left_out = [item for item in items if item.get_closest_marker("full_matrix")]
    for function, its_items in cases.items():
        body = inspect.getsource(function).partition(f"def {function.__name__}")[2]
        agents = list(dict.fromkeys(map(_agent, its_items)))
        resting = [agent for agent in agents if f'"{agent}"' not in body]
        if resting and len(agents) >= _FEWEST_TO_TAKE_TURNS:
            del resting[zlib.crc32(function.__name__.encode()) % len(resting)]
            left_out += [item for item in its_items if _agent(item) in resting]
    return left_out


def _agent(item):
    return item.callspec.params.get("cli") if hasattr(item, "callspec") else None


def _timeout(item):
    marker = item.get_closest_marker("timeout")
    return marker.args[0] if marker else float(item.config.getini("timeout"))
