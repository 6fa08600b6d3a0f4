"""Permission dialogs as the real agents drew them, from `recordings/commands.jsonl`."""

import json

from agentwire_tui.text.screen import Screen
from tests.support.replay import RECORDINGS

DRAWN = {
    (entry["agent"], entry["case"]): entry
    for entry in map(json.loads, (RECORDINGS / "commands.jsonl").read_text().splitlines())
}


def drawn(cli, case, *replacements, width=None):
    """The screen, edited by (old, new) pairs."""
    entry = DRAWN[cli, case]
    text = "\n".join(entry["rows"])
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    own_width, height = entry["size"]
    cursor = (0, height - 1)
    return Screen(text.split("\n"), width or own_width, height, cursor=cursor, alternate=entry["alternate"])
