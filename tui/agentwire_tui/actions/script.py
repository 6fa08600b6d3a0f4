"""The `script` action: a program with its arguments, and no shell."""

import asyncio
import contextlib
import os
from pathlib import Path

from agentwire_tui.actions.limits import Backlog, Complain, Result
from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, run_program
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact import redact
from agentwire_tui.triggers.commands import environment
from agentwire_tui.triggers.preview import Step

SCRIPTS_AT_ONCE = 4
_KEPT_BYTES = 4096
_SHOWN_CHARACTERS = 200


class Scripts:
    def __init__(self, config_folder: Path, tmux_socket: Path, complain: Complain) -> None:
        self._folder, self._tmux_socket = config_folder, tmux_socket
        self._backlog = Backlog(self.run, complain, SCRIPTS_AT_ONCE)

    def start(self, step: Step) -> None:
        self._backlog.put(step)

    async def run(self, step: Step) -> Result:
        """Never in the pane's folder, where `./notify.sh` could be anyone's."""
        # So that `tmux` and `agentwire-tui` in the script mean the watched server, and the pane of the hit.
        tmux = {"TMUX": f"{self._tmux_socket},0,0", "TMUX_PANE": step.scene.pane}
        variables = {**os.environ, **tmux, **environment(step.match, step.scene)}
        folder = self._folder if self._folder.is_dir() else Path.home()
        program = step.argv[0]
        status = 0
        try:
            with contextlib.closing(_Errors()) as errors:
                await run_program(step.argv, step.timeout, folder, variables, errors.inlet)
        except CommandTimedOut:
            return Result(False, f"{program} was ended after {step.timeout:g} s")
        except OSError as error:
            return Result(False, f"{program} could not be run: {error.strerror}")
        except CommandFailed as error:
            if error.status is None:
                return Result(False, str(error))
            status = error.status
        ending = f"exit status {status}" if status >= 0 else f"signal {-status}"
        said = f": {errors.last_line}" if status and errors.last_line else ""
        return Result(status == 0, f"{program} ended with {ending}{said}")

    async def close(self) -> None:
        await self._backlog.close()


class _Errors:
    """The end of a program's stderr. What it leaves in the background may write on, and is not waited for."""

    def __init__(self) -> None:
        self._outlet, self.inlet = os.pipe()
        self._tail = b""
        os.set_blocking(self._outlet, False)
        asyncio.get_running_loop().add_reader(self._outlet, self._read)

    @property
    def last_line(self) -> str:
        text = redact(self._tail.decode(errors="replace"))
        return one_line(text.strip().rpartition("\n")[2], _SHOWN_CHARACTERS)

    def close(self) -> None:
        self._read()
        os.close(self.inlet)

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._outlet, 1 << 16)
            self._tail = (self._tail + data)[-_KEPT_BYTES:]
            if not data:
                asyncio.get_running_loop().remove_reader(self._outlet)
                os.close(self._outlet)
