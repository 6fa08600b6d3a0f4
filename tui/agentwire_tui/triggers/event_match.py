"""Makes the match that an event or a timer stands for.

Its text is a sentence, which is what `tts` then says.
"""

from agentwire_tui.triggers.durations import format_duration
from agentwire_tui.triggers.model import EVENTS, Match, Trigger


def match_for_event(trigger: Trigger, label: str, detail: str = "") -> Match:
    """Makes the match for an event. `detail` is the turn's summary, or the question that blocks the pane."""
    duration, detail = format_duration(trigger.after), " ".join(detail.split())
    sentences: dict[str | None, str] = {
        "finished": f"{label} has finished",
        "blocked": f"{label} has waited {duration}" if trigger.after else f"{label} needs you",
        "silent": f"{label} has been silent for {duration}",
        "died": f"{label} has died",
        "limit_reset": f"{label} is past its usage limit",
        None: f"{trigger.name}: every {format_duration(trigger.every)}",
    }
    text = sentences[trigger.event]
    named: dict[str, str | None] = {
        name: duration if name == "duration" else detail for name in EVENTS.get(trigger.event or "", ())
    }
    return Match(trigger, 0, f"{text}: {detail}" if detail else text, 0, len(text), text, (), named)
