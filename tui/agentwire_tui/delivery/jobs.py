"""Whether keys go to a shell or to a program, and whether a shell gets what the program leaves."""

from agentwire_tui.agents.shell import starts_with_prompt
from agentwire_tui.delivery.programs import FILTERS, starts_repl
from agentwire_tui.delivery.prompts import input_state, last_prompt, shell_has_keys
from agentwire_tui.delivery.view import View


def program_takes_keys(view: View) -> bool:
    """Whether the foreground program reads the terminal, or is known to do so again. `make` is not."""
    modes = view.modes
    if shell_has_keys(view):
        return modes.reading  # as its `read` does
    if view.screen.alternate or modes.reading or modes.has_read or not modes.cooked:
        return True
    return input_state(view) == "ready" or last_prompt(view) == "repl" or starts_repl(modes.arguments)


def shell_is_behind(view: View) -> bool:
    if view.modes.job is None:
        return any(map(starts_with_prompt, view.screen.rows))
    return view.modes.job or shell_has_keys(view)


def may_leave_lines(view: View) -> bool:
    """Whether the program may end after one line, and a shell run the others."""
    return shell_is_behind(view) and view.command not in FILTERS
