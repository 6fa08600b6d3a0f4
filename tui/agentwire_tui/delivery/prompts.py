"""What a program with no profile, such as a shell or a REPL, would make of typed text."""

import re
from typing import Literal

from agentwire_tui.agents.rows import style_at
from agentwire_tui.agents.shell import at_shell_prompt, starts_with_prompt
from agentwire_tui.delivery.view import SHELLS, View

Input = Literal["ready", "busy", "draft", "password", "question", "unclear"]

_PASSWORD = re.compile(r"(?i)\b(pass(word|phrase|code)|pin|token|secret|verification code)\b[^:]*: *$")
_YES_OR_NO = re.compile(r"(?i)[\[(] *y(es)? */ *no?\b[^\])]*[\])][ ?:]*$")
_QUESTION = re.compile(r"(?i)\? *([\[(].*[\])])?[ :]*$|\bpress (enter|return|any key)\b")
# The shortest start of a line that is a prompt. What follows it was typed.
_PROMPT = re.compile(
    r"➜  \S+(?: git:\(\S+\))?(?: ✗)? |In \[\d+\]: |\((?i:pdb|gdb|lldb)\) |\.\.\. "
    r"|.{0,200}?(?:[$#>❯›»λ]|(?<!\d)%)(?:[ \xa0]|$)"
)


def asks_plainly(line: str) -> bool:
    """Whether the line can only be a program's question."""
    return bool(_PASSWORD.search(line) or _YES_OR_NO.search(line))


def input_state(view: View) -> Input:
    line = view.before_cursor
    if not line.strip():
        return "unclear" if view.cursor_line.strip() else "busy" if _runs_for_a_shell(view) else "ready"
    prompt = _PROMPT.match(line)
    if prompt and not line[prompt.end() :].strip():
        return "draft" if _has_text_at_cursor(view) else "ready"
    if _PASSWORD.search(line) or (view.modes.hides_typing and not prompt):
        return "password"
    if _YES_OR_NO.search(line) or (_QUESTION.search(line) and not prompt):
        return "question"
    return "draft" if prompt and (at_shell_prompt(view.screen) or prompt.end() < 16) else "unclear"


def own_program(view: View) -> str | None:
    """The program that takes the keys, unless that is a shell or will be once a command has ended."""
    screen, modes = view.screen, view.modes
    if screen.command in SHELLS or at_shell_prompt(screen):
        return None
    takes_keys = screen.alternate or modes.reading or not modes.cooked or input_state(view) == "ready"
    return screen.command if takes_keys and screen.command else None


def _runs_for_a_shell(view: View) -> bool:
    """Then what the command does not read is run by the shell afterwards."""
    modes = view.modes
    if modes.reading:
        return False
    return (modes.cooked if modes.job is None else modes.job) or any(
        map(starts_with_prompt, view.screen.rows)
    )


def _has_text_at_cursor(view: View) -> bool:
    """A suggestion is dim or grey, and a right-hand prompt stands apart."""
    column = view.screen.cursor[0]
    if not view.screen.rows[view.cursor_row][column : column + 2].strip():
        return False
    style = style_at(view.screen.spans[view.cursor_row], column + 1)
    return "dim" not in style.flags and style.foreground not in ("90", "38;5;8")
