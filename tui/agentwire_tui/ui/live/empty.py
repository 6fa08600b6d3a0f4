"""Words what an empty panel says: why it is empty, and what to do next."""

from textual.content import Content

from agentwire_tui.ui.formatting import paragraphs, short_folder
from agentwire_tui.ui.key_tables import LIVE, key_name
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import MUTED

Advice = tuple[str, str]


def about_panes(state: DashboardState) -> Advice:
    if state.connection == "stopped":
        return "The engine was stopped.", f"Nothing is watched. Press {key_name('start')} to start it."
    if state.connection == "failed":
        return "The engine cannot be used.", f"Press {key_name('start')} to try again. Cause: {state.failure}"
    if state.connection == "lost":
        return "The engine went away.", "Starting a new one…"
    if not state.connected:
        return "Connecting to the engine…", ""
    if state.hosts and not state.panes:
        return "No other panes yet.", "The panes of this tmux server and of your hosts appear here."
    if state.overview and not state.overview["tmux_running"] and not state.hosts:
        advice = "Start tmux and its panes appear here, or look around with: agentwire-tui demo"
        return "tmux is not running.", f"{advice}\n\nSocket: {state.overview['tmux_socket']}"
    if state.panes:
        return "No pane matches the filter.", f"Press {key_name('back')} to clear it."
    return "No other panes yet.", "Start an agent or a build in any tmux pane, and it appears here."


def about_feed(state: DashboardState) -> Advice:
    if state.feed.words and state.feed.total:
        return "Nothing matches the filter.", f"Press {key_name('back')} to clear it."
    advice = "Finished turns, prompts and the hits of triggers appear here."
    if state.overview:
        pack, config = key_name("starter_pack", LIVE), short_folder(state.overview["config"], 200)
        ways = [f"Press {pack} for the starter pack: failed tests, tracebacks and more."] if pack else []
        ways.append(f"Press {key_name('from_line')} to make a trigger from a line, or add one to {config}")
        advice = "\n".join([advice, *ways])
    return "Nothing has happened yet.", advice


def about_queue(state: DashboardState) -> Advice:
    if not state.connected:
        return about_panes(state)
    return (
        "Nothing is queued.",
        f"Press {key_name('inject')} to write to an agent, or run: agentwire-tui send TARGET TEXT",
    )


def advice_rows(advice: Advice, width: int, height: int) -> list[Content]:
    rows = paragraphs(advice[0], width - 2, "bold") + paragraphs(advice[1], width - 2, MUTED)
    margin = [Content()] if height > 8 and len(rows) < height else []
    return margin + [row.pad_left(1) for row in rows]
