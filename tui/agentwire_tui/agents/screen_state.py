"""Reads what a screen says: which agent it is, what it is doing, and what it asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from agentwire_tui.agents.agent_choice import Candidate, EarlierAgent, choose_agent
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.dialog_reading.classic import find_classic_dialog
from agentwire_tui.agents.dialog_reading.on_screen import DialogOnScreen
from agentwire_tui.agents.dialog_reading.reader import find_dialog
from agentwire_tui.agents.dialog_reading.tracking import TrackedDialog, track_dialog
from agentwire_tui.agents.dialog_reading.unopened_question import find_unopened_question
from agentwire_tui.agents.general.bars import without_bars
from agentwire_tui.agents.general.box import GeneralBox, find_general_box
from agentwire_tui.agents.general.defaults import GENERAL
from agentwire_tui.agents.general.echo import sent_drafts
from agentwire_tui.agents.general.live_dialog import Doubt, LiveDialog, doubt_by_numbers
from agentwire_tui.agents.general.looking import NO_LOOK, DialogLook, look_for_dialog
from agentwire_tui.agents.general.unnamed import is_an_agents, is_covered
from agentwire_tui.agents.general.work import find_work_sign
from agentwire_tui.agents.input_box import InputBoxOnScreen, find_plain_box
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.profile_index import index_of
from agentwire_tui.agents.rows import indent, is_faint_on_any_theme, last_filled, style_at
from agentwire_tui.agents.shell_prompt import at_shell_prompt
from agentwire_tui.agents.unmarked_messages import pasted_message
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import split_spans

AgentState = Literal["idle", "working", "blocked", "unknown"]

_NEAR_ROWS = 4
_STATUS_ROWS = 20


@dataclass(frozen=True)
class ScreenState:
    """What one screen says of its agent."""

    profile: Profile | None = field(default=None, repr=False)
    agent: str | None = None
    state: AgentState = "idle"
    dialog: Dialog | None = None
    draft: str = ""
    scrolled: bool = False
    subagent: bool = False  # keys would go to a subagent or to their list; the state is `unknown`
    waiting: bool = False  # the turn goes on only in background agents; the state is `working`
    unnamed: bool = False  # it is an agent by its input box, but no profile is its
    work_sign: str = field(default="", compare=False)  # the general reader's evidence of work, in words
    needs_enter: bool = False  # the dialog's program reads whole lines; only the engine knows this
    ignored: bool = False  # an editor or a pager has the pane; only the engine knows this
    exited: str | None = None  # the agent that left this shell behind, unused since; only set for typing
    # The rest is for this package: where things are, and what the next reading needs to know.
    box: InputBoxOnScreen | None = field(default=None, compare=False, repr=False)
    on_screen: DialogOnScreen | None = field(default=None, compare=False, repr=False)
    tracked: TrackedDialog | None = field(default=None, compare=False, repr=False)
    command: str = field(default="", compare=False, repr=False)
    script: str = field(default="", compare=False, repr=False)
    title: str = field(default="", compare=False, repr=False)
    alternate: bool = field(default=False, compare=False, repr=False)
    look: DialogLook = field(default=NO_LOOK, compare=False, repr=False)  # the general reader's
    screen: Screen | None = field(default=None, compare=False, repr=False)  # an agent's, without its bars
    last_box: InputBoxOnScreen | None = field(default=None, compare=False, repr=False)
    sent: tuple[str, ...] = field(default=(), compare=False, repr=False)  # the keys of its last drafts
    # The transcript as it was when a folded paste left the box, until the paste's text shows after it.
    before_paste: Sequence[str] | None = field(default=None, compare=False, repr=False)

    @property
    def live(self) -> LiveDialog | None:
        """Where `dialog` is and how it takes keys, if the general reader has found it."""
        found = self.look.found
        return found if isinstance(found, LiveDialog) and found.dialog is self.dialog else None

    @property
    def is_unfamiliar(self) -> bool:
        """Whether the screen shows neither a conversation nor a dialog of the profile."""
        return self.state == "unknown" or self.live is not None

    @property
    def may_need_you(self) -> bool:
        """Whether something seems to wait for the user that cannot be read. The state is then `unknown`."""
        return isinstance(self.look.found, Doubt) and self.dialog is None

    @property
    def is_agent(self) -> bool:
        """Whether the screen is an agent's, with a profile or without."""
        return self.unnamed or self.agent is not None

    @property
    def profile_or_general(self) -> Profile | None:
        """The agent's profile, or for an agent with none, what most have in common."""
        return GENERAL if self.unnamed else self.profile

    @property
    def has_own_work_signs(self) -> bool:
        """Whether its profile says how work shows, so that fewer of the general signs count."""
        if self.profile is None or not self.profile.input_box.is_whole:
            return False
        return bool(self.profile.working.line or self.profile.working.footer or self.profile.working.title)

    def as_earlier(self) -> EarlierAgent:
        """Returns what the choice of the next screen's agent needs to know of this one."""
        return EarlierAgent(
            self.agent, self.command, self.script, self.title, self.alternate, self.tracked, self.last_box
        )

    def as_read(self, screen: Screen) -> Screen:
        """Returns the screen that this was read from without its bars, or any other screen as it is."""
        return self.screen if self.screen and self.screen.drawn is screen else screen


