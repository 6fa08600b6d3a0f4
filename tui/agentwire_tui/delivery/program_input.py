"""Decides what a program with no profile, such as a shell or a REPL, would make of typed text."""

import hashlib
import re
from typing import Literal, NamedTuple

from rich.cells import cell_len

from agentwire_tui.agents.rows import style_at
from agentwire_tui.agents.shell_prompt import at_shell_prompt, starts_with_prompt, themed_prompt
from agentwire_tui.delivery.programs import FILTERS, SHELLS, is_command, starts_repl
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.delivery.themed_prompt import (
    ends_in_theme_sign,
    ends_in_typed_operator,
    is_prompt_without_sign,
)
from agentwire_tui.text.styles import Style

InputState = Literal["ready", "busy", "draft", "continued", "password", "question", "unclear"]

# These hold messages back, so they are looser than those of `agents/general/wording.py`, which open a prompt.
_SECRET = re.compile(r"(?i)\b(pass(word|phrase|code)|pin|token|secret|verification code)\b")
_PASSWORD = re.compile(_SECRET.pattern + r"[^:]*:[ >❯›»]*$")
# With no colon, the word must stand alone: a prompt may name a folder such as `token-service`.
_NAMES_SECRET = re.compile(
    r"(?i)(?<![\w/.@~:-])(pass(word|phrase|code)|pin|token|secret|key|otp|verification code)(?![\w/.@-])"
)
_REQUEST = re.compile(r"(?i)\W*(please|enter|type|paste|input|provide|confirm)\b.*|.*[:?]")
_SENTENCE = re.compile(r"\W*[A-Z][a-z]+ [a-z]+\b| *\? ")
_YES_OR_NO = re.compile(r"(?i)[\[(] *y(es)? */ *no?\b[^\])]*[\])][ ?:>❯›»→-]*$")
_PRESS_A_KEY = r"\bpress (enter|return|any key)\b"
# A bare question mark is not enough on the line above: that is how a chat program ends its turn.
_QUESTION_ABOVE_PROMPT = re.compile(rf"(?i)\? *[\[(].*[\])][ :]*$|{_PRESS_A_KEY}")
_BARE_PROMPT = re.compile(r" *([-=>]?>|[:?❯›»→])? *")
_SHELL_LINE = re.compile(r"➜ |(\S.{0,80}?)?([$❯»λ]|(?<![\d ])%|(?<=[\w~/\]])#) +\S")
_REPL_PROMPT = re.compile(
    r"(>>>|\.\.\.|In \[\d+\]:|\((?i:pdb|gdb|lldb)\)|\w[\w.-]*[-='(][#>]|(\w[^\s@/~]*( \[.*\])?)?>)( |$)"
)
_GREY = re.compile(r"90|38;5;(8|23[2-9]|24\d)|38;2;(1[0-7]\d|\d\d?);\2;\2")
_ACCOUNT = re.compile(r"[\w.-]+@[\w.-]+")
_SHELL_CONTINUES = re.compile(r"((d?quote|bquote|heredoc|pipe|cmd\w+|for|while|if|then|else|function) ?)*> ")
_REPL_CONTINUES = re.compile(r" *\.\.\.[:>]? +|\w+[-'(][#>] ")
_UNFINISHED = re.compile(
    r"""(\\|\||&&|[({]|\b(do|then))$|<<|^(for|while|until|if|case)\b|^[^'"]*(('[^']*'|"[^"]*")[^'"]*)*('[^']*|"[^"]*)$"""
)
_QUESTION = re.compile(rf"(?i)\? *([\[(].*[\])])?[ :]*$|{_PRESS_A_KEY}")
# The shortest start of a line that is a prompt. What follows it was typed.
_PROMPT = re.compile(
    r"➜  \S+(?: git:\(\S+\))?(?: ✗)? |In \[\d+\]: |\((?i:pdb|gdb|lldb)\) |\.\.\. "
    r"|.{0,200}?(?:[$>❯›»λ]|(?<!#)#|(?<!\d)%)(?:[ \xa0]|$)"
)
_FISH_READ = "read> "
_SETS_PROMPT = re.compile(r"\b(PS1|PROMPT)=")
_DRAFT_ROWS = 10


class ProgramQuestion(NamedTuple):
    """What a program asks."""

    text: str
    row: int | None  # its place in the pane's history; None for what may be the program's usual prompt
    is_secret: bool = False

    @property
    def id(self) -> str:
        """A hash of the words, which may hold a secret or come from a pane that is not recorded."""
        return hashlib.sha256(comparable(self.text).encode()).hexdigest()[:16]


