"""Reads a prompt whose answer is typed at the cursor: a letter, a number, a text or a password."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.agents.dialog import GAP, Dialog, DialogOption, ProgramKind, with_id
from agentwire_tui.agents.general import wording
from agentwire_tui.agents.general.wording import TypedChoice
from agentwire_tui.agents.shell_prompt import at_shell_prompt, starts_with_prompt
from agentwire_tui.delivery.program_input import has_text_at_cursor, is_repl_line, is_shell_line
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.program_prompts.numbered_menu import find_numbered_menu, has_no_words, is_select_prompt
from agentwire_tui.program_prompts.prompt import ProgramPrompt

_MOST_DETAIL_LINES = 60
_CUT = f"[{GAP} earlier lines are in the pane]"
_CHAT_PROMPT = re.compile(r"(?i)\W*(you|human|me) *[:>] *")
_CONTINUE = (TypedChoice("", "Continue", "presses Enter"),)


class _Asked(NamedTuple):
    """The line that asks, and the lines that its program has printed before it."""

    line: str
    row: int
    above: Sequence[str]
    is_at_cursor: bool


def find_line_prompt(snapshot: TerminalSnapshot) -> ProgramPrompt | None:
    """Returns what the line at the cursor asks for, or the line above it if the answer has its own line."""
    line = snapshot.before_cursor
    if len(line) > wording.LONGEST_LINE or (has_text_at_cursor(snapshot) and not wording.has_mark(line)):
        return None
    earlier = [(row, text) for row, text in snapshot.screen.lines() if row < snapshot.line_row]
    asked = _Asked(line, snapshot.line_row, _since_command([text for _, text in earlier]), True)
    if menu := _numbered_menu(asked, snapshot):
        return menu
    if not line.strip() or has_no_words(line):
        if not (asked.above and _asks_for_next_line(asked, snapshot)):
            return None
        asked = _Asked(asked.above[-1], earlier[-1][0], asked.above[:-1], False)
    elif _is_command_prompt(line, snapshot):
        return None
    return _by_wording(asked, snapshot)


def _since_command(lines: list[str]) -> list[str]:
    """Returns the lines after the shell's last command."""
    # A diff's rows begin with a space or a sign, and may quote a command.
    commands = (i for i, line in enumerate(lines, 1) if line[:1] not in " +-" and is_shell_line(line))
    return lines[max(commands, default=0) :]


def _is_command_prompt(line: str, snapshot: TerminalSnapshot) -> bool:
    """Whether the line is that of a shell, a REPL or a chat, with or without a command after it."""
    if wording.has_mark(line):
        return False
    if wording.listed_choices(line) and snapshot.modes.cooked:
        return starts_with_prompt(line)
    is_shell = at_shell_prompt(snapshot.screen) or (is_shell_line(line) and not snapshot.modes.cooked)
    return is_shell or is_repl_line(line) or _CHAT_PROMPT.fullmatch(line) is not None


def _numbered_menu(asked: _Asked, snapshot: TerminalSnapshot) -> ProgramPrompt | None:
    line = asked.line
    # A REPL edits its own line, and may just have printed a numbered result.
    is_repl = not snapshot.modes.cooked and (is_repl_line(line) or has_no_words(line))
    if not is_select_prompt(line) and (is_repl or starts_with_prompt(line) or wording.listed_choices(line)):
        return None
    if snapshot.modes.hides_typing or (menu := find_numbered_menu(asked.above, line)) is None:
        return None
    above = asked.above[: menu.start]
    if has_no_words(line):
        has_title = bool(above) and wording.ends_as_request(above[-1])
        line, above = (above[-1], above[:-1]) if has_title else ("Choose one.", above)
    is_unmistakable = is_select_prompt(asked.line) or wording.ends_as_request(asked.line)
    return _prompt("menu", asked._replace(line=line, above=above), snapshot, menu.choices, is_unmistakable)


