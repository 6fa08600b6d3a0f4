"""What a program with no profile, such as a shell or a REPL, would make of typed text."""

import re
from typing import Literal

from agentwire_tui.agents.rows import style_at
from agentwire_tui.agents.shell import at_shell_prompt, starts_with_prompt
from agentwire_tui.delivery.view import SHELLS, View, legible

Input = Literal["ready", "busy", "draft", "continued", "password", "question", "unclear"]

_SECRET = re.compile(r"(?i)\b(pass(word|phrase|code)|pin|token|secret|verification code)\b")
_PASSWORD = re.compile(_SECRET.pattern + r"[^:]*:[ >❯›»]*$")
_YES_OR_NO = re.compile(r"(?i)[\[(] *y(es)? */ *no?\b[^\])]*[\])][ ?:>❯›»→-]*$")
# A bare question mark is not enough on the line above: that is how a chat program ends its turn.
_ASKS_ABOVE = re.compile(r"(?i)\? *[\[(].*[\])][ :]*$|\bpress (enter|return|any key)\b")
_BARE_PROMPT = re.compile(r" *([-=>]?>|[:?❯›»→])? *")
_SHELL_LINE = re.compile(r"➜ |(\S.{0,80}?)?([$❯»λ]|(?<![\d ])%|(?<=[\w~/\]])#) +\S")
_SHELL_CONTINUES = re.compile(r"((d?quote|bquote|heredoc|pipe|cmd\w+|for|while|if|then|else|function) ?)*> ")
_REPL_CONTINUES = re.compile(r" *\.\.\.[:>]? +|\w+[-'(][#>] ")
_QUESTION = re.compile(r"(?i)\? *([\[(].*[\])])?[ :]*$|\bpress (enter|return|any key)\b")
# The shortest start of a line that is a prompt. What follows it was typed.
_PROMPT = re.compile(
    r"➜  \S+(?: git:\(\S+\))?(?: ✗)? |In \[\d+\]: |\((?i:pdb|gdb|lldb)\) |\.\.\. "
    r"|.{0,200}?(?:[$>❯›»λ]|(?<!#)#|(?<!\d)%)(?:[ \xa0]|$)"
)


def asks_plainly(line: str) -> bool:
    """Whether the line can only be a program's question."""
    return bool(_PASSWORD.search(line) or _YES_OR_NO.search(line))


def shell_has_keys(view: View) -> bool:
    """Whether an interactive shell is in the foreground. Only Linux tells it from a script."""
    return view.screen.command in SHELLS and view.modes.controls_jobs is not False


def is_shell_line(row: str) -> bool:
    """Whether the row looks like a command at a shell's prompt."""
    return starts_with_prompt(row) or _SHELL_LINE.match(row) is not None


def asking_line(view: View) -> str:
    """The cursor's line, after the line above if the question is there."""
    above = _question_above(view)
    return f"{above}\n{view.cursor_line}" if above else view.cursor_line


def input_state(view: View) -> Input:
    state = _shown_state(view)
    return "busy" if state == "ready" and is_busy(view) else state


def is_busy(view: View) -> bool:
    """Whether typed text would wait for whatever reads next, whatever the screen shows."""
    return view.modes.cooked and view.modes.busy


def _shown_state(view: View) -> Input:
    line, hides_typing = view.before_cursor, view.modes.hides_typing
    if above := _question_above(view):
        return "password" if hides_typing and not _YES_OR_NO.search(above) else "question"
    if not line.strip():
        return "unclear" if view.cursor_line.strip() else "busy" if _runs_for_a_shell(view) else "ready"
    if _continues(view):
        return "ready" if _is_ours(_line_above(view), view) else "continued"
    prompt = _PROMPT.match(line)
    asks = asks_plainly(line) or (hides_typing and _SECRET.search(line))
    if prompt and not line[prompt.end() :].strip() and not asks:
        return "draft" if _has_text_at_cursor(view) else "ready"
    if _PASSWORD.search(line) or (hides_typing and (_SECRET.search(line) or not prompt)):
        return "password"
    if _YES_OR_NO.search(line) or (_QUESTION.search(line) and not prompt):
        return "question"
    return "draft" if prompt and (at_shell_prompt(view.screen) or prompt.end() < 16) else "unclear"


def _question_above(view: View) -> str | None:
    if not _BARE_PROMPT.fullmatch(view.cursor_line) or (shell_has_keys(view) and not view.modes.cooked):
        return None
    above = _line_above(view)
    if starts_with_prompt(above) or (_asks(view.modes.last_paste) and _is_ours(above, view)):
        return None
    return above if _asks(above) or (view.modes.hides_typing and _SECRET.search(above)) else None


def _asks(line: str) -> bool:
    return asks_plainly(line) or _ASKS_ABOVE.search(line) is not None


def _line_above(view: View) -> str:
    """Under a prompt an empty line is only spacing. Elsewhere it is an answer that has been given."""
    lines = [text for first, text in view.screen.lines() if first <= view.cursor_row][-3:-1]
    if view.cursor_line:
        lines = [line for line in lines if line]
    return lines[-1] if lines else ""


def _is_ours(line: str, view: View) -> bool:
    """Whether the line ends in the text that we typed last, as an echo or a filter's copy does."""
    ours = legible(view.modes.last_paste).casefold()
    return bool(ours) and legible(line).casefold().endswith(ours)


def _continues(view: View) -> bool:
    """Whether the prompt asks for the rest of a command that earlier lines began."""
    if _has_text_at_cursor(view):
        return False
    if _REPL_CONTINUES.fullmatch(view.before_cursor):
        return True
    if not (shell_has_keys(view) and _SHELL_CONTINUES.fullmatch(view.before_cursor)):
        return False
    # With no other prompt before it, this is the shell's ordinary one.
    opening = next(filter(is_shell_line, reversed(view.screen.rows[: view.cursor_row])), None)
    return opening is not None and "PS1=" not in opening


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