def is_plain_question(line: str) -> bool:
    """Whether the line can only be a program's question."""
    return bool(_PASSWORD.search(line) or _YES_OR_NO.search(line))


def asks_for_secret(line: str) -> bool:
    """Whether the words ask for a password or the like."""
    if _YES_OR_NO.search(line) or "any key" in line.lower():
        return False
    is_request = (
        _REQUEST.fullmatch(line.strip()) or _SENTENCE.match(line) or line.rstrip().endswith((">", "›"))
    )
    return bool(_PASSWORD.search(line) or (is_request and _NAMES_SECRET.search(line)))


def shell_is_in_foreground(snapshot: TerminalSnapshot) -> bool:
    """Whether an interactive shell is in the foreground, and not a script."""
    return snapshot.command in SHELLS and snapshot.modes.controls_jobs is not False


def at_local_shell_prompt(snapshot: TerminalSnapshot) -> bool:
    """Whether the terminal's foreground process is a shell that waits for a command."""
    if not shell_is_in_foreground(snapshot):
        return False
    if not snapshot.modes.cooked or at_shell_prompt(snapshot.screen):
        return True
    # The others edit their line themselves, so with them this is the prompt of a `read`.
    has_no_editor = snapshot.command not in ("bash", "zsh", "fish")
    return has_no_editor and _PROMPT.match(snapshot.before_cursor) is not None


def shell_edits_line(snapshot: TerminalSnapshot) -> bool:
    """Whether the line editor of a shell on this machine has the terminal."""
    return snapshot.modes.edits_line and shell_is_in_foreground(snapshot)


def program_reads_input(snapshot: TerminalSnapshot) -> bool:
    """Whether the foreground program reads the terminal, or is known to do so again. `make` is not."""
    modes = snapshot.modes
    if shell_is_in_foreground(snapshot):
        return modes.reading  # as its `read` does
    if snapshot.screen.alternate or modes.reading or modes.has_read or not modes.cooked:
        return True
    return input_state(snapshot) == "ready" or last_prompt(snapshot) == "repl" or starts_repl(modes.arguments)


def _shell_reads_next(snapshot: TerminalSnapshot) -> bool:
    if snapshot.modes.job is None:
        return any(map(starts_with_prompt, snapshot.screen.rows))
    return snapshot.modes.job or shell_is_in_foreground(snapshot)


def shell_may_get_later_lines(snapshot: TerminalSnapshot) -> bool:
    """Whether the program may end after one line, and a shell run the others."""
    return _shell_reads_next(snapshot) and snapshot.command not in FILTERS


def is_shell_line(row: str) -> bool:
    """Whether the row looks like a command at a shell's prompt."""
    return starts_with_prompt(row) or _SHELL_LINE.match(row) is not None or bool(_after_themed_prompt(row))


def _after_themed_prompt(line: str) -> str:
    prompt = themed_prompt(line)
    return line[prompt.end() :].strip() if prompt else ""


def _prompt_of(line: str) -> re.Match[str] | None:
    """Returns the known prompt with which the line begins. A theme may have a `$` or `❯` among its parts."""
    usual, themed = _PROMPT.match(line), themed_prompt(line)
    if usual and themed and usual.end() > themed.end():
        return (
            usual if line.startswith("➜  ") or not line[themed.end() : usual.end()].strip()[:-1] else themed
        )
    return themed or usual


def is_repl_line(line: str) -> bool:
    """Whether the line begins with a REPL's prompt."""
    return _REPL_PROMPT.match(line) is not None


def command_in(line: str) -> str:
    """Returns what was entered at the shell's prompt with which the line begins, if it does."""
    prompt = _prompt_of(line)
    if not prompt or line.endswith("^C") or not (is_shell_line(line) or _ACCOUNT.match(line)):
        return ""
    return line[prompt.end() :].strip()


def after_prompt(line: str) -> str | None:
    """Returns what follows the known prompt with which the line begins."""
    prompt = _prompt_of(line)
    return line[prompt.end() :] if prompt else None


