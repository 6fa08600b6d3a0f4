"""Writes a command line for another machine's login shell, which may be sh, zsh, fish or csh."""

import re
from collections.abc import Sequence

from agentwire_tui.base.paths import TMUX_FOLDERS

INSTALL_FOLDER = ".local/share/agentwire-tui/host"  # below the far home; `hosts add` installs there

# `ssh HOST COMMAND` reads no profile, so its PATH lacks all of these.
_USUAL_FOLDERS = (
    *("$HOME/.local/bin", "$HOME/bin", "$HOME/.nix-profile/bin", "$HOME/.linuxbrew/bin", "$HOME/.cargo/bin"),
    *TMUX_FOLDERS,
    *("/usr/bin", "/bin"),
)
_WIDEN_PATH = f'PATH="${{PATH:+$PATH:}}{":".join(_USUAL_FOLDERS)}"; export PATH'
_PLAIN_WORD = re.compile(r"[A-Za-z0-9_./-][A-Za-z0-9_./:=,+@-]*")
# Inside single quotes fish reads backslashes, and csh reads `!`. Outside, a backslash escapes in all of them.
_PIECE = re.compile(r"(['\\!])|[^'\\!]+")


def far_command_line(words: Sequence[str], script: str = 'exec "$@"') -> str:
    """Returns a line that has `sh` run the script with these arguments, and the usual folders on its PATH.

    A word's leading `~/` is the far home. Neither a word nor the script may hold a line break, for csh.
    """
    return " ".join(map(_quoted, sh_command(words, script)))


def sh_command(words: Sequence[str], script: str) -> list[str]:
    """Returns the arguments of the `sh` that `far_command_line` runs."""
    return ["/bin/sh", "-c", f"{_WIDEN_PATH}; {script}", "sh", *words]


def _quoted(word: str) -> str:
    if word.startswith("~/"):
        return f"~/{_quoted(word[2:])}"
    if _PLAIN_WORD.fullmatch(word):
        return word
    return _PIECE.sub(lambda piece: f"\\{piece[0]}" if piece[1] else f"'{piece[0]}'", word) or "''"
