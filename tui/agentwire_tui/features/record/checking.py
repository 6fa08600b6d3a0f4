"""Replays the recordings beside the user's profiles, and says where one is no longer read as labelled."""

from collections.abc import Iterator, Sequence

from agentwire_tui.agents.explain.reasons import explain_screen
from agentwire_tui.agents.profile import Profile
from agentwire_tui.features.lab.document import UnreadableSource
from agentwire_tui.features.record.files import RecordingFiles
from agentwire_tui.features.record.label import differences
from agentwire_tui.features.record.reading import read_cast
from agentwire_tui.watching.frame_reader import Program


def check_recording(files: RecordingFiles, profiles: Sequence[Profile]) -> Iterator[str]:
    """Yields a line for each difference, and under them what decided. It yields nothing if all is well."""
    try:
        cast, label = files.read()
    except UnreadableSource as error:
        yield str(error)
        return
    program = Program(label.get("command", ""), script=label.get("script", ""))
    reading = read_cast(cast, profiles, program, label.get("title"))
    if not (found := list(differences(label, reading.values))):
        return
    yield from (f"{files.cast}: {difference}" for difference in found)
    why = explain_screen(profiles, reading.screen, reading.screen_state, program.script, label["agent"])
    keys = {difference.key.partition(".")[0] for difference in found}
    if "agent" in keys:
        yield f"  agent: {why.agent}"
        yield from (f"  {line}" for line in why.agent_evidence)
    if keys & {"state", "prompt"}:
        yield from (f"  {line}" for line in (*why.state_evidence, *why.dialog_evidence))
    expects_dialog = bool(label.get("prompt"))
    is_unknown = label["state"] == "unknown" and "agent" not in keys
    if why.closest and not is_unknown:
        failures = [each for each in why.failures if each.is_of_dialog == expects_dialog] or why.failures
        yield from (f"  {failure.text}" for failure in failures)