def last_prompt(snapshot: TerminalSnapshot) -> str | None:
    """Returns who showed the last prompt: `repl`, or `shell` with any user@host.

    `screen` is a program with none.
    """
    if snapshot.screen.alternate or not snapshot.screen.cursor_visible:
        return "screen"
    line = "" if snapshot.modes.busy else snapshot.before_cursor
    if _REPL_PROMPT.match(line) and not (
        _SHELL_CONTINUES.fullmatch(line) and _is_continued_by_shell(snapshot)
    ):
        return "repl"
    if line and (at_shell_prompt(snapshot.screen) or command_in(line)):
        return _shell_of(line)
    for line in reversed(_lines_above(snapshot)):
        # In output, a line that begins with `> ` or `... ` is seldom a command.
        prompt = None if line.startswith(("> ", "...")) else _REPL_PROMPT.match(line)
        if prompt and line[prompt.end() :]:
            return "repl"
        if command_in(line):
            return _shell_of(line)
    return None


def _shell_of(line: str) -> str:
    account = _ACCOUNT.search(line.removesuffix(after_prompt(line) or ""))
    return f"shell {account[0]}" if account else "shell"


def _lines_above(snapshot: TerminalSnapshot) -> list[str]:
    return [text for first, text in snapshot.screen.lines() if first < snapshot.line_row]


def asking_line(snapshot: TerminalSnapshot) -> str:
    """Returns the cursor's line, after the line above if the question is there."""
    above = _question_above(snapshot)
    return f"{above}\n{snapshot.cursor_line}" if above else snapshot.cursor_line


def question_in(snapshot: TerminalSnapshot) -> ProgramQuestion | None:
    """Returns what a program with no profile asks, if it does."""
    if dialog := snapshot.screen_state.dialog:
        rows = snapshot.screen_state.on_screen.rows if snapshot.screen_state.on_screen else range(0)
        return ProgramQuestion(dialog.question, snapshot.history_row_of(rows.start) if rows else 0)
    state, line = input_state(snapshot), snapshot.before_cursor
    if state in ("question", "password"):
        # The bare prompt under a question may be printed later, so only the question counts.
        row, text = _row_above(snapshot) if _question_above(snapshot) else (snapshot.line_row, line)
        return ProgramQuestion(text, snapshot.history_row_of(row), state == "password")
    is_waiting = snapshot.modes.reading if snapshot.modes.cooked else line.endswith((" ", ":"))
    if state == "unclear" and line.strip() and is_waiting and snapshot.screen.cursor_visible:
        return None if snapshot.screen.alternate else ProgramQuestion(line, None)
    return None


def input_state(snapshot: TerminalSnapshot) -> InputState:
    state = _shown_state(snapshot)
    return "busy" if state == "ready" and is_busy(snapshot) else state


def is_busy(snapshot: TerminalSnapshot) -> bool:
    """Whether typed text may wait for whatever reads next, whatever the screen shows."""
    modes = snapshot.modes
    return modes.cooked and not modes.reading and modes.group is not None


def _shown_state(snapshot: TerminalSnapshot) -> InputState:
    line, modes = snapshot.before_cursor, snapshot.modes
    if above := _question_above(snapshot):
        is_hidden = modes.hides_typing and not _asks_for_choice(above)
        return "password" if is_hidden or (not modes.cooked and asks_for_secret(above)) else "question"
    if modes.hides_typing and not (_asks_for_choice(line) or (modes.says_ready and not line.strip())):
        # Echo is off. Unless the program is known not to read, it wants something that must not show.
        return "busy" if modes.busy and not asks_for_secret(line) else "password"
    if not line.strip():
        return _state_of_blank_line(snapshot)
    if _continues(snapshot):
        return "ready" if _ends_with_our_text(_row_above(snapshot)[1], snapshot) else "continued"
    if state := _state_of_command_line(snapshot):
        return state
    prompt = _known_prompt(snapshot)
    if prompt and not line[prompt.end() :].strip() and not is_plain_question(line):
        return "draft" if has_text_at_cursor(snapshot) else "ready"
    if _PASSWORD.search(line) or (not prompt and asks_for_secret(line)):
        return "password"
    if _YES_OR_NO.search(line) or (not prompt and (_QUESTION.search(line) or line.startswith("? "))):
        return "question"
    return "draft" if prompt and (at_shell_prompt(snapshot.screen) or prompt.end() < 16) else "unclear"


