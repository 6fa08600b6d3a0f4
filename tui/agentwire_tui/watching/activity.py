"""Sees an agent's work in what no single screen shows: what moves, and what it tells the terminal."""

import re
from dataclasses import replace
from math import inf

from agentwire_tui.agents.general.live_dialog import Doubt
from agentwire_tui.agents.general.looking import DialogLook
from agentwire_tui.agents.general.work import SPINNER_SIGN, status_rows
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen

_MOVING, _GROWING = "a spinner or a timer that moves", "a conversation that grows"
_REPORTED = "its own report to the terminal"
_OVER_TIME = (_MOVING, _GROWING, _REPORTED)
_MOVE_SECONDS, _GROWTH_SECONDS = 1.5, 2.0  # a timer ticks once a second
_FEWEST_MOVES, _FEWEST_GROWTHS = 2, 3
_SILENT_SECONDS = 15.0
# ConEmu's progress bar, and the program status protocol. A record with an id is that of a subtask.
_REPORT = re.compile(
    r"\x1b\](?:9;4;?(\d?)[;\d]*|7501;(?![^\x07\x1b]*\bid=)[^\x07\x1b]*?\bstate=(\w+)[^\x07\x1b]*)[\x07\x1b]"
)
_OPEN_REPORT = re.compile(r"\x1b\][^\x07\x1b]*\Z")
_LONGEST_REPORT = 4096
_SPINNER = re.compile(r" {0,8}[⠁-⣿◐-◓](?: |$)")
_GLYPH = re.compile(r"[ │┃─━╭]*([^\w\s│┃─━╭])[\ufe0e\ufe0f]?(?: +(\w.*)|$)")
_GLYPHS = re.compile(r" *([^\w\s]{1,12}) +(\w.*)")
_TIMER = re.compile(r"\b(?:(\d+)h ?)?(?:(\d+)m ?)?(\d+(?:\.\d)?)s\b")

_REPORTS_BLOCKED = DialogLook(Doubt("its own report that it is blocked"))


class ActivityTracker:
    """Follows one pane's frames and output, and corrects what each screen says alone."""

    def __init__(self) -> None:
        self._last: Screen | None = None
        self._moves, self._growths = (
            _Streak(_MOVE_SECONDS, _FEWEST_MOVES),
            _Streak(_GROWTH_SECONDS, _FEWEST_GROWTHS),
        )
        self._report = self._open_report = self._sign = self._last_line = ""
        self._printed_at = 0.0
        self._is_silent = self._shows_sign = self._was_agent = False
        self.look_at = inf  # when the result may change though nothing is printed

    def read_output(self, text: str) -> None:
        """Notes the progress sequences in a pane's output."""
        if not (self._open_report or "\x1b]" in text):
            return
        text = self._open_report + text
        for report in _REPORT.finditer(text):
            self._report = report[2] or ("progress" if report[1] in ("1", "3") else "")
        is_open = _OPEN_REPORT.search(text, max(0, len(text) - _LONGEST_REPORT))
        self._open_report = is_open[0] if is_open else ""

    def note_output(self, now: float) -> None:
        self._printed_at = now

    def forget_report(self) -> None:
        """Drops the last report, since the one that ends it may be missed."""
        self._report = self._open_report = ""

    def observe(self, screen: Screen, screen_state: ScreenState, now: float) -> ScreenState:
        """Takes a frame, and returns its state as the frames so far show it."""
        last, self._last = self._last, screen if screen_state.box else None
        if not screen_state.is_agent:
            if self._was_agent:
                self.forget_report()
            self._was_agent, self._sign, self.look_at = False, "", inf
            return screen_state
        had_sign = self._shows_sign
        self._shows_sign = screen_state.state != "idle" and screen_state.work_sign not in _OVER_TIME
        if self._shows_sign or (last and _has_spinner_stopped(last, screen)):
            self._moves.end()
            self._growths.end()
        elif (
            had_sign
            and not screen_state.has_own_work_signs
            and any(map(_SPINNER.match, screen.rows[screen.top :]))
        ):
            self._moves.begin(now)  # the spinner has gone elsewhere, and has yet to turn there
        elif last and _has_moved(last, screen, screen_state):
            self._moves.add(now)
        self._was_agent, self._printed_at = True, self._printed_at or now
        self._judge(screen_state, now)
        return self.applied_to(screen_state)

    def note_output_line(self, last_line: str, screen_state: ScreenState, now: float) -> None:
        """Notes that the frame had new text, and that the conversation now ends in this line."""
        key = line_key(last_line)
        has_grown, self._last_line = key != self._last_line, key
        if has_grown and not screen_state.has_own_work_signs:
            sign = self._sign
            self._growths.add(now)
            self._judge(screen_state, now)
            self.look_at = self.look_at if sign == self._sign else now

    def applied_to(self, screen_state: ScreenState) -> ScreenState:
        """Returns the state of a screen of this moment, with what the frames have shown."""
        if screen_state.state not in ("idle", "working") or not screen_state.box:
            return screen_state
        if self._report == "blocked":
            return replace(screen_state, state="unknown", look=_REPORTS_BLOCKED)
        sign = screen_state.work_sign
        is_stale = sign in _OVER_TIME or (sign == SPINNER_SIGN and self._is_silent)
        if is_stale or (self._sign and screen_state.state == "idle"):
            return replace(screen_state, state="working" if self._sign else "idle", work_sign=self._sign)
        return screen_state

    @property
    def needs_every_frame(self) -> bool:
        return self._sign in (_MOVING, _GROWING)

    def _judge(self, screen_state: ScreenState, now: float) -> None:
        silent_at = self._printed_at + _SILENT_SECONDS
        self._is_silent = now >= silent_at
        has_progress = self._report == "progress" and not self._is_silent
        ends = {_MOVING: self._moves.until, _GROWING: self._growths.until}
        if self._report == "working" or has_progress:
            self._sign = _REPORTED
        else:
            self._sign = next((sign for sign, until in ends.items() if now < until), "")
        may_fall_silent = has_progress or (screen_state.work_sign == SPINNER_SIGN and not self._is_silent)
        self.look_at = ends.get(self._sign, silent_at if may_fall_silent else inf)


