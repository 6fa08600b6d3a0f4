"""Chooses the profile that a screen is read with, by the best evidence.

Agents copy each other's boxes and dialogs, and a wrong profile would approve by the wrong rules. So a tie
names nobody, and the order of the profiles never matters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from agentwire_tui.agents.agent_signs import (
    Sign,
    SignKind,
    find_habits,
    find_signs,
    name_it_alone,
    outweigh_process,
)
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.dialog_reading.reader import (
    find_dialog,
    find_dialog_above_box,
    find_dialog_of_field,
    is_answer_field,
)
from agentwire_tui.agents.dialog_reading.tracking import TrackedDialog, has_stale_top
from agentwire_tui.agents.general.box import GeneralBox, find_box
from agentwire_tui.agents.input_box import InputBoxOnScreen
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.profile_index import index_of
from agentwire_tui.base.script_names import is_javascript
from agentwire_tui.text.screen import Screen

# Many agents have the same menus and habits, so those weigh nothing.
_WEIGHTS: dict[SignKind, int] = {"process": 100, "title": 4, "banner": 3, "mark": 2, "menu": 0, "habit": 0}
_SHAPE_WEIGHT, _EARLIER_WEIGHT = 3, 2


class EarlierAgent(NamedTuple):
    """The agent that the pane's last screen showed, and how the pane was then."""

    agent: str | None = None
    command: str = ""
    script: str = ""
    title: str = ""
    alternate: bool = False
    tracked: TrackedDialog | None = None
    box: InputBoxOnScreen | None = None  # the last that it showed


@dataclass(frozen=True)
class Candidate:
    """A profile, with what speaks for it on one screen."""

    profile: Profile
    box: InputBoxOnScreen | None = None
    dialog: DialogOnScreen | None = None
    is_earlier: bool = False  # it was the pane's agent, and nothing says that it has left
    signs: Sequence[Sign] = ()
    is_outweighed: bool = False  # by the name of the program that runs
    alternate: bool = False  # the signs are on the alternate screen

    @property
    def has_shape(self) -> bool:
        return bool(self.box or self.dialog)

    @property
    def is_running(self) -> bool:
        return any(sign.kind == "process" for sign in self.signs)

    @property
    def weight(self) -> int:
        return (
            sum(_WEIGHTS[sign.kind] for sign in self.signs)
            + (_SHAPE_WEIGHT if self.has_shape else 0)
            + (_EARLIER_WEIGHT if self.is_earlier else 0)
        )

    @property
    def is_enough(self) -> bool:
        """Whether this evidence would name the agent if no other had any."""
        if self.is_earlier:
            return True
        if self.is_outweighed:
            return False
        if not self.has_shape:
            return name_it_alone(self.signs, self.alternate)
        is_its_own = not (self.profile.hints.marks or isinstance(self.box, GeneralBox))
        return is_its_own or any(_WEIGHTS[sign.kind] for sign in self.signs)


def choose_agent(
    profiles: Sequence[Profile], screen: Screen, script: str, earlier: EarlierAgent
) -> Candidate | None:
    """Returns the profile with the best evidence, and its box or dialog. A known agent is tried alone."""
    index = index_of(profiles)
    known = index.by_agent.get(earlier.agent or "")
    if known and _is_same_program(screen, script, earlier):
        is_renamed = screen.title != earlier.title and index.agents_with_title(screen.title) - {known.agent}
        if not is_renamed and (candidate := _with_shape(known, screen, earlier)).has_shape:
            return replace(candidate, is_earlier=True)
    possible = [profile for profile in index.possible(screen, script) if profile is not known]
    if known:
        possible.append(known)
    return best_of([weigh(profile, screen, script, earlier) for profile in possible], screen)


def weigh(profile: Profile, screen: Screen, script: str, earlier: EarlierAgent) -> Candidate:
    """Returns all that speaks for one profile."""
    candidate = _with_shape(profile, screen, earlier)
    if profile.agent != earlier.agent:
        is_earlier = False
    elif candidate.has_shape:
        is_earlier = not _is_other_program(screen, script, earlier)
    else:
        is_earlier = not (_is_other_program(screen, script, earlier) or _has_left(profile, screen, earlier))
    first_row = min(screen.top, candidate.dialog.rows.start) if candidate.dialog else screen.top
    signs = find_signs(profile, screen, script, first_row)
    is_outweighed = bool(profile.hints.marks) and not outweigh_process(signs, screen.command, script)
    # A script's name comes a moment after the first frames, which were judged without it.
    is_earlier &= not (is_outweighed and is_javascript(screen.command) and script != earlier.script)
    return replace(
        candidate, is_earlier=is_earlier, signs=signs, is_outweighed=is_outweighed, alternate=screen.alternate
    )


def best_of(candidates: Sequence[Candidate], screen: Screen) -> Candidate | None:
    """Returns the one candidate that has enough evidence and more than any other."""
    if any(each.is_running for each in candidates):  # so an agent with another process is not
        candidates = [each for each in candidates if each.is_running or not each.profile.hints.command]
    enough = [each for each in candidates if each.is_enough]
    most = max((each.weight for each in enough), default=0)
    best = [each for each in enough if each.weight == most]
    if len(best) > 1:
        best = [replace(each, signs=[*each.signs, *find_habits(each.profile, screen)]) for each in best]
        most = max(len(each.signs) for each in best)
        best = [each for each in best if len(each.signs) == most]
    return best[0] if len(best) == 1 else None


def _with_shape(profile: Profile, screen: Screen, earlier: EarlierAgent) -> Candidate:
    box = find_box(profile.input_box, screen, earlier.box if profile.agent == earlier.agent else None)
    if box and not isinstance(box, GeneralBox):
        if is_answer_field(profile, screen, box):
            return Candidate(profile, dialog=find_dialog_of_field(profile, screen, box))
        above = find_dialog_above_box(profile, screen, box)
        return Candidate(profile, dialog=above) if above else Candidate(profile, box)
    dialog = find_dialog(profile, screen)
    if dialog and has_stale_top(earlier.tracked, dialog, screen):
        dialog = find_dialog(profile, screen, first_row=screen.top)
    return Candidate(profile, None if dialog else box, dialog)


def _is_same_program(screen: Screen, script: str, earlier: EarlierAgent) -> bool:
    return screen.command == earlier.command and script in ("", earlier.script)


def _is_other_program(screen: Screen, script: str, earlier: EarlierAgent) -> bool:
    """Whether the program has changed. For a moment after a switch of screens, its name is not known."""
    names = (screen.command, earlier.command), (script, earlier.script)
    return any(now and before and now != before for now, before in names)


def _has_left(profile: Profile, screen: Screen, earlier: EarlierAgent) -> bool:
    if screen.command != earlier.command:
        return True
    if earlier.alternate and not screen.alternate and not profile.hints.command.search(screen.command):
        return True
    return any(map(profile.hints.farewell.search, screen.rows[screen.top :]))