def _state_of_command_line(snapshot: TerminalSnapshot) -> InputState | None:
    """Returns the state of a shell's command line in any theme, or None if only its wording can tell."""
    line, is_local = snapshot.before_cursor, shell_edits_line(snapshot)
    if not (is_local or _edits_line_elsewhere(snapshot)):
        return None
    if is_local and snapshot.command == "fish" and line.startswith(_FISH_READ):
        return "question"
    if is_plain_question(line) or asks_for_secret(line) or _is_uncoloured_sentence(snapshot):
        return None  # `read -e` uses the same editor
    is_coloured = _is_coloured(snapshot, len(snapshot.row_before_cursor.rstrip()) - 1)
    if ends_in_theme_sign(line, is_coloured) or (is_local and _has_no_sign(snapshot, is_coloured)):
        return "draft" if has_text_at_cursor(snapshot) else "ready"
    if ends_in_typed_operator(line):
        return "draft"
    return "draft" if _after_themed_prompt(line) and not _PROMPT.match(line) else None


def _edits_line_elsewhere(snapshot: TerminalSnapshot) -> bool:
    """Whether a line editor seems to be behind `ssh`. It asks for bracketed pastes, and `read` does not."""
    modes = snapshot.modes
    if modes.cooked or not (modes.relays and snapshot.screen.cursor_visible):
        return False
    if modes.bracketed_paste is None:
        return themed_prompt(snapshot.before_cursor) is not None
    return modes.bracketed_paste


def _has_no_sign(snapshot: TerminalSnapshot, is_coloured: bool) -> bool:
    """Whether the line is a prompt that simply ends in a space. bash colours nothing that is typed."""
    line = snapshot.before_cursor
    if is_prompt_without_sign(line):
        return True
    if not (snapshot.command == "bash" and is_coloured and line.endswith(" ")) or _REQUEST.fullmatch(
        line.strip()
    ):
        return False
    colour_runs_on = _is_coloured(snapshot, len(snapshot.row_before_cursor) - 1)
    return not (colour_runs_on or _PROMPT.match(line)) and not any(map(is_command, line.split()))


def _is_uncoloured_sentence(snapshot: TerminalSnapshot) -> bool:
    """Whether the line reads as a request. A theme's `Documents on main` has colours."""
    sentence = _SENTENCE.match(snapshot.before_cursor)
    return sentence is not None and not (sentence[0].strip() != "?" and _is_coloured(snapshot, 0))


def _is_coloured(snapshot: TerminalSnapshot, index: int) -> bool:
    style = _style_in_cursor_row(snapshot, index)
    return bool(style.foreground or style.background)


def _style_in_cursor_row(snapshot: TerminalSnapshot, index: int) -> Style:
    return style_at(snapshot.screen.spans[snapshot.cursor_row], index)


def _known_prompt(snapshot: TerminalSnapshot) -> re.Match[str] | None:
    """Returns the prompt at the cursor, if it is of a known kind.

    In raw mode only the screen is evidence: a visible cursor, and a prompt that is not a sentence.
    """
    prompt = _PROMPT.match(snapshot.before_cursor)
    if prompt is None or not (snapshot.modes.cooked or snapshot.screen.cursor_visible):
        return None
    text = prompt[0].rstrip()
    if text.endswith(("$", "#", "%")) or starts_with_prompt(prompt[0]):
        return prompt
    return None if asks_for_secret(text) or (_SENTENCE.match(text) and not snapshot.modes.cooked) else prompt


def _state_of_blank_line(snapshot: TerminalSnapshot) -> InputState:
    if shell_edits_line(snapshot) and not snapshot.modes.busy:
        return _state_of_empty_prompt(snapshot)
    if snapshot.cursor_line.strip():
        return "unclear"
    if not snapshot.modes.cooked:
        return "busy" if shell_is_in_foreground(snapshot) else "unclear"
    return "busy" if _runs_for_a_shell(snapshot) else "ready"


def _state_of_empty_prompt(snapshot: TerminalSnapshot) -> InputState:
    """Tells a prompt whose last row is empty from a draft that ends in a line break, and from `read -e`."""
    if has_text_at_cursor(snapshot) or len(snapshot.before_cursor) > 1:
        return "draft"
    above = _lines_above(snapshot)[-_DRAFT_ROWS:]
    command = next(filter(None, map(command_in, reversed(above))), "")
    if command and not _SETS_PROMPT.search(command):
        return "unclear"
    return "unclear" if above and (_asks(above[-1]) or _REQUEST.fullmatch(above[-1])) else "ready"


def _asks_for_choice(line: str) -> bool:
    """Whether the line asks for a choice or a key press, which is no secret even with echo off."""
    return bool(_YES_OR_NO.search(line) or _QUESTION_ABOVE_PROMPT.search(line)) and not _PASSWORD.search(line)


