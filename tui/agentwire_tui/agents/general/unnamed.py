"""Decides whether a box is an agent's where no profile says so, and whether a dialog may have its keys."""

import re
from itertools import dropwhile

from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.agents.general.box_shapes import BARE_PROMPT
from agentwire_tui.agents.general.work import status_rows
from agentwire_tui.text.screen import Screen

# Finders, editors, REPLs and chat clients have such boxes too, but do not talk of these things.
_AGENT_WORDS = re.compile(
    r"(?i)\bask\b|\b(?:your|a) (?:message|prompt|task)\b|what (?:can|should) i\b|how can i help|for shortcuts"
    r"|(?:^|\s)/ (?:or \S+ |for )?(?:slash )?commands|ctrl\+\w commands|@ ?(?:path|file|to mention|for file)"
    r"|\bmodels?\b|\btokens\b|context (?:left|used|window)|% context|%/\d+[km]\b|\$\d+\.\d\d|auto-approve"
    r"|accept edits|plan mode|\b(?:gpt|llama|sonnet|opus|haiku)\b|\besc\b.{0,12}\binterrupt"
)
# An editor's empty rows, ruler and file line, nano's keys, and a finder's count of matches.
_OTHER_PROGRAM = re.compile(
    r'(?m)^~$|\d+,\d+(?:-\d+)? +(?:All|Top|Bot|\d+%)$|^".+" .*\d+L, \d+[BC]|\^X Exit|^-[-UuU:*%]{4}'
    r"|^[ │]*\W? ?\d+/\d+(?: \(\d+\))?(?: ─|[ │]*$)"
)
_FLOATING_CORNER = re.compile(r"[^╭┌┏╔]{8,}+[╭┌┏╔][─━═]")
_ASKS = re.compile(
    r"(?i)\benter\b.{0,4}\b(?:select|confirm|choose|accept|approve|allow)|[\[(]y(?:es)?[\])/]|\by/n\b"
    r"|\b(?:allow|approve|accept|yes)\b.*  .*\b(?:deny|reject|decline|no|cancel)\b"
    r"|\besc\b.{0,4}\b(?:close|exit|dismiss)|^[ │┃]*[❯›→▶>] (?:\d\. )?(?:yes|no|allow|approve|deny)\b"
)
_ANSWERED = re.compile(r"(?i)[\])][:?]? (?:y|n|yes|no)$")  # as in `Run it? (y/n) n`
_FRAMED = re.compile(r"[│┃║].*[│┃║]")


def is_an_agents(screen: Screen, box: GeneralBox, earlier: GeneralBox | None) -> bool:
    """Whether the words at the box are those of an agent. `earlier` is a box that was, in this program."""
    if earlier and earlier.evidence == box.evidence:
        return True
    if box.draft.startswith("\n"):
        return False  # an empty field over a list
    round_it = "\n".join(screen.rows[max(box.top - 1, 0) :])
    words = f"{box.placeholder}\n{box.edge}\n{box.footer}"
    stands_apart = not (screen.rows[box.top] or screen.rows[box.stop])
    if box.evidence == BARE_PROMPT and not stands_apart:
        words = box.placeholder  # what follows may be a finder's matches, or a shell's completions
    return bool(_AGENT_WORDS.search(words)) and not _OTHER_PROGRAM.search(round_it)


def is_covered(screen: Screen, box: GeneralBox) -> bool:
    """Whether a frame floats over the conversation and asks something, or has taken the caret."""
    rows = list(dropwhile(lambda row: not _FLOATING_CORNER.match(row), screen.rows[screen.top : box.top]))
    return bool(rows) and (not box.has_keys or any(map(_ASKS.search, filter(_FRAMED.search, rows))))


def may_be_asking(screen: Screen, box: GeneralBox) -> bool:
    """Whether a row near the box, or in a frame above it, is worded like a dialog."""
    above = (screen.rows[index] for index in status_rows(screen, box))
    near = [*(row for row in above if screen.alternate or not _ANSWERED.search(row)), *box.footer.split("\n")]
    framed = filter(_FRAMED.search, screen.rows[screen.top : box.top])
    return any(map(_ASKS.search, (*near, *framed)))
