"""`setup tmux`: a key for the dashboard in a popup, a key for it as a sidebar, and a status segment."""

import contextlib
import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths, ask_tmux, xdg_folder
from agentwire_tui.cli.setup.additions import Addition, BadChoice, MarkedLines, holding_block, split_at_block
from agentwire_tui.cli.setup.program import shell_command
from agentwire_tui.tmux.server import shell_path
from agentwire_tui.tmux.status_line import SEGMENT_GLOB

_LETTERS = "agvuy"  # tmux binds none of these, in either case
_KEY = re.compile(r"([CMS]-){0,3}([A-Za-z0-9]|F[1-9]|F1[0-2]|Space|Tab|Enter|[@*/+=_,.!&?^|<>-])")
_POPUP_NOTE, _SIDEBAR_NOTE = "agentwire-tui popup", "agentwire-tui sidebar"
_SIDEBAR_COLUMNS = 40
_SEGMENT_COLUMNS = 60
# The sidebar is known by the command that its pane began with, so no other pane can be taken for it.
_SIDEBAR_MARK = "AGENTWIRE_SIDEBAR=1"
_IS_SIDEBAR = f"#{{m:*env {_SIDEBAR_MARK} *,#{{pane_start_command}}}}"


def additions(paths: EnginePaths, arguments: Namespace) -> list[Addition]:
    files = _config_files()
    if arguments.remove:
        note = "A running tmux keeps the keys and the segment until it restarts."
        return [MarkedLines(path, "", after_removing=note) for path in files]
    # tmux reads each that exists, and a later one may set the status line anew.
    path = holding_block(files) or next((path for path in reversed(files) if path.exists()), files[0])
    popup, sidebar = _choose_keys(paths, arguments, files, split_at_block(path)[0])
    advice = (
        f"Load it with: tmux source-file {shlex.quote(str(path))}\n"
        f"After tmux's prefix, {popup} opens the dashboard, and {sidebar} shows or hides it as a sidebar."
    )
    command = shell_command(paths, lambda word: shell_path(Path(word)))
    return [MarkedLines(path, _lines(command, popup, sidebar), advice)]


def _config_files() -> list[Path]:
    folders = (xdg_folder("XDG_CONFIG_HOME", ".config"), Path.home() / ".config")
    return list(dict.fromkeys([Path.home() / ".tmux.conf", *(each / "tmux/tmux.conf" for each in folders)]))


def _lines(command: str, popup: str, sidebar: str) -> str:
    """Returns the tmux commands. Loading them twice adds no second segment."""
    find_sidebar = _quoted(f"#{{P:#{{?{_IS_SIDEBAR},1,}}}}")
    close = _quoted(f"#{{P:#{{?{_IS_SIDEBAR},kill-pane -t #{{pane_id}} ; ,}}}}")
    show = _quoted(f"exec env {_SIDEBAR_MARK} {command}")
    lacks_segment = _quoted(f"#{{?#{{m:{SEGMENT_GLOB},#{{status-left}}#{{status-right}}}},0,1}}")
    segment = _quoted(f"##({command} status) #{{status-right}}")
    longer = _quoted(f"#{{e|+:#{{status-right-length}},{_SEGMENT_COLUMNS}}}")
    return (
        f"bind-key -N '{_POPUP_NOTE}' {popup} display-popup -EE -w 95% -h 90% {_quoted(f'exec {command}')}\n"
        f"bind-key -N '{_SIDEBAR_NOTE}' {sidebar} if-shell -F {find_sidebar} {{\n"
        f"  run-shell -C {close}\n"
        "} {\n"
        f"  split-window -dfh -l {_SIDEBAR_COLUMNS} {show}\n"
        "}\n"
        f"if-shell -F {lacks_segment} {{\n"
        f"  set-option -gF status-right {segment}\n"
        f"  set-option -gF status-right-length {longer}\n"
        "}\n"
    )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _choose_keys(paths: EnginePaths, arguments: Namespace, files: Sequence[Path], block: str) -> list[str]:
    """Returns the keys of the popup and the sidebar: those asked for, else those in use, else free ones."""
    in_use = {note: key for note, key in re.findall(r"-N '([^']*)' (\S+)", block) if _KEY.fullmatch(key)}
    popup = arguments.popup_key or in_use.get(_POPUP_NOTE)
    sidebar = arguments.sidebar_key or in_use.get(_SIDEBAR_NOTE)
    for key in filter(None, (popup, sidebar)):
        if not _KEY.fullmatch(key):
            raise BadChoice(f"{key!r} cannot be used as a key; keys look like a, A, C-a, M-a, F5 or Space")
    if not (popup and sidebar):
        taken = {popup, sidebar, *_bound_keys(paths, files)}
        letter = next((each for each in _LETTERS if taken.isdisjoint((each, each.upper()))), None)
        if letter is None:
            raise BadChoice("the usual keys are all bound; choose two with --popup-key and --sidebar-key")
        popup, sidebar = popup or letter, sidebar or letter.upper()
    if popup == sidebar:
        raise BadChoice(f"the popup and the sidebar cannot both have the key {popup}")
    return [popup, sidebar]


def _bound_keys(paths: EnginePaths, files: Sequence[Path]) -> set[str]:
    """Returns the keys that the user has bound after the prefix, in the running server or in the files."""
    texts = [ask_tmux(paths.tmux_socket, "list-keys", "-T", "prefix")]
    texts += [split_at_block(path)[1] for path in files]
    keys = set()
    for line in "\n".join(texts).splitlines():
        if (found := re.match(r"\s*bind(?:-key)?\s+(.*)", line)) and not re.search("agentwire.tui", line):
            with contextlib.suppress(ValueError, StopIteration):  # a line that tmux would refuse too
                keys.add(_key_after_prefix(found[1]))
    return keys


def _key_after_prefix(arguments: str) -> str:
    """Returns the key that these arguments of `bind-key` bind, or "" if it is in another table."""
    words, table = shlex.shlex(arguments, posix=True), "prefix"
    words.whitespace_split = True
    while (word := next(words)).startswith("-") and len(word) > 1:
        value = next(words) if word.endswith(("N", "T")) else ""
        table = value if word.endswith("T") else "root" if "n" in word else table
    return word if table == "prefix" else ""
