"""Decides whether a program is asking something that no profile knows.

The terminal must show that a program waits for input, and the screen that this input is an answer. Neither
is enough: `cat` waits too, and a log can quote a question.
"""

import re
from dataclasses import replace

from agentwire_tui.agents.general.menu import POINTER
from agentwire_tui.delivery import ps
from agentwire_tui.delivery.program_input import shell_is_in_foreground
from agentwire_tui.delivery.programs import FILTERS
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.program_prompts.line_prompt import find_line_prompt
from agentwire_tui.program_prompts.prompt import ProgramPrompt

_LAST_LINES, _MENU_LINES, _LONGEST_LINE = 2, 60, 200
_MAY_ASK = re.compile(
    r"(?im)[:?>›»：？][ \t]*(?:[\[(].*[\])])?[ \t]*$|^ *(?:\?|\[\?\]) |^\?#|\by(?:es)?(?:/|,| or )n"
    r"|\b(?:press|hit|pass ?(?:word|phrase))\b|^\W*(?:please|enter|type|paste|input|provide|choose|select"
    r"|pick|specify)\b|[\[(]\w[/|].*[\])] *$|(?:[\w=\])] |\?\.\.\.)\Z"
)
_SHELL_PROMPT_END = re.compile(r"(?<!\?)[$#%] $")
# Where Linux and the BSD kernels keep a process that reads its terminal, as far as `ps` prints the name.
_TERMINAL_WAITS = ("wait_w", "n_tty", "tty", "ttread")


def may_ask(text: str) -> bool:
    """Whether a pane whose text ends like this is worth a closer look. It rules out logs and idle shells."""
    lines = text.rsplit("\n", _MENU_LINES)[-_MENU_LINES:]
    if _SHELL_PROMPT_END.search(lines[-1][-3:]):
        return False
    last = [line[:_LONGEST_LINE] + line[_LONGEST_LINE:][-_LONGEST_LINE:] for line in lines[-_LAST_LINES:]]
    return bool(_MAY_ASK.search("\n".join(last)) or POINTER.search("\n".join(lines)))


def find_program_prompt(snapshot: TerminalSnapshot) -> ProgramPrompt | None:
    """Returns the prompt at which the foreground program waits, if it does."""
    screen, state, modes = snapshot.screen, snapshot.screen_state, snapshot.modes
    if screen.dead or state.ignored or ((state.agent or state.dialog) and not state.live):
        return None
    if modes.busy or modes.unread or modes.group is None or snapshot.command in FILTERS:
        return None
    prompt = shown_dialog(snapshot)
    # In a full-screen program, such as an editor, the text at the cursor may be anything.
    if prompt is None and not (screen.alternate or state.agent or state.box):
        prompt = find_line_prompt(snapshot)
    if prompt is None:
        return None
    if shell_is_in_foreground(snapshot) and not _is_shells_read(prompt, snapshot):
        return None
    return prompt if prompt.is_unmistakable or is_surely_reading(snapshot) else None


def is_surely_reading(snapshot: TerminalSnapshot) -> bool:
    """Whether the program that has printed the last line is known to wait for input.

    `ssh` always reads, whatever runs behind it. A program that has asked for single keys is taken to read
    them where the system does not say, as on macOS.
    """
    modes = snapshot.modes
    return modes.reading if modes.cooked else not (modes.relays or modes.busy)


def shown_dialog(snapshot: TerminalSnapshot) -> ProgramPrompt | None:
    """Returns the general reader's dialog, whether or not its program reads just now."""
    screen, live = snapshot.screen, snapshot.screen_state.live
    # Behind `ssh`, nothing but the cursor tells a menu from a copy that another program has printed.
    if live is None or snapshot.modes.cooked or (live.cursor_is_under and snapshot.modes.relays):
        return None
    header = live.dialog.header or snapshot.screen_state.agent or snapshot.command or None
    return ProgramPrompt(
        replace(live.dialog, header=header),
        live.place,
        screen.as_drawn.width,
        snapshot.modes.group,
        live.keys,
        live,
        is_unmistakable=True,
    )


def job_takes_no_answer(tty: str, snapshot: TerminalSnapshot) -> bool:
    """Whether a script's `cat` is what reads, or the script only sleeps. It runs `ps`, so it blocks."""
    if snapshot.screen_state.live and not snapshot.screen.cursor_visible:
        return False  # an agent's job may have any process
    job = [process for process in ps.processes_on(tty) if process.group == snapshot.modes.group]
    if any(process.name in FILTERS and process.waits_in.startswith(_TERMINAL_WAITS) for process in job):
        return True
    return not snapshot.modes.reading and any(process.name == "sleep" for process in job)


def _is_shells_read(prompt: ProgramPrompt, snapshot: TerminalSnapshot) -> bool:
    """Whether an interactive shell runs `read` or `select`, and does not wait for a command."""
    if snapshot.modes.cooked:
        # These edit their own command line. With the others, the prompt could be their usual one.
        return snapshot.command in ("bash", "zsh", "fish") or prompt.is_unmistakable
    if snapshot.command == "zsh" and snapshot.before_cursor == "?# ":
        return True  # its `select` uses the editor of its command line
    # A command line asks for bracketed pastes, and `read -n1` does not.
    return bool(prompt.keys) and not snapshot.modes.bracketed_paste