def read_screen(
    profiles: Sequence[Profile], screen: Screen, previous: ScreenState | None, script: str = ""
) -> ScreenState:
    """Returns which agent a screen shows, and its state and dialog.

    Pass the pane's last reading as `previous`: it carries the agent and a dialog's id over.
    `script` names what the pane's interpreter runs, if its command is only `node` or the like.
    """
    previous = previous or ScreenState()
    is_shell = at_shell_prompt(screen) and not _runs_its_agent(screen, script, previous)
    if screen.dead or (is_shell and not _is_an_agents_prompt(profiles, screen)):
        return ScreenState()
    if screen.top and not any(screen.rows[screen.top :]):
        # tmux keeps a cleared screen in the history, where it would pass for the pane's last rows.
        screen = replace(screen, styled_rows=screen.styled_rows[screen.top :], wrapped=frozenset())
    screen = without_bars(screen, previous.screen)
    screen_state = _read(profiles, screen, previous, script)
    if not screen_state.is_agent:
        return replace(screen_state, screen=screen) if screen_state.dialog and screen.drawn else screen_state
    last_box = previous.last_box if previous.agent == screen_state.agent else None
    box, sent = screen_state.box, previous.sent
    if isinstance(box, GeneralBox) and last_box:
        sent = sent_drafts(sent, last_box.draft, box.draft)
    screen_state = replace(
        screen_state, screen=screen if screen.alternate else None, last_box=box or last_box, sent=sent
    )
    return _following_paste(screen_state, screen, previous)


def _following_paste(screen_state: ScreenState, screen: Screen, previous: ScreenState) -> ScreenState:
    """Adds to `sent` the text of a folded paste, where no marker would tell it from a reply."""
    profile, box, before = screen_state.profile, screen_state.box, previous.before_paste
    if not (profile and profile.transcript.gap and box):
        return screen_state
    if box.draft:
        is_folded = screen_state.state == "idle" and profile.sending.folded.search(box.draft)
        return replace(screen_state, before_paste=screen.rows[: box.top]) if is_folded else screen_state
    if before is None:
        return screen_state
    if key := pasted_message(before, screen.rows[: box.top], profile.transcript.gap):
        return replace(screen_state, sent=(*screen_state.sent[:-1], key))
    return replace(screen_state, before_paste=before)


def _is_an_agents_prompt(profiles: Sequence[Profile], screen: Screen) -> bool:
    """Whether what looks like a shell's prompt is the plain input box of the agent that has the terminal."""
    running = index_of(profiles).with_plain_box(screen.command)
    return any(find_plain_box(profile.input_box, screen) for profile in running)


def _read(profiles: Sequence[Profile], screen: Screen, previous: ScreenState, script: str) -> ScreenState:
    chosen = choose_agent(profiles, screen, script, previous.as_earlier())
    if chosen is None:
        return _with_unnamed_agent(_read_without_profile(screen, previous), screen, previous)
    screen_state = _read_with_profile(chosen, screen, previous)
    script = script or (previous.script if chosen.is_earlier else "")
    return replace(screen_state, script=script) if script else screen_state


def _runs_its_agent(screen: Screen, script: str, previous: ScreenState) -> bool:
    """Whether the pane's agent is still its foreground process. Its draft may look like a shell's prompt."""
    names = filter(None, (screen.command, script))
    return previous.profile is not None and any(map(previous.profile.hints.command.search, names))


def _read_without_profile(screen: Screen, previous: ScreenState) -> ScreenState:
    classic = find_classic_dialog(screen)
    if classic is None:
        return _with_general_dialog(ScreenState(), screen, previous)
    if _may_be_an_agents(classic, screen):
        # As a question, an unknown agent's permission could be approved by a trigger.
        general = _with_general_dialog(ScreenState(), replace(screen, is_moving=False), previous)
        if general.dialog:
            return general
    return ScreenState(state="blocked", dialog=classic.dialog, on_screen=classic)