class _Streak:
    """Counts events that follow each other closely. One alone may be a repaint."""

    def __init__(self, seconds: float, fewest: int) -> None:
        self._seconds, self._fewest = seconds, fewest
        self._count, self._last = 0, -inf

    @property
    def until(self) -> float:
        return self._last + self._seconds if self._count >= self._fewest else -inf

    def add(self, now: float) -> None:
        self._count = self._count + 1 if now < self._last + self._seconds else 1
        self._last = now

    def begin(self, now: float) -> None:
        self._count, self._last = self._fewest, now

    def end(self) -> None:
        self._count = 0


def _has_moved(before: Screen, screen: Screen, screen_state: ScreenState) -> bool:
    """Whether a spinner has turned or a timer has ticked.

    A profile's agent may move other things while it is idle, so only its status rows and its title count.
    """
    box = screen_state.box
    if box is None or (before.width, before.height) != (screen.width, screen.height):
        return False
    if _has_turned(_GLYPH, before.title, screen.title):
        return True
    shift, own = before.top - screen.top, screen_state.has_own_work_signs
    status = status_rows(screen, box)
    footer = range(box.row + box.draft.count("\n") + 1, len(screen.rows))
    for index in status if own else (*range(screen.top, box.top + 1), *footer):
        then, row = before.rows[index + shift] if index + shift < len(before.rows) else "", screen.rows[index]
        if then == row or (own and not any(map(str.isalpha, row))):
            continue
        if _has_turned(_GLYPHS if index in footer else _GLYPH, then, row):
            return True
        if index in status and (_has_ticked(then, row) or (not own and _has_other_dots(then, row))):
            return True
    return False


def _has_spinner_stopped(before: Screen, screen: Screen) -> bool:
    """Whether the screen's only spinner has given way to a bullet, before the same text."""
    spinning = next((row for row in before.rows[before.top :] if _SPINNER.match(row)), "")
    rows = screen.rows[screen.top :]
    return (
        bool(spinning)
        and not any(map(_SPINNER.match, rows))
        and any(_has_turned(_GLYPH, spinning, row) for row in rows)
    )


def _has_turned(glyph: re.Pattern[str], then: str, now: str) -> bool:
    one, two = glyph.match(then), glyph.match(now)
    if not (one and two) or one[1] == two[1]:
        return False
    return _TIMER.sub("", two[2] or "").startswith(_TIMER.sub("", one[2] or ""))


def _has_ticked(then: str, now: str) -> bool:
    """Whether a timer has gone up. One that goes down is a wait."""
    one, two = _TIMER.search(then), _TIMER.search(now)
    if not (one and two) or then[: one.start()].strip() != now[: two.start()].strip():
        return False
    before, after = ([float(part or 0) for part in found.groups()] for found in (one, two))
    return before < after


def _has_other_dots(then: str, now: str) -> bool:
    return bool(now.strip(" .")) and then.rstrip(".") == now.rstrip(".")