def _asks_for_next_line(asked: _Asked, snapshot: TerminalSnapshot) -> bool:
    """Whether the line above the cursor is the program's question, and not the echo of its input."""
    modes, (*before, above) = snapshot.modes, asked.above
    if not (modes.cooked and modes.reading) or len(above) > wording.LONGEST_LINE or is_repl_line(above):
        return False
    for typed in map(comparable, (modes.last_paste, *before[-1:])):
        if typed.endswith(("?", ":", "]", ")")) and comparable(above).endswith(typed):
            return False
    if wording.listed_choices(above) or wording.begins_as_request(above) or wording.wants_any_key(above):
        return True
    # A chat program ends its turn with a question, and then shows its usual `>`.
    return wording.ends_as_request(above) and (not asked.line.strip() or modes.hides_typing)


def _by_wording(asked: _Asked, snapshot: TerminalSnapshot) -> ProgramPrompt | None:
    line, modes = asked.line, snapshot.modes
    if choices := wording.listed_choices(line):
        return _prompt("confirm" if wording.is_yes_and_no(choices) else "menu", asked, snapshot, choices)
    is_password = modes.hides_typing and wording.names_secret(line)
    if wording.wants_any_key(line) and not (is_password and wording.ends_as_request(line)):
        return _prompt("menu", asked, snapshot, _CONTINUE)
    is_worded = wording.ends_as_request(line) or wording.has_mark(line) or wording.begins_as_request(line)
    if is_password:
        return _prompt("secret", asked, snapshot)
    if choices := wording.implied_choices(line, snapshot.command):
        return _prompt("confirm", asked, snapshot, choices)
    if modes.hides_typing:
        return _prompt("secret", asked, snapshot, is_unmistakable=is_worded)
    is_label = modes.cooked and asked.is_at_cursor and wording.is_label(line)
    if not ((is_worded or is_label) and _awaits_first_character(asked)):
        return None
    if wording.names_secret(line):
        return _prompt("secret", asked, snapshot)
    return _prompt("text", asked, snapshot, is_unmistakable=wording.is_request(line))


def _awaits_first_character(asked: _Asked) -> bool:
    """Whether the line ends as its program printed it, so that nobody has begun an answer."""
    line = asked.line
    if not asked.is_at_cursor or wording.ends_as_request(line):
        return True
    has_answer = re.search(r"[:?] +\S", wording.without_mark(line)) is not None
    return line.endswith((" ", ">", "]", ")")) and not has_answer


def _prompt(
    kind: ProgramKind,
    asked: _Asked,
    snapshot: TerminalSnapshot,
    choices: Sequence[TypedChoice] = (),
    is_unmistakable: bool = True,
) -> ProgramPrompt:
    options = tuple(DialogOption(n, each.label, each.description) for n, each in enumerate(choices, 1))
    question = wording.without_mark(asked.line)
    dialog = Dialog("", kind, snapshot.command or None, question, _detail(asked.above), False, options)
    if kind == "text":
        dialog = replace(dialog, default=wording.default_in(asked.line))
    elif kind == "secret":
        dialog = replace(dialog, echoes=snapshot.modes.echo)
    else:
        dialog = replace(dialog, default=next((each.label for each in choices if each.is_default), ""))
    return ProgramPrompt(
        with_id(dialog),
        snapshot.history_row_of(asked.row),
        snapshot.screen.width,
        snapshot.modes.group,
        tuple(choice.key for choice in choices),
        is_unmistakable=is_unmistakable,
    )


def _detail(above: Sequence[str]) -> str:
    """Returns what the program has printed since its last question about a choice, such as the next hunk."""
    lines = [line.expandtabs() for line in above[-_MOST_DETAIL_LINES:]]
    start = max((i for i, line in enumerate(lines, 1) if _is_answered_choice(line)), default=0)
    is_cut = not start and len(above) > len(lines)
    return "\n".join([_CUT, *lines] if is_cut else lines[start:]).strip("\n")


def _is_answered_choice(line: str) -> bool:
    question = line[: wording.LONGEST_LINE].rpartition(" ")[0]
    return line[:1] not in " +-" and bool(wording.listed_choices(question))
