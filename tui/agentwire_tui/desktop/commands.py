"""Chooses, fills in and runs the desktop's programs. Pane text reaches them only as whole arguments."""

import shutil
from collections.abc import Callable, Iterable, Mapping

from agentwire_tui.base.programs import CommandFailed, run_program
from agentwire_tui.configfile.schema import Command


def installed(commands: Iterable[Command]) -> list[Command]:
    """Returns the commands whose program is on the PATH."""
    return [command for command in commands if shutil.which(command[0])]


def fill_command(command: Command, values: Mapping[str, str]) -> Command:
    """Puts each value in place of the argument `{name}`. A command with no such argument gets them last."""
    # The space keeps text from being an option, also for a program that does not know `--`.
    arguments = {f"{{{name}}}": f" {text}" if text.startswith("-") else text for name, text in values.items()}
    program, *words = command
    if not arguments.keys() & words:
        words += arguments
    return (program, *(arguments.get(word, word) for word in words))


class FallbackRunner:
    """Tries commands in turn until one works, and warns once of each program that fails."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._warned_of: set[str] = set()

    def warn_once(self, subject: str, message: str) -> None:
        if subject not in self._warned_of:
            self._warned_of.add(subject)
            self._warn(message)

    def reset_warnings(self) -> None:
        """Lets each warning be given once more, as after a change of the config."""
        self._warned_of.clear()

    async def run_first_that_works(self, commands: Iterable[Command], seconds: float) -> bool:
        """Returns whether any of the commands worked. Each gets `seconds`."""
        for command in commands:
            try:
                await run_program(command, seconds)
            except CommandFailed as error:
                self.warn_once(command[0], f"{error}. Its later failures are not reported.")
            else:
                return True
        return False
