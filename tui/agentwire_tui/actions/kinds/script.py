"""The `script` action: runs a program with its arguments, and no shell."""

import asyncio
import contextlib
import os
import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agentwire_tui.actions.action import Action, ActionHost, ActionResult, PreviewRows, Step
from agentwire_tui.actions.backlog import Backlog
from agentwire_tui.actions.command_line import command_fault, command_risk, filled_arguments, hit_environment
from agentwire_tui.actions.keys import ValueReader, action_key
from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, run_program
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import REQUIRED
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, syntax_problem

SCRIPTS_AT_ONCE = 4
_KEPT_BYTES = 4096
_SHOWN_CHARACTERS = 200


def _read_command(reader: ValueReader, node: ConfigNode) -> tuple[str, ...]:
    if node.scalar is not None:
        reader.text(node)  # which notes a part that was read as a comment
    if not ((words := node.words()) and words[0]):
        raise BadValue(node.location, "is empty")
    if fault := next(filter(None, map(syntax_problem, words)), None):
        raise BadValue(node.location, f"{fault}, where a brace of its own is written twice")
    if fault := command_fault(words):
        raise BadValue(node.location, fault)
    if node.scalar is not None and (operators := {"|", ">", ">>", "<", "&&", "||"}.intersection(words)):
        reader.note(node.location, f"command runs with no shell, so {min(operators)} is a plain argument")
    home = str(Path.home()).replace("{", "{{").replace("}", "}}")
    return tuple(home + word[1:] if word.startswith("~/") else word for word in words)


@dataclass(frozen=True, kw_only=True)
class ScriptAction(Action):
    kind = "script"
    acts_outside = True
    label = "Script"
    help = "Runs a program, with no shell."

    command: tuple[str, ...] = action_key(
        REQUIRED,
        "Command",
        "Split into arguments, then filled in.",
        type="command",
        template=True,
        read=_read_command,
        find_problem=command_risk,
    )
    timeout: float = action_key(
        30.0, "Timeout", "Then it is ended, with its children.", type="duration", read=ValueReader.timeout
    )

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        if host := split_host(origin.pane)[1]:  # a host must not choose a folder of this machine
            origin = origin._replace(folder=f"{host}:{origin.folder}")
        return Step(self, match, origin, argv=filled_arguments(self.command, match, origin))

    def preview(self, step: Step) -> PreviewRows:
        return [("runs", shlex.join(step.argv))]

    def run(self, step: Step, host: ActionHost) -> None:
        host.worker(_ScriptBacklog).put(step, partial(self._run_program, step, host))

    async def try_out(self, step: Step, host: ActionHost) -> ActionResult:
        return await self._run_program(step, host)

    async def _run_program(self, step: Step, host: ActionHost) -> ActionResult:
        # So that `tmux` and `agentwire-tui` in the script mean the watched server, and the pane of the hit.
        tmux = {"TMUX": f"{host.paths.tmux_socket},0,0", "TMUX_PANE": step.origin.pane}
        variables = {**os.environ, **tmux, **hit_environment(step.match, step.origin)}
        # Never the pane's folder, where `./notify.sh` could be anyone's.
        folder = host.paths.config.parent if host.paths.config.parent.is_dir() else Path.home()
        program = step.argv[0]
        status = 0
        try:
            with contextlib.closing(_StderrTail()) as errors:
                await run_program(step.argv, self.timeout, folder, variables, errors.write_end)
        except CommandTimedOut:
            return ActionResult(False, f"{program} was ended after {self.timeout:g} s")
        except OSError as error:
            return ActionResult(False, f"{program} could not be run: {error.strerror}")
        except CommandFailed as error:
            if error.status is None:
                return ActionResult(False, str(error))
            status = error.status
        ending = f"exit status {status}" if status >= 0 else f"signal {-status}"
        said = f": {errors.last_line}" if status and errors.last_line else ""
        return ActionResult(status == 0, f"{program} ended with {ending}{said}")


class _ScriptBacklog(Backlog):
    def __init__(self, host: ActionHost) -> None:
        super().__init__(host, SCRIPTS_AT_ONCE)


class _StderrTail:
    """Keeps the end of a program's stderr. A child that it leaves running may write on, and is not waited
    for.
    """

    def __init__(self) -> None:
        self._read_end, self.write_end = os.pipe()
        self._tail = b""
        os.set_blocking(self._read_end, False)
        asyncio.get_running_loop().add_reader(self._read_end, self._read)

    @property
    def last_line(self) -> str:
        text = redact(self._tail.decode(errors="replace"))
        return one_line(text.strip().rpartition("\n")[2], _SHOWN_CHARACTERS)

    def close(self) -> None:
        self._read()
        os.close(self.write_end)

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._read_end, 1 << 16)
            self._tail = (self._tail + data)[-_KEPT_BYTES:]
            if not data:
                asyncio.get_running_loop().remove_reader(self._read_end)
                os.close(self._read_end)
