"""Follows the guide from an unknown agent to a working profile, block by block."""

import re
import shlex
import sys
from pathlib import Path

from tests.record.commands import run
from tests.support.waiting import wait_for

GUIDE = Path(__file__).parents[2] / "docs/guide/new-agent.md"


def shows(printed, expected):
    """Whether the lines come in this order. `…` stands for any text."""
    lines = iter(printed.splitlines())
    patterns = (re.escape(line).replace("…", ".*") for line in expected.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def follow(tmux, command, expected):
    words = [Path(word).expanduser() if word.startswith("~") else word for word in shlex.split(command)]
    printed = []

    def succeeds():
        status, text = run(tmux.socket, *words)
        printed[:] = [text]
        assert status == ("failed" in expected), text
        return shows(text, expected)

    if words[0] == "explain":  # the engine may not have read the profile yet
        wait_for(succeeds, 30, lambda: f"{printed[0]}\nis not\n{expected}")
    else:
        assert succeeds(), printed[0]


def test_the_guides_example_works_as_written(product, tmux):
    robin = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("robin.py"))])
    pane = tmux.new_session("robin", f"exec {robin}", (80, 24))
    product.watch()
    text = GUIDE.read_text()
    blocks = list(re.finditer(r"(?s)```(\w+)\n(.*?)```", text))
    assert {block[1] for block in blocks} == {"text", "console", "yaml", "json"}
    for block in blocks:
        kind, body = block.groups()
        if kind == "text":
            tmux.wait_for_screen(pane, re.escape(body))
        elif kind == "console":
            for step in body.split("$ agentwire-tui ")[1:]:
                follow(tmux, *step.split("\n", 1))
        else:
            file = Path(re.findall(rf"`(~/\S+\.{kind})`", text[: block.start()])[-1]).expanduser()
            file.parent.mkdir(exist_ok=True)
            file.write_text(body)
