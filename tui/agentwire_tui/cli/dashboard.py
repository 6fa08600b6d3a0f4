"""Opens the dashboard, which is what happens with no command."""

import argparse
import os
import sys

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, FAILED, complain, importing
from agentwire_tui.tmux.popup import close_popup, is_in_popup


def run(paths: EnginePaths, arguments: argparse.Namespace) -> int:
    if not has_terminal():
        return FAILED
    choose_colours()
    forget_inherited_size()
    with importing():  # slow, so not before the check
        from agentwire_tui.ui.app import AgentWireApp
        from agentwire_tui.ui.engine_client import ReconnectingClient

    in_popup = is_in_popup(paths)
    if in_popup:
        os.environ.pop("TMUX_PANE", None)  # it is not ours
    app = AgentWireApp(ReconnectingClient(paths, keeps_engine=True), config=paths.config)
    app.services.in_popup = in_popup
    app.run_until_quit()
    if app.services.ending == "jump":
        close_popup(paths)
    elif app.services.ending == "stop":
        from agentwire_tui.cli import stop

        stop.run(paths, arguments)
        complain("the engine has stopped")
    elif app.state.connected and app.state.overview:
        if app.state.overview["stays"]:
            complain("the engine keeps running; `agentwire-tui stop` ends it")
        else:
            complain("the engine stops once its last client has left")
    return app.return_code or DONE


def choose_colours() -> None:
    """Asks Textual, before it is imported, for true colour. tmux takes any colour, whatever its TERM says."""
    if os.environ.get("TMUX"):
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor")


def forget_inherited_size() -> None:
    """Makes Textual ask the terminal for its size. A popup or a sidebar may inherit another terminal's."""
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)


def has_terminal() -> bool:
    """Whether all three streams are a terminal, as Textual needs. It complains if not."""
    if all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return True
    complain("the dashboard needs a terminal; for scripts there are `watch`, `panes` and `prompts`")
    return False
