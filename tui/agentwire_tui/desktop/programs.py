"""Running other programs. Pane text reaches them only as whole arguments."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from agentwire_tui.base.programs import running

Command = tuple[str, ...]


def installed(commands: Iterable[Command]) -> list[Command]:
    return [command for command in commands if shutil.which(command[0])]


def filled(command: Command, values: Mapping[str, str]) -> Command:
    """Put each value in place of the argument `{name}`. A command with no such argument gets them last."""
    # The space keeps text from being an option, also for a program that does not know `--`.
    arguments = {f"{{{name}}}": f" {text}" if text.startswith("-") else text for name, text in values.items()}
    program, *words = command
    if not arguments.keys() & words:
        words += arguments
    return (program, *(arguments.get(word, word) for word in words))


class Programs:
    """Runs commands, and warns once of each program that lets us down."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._warned_of: set[str] = set()

    def warn_once(self, subject: str, message: str) -> None:
        if subject not in self._warned_of:
            self._warned_of.add(subject)
            self._warn(message)

    def warn_afresh(self) -> None:
        self._warned_of.clear()

    async def run_first_that_works(self, commands: Iterable[Command], seconds: float) -> bool:
        for command in commands:
            try:
                status = await run_program(command, seconds)
            except TimeoutError:
                problem = f"was stopped after {seconds:g} seconds"
            except OSError as error:
                problem = f"could not be run: {error.strerror}"
            except ValueError as error:
                problem = f"could not be run: {error}"
            else:
                if status == 0:
                    return True
                problem = f"failed with exit status {status}"
            self.warn_once(command[0], f"{command[0]} {problem}. Its later failures are not reported.")
        return False


async def run_program(command: Sequence[str], seconds: float, **options: Any) -> int:
    async with running(command, seconds, **options) as process:
        return await process.wait()