def _question_above(snapshot: TerminalSnapshot) -> str | None:
    modes = snapshot.modes
    if not _BARE_PROMPT.fullmatch(snapshot.cursor_line) or (
        shell_is_in_foreground(snapshot) and not modes.cooked
    ):
        return None
    above = _row_above(snapshot)[1]
    if starts_with_prompt(above) or (_asks(modes.last_paste) and _ends_with_our_text(above, snapshot)):
        return None
    is_unexplained = not (modes.busy or modes.says_ready) or asks_for_secret(above)
    if _asks(above) or (modes.hides_typing and is_unexplained):
        return above or None
    # Behind `ssh` the modes are those of `ssh`, so a request with nothing under it is all there is to see.
    is_unprompted = not (modes.cooked or snapshot.cursor_line) and snapshot.screen.cursor_visible
    return above if is_unprompted and _REQUEST.fullmatch(above) else None


def _asks(line: str) -> bool:
    return is_plain_question(line) or _QUESTION_ABOVE_PROMPT.search(line) is not None


def _row_above(snapshot: TerminalSnapshot) -> tuple[int, str]:
    """Returns the line above the cursor's.

    Under a prompt an empty line is only spacing. Elsewhere it is an answer that has been given.
    """
    lines = [line for line in snapshot.screen.lines() if line[0] <= snapshot.cursor_row][-3:-1]
    if snapshot.cursor_line:
        lines = [line for line in lines if line[1]]
    return lines[-1] if lines else (0, "")


def _ends_with_our_text(line: str, snapshot: TerminalSnapshot) -> bool:
    """Whether the line ends in the text that we typed last, as an echo or a filter's copy does."""
    ours = comparable(snapshot.modes.last_paste).casefold()
    return bool(ours) and comparable(line).casefold().endswith(ours)


def _continues(snapshot: TerminalSnapshot) -> bool:
    """Whether the prompt asks for the rest of a command that earlier lines began."""
    if has_text_at_cursor(snapshot) or not snapshot.screen.cursor_visible:
        return False
    if _REPL_CONTINUES.fullmatch(snapshot.before_cursor):
        return True
    return _SHELL_CONTINUES.fullmatch(snapshot.before_cursor) is not None and _is_continued_by_shell(snapshot)


def _is_continued_by_shell(snapshot: TerminalSnapshot) -> bool:
    """Whether a `> ` is a shell's request for more, and not the ordinary prompt of a shell or a REPL."""
    if not shell_is_in_foreground(snapshot):
        # Behind `ssh`, the command must be visibly unfinished. A REPL would have been started by a whole one.
        return (
            not snapshot.modes.cooked and _UNFINISHED.search(command_in(_last_opening(snapshot))) is not None
        )
    opening = next(filter(is_shell_line, reversed(snapshot.screen.rows[: snapshot.cursor_row])), None)
    if opening is None:  # the prompt has no known shape
        return snapshot.modes.edits_line and _UNFINISHED.search(_last_opening(snapshot)) is not None
    return not _SETS_PROMPT.search(opening)


def _last_opening(snapshot: TerminalSnapshot) -> str:
    """Returns the last line above the cursor that does not continue another."""
    lines = reversed(_lines_above(snapshot))
    return next((line for line in lines if not _SHELL_CONTINUES.match(f"{line} ")), "")


def _runs_for_a_shell(snapshot: TerminalSnapshot) -> bool:
    """Whether a shell waits behind this command, and would run whatever the command does not read."""
    modes = snapshot.modes
    if modes.reading:
        return False
    return (modes.cooked if modes.job is None else modes.job) or any(
        map(starts_with_prompt, snapshot.screen.rows)
    )


def has_text_at_cursor(snapshot: TerminalSnapshot) -> bool:
    """Whether typed text lies after the cursor.

    A suggestion is dim or grey, and a right-hand prompt stands apart.
    """
    screen, index = snapshot.screen, len(snapshot.row_before_cursor)
    row = screen.rows[snapshot.cursor_row]
    if not row[index : index + 2].strip():
        return False
    ends_at_edge = cell_len(row) >= screen.width - 1 and snapshot.cursor_row not in screen.wrapped
    if row[index] == " " and ends_at_edge and shell_edits_line(snapshot):
        return False  # the text has come within a column of the right-hand prompt
    style = _style_in_cursor_row(snapshot, index + 1)
    return "dim" not in style.flags and not _GREY.fullmatch(style.foreground)