def _may_be_an_agents(classic: DialogOnScreen, screen: Screen) -> bool:
    """Whether a question in the classic shape lacks its header, and was painted rather than printed."""
    return not screen.cursor_visible and "☐" not in screen.rows[classic.rows.start]


def _with_general_dialog(
    screen_state: ScreenState, screen: Screen, previous: ScreenState, only_floating: bool = False
) -> ScreenState:
    """Returns the state with the dialog or the doubt that the general reader finds, if it does."""
    look = look_for_dialog(screen, previous.look, only_floating)
    if isinstance(look.found, LiveDialog):
        return replace(screen_state, state="blocked", dialog=look.found.dialog, box=None, draft="", look=look)
    if look.found:
        return replace(screen_state, state="unknown", box=None, draft="", look=look)
    return screen_state if look is NO_LOOK else replace(screen_state, look=look)


def _with_unnamed_agent(screen_state: ScreenState, screen: Screen, previous: ScreenState) -> ScreenState:
    """Adds to the reading of a program with no profile whether it is an agent, and what that is doing."""
    was_agent = previous.unnamed and (previous.command, previous.alternate) == (
        screen.command,
        screen.alternate,
    )
    earlier = previous.last_box if was_agent and isinstance(previous.last_box, GeneralBox) else None
    asks = screen_state.dialog is not None or screen_state.may_need_you
    box = None if asks else find_general_box(screen, earlier)
    if box and not is_an_agents(screen, box, earlier):
        box = None
    # An agent that has left the main screen gives the cursor back.
    if not (box or (was_agent and (screen.alternate or asks or not screen.cursor_visible))):
        return screen_state
    screen_state = replace(screen_state, unnamed=True, command=screen.command, alternate=screen.alternate)
    if asks:
        return screen_state
    screen_state = replace(screen_state, state="unknown", box=box, draft=box.draft if box else "")
    return (
        _by_general_signs(screen_state, screen, box) if box and not is_covered(screen, box) else screen_state
    )


def _read_with_profile(chosen: Candidate, screen: Screen, previous: ScreenState) -> ScreenState:
    profile = chosen.profile
    if chosen.box and _is_an_echo(profile, chosen.box, screen, previous.last_box):
        return replace(_unknown_state(profile, screen, 0), tracked=previous.tracked)
    if chosen.box:
        screen_state = _read_with_box(profile, screen, chosen.box, previous)
        if screen_state.dialog or screen_state.subagent or not _may_be_covered(profile, chosen.box, screen):
            return screen_state
        return _with_general_dialog(screen_state, screen, previous, only_floating=bool(profile.dialogs))
    if on_screen := chosen.dialog:
        screen_state = _unknown_state(profile, screen, on_screen.rows.start)
        return _with_dialog(screen_state, on_screen, screen, previous)
    return _read_unfamiliar(chosen, screen, previous)


def _is_an_echo(
    profile: Profile, box: InputBoxOnScreen, screen: Screen, last_box: InputBoxOnScreen | None
) -> bool:
    """Whether the box is only one of the user's messages, with which a half-drawn frame ends.

    An agent may draw those between the box's edges. The real box has more, unless the user has hidden that.
    """

    def has_only_edges(box: InputBoxOnScreen) -> bool:
        return box.top == box.row - 1 and "\n" not in box.footer

    if screen.alternate or not (profile.input_box.edge and box.draft and has_only_edges(box)):
        return False
    return last_box is None or not has_only_edges(last_box)


def _may_be_covered(profile: Profile, box: InputBoxOnScreen, screen: Screen) -> bool:
    """Whether a dialog that the profile does not know may have the keys, though the input box shows."""
    has_cursor = screen.cursor_visible or screen.top + screen.cursor[1] >= box.top
    return not profile.dialogs or (screen.alternate and not has_cursor)


def _read_unfamiliar(chosen: Candidate, screen: Screen, previous: ScreenState) -> ScreenState:
    """Reads a screen of a known agent that shows neither its profile's box nor one of its dialogs."""
    unknown = _unknown_state(chosen.profile, screen, 0)
    if _works_without_box(chosen, screen, previous):
        return replace(unknown, state="working")
    if chosen.is_earlier:
        unknown = replace(unknown, tracked=previous.tracked, alternate=previous.alternate)
    elif (classic := find_classic_dialog(screen)) and not _may_be_an_agents(classic, screen):
        return _read_without_profile(screen, previous)
    screen_state = _with_general_dialog(unknown, screen, previous)
    if screen_state.look.found is None and (doubt := doubt_by_numbers(screen)):
        return replace(unknown, look=DialogLook(doubt))
    return screen_state


