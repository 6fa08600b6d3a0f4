"""Whether a trigger's keys are the reply to something that the pane asks."""

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.output import output_lines
from agentwire_tui.delivery.prompts import asking_line, asks_plainly, input_state
from agentwire_tui.delivery.view import View, legible
from agentwire_tui.text.redact import redact
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match


def matched_dialog(match: Match, matcher: Matcher, dialog: Dialog, view: View | None = None) -> bool:
    """The pattern must fit the dialog itself: `npm test` in the output does not approve `npm test; rm x`."""
    options = (f"{option.number}. {option.label}" for option in dialog.options)
    block = redact("\n".join([dialog.header or "", dialog.question, dialog.detail, *options, *_drawn(view)]))
    if (line := legible(_last_line(match))) and line in map(legible, block.split("\n")):
        return True
    # An agent prints a command and then asks about it, and only the first of the two fires.
    return any(
        again.trigger.name == match.trigger.name and squeeze(again.text) == squeeze(match.text)
        for again in matcher.find(block)
    )


def matched_line(match: Match, view: View) -> str | None:
    """The line on which a program with no profile asks, if the match is in it."""
    if view.reading.profile:
        return None
    line = _last_line(match)
    is_waiting = input_state(view) in ("question", "password", "unclear")
    if is_waiting and legible(line) and legible(line) in legible(redact(asking_line(view))):
        return asking_line(view)
    # Such a line has been answered meanwhile, and the recheck will say so.
    return line if asks_plainly(line) else None


def _last_line(match: Match) -> str:
    return match.line.rstrip().rpartition("\n")[2]


def _drawn(view: View | None) -> list[str]:
    if view is None or view.reading.sighting is None:
        return []
    if lines := output_lines(view.screen, view.reading):
        return [line.text for line in lines if line.role == "dialog"]
    return [view.screen.rows[row] for row in view.reading.sighting.rows]
