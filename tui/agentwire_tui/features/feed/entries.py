"""Words a finished turn or a prompt as an entry of the feed."""

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.text.controls import one_line

_LONGEST_SUMMARY, _LONGEST_TEXT = 280, 2000


def turn_entry(pane: WatchedPane, time: float, summary: str, reply: str = "", asked: str = "") -> FeedEntry:
    """Returns the entry of a turn, whose texts must be redacted already."""
    return FeedEntry(
        type="feed_entry",
        time=time,
        kind="turn",
        pane=pane.id,
        session=pane.listed.session,
        label=pane.listed.label,
        name=pane.listed.name,
        recording=pane.output.recording,
        agent=pane.status.agent,
        summary=one_line(summary, _LONGEST_SUMMARY),
        text=reply if len(reply) <= _LONGEST_TEXT else f"{reply[:_LONGEST_TEXT]}…",
        asked=asked,
        prompt_id=None,
    )


def prompt_entry(pane: WatchedPane, prompt: Prompt) -> FeedEntry:
    """Returns the entry of a prompt. An approval goes by what it is for, as its question says little."""
    prompt = redacted_prompt(prompt)
    question = prompt["question"] or prompt["header"] or ""
    options = "\n".join(f"{option['number']}. {option['label']}" for option in prompt["options"])
    text = "\n\n".join(filter(None, (prompt["header"], prompt["detail"], prompt["question"], options)))
    summary = prompt["command"] or prompt.get("command_as_drawn") or question
    return {**turn_entry(pane, prompt["time"], summary, text), "kind": "prompt", "prompt_id": prompt["id"]}
