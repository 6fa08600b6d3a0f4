"""Finds the signs that name an agent: its process, title, banner and marks."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.rows import last_filled
from agentwire_tui.agents.shell_prompt import starts_with_prompt
from agentwire_tui.base.script_names import is_javascript, names_a_program
from agentwire_tui.text.screen import Screen

SignKind = Literal["process", "title", "banner", "mark", "menu", "habit"]


class Sign(NamedTuple):
    """One pattern of a profile, and the text that it was found in."""

    kind: SignKind
    pattern: SafePattern
    text: str


def find_signs(profile: Profile, screen: Screen, script: str, first_row: int) -> list[Sign]:
    """Returns the signs of this agent from a row on. `script` is what the pane's interpreter runs.

    A title and a banner outlive their agent, so nothing counts that is older than its farewell, and no
    row above a shell's prompt.
    """
    hints, visible = profile.hints, screen.rows[first_row:]
    farewell = max((at for at, row in enumerate(visible) if hints.farewell.search(row)), default=None)
    rows = [row for row in visible[0 if farewell is None else farewell + 1 :] if row]
    if not screen.alternate:
        rows = rows[max((at + 1 for at, row in enumerate(rows) if starts_with_prompt(row)), default=0) :]
    return [
        *_found("process", hints.command, filter(None, (screen.command, script))),
        *_found("title", hints.title, [screen.title] if farewell is None else []),
        *_found("banner", hints.banner, rows),
        *(sign for mark in hints.marks for sign in _found("mark", mark, rows)),
        *_found("menu", hints.menu, [last_two_rows(screen)]),
    ]


def find_habits(profile: Profile, screen: Screen) -> list[Sign]:
    """Returns what else of the profile the screen shows. Other agents may draw the same."""
    rows = [row for row in screen.rows[screen.top :] if row]
    transcript, working = profile.transcript, profile.working
    patterns = (transcript.bullet, transcript.echo, transcript.chrome, working.line, working.footer)
    return [sign for pattern in patterns for sign in _found("habit", pattern, rows)]


def last_two_rows(screen: Screen) -> str:
    stop = last_filled(screen.rows) + 1
    return " ".join(row.strip() for row in screen.rows[max(stop - 2, 0) : stop])


def name_it_alone(signs: Sequence[Sign], alternate: bool) -> bool:
    """Whether the signs name their agent on a screen that has neither its box nor one of its dialogs.

    One sign must be of the present, as its process and its menus are. A title may be from an earlier run,
    but a run that only prints stays on the main screen.
    """
    kinds = {sign.kind for sign in signs}
    if "process" in kinds:
        return bool(kinds & {"menu", "banner"}) or (alternate and "title" in kinds)
    return "menu" in kinds and bool(kinds & {"title", "banner"})


def outweigh_process(signs: Sequence[Sign], command: str, script: str) -> bool:
    """Whether the signs hold against a local program that has another name than the agent.

    It may have been started after the agent, under the title which that left. And if it is written in
    JavaScript, as most agents are, it may be a fork with the same marks.
    """
    kinds = {sign.kind for sign in signs}
    if kinds & {"process", "banner"} or not names_a_program(script or command):
        return True
    return "mark" in kinds and ("title" in kinds or not is_javascript(command))


def _found(kind: SignKind, pattern: SafePattern, texts: Iterable[str]) -> list[Sign]:
    text = next(filter(pattern.search, texts), None) if pattern else None
    return [] if text is None else [Sign(kind, pattern, text)]
