"""`record`: saves a redacted recording of a pane with its reading, for a profile's tests or a bug report."""

import contextlib
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_table, printable
from agentwire_tui.features.lab.asciicast import LARGEST_SIDE
from agentwire_tui.features.record.files import RecordingFiles, cast_text, parse_cast
from agentwire_tui.features.record.label import Label
from agentwire_tui.features.record.masking import Event, masked, playable
from agentwire_tui.features.record.reading import read_cast
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.record import ENDED_BY_CLIENT, RecordedOutput, RecordPane, TakeRecorded
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.text.redact import redact
from agentwire_tui.watching.frame_reader import Program

_SECONDS_AT_A_TERMINAL, _SECONDS_IN_A_SCRIPT = 60, 5
_POLL_SECONDS = 0.1
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(paths: EnginePaths, arguments: Namespace) -> int:
    files, seconds = RecordingFiles.beside(arguments.file), arguments.seconds
    if seconds is None:
        seconds = _SECONDS_AT_A_TERMINAL if sys.stdin and sys.stdin.isatty() else _SECONDS_IN_A_SCRIPT
    with connect(paths) as client, _noting_signals() as signals:
        begun = client.call(RecordPane(target=arguments.target))
        size = begun["width"], begun["height"]
        if max(size) > LARGEST_SIDE:
            raise Refused(f"a pane of more than {LARGEST_SIDE:,} columns or rows cannot be recorded")
        files.make_room(arguments.force)
        if seconds:
            complain(f"recording {printable(begun['name'])} for {seconds:g} s; Ctrl-C ends it sooner")
        events, last = _collect(client, seconds, signals)
        # Signals are still only noted, so that a second Ctrl-C does not lose the recording.
        text = cast_text(size, masked(size, events))
        label, screen = _read(text, last, Path(begun["profiles"]))
        files.write(text, label, screen, arguments.force)
    _report(files, label, last)
    return DONE


def _read(text: str, last: RecordedOutput, profiles: Path) -> tuple[Label, list[str]]:
    """Returns the label and the last screen of the masked recording, as `check` will read it."""
    cast, program = parse_cast(text, ""), Program(redact(last["command"]), script=redact(last["script"]))
    screen, _, values = read_cast(cast, load_profiles(profiles)[0], program)
    label = {"agent": values["agent"], "version": "", "size": list(cast.size), "command": program.command}
    label |= {"script": program.script} if program.script else {}
    return label | {"title": screen.title, **values}, screen.rows[screen.top :]


@contextlib.contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Lists the signals that ask us to end, in place of ending."""
    noted: list[int] = []
    handlers = [signal.signal(each, lambda number, _: noted.append(number)) for each in _ENDING_SIGNALS]
    try:
        yield noted
    finally:
        for number, handler in zip(_ENDING_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)


def _collect(client: Client, seconds: float, signals: list[int]) -> tuple[list[Event], RecordedOutput]:
    """Returns the pane's events until the end, and the engine's last word on it."""
    until = time.monotonic() + seconds
    taken = [client.call(TakeRecorded())]
    cut_short = taken[0]["ended"]
    while not taken[-1]["ended"]:
        time.sleep(0 if signals else min(max(0, until - time.monotonic()), _POLL_SECONDS))
        is_over = bool(signals) or time.monotonic() >= until
        try:
            taken.append(client.call(TakeRecorded(last=is_over)))
        except EngineUnavailable:
            if not any(reply["events"] for reply in taken):
                raise  # a far host gives them only at the end
            cut_short = "the engine has stopped"
            break
        cut_short = None if taken[-1]["ended"] == ENDED_BY_CLIENT else taken[-1]["ended"]
        if is_over and taken[0]["events"]:
            break  # a near pane's are all here, and an older engine never says `ended`
    if cut_short:
        complain(f"the recording ends here, as {cut_short}")
    events = (event for reply in taken for event in reply["events"])
    return playable(events), {**taken[-1], "ended": cut_short}


def _report(files: RecordingFiles, label: Label, live: RecordedOutput) -> None:
    prompt = label["prompt"]
    print_table(
        [
            ("agent", label["agent"] or "none"),
            ("state", label["state"]),
            ("prompt", f"{prompt['kind']}: {prompt['question']}" if prompt else "none"),
            ("saved", str(files.cast)),
            ("reading", f"{files.label}; correct what is wrong there"),
            ("screen", str(files.screen)),
        ]
    )
    # Without an agent, the engine's `working` only says that the pane prints.
    is_printing = live["agent"] is None and live["state"] == "working" and label["state"] == "idle"
    if (live["agent"], live["state"]) != (label["agent"], label["state"]) and not (
        is_printing or live["ended"]
    ):
        complain(
            f"the engine has {printable(live['agent'] or 'no agent')}, {live['state']}: it also knows "
            "the pane's earlier screens, its terminal and its session file"
        )
    complain("known kinds of secret are masked; look through the recording before you share it")
