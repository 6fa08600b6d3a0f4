"""The one login of `hosts add` in which ssh may ask. It looks at what the host has, and then may install."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.far_shell import INSTALL_FOLDER, far_command_line
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.setup import far_installer
from agentwire_tui.features.hosts.setup.far_installer import MARK
from agentwire_tui.features.hosts.setup.host_process import HostProcess
from agentwire_tui.features.hosts.setup.wheel import Wheel
from agentwire_tui.features.hosts.ssh.command import FIND_PRODUCT, ssh_command
from agentwire_tui.text.controls import one_line

_SURVEY_SECONDS, _SECONDS_WITH_QUESTIONS, _INSTALL_SECONDS = 60.0, 600.0, 1800.0
_LONGEST_LINE, _MOST_PROBLEM_LINES = 400, 30
_PYTHONS = "python3 python3.14 python3.13 python3.12 python3.11 python3.15 python"
_RUN_WHAT_FOLLOWS = "import sys; exec(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))"
_SCRIPT = "; ".join(
    (
        f'say() {{ printf "\\n{MARK} %s %s\\n" "$1" "$2"; }}',
        'ask() { "$@" </dev/null 2>/dev/null; }',
        'fits() { ask "$1" -c "import sys; sys.exit(sys.version_info < (3, 11))" && python=$1; }',
        FIND_PRODUCT,
        'test $# -gt 0 || set -- "$ours"',
        'say tmux "$(ask tmux -V)"',
        'say product "$(ask "$@" --version)"',
        f'say digest "$(ask cat "$HOME/{INSTALL_FOLDER}/current/digest")"',
        "python=",
        f'for each in {_PYTHONS}; do fits "$each" && break; done',
        'test -n "$python" || fits "$(ask uv python find --system ">=3.11")"',
        'say python "$(ask "${python:-python3}" -V)"',
        'say fitting "$python"',
        "say end survey",
        f'read -r order && exec "$python" -I -c "{_RUN_WHAT_FOLLOWS}"',
    )
)


class Survey(NamedTuple):
    """What a host has. A version is None where the program is missing."""

    tmux: str | None
    product: str | None
    digest: str | None  # of the wheel, if `hosts add` has installed the product
    python: str | None
    python_fits: bool


class SetupSession(HostProcess):
    """Both steps share one connection, so a password or a passphrase is typed once."""

    def __init__(self, name: str, host: HostSettings, show_error: Callable[[str], None] | None) -> None:
        """Without `show_error` there is no terminal, and ssh asks nothing."""
        line = far_command_line(host.command, _SCRIPT)
        super().__init__(name, host, ssh_command(host, line, may_ask=show_error is not None), show_error)

    def survey(self) -> Survey:
        found = dict(self._said(_SECONDS_WITH_QUESTIONS if self._show_error else _SURVEY_SECONDS))
        product = re.fullmatch(r"agentwire-tui (\S+)", found.get("product", ""))
        return Survey(
            tmux=found.get("tmux", "").removeprefix("tmux ") or None,
            product=product[1] if product else None,
            digest=(product and found.get("digest")) or None,
            python=found.get("python", "").removeprefix("Python ") or None,
            python_fits=bool(found.get("fitting")),
        )

    def install(self, wheel: Wheel, on_step: Callable[[str], None]) -> None:
        """Sends the installer and the wheel. Raises `Refused` with the end of pip's output if that fails."""
        source = Path(far_installer.__file__).read_bytes()
        order = {
            "folder": INSTALL_FOLDER,
            "file_name": wheel.file_name,
            "size": len(wheel.data),
            "digest": wheel.digest,
        }
        self.send(b"install\n%d\n%b%b\n%b" % (len(source), source, json.dumps(order).encode(), wheel.data))
        problem: list[str] = []
        for kind, text in self._said(_INSTALL_SECONDS):
            if kind == "step":
                on_step(text)
            elif kind == "problem":
                problem = [*problem[-_MOST_PROBLEM_LINES:], f"  {text}"]
            elif kind == "end" and text != "installed":
                raise Refused("\n".join([f"{self._name}: the install failed, and changed nothing", *problem]))

    def _said(self, seconds: float) -> Iterator[tuple[str, str]]:
        """Yields the kind and the text of our own lines, up to the one that ends a step."""
        for line in self.lines(seconds):
            mark, kind, text, *_ = (*line.split(" ", 2), "", "")
            if mark == MARK:
                yield kind, one_line(text, _LONGEST_LINE)
                if kind == "end":
                    return
