"""`typing`: pauses or resumes automatic typing, or lists what it has typed."""

import time
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, FAILED, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table
from agentwire_tui.protocol.automation import Keystroke, ListKeystrokes, SetTyping, TypingChoice

_MODES: dict[str, TypingChoice] = {"pause": "paused", "resume": "resume", "dry-run": "dry-run"}
_MEANINGS = {
    "on": "on: triggers and rules may type",
    "paused": "paused: triggers and rules type nothing until `agentwire-tui typing resume`",
    "dry-run": "dry-run: triggers and rules type nothing; `agentwire-tui typing log` shows what they would",
}
_WHOLE_LOG = 1_000_000
_TEXT_COLUMNS = 48


def run(paths: EnginePaths, arguments: Namespace) -> int:
    wanted = _MODES.get(arguments.change)
    with connect(paths) as client:
        if arguments.change == "log":
            _print_log(client.call(ListKeystrokes(limit=_WHOLE_LOG))["keystrokes"], arguments.json)
            return DONE
        before = client.call(SetTyping())["mode"] if wanted == "resume" else None
        reply = client.call(SetTyping(mode=wanted))
    mode, unreached = reply["mode"], reply.get("unreached")
    if arguments.json:
        more = {"unreached": unreached} if unreached else {}
        print_json_lines([{"type": "typing", "time": time.time(), "mode": mode, **more}])
    else:
        print(_MEANINGS[mode])
    if unreached:
        complain(f"this has not reached {', '.join(unreached)} yet, and will as soon as the link is up")
    if off := reply.get("off_on_hosts"):
        complain(f"typing stays off on {', '.join(off)}, where it was switched off separately")
    if reason := reply.get("reason"):
        complain(reason)
        if wanted == "resume":
            return FAILED
    if wanted == "resume" and before == mode == "dry-run":
        complain("tui.dry_run is set in the config; remove it to let them type")
        return FAILED
    return DONE


def _print_log(keystrokes: list[Keystroke], as_json: bool) -> None:
    if as_json:
        print_json_lines(keystrokes)
    elif keystrokes:
        print_table([("TIME", "PANE", "OUTCOME", "KEYS", "BY", "BECAUSE OF"), *map(_row, keystrokes)])
    else:
        complain("nothing has been typed automatically")


def _row(keystroke: Keystroke) -> tuple[str, ...]:
    when = time.strftime("%b %d %H:%M:%S", time.localtime(keystroke["time"]))
    keys = f"<{keystroke['keys']}>" if keystroke["is_key"] else _short(keystroke["keys"]) or "<Enter>"
    return (
        when,
        keystroke["label"],
        keystroke["outcome"],
        keys,
        keystroke["source"],
        _short(keystroke["cause"]),
    )


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _TEXT_COLUMNS else text[: _TEXT_COLUMNS - 1] + "…"
