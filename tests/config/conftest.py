import textwrap

import pytest

from agentwire_tui.config.load import load_config


@pytest.fixture
def load(sandbox):
    """Writes config.yaml, and rooms.json if given, and loads them."""

    def load(config="", rooms=None):
        for name, content in (("config.yaml", config), ("rooms.json", rooms)):
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            if content is not None:
                (sandbox / name).write_bytes(content)
        return load_config(sandbox / "config.yaml")

    return load


@pytest.fixture
def messages(sandbox):
    return lambda config: [str(problem).removeprefix(f"{sandbox}/") for problem in config.problems]
