"""Says which evidence named a screen's agent, and which patterns gave its state and its dialog."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from agentwire_tui.agents.agent_choice import Candidate, weigh
from agentwire_tui.agents.agent_signs import Sign, find_habits
from agentwire_tui.agents.dialog import DialogCommand
from agentwire_tui.agents.explain.citing import Citer, finding, quoted
from agentwire_tui.agents.explain.general_evidence import general_dialog_evidence, general_state_evidence
from agentwire_tui.agents.explain.near_misses import NearMiss, near_misses
from agentwire_tui.agents.explain.tracing import Attempt, traced
from agentwire_tui.agents.general.bars import without_bars
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.text.screen import Screen

_LAYOUT = re.compile(r"commands\.layouts\[\d+\]\.opening")
_OTHER_DIALOG_KEYS = ("menus.line", "held.notice")
_SIGN_NAMES = {"process": "process", "title": "title", "banner": "banner", "mark": "marks", "menu": "menu"}


@dataclass
class Explanation:
    """Why a screen is read as it is. Each text is one line."""

    agent: str
    agent_evidence: list[str] = field(default_factory=list)
    state_evidence: list[str] = field(default_factory=list)
    dialog_evidence: list[str] = field(default_factory=list)
    closest: str | None = None  # the profile that nearly fits, if none has its box or dialog on the screen
    failures: list[NearMiss] = field(default_factory=list)  # of that profile


def explain_screen(
    profiles: Sequence[Profile],
    screen: Screen,
    screen_state: ScreenState,
    script: str,
    expected: str | None = None,
) -> Explanation:
    """Explains `screen_state`, which was read from `screen`. `expected` is the agent that it should show."""
    screen = without_bars(replace(screen.as_drawn, is_moving=False), screen_state.screen)
    cite, earlier = Citer(screen), screen_state.as_earlier()
    candidates = [weigh(traced(profile)[0], screen, script, earlier) for profile in profiles]
    chosen = next((each for each in candidates if each.profile.agent == screen_state.agent), None)
    attempts: list[Attempt] = []
    if chosen:
        profile, attempts = traced(chosen.profile)
        screen_state = read_screen([profile], screen.as_drawn, screen_state, script)
        why = Explanation(f"{profile.agent}: by {_grounds(chosen)}", _cite_signs(chosen.signs, cite))
    else:
        why = Explanation(f"none: {_why_nobody(candidates, screen.command, script)}")
        if screen_state.unnamed:
            why.agent_evidence.append("the general reader takes it for an agent, by its input box")
    why.agent_evidence += _rivals(candidates, chosen, expected)
    why.state_evidence = [*_state_evidence(screen_state, attempts, cite)]
    why.dialog_evidence = [*_dialog_evidence(screen_state, attempts, cite)]
    wanted = next((each for each in candidates if each.profile.agent == expected), chosen)
    if wanted is chosen and chosen and screen_state.state == "working":
        return why  # a line editor has no box meanwhile
    if closest := wanted or _closest(candidates, cite):
        _add_failures(why, closest, cite, is_chosen=closest is chosen)
    return why


def _grounds(candidate: Candidate) -> str:
    parts = list(dict.fromkeys(_SIGN_NAMES[sign.kind] for sign in candidate.signs))
    if candidate.has_shape:
        parts.append("input box" if candidate.box else "dialog")
    if not parts:
        return "an earlier screen, as nothing says that it has left"
    return f"its {', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else f"its {parts[0]}"


def _cite_signs(signs: Iterable[Sign], cite: Citer) -> list[str]:
    def place(sign: Sign) -> str:
        is_row = sign.kind not in ("process", "title")
        return cite.text(sign.text) if is_row else f"the {sign.kind}, {quoted(sign.text.strip())}"

    return [finding(sign.pattern, f"matches {place(sign)}") for sign in signs]


def _why_nobody(candidates: Sequence[Candidate], command: str, script: str) -> str:
    enough = [each for each in candidates if each.is_enough]
    most = max((each.weight for each in enough), default=0)
    if len(tied := [each.profile.agent for each in enough if each.weight == most]) > 1:
        return f"{' and '.join(sorted(tied))} fit equally well; `hints` in their profiles would part them"
    program = f"{script} (under {command})" if script else command or "this program"
    return f"the screen of {program} fits no profile"


def _rivals(candidates: Iterable[Candidate], chosen: Candidate | None, expected: str | None) -> Iterator[str]:
    """Yields why each other profile whose box or dialog shows has not been chosen."""
    candidates = sorted(candidates, key=lambda each: each.profile.agent)
    if expected and all(each.profile.agent != expected for each in candidates):
        yield f"no profile has `agent: {expected}`"
    for rival in candidates:
        if rival is chosen or not rival.has_shape:
            continue
        agent, shape = rival.profile.agent, "input box" if rival.box else "dialog"
        if rival.is_outweighed and rival.signs:
            yield f"the {shape} of {agent} fits, but others draw the like, and the program has another name"
        elif not rival.is_enough:
            yield f"the {shape} of {agent} fits, but others draw the like, and none of its `hints` matches"
        elif chosen:
            yield f"{agent} fits too, but has less evidence: {_grounds(rival)}"


def _matched(attempts: Iterable[Attempt], cite: Citer, *keys: str) -> list[str]:
    """Cites the last match of each key that starts like one of these."""
    last = {each.key: each for each in attempts if each.match and each.key.startswith(keys)}
    return [cite.matched(attempt) for attempt in last.values()]


def _state_evidence(screen_state: ScreenState, attempts: Sequence[Attempt], cite: Citer) -> Iterator[str]:
    if screen_state.dialog:
        return
    box = (
        _matched(attempts, cite, "input_box.prompt", "input_box.side", "input_box.plain_prompt")
        if screen_state.box
        else []
    )
    signs = _matched(attempts, cite, "working.", "input_box.subagent", "held.notice")
    yield from (*box, *signs)
    profile = screen_state.profile
    is_unexplained = screen_state.state == "working" and not (signs or screen_state.work_sign)
    if is_unexplained and profile and profile.working.faint_prompt:
        yield "working.faint_prompt is set, and the prompt is grey or dim"
    elif is_unexplained and profile and profile.input_box.line:
        yield "input_box.line is set, and the prompt has gone"
    elif screen_state.state == "idle" and profile:
        tried = {each.key: each.pattern for each in attempts if each.key.startswith("working.")}
        yield from (finding(pattern, "matches nothing") for pattern in tried.values())
    yield from general_state_evidence(screen_state, cite)


def _dialog_evidence(screen_state: ScreenState, attempts: Sequence[Attempt], cite: Citer) -> Iterator[str]:
    on_screen, profile = screen_state.on_screen, screen_state.profile
    if on_screen is None:
        yield from general_dialog_evidence(screen_state, cite)
        return
    shapes = profile.dialogs if profile else ()
    index = next((at for at, shape in enumerate(shapes) if shape is on_screen.shape), None)
    if on_screen.access == "unopened":
        yield from _matched(attempts, cite, "unopened.notice")
    elif index is None:
        yield from general_dialog_evidence(screen_state, cite)
    else:
        for key in (
            *(f"dialogs[{index}].{name}" for name in ("body", "options", "footer")),
            *_OTHER_DIALOG_KEYS,
        ):
            yield from _matched(attempts, cite, key)
        if command := on_screen.dialog.command:
            yield from _command_evidence(command, attempts, cite)


def _command_evidence(command: DialogCommand, attempts: Sequence[Attempt], cite: Citer) -> Iterator[str]:
    openings = [each for each in attempts if each.match and _LAYOUT.fullmatch(each.key)]
    if not (command.rows and openings):
        yield "none of commands.layouts finds the command"
        return
    yield finding(openings[-1].pattern, f"leads to the command in {cite.rows(command.rows)}")
    if command.exact is None:
        doubts = _matched(attempts, cite, "commands.unsure", "commands.warning")
        yield from doubts or [
            "the screen alone does not give the command exactly, as when it wraps or is cut"
        ]


def _closest(candidates: Iterable[Candidate], cite: Citer) -> Candidate | None:
    """Returns the profile of which most fits, unless next to nothing does."""

    def closeness(candidate: Candidate) -> float:
        keys = max((miss.fitting_keys for miss in near_misses(candidate.profile, cite)), default=0)
        return candidate.weight + keys + len(find_habits(candidate.profile, cite.screen)) / 10

    ranked = [(closeness(each), each) for each in sorted(candidates, key=lambda each: each.profile.agent)]
    most, closest = max(ranked, key=lambda pair: pair[0], default=(0, None))
    return closest if most >= 1 else None


def _add_failures(why: Explanation, closest: Candidate, cite: Citer, is_chosen: bool) -> None:
    if not closest.has_shape:
        why.failures = near_misses(closest.profile, cite)
    elif not closest.is_enough:
        hints = closest.profile.hints
        found = [sign.pattern for sign in closest.signs]
        patterns = (hints.command, hints.title, hints.banner, *hints.marks)
        named = [pattern for pattern in patterns if pattern and pattern not in found]
        why.failures = [NearMiss(finding(pattern, "matches nothing"), 0) for pattern in named]
    if why.failures and not is_chosen:
        why.agent_evidence += _cite_signs(closest.signs, cite)
    why.closest = closest.profile.agent if why.failures else None
