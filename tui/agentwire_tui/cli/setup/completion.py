"""`setup completion`: a few lines that make a shell ask `cli/complete.py` what can follow."""

import os
import shlex
from argparse import Namespace
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths, xdg_folder
from agentwire_tui.cli.complete import WANTS_FILES
from agentwire_tui.cli.grammar import SETUP_KINDS
from agentwire_tui.cli.setup.additions import (
    SIGNATURE,
    Addition,
    BadChoice,
    MarkedLines,
    OwnFile,
    holding_block,
)
from agentwire_tui.cli.setup.program import shell_command

_SHELLS = SETUP_KINDS["completion"]

# macOS has bash 3.2, which lacks mapfile and compopt.
_BASH = """\
_agentwire_tui() {
  local found word
  COMPREPLY=()
  found=$(%(command)s --complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  if [ $? = %(files)d ]; then compopt -o default 2>/dev/null || :; return; fi
  while IFS= read -r word; do [ -z "$word" ] || COMPREPLY+=("$word"); done <<<"$found"
}
complete -F _agentwire_tui agentwire-tui
type compopt >/dev/null 2>&1 || complete -o default -F _agentwire_tui agentwire-tui
"""
_ZSH = """\
_agentwire_tui() {
  local -a found
  found=(${(f)"$(%(command)s --complete zsh "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  if (( $? == %(files)d )); then compset -P '--*='; _files; else _describe agentwire-tui found; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _agentwire_tui agentwire-tui
"""
_FISH = """\
# %(signature)s, which replaces or removes the whole file.
function __agentwire_tui
    %(command)s --complete fish (commandline -cp | string collect) 2>/dev/null
    test $status = %(files)d; and __fish_complete_path (commandline -ct | string replace -r -- '^--[^=]*=' '')
end
complete -c agentwire-tui -f -a '(__agentwire_tui)'
"""


def additions(paths: EnginePaths, arguments: Namespace) -> list[Addition]:
    if arguments.remove:
        return [
            each for shell in _SHELLS if arguments.kind in (None, shell) for each in _places(paths, shell)
        ]
    shell = arguments.kind or Path(os.environ.get("SHELL", "")).name
    if shell not in _SHELLS:
        raise BadChoice("$SHELL is not bash, zsh or fish; name one, as in `setup completion bash`")
    places = {place.path: place for place in _places(paths, shell)}
    files = list(places)
    return [places[holding_block(files) or next((path for path in files if path.exists()), files[0])]]


def _places(paths: EnginePaths, shell: str) -> list[Addition]:
    """Returns the files that the lines may be in, with the best first."""
    command = shell_command(paths, _fish_quoted if shell == "fish" else shlex.quote)
    values = {"command": command, "files": WANTS_FILES, "signature": SIGNATURE}
    advice = f"It works in each new {shell}."
    if shell == "fish":
        path = xdg_folder("XDG_CONFIG_HOME", ".config") / "fish/completions/agentwire-tui.fish"
        return [OwnFile(path, _FISH % values, advice)]
    if shell == "zsh":
        return [MarkedLines(xdg_folder("ZDOTDIR", "") / ".zshrc", _ZSH % values, advice)]
    return [MarkedLines(Path.home() / name, _BASH % values, advice) for name in (".bashrc", ".bash_profile")]


def _fish_quoted(word: str) -> str:
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"
