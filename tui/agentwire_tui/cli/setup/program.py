"""Says how other programs run agentwire-tui. Their PATH may differ from ours, so it is by its whole path."""

import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from agentwire_tui.base.paths import APP, EnginePaths

_PLAIN_WORD = re.compile(r"[\w/.+@-]+", re.ASCII)


def program_words(paths: EnginePaths) -> list[str]:
    """Returns the start of a command line. It prefers the link on PATH, which outlasts a reinstall."""
    script, on_path = Path(sys.executable).with_name(APP), shutil.which(APP)
    if not script.is_file():
        words = [sys.executable, "-P", "-m", "agentwire_tui"]
    else:
        words = [str(Path(on_path).absolute() if on_path and script.samefile(on_path) else script)]
    return [*words, "--config", str(paths.config)] if paths.config_was_named else words


def shell_command(paths: EnginePaths, quote: Callable[[str], str]) -> str:
    """Returns those words for a shell. The home folder is `~`, as dotfiles are shared between machines."""
    home = f"{Path.home()}/"
    words = []
    for word in program_words(paths):
        tilde, rest = ("~/", word.removeprefix(home)) if word.startswith(home) else ("", word)
        words.append(tilde + rest if _PLAIN_WORD.fullmatch(rest) else quote(word))
    return " ".join(words)
