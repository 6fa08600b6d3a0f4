"""Whether keys go to a shell or to a program, and whether a shell gets what the program leaves."""

from agentwire_tui.agents.shell_prompt import starts_with_prompt
from agentwire_tui.delivery.program_input import input_state, last_prompt, shell_has_keys
from agentwire_tui.delivery.programs import FILTERS, starts_repl
from agentwire_tui.delivery.snapshot import TerminalSnapshot


def program_takes_keys(snapshot: TerminalSnapshot) -> bool:
    """Whether the foreground program reads the terminal, or is known to do so again. `make` is not."""
    modes = snapshot.modes
    if shell_has_keys(snapshot):
        return modes.reading  # as its `read` does
    if snapshot.screen.alternate or modes.reading or modes.has_read or not modes.cooked:
        return True
    return input_state(snapshot) == "ready" or last_prompt(snapshot) == "repl" or starts_repl(modes.arguments)


def shell_is_behind(snapshot: TerminalSnapshot) -> bool:
    if snapshot.modes.job is None:
        return any(map(starts_with_prompt, snapshot.screen.rows))
    return snapshot.modes.job or shell_has_keys(snapshot)


def may_leave_lines(snapshot: TerminalSnapshot) -> bool:
    """Whether the program may end after one line, and a shell run the others."""
    return shell_is_behind(snapshot) and snapshot.command not in FILTERS
