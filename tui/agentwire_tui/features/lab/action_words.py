"""Says in one line for each action what it would do with a match."""

from agentwire_tui.actions.preview import ActionPreview, preview_all
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin

_LONGEST_VALUE = 2000


def actions_in_words(match: Match, origin: MatchOrigin) -> list[tuple[str, str]]:
    return [(preview.kind, _in_words(preview)) for preview in preview_all(match, origin)]


def _in_words(preview: ActionPreview) -> str:
    if preview.refused:
        return f"would not run: {preview.refused}"
    if preview.kind in ("tts", "sound") and len(preview.rows) == 1:
        return preview.rows[0][1]
    return "  ".join(f"{label}: {value[:_LONGEST_VALUE]}" for label, value in preview.rows if value)
