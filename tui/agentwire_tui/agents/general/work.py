"""Finds the signs of work that a single screen can show, and the rows round a box that only give status."""

import re
from itertools import islice

from agentwire_tui.agents.general.spinner_glyphs import TURNING
from agentwire_tui.agents.input_box import InputBoxOnScreen
from agentwire_tui.agents.rows import indent, is_border
from agentwire_tui.text.screen import Screen

_HINT_SIGN = "a hint on how to interrupt"
SPINNER_SIGN = "a spinner or a timer"

_STATUS_ROWS = 5
_KEY = r"\b(?:esc(?:ape)?|ctrl[-+ ]?c)\b(?: (?:esc|again|twice|press|to))*:? "
_INTERRUPTS = re.compile(rf"(?i){_KEY}interrupt")
_STOPS = re.compile(rf"(?i){_KEY}(?:interrupt|cancel|stop|abort)")
_CHOOSES = re.compile(r"(?i)\benter\b.{0,4}\b(?:select|confirm|choose|accept)|\bnavigate\b")
_TIMER = r"\b\d+(?:\.\d)?s\b"
_SPINS = re.compile(r"(?:^| )[⠁-⣿] +\w")  # other glyphs also stand for a mode
_SPINS_ABOVE = re.compile(
    rf" *(?:[{TURNING}] +\w.*(?:…|\.\.\.)|[^\w\s] [\w'-]+…(?: \(|$)"
    rf"|(?:[^\w\s] )?\w[\w ]*(?:…|\.\.\.) \({_TIMER})"
)
_IN_BRACKETS = re.compile(rf"(?i)\([^()]*{_KEY}(?:interrupt|cancel|stop|abort)[^()]*\)(?:$|  )")
_MOVES = re.compile(rf"[{TURNING}]|{_TIMER}|…$")
# What may be a spinner while work goes on: a label after a glyph, or letters that keep changing.
_MAY_SPIN = re.compile(
    r" *(?:[^\w\s] +\w[\w ]{0,30}(?:…|\.\.\.)(?: \(.*)?|(?=\S*[\W\d_])\S{8,20}(?: \w+\.{0,3})?|[^\w\s]+)"
)
_KEY_HINT = re.compile(r"(?i) *(?:(?:press )?(?:shift|ctrl|alt)\+\w+ (?:to|for) |\? for |[⎿└] +tip: )")
_EDGE = re.compile(r" *(?:[╭┌┏╔]|([─━═╌┄▄▀▔▁=_-])\1|$)")
_FOLDER = re.compile(r" ?~?/\S*(?: [\[(].*[\])])?(?:   .*)?")


def find_work_sign(screen: Screen, box: InputBoxOnScreen, has_own_signs: bool) -> str:
    """Returns what says that the agent is at work, in words, or "".

    An agent whose profile `has_own_signs` may quote or offer such things while it is idle. Of one screen,
    only a plain offer to interrupt counts then.
    """
    if has_own_signs:
        return _HINT_SIGN if not box.draft and _INTERRUPTS.search(box.footer) else ""
    edges = [*filter(_EDGE.match, [screen.rows[box.top]]), *box.footer.split("\n")]
    if any(_STOPS.search(row) and not _CHOOSES.search(row) for row in edges):
        return _HINT_SIGN
    if any(map(_SPINS.search, edges)):
        return SPINNER_SIGN
    status = next((row for index in status_rows(screen, box) if _is_status(row := screen.rows[index])), None)
    return "" if status is None else SPINNER_SIGN if _MOVES.search(status) else _HINT_SIGN


def status_rows(screen: Screen, box: InputBoxOnScreen) -> list[int]:
    """Returns the rows in which an agent says what it is doing, from the box's upper edge upwards."""
    filled = (index for index in range(box.top, screen.top - 1, -1) if screen.rows[index])
    return list(islice(filled, _STATUS_ROWS))


def transcript_end(screen: Screen, box: InputBoxOnScreen, is_working: bool) -> int:
    """Returns the row at which the conversation ends, and hints, spinners and timers begin."""
    end = box.top if _EDGE.match(screen.rows[box.top]) else box.top + 1
    may_spin = is_working
    for index in status_rows(screen, box):
        row = screen.rows[index]
        if index >= end:
            continue
        is_aside = 2 * indent(row) > screen.width or (index == box.top - 1 and _FOLDER.fullmatch(row))
        if is_working and (_is_status(row) or (may_spin and _MAY_SPIN.fullmatch(row))):
            may_spin = False
        elif not (is_aside or is_border(row) or _KEY_HINT.match(row)):
            break
        end = index
    return end


def _is_status(row: str) -> bool:
    return bool(_SPINS_ABOVE.match(row) or _IN_BRACKETS.search(row))
