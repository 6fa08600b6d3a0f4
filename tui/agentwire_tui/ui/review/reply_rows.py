"""Shows an agent's reply, below what it was asked."""

from textual.content import Content

from agentwire_tui.protocol.review import AgentReply
from agentwire_tui.ui.formatting import fit, paragraphs, plain
from agentwire_tui.ui.review.markdown import markdown_rows, parse_markdown
from agentwire_tui.ui.theme import FAINT, MUTED

_ONLY_SHOWN = "This is only what the pane showed, as the agent has no session file that can be read."


def reply_rows(reply: AgentReply, width: int) -> list[Content]:
    """Returns the rows. It touches no widget, so a long reply can be laid out in a thread."""
    asked = " ".join(reply["prompt"].split())
    rows = [fit(plain(f"❯ {asked}", MUTED), width), Content()] if asked else []
    if reply["whole"]:
        rows += markdown_rows(parse_markdown(reply["text"]), width)
    else:  # the agent has rendered it already
        rows += [
            *paragraphs(reply["text"], width),
            Content(),
            *paragraphs(_ONLY_SHOWN, width, f"italic {FAINT}"),
        ]
    return [row.pad_left(1) for row in rows]