def _works_without_box(chosen: Candidate, screen: Screen, previous: ScreenState) -> bool:
    """Whether an agent has left its line editor's prompt for a turn. One that is starting has had none."""
    profile = chosen.profile
    if not profile.input_box.line or screen.alternate:
        return False
    is_started = chosen.is_earlier and (previous.state != "unknown" or previous.alternate)
    return is_started or bool(profile.working.line.search(screen.rows[last_filled(screen.rows)]))


def _unknown_state(
    profile: Profile, screen: Screen, transcript_end: int, box: InputBoxOnScreen | None = None
) -> ScreenState:
    near = screen.rows[max(transcript_end - _NEAR_ROWS, 0) : transcript_end]
    scrolled = screen.alternate and any(map(profile.transcript.scrolled.search, filter(None, near)))
    return ScreenState(
        profile,
        profile.agent,
        "unknown",
        draft=box.draft if box else "",
        box=box,
        scrolled=scrolled,
        command=screen.command,
        title=screen.title,
        alternate=screen.alternate,
    )


def _with_dialog(
    screen_state: ScreenState, on_screen: DialogOnScreen, screen: Screen, previous: ScreenState
) -> ScreenState:
    if on_screen.shape and on_screen.shape.loading:
        return screen_state
    tracked = track_dialog(
        previous.tracked if previous.agent == screen_state.agent else None, on_screen, screen
    )
    return replace(screen_state, state="blocked", dialog=tracked.dialog, on_screen=on_screen, tracked=tracked)


def _read_with_box(
    profile: Profile, screen: Screen, box: InputBoxOnScreen, previous: ScreenState
) -> ScreenState:
    if profile.input_box.line:
        return replace(_unknown_state(profile, screen, box.top, box), state="idle")
    if profile.input_box.subagent.search(f"{screen.rows[box.row]}\n{box.footer}"):
        return replace(_unknown_state(profile, screen, box.top), subagent=True, scrolled=False)
    screen_state = _unknown_state(profile, screen, box.top, box)
    if isinstance(box, GeneralBox) and is_covered(screen, box):
        return screen_state
    near = range(max(box.top - _NEAR_ROWS + 1, 0), box.top)
    notice = next((index for index in near if profile.held.notice.search(screen.rows[index])), None)
    if notice is not None:
        held = find_dialog(profile, screen, notice)
        return (
            _with_dialog(screen_state, held, screen, previous)
            if held
            else replace(screen_state, tracked=previous.tracked)
        )
    if unopened := find_unopened_question(profile, screen, box.top):
        return _with_dialog(screen_state, unopened, screen, previous)
    if _is_working(profile, screen, box, previous):
        return replace(screen_state, state="working")
    if profile.working.waiting.search(_last_block(screen, box)) and not screen_state.scrolled:
        return replace(screen_state, state="working", waiting=True)
    return _by_general_signs(screen_state, screen, box)


def _by_general_signs(screen_state: ScreenState, screen: Screen, box: InputBoxOnScreen) -> ScreenState:
    sign = find_work_sign(screen, box, screen_state.has_own_work_signs)
    return replace(screen_state, state="working" if sign else "idle", work_sign=sign)


def _is_working(profile: Profile, screen: Screen, box: InputBoxOnScreen, previous: ScreenState) -> bool:
    signs = profile.working
    if signs.footer.search(box.footer) or signs.title.search(screen.title):
        return True
    if any(map(signs.line.search, screen.rows[max(box.top - _STATUS_ROWS, screen.top) : box.row])):
        return True
    if signs.faint_prompt and _is_prompt_faint(screen, box):
        return True
    was_working = previous.state == "working" and not previous.waiting
    if not (box.draft and screen.alternate and was_working and signs.unfinished):
        return False
    # Without colours, a draft hides every sign of work. The turn goes on until the transcript shows its end.
    block = _last_block(screen, box)
    return not block or bool(signs.unfinished.search(block))


def _is_prompt_faint(screen: Screen, box: InputBoxOnScreen) -> bool:
    # The rule above it has a colour of its own, so no style comes from further up.
    style = style_at(split_spans(screen.styled_rows[box.top : box.row + 1])[-1], 0)
    return is_faint_on_any_theme(style)


def _last_block(screen: Screen, box: InputBoxOnScreen) -> str:
    """Returns the transcript from its last row that is not indented, or "" if there is none."""
    rows = screen.rows
    start = next(
        (index for index in reversed(range(box.top)) if rows[index] and not indent(rows[index])), box.top
    )
    return "\n".join(rows[start : box.top])
