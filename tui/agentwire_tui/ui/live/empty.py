"""What an empty panel says: why it is empty, and what to do next."""

from textual.content import Content

from agentwire_tui.ui.actions import key
from agentwire_tui.ui.state.board import Board
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.wording import count, paragraphs, short_folder

Advice = tuple[str, str]


def about_panes(board: Board) -> Advice:
    if board.connection == "stopped":
        return "The engine was stopped.", f"Nothing is watched. Press {key('start')} to start it."
    if board.connection == "failed":
        return "The engine cannot be used.", f"Press {key('start')} to try again. Cause: {board.failure}"
    if board.connection == "lost":
        return "The engine went away.", "Starting a new one…"
    if not board.connected:
        return "Connecting to the engine…", ""
    if board.overview and not board.overview["tmux_running"]:
        advice = "Start tmux and its panes appear here, or look around with: agentwire-tui demo"
        return "tmux is not running.", f"{advice}\n\nSocket: {board.overview['tmux_socket']}"
    return "No other panes yet.", "Start an agent or a build in any tmux pane, and it appears here."


def about_hits(board: Board) -> Advice:
    if board.hits.words and board.hits.listed:
        return "No hit matches the filter.", f"Press {key('back')} to clear it."
    if not board.overview:
        return "No hits yet.", ""
    watching = count(sum(trigger["enabled"] for trigger in board.triggers), "trigger")
    config = short_folder(board.overview["config"], 200)
    advice = f"Press {key('from_line')} to make one from a pane's line, add your own to {config}"
    return "No hits yet.", f"Watching with {watching}. {advice}, or try this in a pane: echo 'say \"hello\"'"


def about_queue(board: Board) -> Advice:
    if not board.connected:
        return about_panes(board)
    return (
        "Nothing is queued.",
        f"Press {key('inject')} to write to an agent, or run: agentwire-tui send TARGET TEXT",
    )


def advice_rows(advice: Advice, width: int, height: int) -> list[Content]:
    rows = paragraphs(advice[0], width - 2, "bold") + paragraphs(advice[1], width - 2, MUTED)
    return [Content()] * (height > 8 and len(rows) < height) + [row.pad_left(1) for row in rows]
