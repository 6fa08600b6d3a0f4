"""Whether keys go to a shell or to a program, and whether a shell gets what the program leaves."""

import re

from agentwire_tui.agents.shell import at_shell_prompt, starts_with_prompt
from agentwire_tui.delivery.prompts import input_state, is_shell_line, shell_has_keys
from agentwire_tui.delivery.view import SHELLS, View

# These read to the end of their input, and so leave no line to the shell.
_FILTERS = frozenset({"awk", "cat", "cut", "gawk", "grep", "jq", "mawk", "sed", "sort", "tee", "tr", "wc"})
_REPL_LINE = re.compile(r"(>>>|In \[\d+\]:|\((?i:pdb|gdb|lldb)\)|\w[\w.-]*(=#|=?>)|irb\S*>) +\S")


def own_program(view: View) -> str | None:
    """The program that takes the keys, unless that is a shell or will be once a command has ended."""
    screen, modes = view.screen, view.modes
    if shell_has_keys(view) or (at_shell_prompt(screen) and not (modes.cooked and modes.job)):
        return None
    takes_keys = screen.alternate or modes.reading or modes.has_read or not modes.cooked
    return (screen.command or None) if takes_keys or input_state(view) == "ready" or _in_repl(view) else None


def is_another_script(job: int | None, view: View) -> bool:
    """A script has the name of its shell, so the name does not show that it has ended."""
    if view.screen.command not in SHELLS or view.modes.group is None:
        return False
    return shell_has_keys(view) or job not in (None, view.modes.group)


def shell_is_behind(view: View) -> bool:
    if view.modes.job is None:
        return any(map(starts_with_prompt, view.screen.rows))
    return view.modes.job or shell_has_keys(view)


def may_leave_lines(view: View) -> bool:
    """Whether the program may end after one line, and a shell run the others."""
    return shell_is_behind(view) and view.screen.command not in _FILTERS


def _in_repl(view: View) -> bool:
    """Whether the last command on the screen was typed at a REPL's prompt."""
    for row in reversed(view.screen.rows[: view.cursor_row + 1]):
        if _REPL_LINE.match(row) or is_shell_line(row):
            return not starts_with_prompt(row) and _REPL_LINE.match(row) is not None
    return False
